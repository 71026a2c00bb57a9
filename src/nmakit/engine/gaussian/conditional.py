"""The exact Gaussian posterior, given normal sites and the hyperparameters at a batch of nodes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nmakit.arrays import Floats, Ints
from nmakit.engine.gaussian.arrowhead import Arrowhead
from nmakit.engine.gaussian.square_root import SquareRoot
from nmakit.engine.gaussian.structure import PrecisionStructure
from nmakit.engine.latent_model import pick_hypers


@dataclass(frozen=True, eq=False)
class Sites:
    """Each row's likelihood as exp(-precision * (eta - y)^2 / 2). Both are (nodes, rows)."""

    y: Floats
    precision: Floats

    def repeated(self, count: int) -> "Sites":
        """Copies of one node's sites, for `count` nodes."""
        return self.at(np.zeros(count, dtype=np.intp))

    def at(self, nodes: slice | Ints) -> "Sites":
        return Sites(self.y[nodes], self.precision[nodes])


class ConditionalGaussian:
    """The posterior of theta and of each row's eta. Arrays have the nodes on their first axis.

    With u integrated out, a row is a normal observation of f = intercept + x . theta. Given f, its
    eta has mean `_eta_offset + gain * (f - observed)` and variance `_eta_variance`.

    Attributes:
        observed, weight: (nodes, rows) that observation of f, and its precision.
        share: (nodes, rows) each row's share of its study's weight.
        theta: (nodes, slots) the posterior mean of theta, less its prior mean.
        precision: The factorised posterior precision of theta.
        log_evidence: (nodes,) the log marginal likelihood of the sites, up to a constant.
    """

    def __init__(self, structure: PrecisionStructure, sites: Sites, nodes: Floats) -> None:
        self.structure, self.lgm, self.sites, self.nodes = structure, structure.lgm, sites, nodes
        log_scale = self._integrate_random_effects()
        total = structure.study_sums(self.weight)
        self.share = self.weight / total
        self._intercept_variance = 1 / total
        self.prior_sd = structure.prior_sd * pick_hypers(nodes, structure.prior_hyper, 1.0)
        pairs = self.weight.take(structure.first, 1) * self.share.take(structure.second, 1)
        self.pair_weight, observed = pairs, self.observed - structure.offset
        self.precision: Arrowhead | SquareRoot
        if structure.stiff:
            difference = structure.differences(observed)
            self.precision = SquareRoot(structure, pairs, self.prior_sd, difference)
            self.theta: Floats = self.precision.mode
        else:
            self.precision = Arrowhead(structure, pairs, self.prior_sd)
            gradient = self._gradient(observed)
            self.theta = self.precision.solve(gradient[:, :, None])[:, :, 0]
        # The quadratic form is summed from residuals, since expanding the square would cancel.
        fitted = np.ascontiguousarray((structure.x @ self.theta.T).T)
        self._residual = self._centre(fitted - observed)
        row_terms = np.log(sites.precision / self.weight) + self.weight * self._residual**2
        self.log_evidence: Floats = (
            log_scale
            - 0.5 * row_terms.sum(axis=1)
            - 0.5 * np.log(total.take(self.lgm.starts, axis=1)).sum(axis=1)
            - 0.5 * self.precision.log_determinant
            - (np.log(self.prior_sd) + 0.5 * (self.theta / self.prior_sd) ** 2).sum(axis=1)
        )

    def _integrate_random_effects(self) -> Floats | float:
        """Integrate out u, and return the part of the log evidence that baseline priors add."""
        lgm, sites, nodes = self.lgm, self.sites, self.nodes
        u_variance = pick_hypers(nodes**2 / 2, lgm.row_hyper, 0.0)
        self.gain = 1 / (1 + sites.precision * u_variance)
        self.weight = sites.precision * self.gain
        self.observed = self._eta_offset = sites.y
        self._eta_variance = self.gain * u_variance
        if (baseline := lgm.baseline) is None:
            return 0.0
        # The baseline b has its prior and its site. (1 + slope) b acts as the row's eta would.
        rows = baseline.rows
        slope, mean, sd = (nodes[:, [k]] for k in (baseline.slope, baseline.mean, baseline.sd))
        y, precision = sites.y[:, rows], sites.precision[:, rows]
        variance = 1 / (precision + sd**-2)
        self.observed, self._eta_offset = sites.y.copy(), sites.y.copy()
        self._eta_offset[:, rows] = centre = variance * (precision * y + mean / sd**2)
        self.observed[:, rows] = centre + slope * (centre - baseline.centre)
        noise = u_variance[:, rows] + 1e-9 * variance
        self.weight[:, rows] = weight = 1 / ((1 + slope) ** 2 * variance + noise)
        self.gain[:, rows] = (1 + slope) * variance * weight
        self._eta_variance[:, rows] = variance * noise * weight
        predictive = sd**2 + 1 / precision
        log_scale: Floats = -0.5 * (np.log(predictive) + (y - mean) ** 2 / predictive).sum(axis=1)
        return log_scale

    def _centre(self, by_row: Floats) -> Floats:
        share = self.share if by_row.ndim == 2 else self.share[:, :, None]
        return by_row - self.structure.study_sums(share * by_row)

    def _gradient(self, observed: Floats) -> Floats:
        """(nodes, slots): the log likelihood's gradient at theta = 0, for those observations."""
        return np.asarray(self.structure.x_transposed @ (self.weight * self._centre(observed)).T).T

    def response(self, slope: Floats) -> tuple[Floats, Floats]:
        """How theta's mean moves if the leading rows' log sites gain `slope` times eta.

        Returns:
            The move, (nodes, slots, 1), and its length in posterior SDs, (nodes,).
        """
        moved = np.zeros_like(self.weight)
        moved[:, : slope.shape[1]] = slope
        gradient = self._gradient(moved * self.gain / self.weight)
        move = self.precision.solve(gradient[:, :, None])
        return move, np.sqrt(np.abs(np.vecdot(gradient, move[:, :, 0])))

    @cached_property
    def pair_variance(self) -> Floats:
        """(nodes, pairs): the variance of (x_a - x_b) . theta."""
        return self.precision.pair_variance()

    @cached_property
    def _theta_variance(self) -> Floats:
        """The variance of x . theta about its study's weighted mean, from those of the pairs."""
        structure = self.structure
        terms = self.share.take(structure.partner, 1) * self.pair_variance.take(structure.pair, 1)
        distance = np.add.reduceat(terms, structure.partner_starts, axis=1)
        return np.maximum(distance - 0.5 * structure.study_sums(self.share * distance), 0)

    @cached_property
    def mean(self) -> Floats:
        """(nodes, rows): the posterior mean of eta."""
        return self._eta_offset + self.gain * self._residual

    @cached_property
    def sd(self) -> Floats:
        """(nodes, rows): the posterior SD of eta."""
        fitted = self._intercept_variance + self._theta_variance
        return np.sqrt(self.gain**2 * fitted + self._eta_variance)

    @cached_property
    def pair_correlation(self) -> Floats:
        """(nodes, pairs): the correlation between the etas of two rows in one study."""
        first, second = self.structure.first, self.structure.second
        fitted, gain = self._intercept_variance + self._theta_variance, self.gain / self.sd
        shared = (fitted.take(first, 1) + fitted.take(second, 1) - self.pair_variance) / 2
        return shared * gain.take(first, 1) * gain.take(second, 1)

    def max_correlation(self) -> Floats:
        """The largest correlation that each row's eta can have with a function of theta."""
        largest: Floats = np.abs(self.gain) * np.sqrt(self._theta_variance) / self.sd
        return largest

    def loadings(self, covariance: Floats) -> Floats:
        """(nodes, rows, k): cov(eta / sd, z), given cov(theta, z) of (nodes, slots, k)."""
        return self._centre(self.structure.times(covariance)) * (self.gain / self.sd)[:, :, None]

    def correlation(self, rows: Ints) -> Floats:
        """(nodes, rows, rows): the correlations between the etas of a few rows."""
        structure, study = self.structure, self.lgm.study
        same_study = study[:, None] == study[rows]
        picks = (np.arange(len(study))[:, None] == rows) - same_study * self.share[:, :, None]
        with_theta = self.precision.solve(structure.times(picks, transposed=True))
        scaled = (self.gain / self.sd)[:, rows]
        of_intercept = same_study[rows] * (self._intercept_variance[:, rows] * scaled)[:, :, None]
        correlation = (self.loadings(with_theta)[:, rows] + of_intercept) * scaled[:, None, :]
        return np.where(np.eye(len(rows), dtype=bool), 1.0, correlation)

    def study_correlation(self, rows: Ints) -> Floats:
        """(nodes, studies, k, k): the correlations within whole studies, `rows` (studies, k)."""
        place = np.arange(rows.shape[1])
        # A row is not among its own partners, so those after it come one place earlier.
        partner = self.structure.partner_starts[rows][..., None] + place - (place >= place[:, None])
        correlation = self.pair_correlation[:, self.structure.pair[partner]]
        return np.where(place == place[:, None], 1.0, correlation)
