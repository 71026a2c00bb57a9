"""The model above the rows' own random effects: from a latent vector to f = eta - u.

Arrays have any leading axes, and `nodes` holds the hyperparameters on its last one. Given those,
both f and the `scores`, which are standard normal under the prior, are linear in the vector.
"""

from typing import NamedTuple

import numpy as np

from nmakit.arrays import Floats, Ints
from nmakit.engine.latent_model import BaselineRegression, LatentGaussianModel


def pick(nodes: Floats, positions: Ints, absent: float) -> Floats:
    """The hyperparameters at `positions`, where NONE (-1) gives `absent`."""
    padded = np.concatenate([nodes, np.full((*nodes.shape[:-1], 1), absent)], axis=-1)
    return padded.take(positions, axis=-1)


class FlatIntercepts:
    """The vector is theta, then each group's level.

    Theta is in units of its prior's SD while that is small, and of its data's once it is large,
    which avoids a funnel at either end. `precision` is that of the rows' normal sites.
    """

    def __init__(self, lgm: LatentGaussianModel, precision: Floats) -> None:
        self.lgm = lgm
        self.x = lgm.matrix()
        self.columns, self.studies = len(lgm.prior_sd), len(lgm.starts)
        self.size = self.columns + self.studies
        self._hierarchical = bool((lgm.prior_hyper >= 0).any())
        self._information = precision @ self.x**2

    def _units(self, nodes: Floats) -> tuple[Floats, Floats]:
        """How far theta and its score move for a unit of the vector."""
        sd = self.lgm.prior_sd
        if self._hierarchical:
            sd = sd * pick(nodes, self.lgm.prior_hyper, 1.0)
        narrowing = 1 / np.sqrt(1 + self._information * sd**2)
        return sd * narrowing, narrowing

    def effects(self, vector: Floats, nodes: Floats) -> tuple[Floats, Floats, Floats]:
        """Theta, its scores, and their log Jacobian."""
        (unit, narrowing), own = self._units(nodes), vector[..., : self.columns]
        return self.lgm.prior_mean + unit * own, narrowing * own, np.log(narrowing).sum(-1)

    def _by_effects(self, by_f: Floats, by_scores: Floats, nodes: Floats) -> Floats:
        unit, narrowing = self._units(nodes)
        return by_f @ self.x * unit + by_scores[..., : self.columns] * narrowing

    def spread(self, nodes: Floats) -> Floats:
        """The SD of each row's u."""
        return pick(nodes * 0.5**0.5, self.lgm.row_hyper, 0.0)

    def forward(self, vector: Floats, nodes: Floats) -> tuple[Floats, Floats, Floats]:
        """f, the scores, and the log Jacobian of the scores."""
        intercept = vector[..., self.columns :].take(self.lgm.study, axis=-1)
        theta, scores, log_jacobian = self.effects(vector, nodes)
        return intercept + theta @ self.x.T, scores, log_jacobian

    def backward(self, by_f: Floats, by_scores: Floats, nodes: Floats) -> Floats:
        """A gradient in the vector, from its parts through f and through the scores."""
        by_intercept = np.add.reduceat(by_f, self.lgm.starts, axis=-1)
        return np.concatenate([self._by_effects(by_f, by_scores, nodes), by_intercept], -1)


class _BaselineTerms(NamedTuple):
    """By group, given the hyperparameters. `total` sums the `weight` of its other rows."""

    slope: Floats
    mean: Floats
    sd: Floats
    spread: Floats
    weight: Floats
    total: Floats
    u_narrowing: Floats
    narrowing: Floats


class BaselineIntercepts(FlatIntercepts):
    """The vector is theta as before, each baseline row's standardised u, and the baselines.

    Each group's baseline, and then its u, is measured from where the group's normal sites (`y`,
    `precision`) would put it, in units of its SD there. Otherwise a steep slope ties them together.
    """

    def __init__(
        self, lgm: LatentGaussianModel, baseline: BaselineRegression, y: Floats, precision: Floats
    ) -> None:
        super().__init__(lgm, precision)
        self.baseline = baseline
        self.x = self.x - self.x[baseline.rows][lgm.study]
        self.size += self.studies
        self._y, self._precision = y, precision
        self._other = np.ones(len(lgm.study))
        self._other[baseline.rows] = 0
        free = lgm.prior_hyper < 0
        self._lifting = np.linalg.lstsq(self.x * free, self._other)[0] * free

    def effects(self, vector: Floats, nodes: Floats) -> tuple[Floats, Floats, Floats]:
        """The vector holds the effects at the baselines' mean, which the data know best."""
        theta, scores, log_jacobian = super().effects(vector, nodes)
        slope, mean = nodes[..., [self.baseline.slope]], nodes[..., [self.baseline.mean]]
        shift = slope * (self.baseline.centre - mean) * self._lifting
        return theta + shift, scores + shift / self.lgm.prior_sd, log_jacobian

    def spread(self, nodes: Floats) -> Floats:
        return super().spread(nodes) * self._other

    def _sums(self, by_row: Floats) -> Floats:
        return np.add.reduceat(by_row, self.lgm.starts, axis=-1)

    def _terms(self, nodes: Floats) -> _BaselineTerms:
        baseline, spread = self.baseline, super().spread(nodes)
        slope, mean, sd = (nodes[..., [k]] for k in (baseline.slope, baseline.mean, baseline.sd))
        weight = self._other * self._precision / (1 + self._precision * spread**2)
        total, spread = self._sums(weight), spread[..., baseline.rows]
        left = 1 / (1 + total * spread**2)
        information = self._precision[baseline.rows] + (1 + slope) ** 2 * total * left
        narrowing = (1 + information * sd**2) ** -0.5
        return _BaselineTerms(slope, mean, sd, spread, weight, total, np.sqrt(left), narrowing)

    def forward(self, vector: Floats, nodes: Floats) -> tuple[Floats, Floats, Floats]:
        slope, mean, sd, spread, weight, total, u_narrowing, narrowing = self._terms(nodes)
        theta, scores, log_jacobian = self.effects(vector, nodes)
        rows, centre, study = self.baseline.rows, self.baseline.centre, self.lgm.study
        linear = theta @ self.x.T
        pull = self._sums(weight * (self._y - linear - mean - slope * (mean - centre)))
        push = self._precision[rows] * (self._y[rows] - mean) + (1 + slope) * u_narrowing**2 * pull
        score = narrowing * (vector[..., -self.studies :] + narrowing * sd * push)
        pull = pull - total * (1 + slope) * sd * score
        u = u_narrowing * (vector[..., self.columns : -self.studies] - u_narrowing * spread * pull)
        b = mean + sd * score
        lift = slope * (b - centre) - spread * u
        f = b[..., study] + self._other * lift[..., study] + linear
        scores = np.concatenate([scores, u, score], axis=-1)
        return f, scores, log_jacobian + np.log(narrowing * u_narrowing).sum(axis=-1)

    def backward(self, by_f: Floats, by_scores: Floats, nodes: Floats) -> Floats:
        slope, _, sd, spread, weight, total, u_narrowing, narrowing = self._terms(nodes)
        by_lift = self._sums(by_f * self._other)
        by_u = u_narrowing * (by_scores[..., self.columns : -self.studies] - spread * by_lift)
        by_pull = -u_narrowing * spread * by_u
        by_b = by_f[..., self.baseline.rows] + (1 + slope) * (by_lift - total * by_pull)
        by_own = narrowing * (by_scores[..., -self.studies :] + sd * by_b)
        by_pull += narrowing * sd * (1 + slope) * u_narrowing**2 * by_own
        by_linear = by_f - weight * by_pull[..., self.lgm.study]
        return np.concatenate([self._by_effects(by_linear, by_scores, nodes), by_u, by_own], -1)
