"""The exact Gaussian posterior, given normal sites and the hyperparameters at a batch of nodes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nmakit.arrays import Floats, Ints
from nmakit.engine.gaussian.arrowhead import Arrowhead
from nmakit.engine.gaussian.square_root import SquareRoot
from nmakit.engine.gaussian.structure import PrecisionStructure


@dataclass(frozen=True, eq=False)
class Sites:
    """Each row's likelihood as exp(-precision * (eta - y)^2 / 2). Both are (nodes, rows)."""

    y: Floats
    precision: Floats

    def at(self, nodes: slice | Ints) -> "Sites":
        return Sites(self.y[nodes], self.precision[nodes])


class ConditionalGaussian:
    """Arrays have the nodes on their first axis.

    With u integrated out, a row is an `observed` value of f = level + x . theta, with a `weight`.
    Given f, its eta is normal with mean `_own_mean + gain * (f - observed)`.
    """

    def __init__(self, structure: PrecisionStructure, sites: Sites, nodes: Floats) -> None:
        self.structure, self.sites, self.nodes = structure, sites, nodes
        log_scale = self._observe()
        total = structure.study_sums(self.weight)
        self.share = self.weight / total
        self._intercept_variance = 1 / total
        self.prior_sd = structure.prior_sd * _pick(nodes, structure.prior_hyper, 1.0)
        pairs = self.weight.take(structure.first, axis=1) * self.share.take(
            structure.second, axis=1
        )
        self.pair_weight, observed = pairs, self.observed - structure.offset
        self.precision: Arrowhead | SquareRoot
        self.theta: Floats
        """Less its prior mean."""
        if structure.stiff:
            apart = observed.take(structure.first, axis=1) - observed.take(structure.second, axis=1)
            self.precision = SquareRoot(structure, pairs, self.prior_sd, apart)
            self.theta = self.precision.mode
        else:
            self.precision = Arrowhead(structure, pairs, self.prior_sd)
            gradient = (structure.x_transposed @ (self.weight * self._centre(observed)).T).T
            self.theta = self.precision.solve(gradient[:, :, None])[:, :, 0]
        # The misfit is summed from residuals, since expanding the square would cancel.
        self._residual = self._centre(
            np.ascontiguousarray((structure.x @ self.theta.T).T) - observed
        )
        misfit = np.log(sites.precision / self.weight) + self.weight * self._residual**2
        self.log_evidence: Floats = (
            log_scale
            - 0.5 * misfit.sum(axis=1)
            - 0.5 * np.log(total.take(structure.lgm.starts, axis=1)).sum(axis=1)
            - 0.5 * self.precision.log_determinant
            - (np.log(self.prior_sd) + 0.5 * (self.theta / self.prior_sd) ** 2).sum(axis=1)
        )

    def _observe(self) -> Floats | float:
        """Integrate out u, and return the part of the log evidence that baseline priors add."""
        lgm, sites, nodes = self.structure.lgm, self.sites, self.nodes
        spread = _pick(nodes**2 / 2, lgm.row_hyper, 0.0)
        self.gain = 1 / (1 + sites.precision * spread)
        self.weight = sites.precision * self.gain
        self.observed = self._own_mean = sites.y
        self._own_variance = self.gain * spread
        if (baseline := lgm.baseline) is None:
            return 0.0
        # The baseline b has its prior and its site. (1 + slope) b acts as the row's eta would.
        rows = baseline.rows
        slope, mean, sd = (nodes[:, [k]] for k in (baseline.slope, baseline.mean, baseline.sd))
        y, precision = sites.y[:, rows], sites.precision[:, rows]
        variance = 1 / (precision + sd**-2)
        self.observed, self._own_mean = sites.y.copy(), sites.y.copy()
        self._own_mean[:, rows] = centre = variance * (precision * y + mean / sd**2)
        self.observed[:, rows] = centre + slope * (centre - baseline.centre)
        noise = spread[:, rows] + 1e-9 * variance
        self.weight[:, rows] = weight = 1 / ((1 + slope) ** 2 * variance + noise)
        self.gain[:, rows] = (1 + slope) * variance * weight
        self._own_variance[:, rows] = variance * noise * weight
        around = sd**2 + 1 / precision
        log_scale: Floats = -0.5 * (np.log(around) + (y - mean) ** 2 / around).sum(axis=1)
        return log_scale

    def _centre(self, by_row: Floats) -> Floats:
        share = self.share if by_row.ndim == 2 else self.share[:, :, None]
        return by_row - self.structure.study_sums(share * by_row)

    @cached_property
    def pair_variance(self) -> Floats:
        """(nodes, pairs): the variance of (x_a - x_b) . theta."""
        return self.precision.pair_variance()

    @cached_property
    def _theta_variance(self) -> Floats:
        """The variance of x . theta about its group's weighted mean, from those of the pairs."""
        structure = self.structure
        terms = self.share.take(structure.partner, 1) * self.pair_variance.take(structure.pair, 1)
        distance = np.add.reduceat(terms, structure.partner_starts, axis=1)
        return np.maximum(distance - 0.5 * structure.study_sums(self.share * distance), 0)

    @cached_property
    def mean(self) -> Floats:
        """Of each row's eta."""
        return self._own_mean + self.gain * self._residual

    @cached_property
    def sd(self) -> Floats:
        """Of each row's eta."""
        fitted = self._intercept_variance + self._theta_variance
        return np.sqrt(self.gain**2 * fitted + self._own_variance)

    def pair_correlation(self) -> Floats:
        """(nodes, pairs): between the eta of two rows in one group."""
        first, second = self.structure.first, self.structure.second
        fitted, gain = self._intercept_variance + self._theta_variance, self.gain / self.sd
        shared = (fitted.take(first, 1) + fitted.take(second, 1) - self.pair_variance) / 2
        return shared * gain.take(first, 1) * gain.take(second, 1)

    def reach(self) -> Floats:
        """The largest correlation that each row's eta can have with a function of theta."""
        reach: Floats = np.abs(self.gain) * np.sqrt(self._theta_variance) / self.sd
        return reach

    def loadings(self, covariance: Floats) -> Floats:
        """From cov(theta, z) of (nodes, slots, k), to cov(eta / sd, z) of (nodes, rows, k)."""
        return self._centre(self.structure.times(covariance)) * (self.gain / self.sd)[:, :, None]

    def correlation(self, rows: Ints) -> Floats:
        """(nodes, rows, rows): between the etas of a few rows."""
        structure, study = self.structure, self.structure.lgm.study
        together = study[:, None] == study[rows]
        picks = (np.arange(len(study))[:, None] == rows) - together * self.share[:, :, None]
        with_theta = self.precision.solve(structure.times(picks, transposed=True))
        scaled = (self.gain / self.sd)[:, rows]
        of_intercept = together[rows] * (self._intercept_variance[:, rows] * scaled)[:, :, None]
        correlation = (self.loadings(with_theta)[:, rows] + of_intercept) * scaled[:, None, :]
        return np.where(np.eye(len(rows), dtype=bool), 1.0, correlation)

    def study_covariance(self, rows: Ints) -> Floats:
        """(nodes, groups, k, k): the covariance of eta for `rows`, whole groups of (groups, k)."""
        size = rows.shape[1]
        diagonal = np.eye(size, dtype=bool)
        partner = np.maximum(np.arange(size) - np.triu(~diagonal), 0)
        pair = self.structure.pair[
            self.structure.partner_starts[rows][:, :, None] + partner * ~diagonal
        ]
        apart = self.pair_variance[:, pair] * ~diagonal
        fitted = (self._intercept_variance + self._theta_variance)[:, rows]
        gain = self.gain[:, rows]
        shared = (fitted[..., None] + fitted[..., None, :] - apart) / 2
        own = self._own_variance[:, rows, None] * diagonal
        covariance: Floats = gain[..., None] * gain[..., None, :] * shared + own
        return covariance


def _pick(nodes: Floats, positions: Ints, absent: float) -> Floats:
    """Columns of `nodes`, where the position NONE (-1) gives `absent`."""
    padded = np.empty((len(nodes), nodes.shape[1] + 1))
    padded[:, :-1], padded[:, -1] = nodes, absent
    return padded.take(positions, axis=1)
