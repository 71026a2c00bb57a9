"""The model above the rows' own random effects: from a latent vector to f = eta - u.

Arrays have any leading axes, and `nodes` holds the hyperparameters on its last one. Given those,
both f and the `scores`, which are standard normal under the prior, are linear in the vector.

`by_x` is the log density's gradient in x. An `sd_ratio` is a posterior SD over its prior SD.
"""

import numpy as np

from nmakit.arrays import Floats
from nmakit.engine.latent_model import LatentGaussianModel, pick_hypers


class FlatIntercepts:
    """The usual model, whose latent vector is theta and then each study's intercept.

    Theta is in units of its prior's SD while that is small, and of its data's once it is large,
    which avoids a funnel at either end. `y` and `precision` are the rows' normal sites.
    """

    def __init__(self, lgm: LatentGaussianModel, y: Floats, precision: Floats) -> None:
        self.lgm, self.y, self.precision = lgm, y, precision
        self.x = lgm.matrix()
        self.columns, self.studies = len(lgm.prior_sd), len(lgm.starts)
        self.size = self.columns + self.studies
        self._hierarchical = bool((lgm.prior_hyper >= 0).any())
        self._information = precision @ self.x**2

    def _units(self, nodes: Floats) -> tuple[Floats, Floats]:
        """How far theta and its score move for a unit of the vector."""
        sd = self.lgm.prior_sd
        if self._hierarchical:
            sd = sd * pick_hypers(nodes, self.lgm.prior_hyper, 1.0)
        sd_ratio = 1 / np.sqrt(1 + self._information * sd**2)
        return sd * sd_ratio, sd_ratio

    def effects(self, vector: Floats, nodes: Floats) -> tuple[Floats, Floats, Floats]:
        """Theta, its scores, and their log Jacobian."""
        (unit, sd_ratio), own = self._units(nodes), vector[..., : self.columns]
        return self.lgm.prior_mean + unit * own, sd_ratio * own, np.log(sd_ratio).sum(-1)

    def _by_effects(self, by_f: Floats, by_scores: Floats, nodes: Floats) -> Floats:
        unit, sd_ratio = self._units(nodes)
        return by_f @ self.x * unit + by_scores[..., : self.columns] * sd_ratio

    def _sums(self, by_row: Floats) -> Floats:
        return np.add.reduceat(by_row, self.lgm.starts, axis=-1)

    def u_sd(self, nodes: Floats) -> Floats:
        """The SD of each row's u."""
        return pick_hypers(nodes * 0.5**0.5, self.lgm.row_hyper, 0.0)

    def forward(self, vector: Floats, nodes: Floats) -> tuple[Floats, Floats, Floats]:
        """f, the scores, and the log Jacobian of the scores."""
        intercept = vector[..., self.columns :].take(self.lgm.study, axis=-1)
        theta, scores, log_jacobian = self.effects(vector, nodes)
        return intercept + theta @ self.x.T, scores, log_jacobian

    def backward(self, by_f: Floats, by_scores: Floats, nodes: Floats) -> Floats:
        """A gradient in the vector, from its parts through f and through the scores."""
        return np.concatenate([self._by_effects(by_f, by_scores, nodes), self._sums(by_f)], -1)


class BaselineIntercepts(FlatIntercepts):
    """Regression on baseline risk. The vector is theta, the baseline rows' u, and the baselines.

    Each study's baseline, and then its u, is measured from where the study's normal sites would put
    it, in units of its SD there. Otherwise a steep slope ties them together.
    """

    def __init__(self, lgm: LatentGaussianModel, y: Floats, precision: Floats) -> None:
        super().__init__(lgm, y, precision)
        assert lgm.baseline is not None
        self.baseline = baseline = lgm.baseline
        self.x = self.x - self.x[baseline.rows][lgm.study]
        self.size += self.studies
        self._other = np.ones(len(lgm.study))
        self._other[baseline.rows] = 0
        free = lgm.prior_hyper < 0
        self._treated_direction = np.linalg.lstsq(self.x * free, self._other)[0] * free

    def effects(self, vector: Floats, nodes: Floats) -> tuple[Floats, Floats, Floats]:
        """Theta at the centre, from the vector's effects at the baselines' better known mean."""
        theta, scores, log_jacobian = super().effects(vector, nodes)
        slope, mean = nodes[..., [self.baseline.slope]], nodes[..., [self.baseline.mean]]
        shift = slope * (self.baseline.centre - mean) * self._treated_direction
        return theta + shift, scores + shift / self.lgm.prior_sd, log_jacobian

    def u_sd(self, nodes: Floats) -> Floats:
        return super().u_sd(nodes) * self._other

    def _terms(self, nodes: Floats) -> tuple[Floats, ...]:
        """What `forward` and `backward` share. `total` sums a study's other rows' `weight`."""
        baseline, u_sd = self.baseline, super().u_sd(nodes)
        slope, mean, sd = (nodes[..., [k]] for k in (baseline.slope, baseline.mean, baseline.sd))
        weight = self._other * self.precision / (1 + self.precision * u_sd**2)
        total, u_sd = self._sums(weight), u_sd[..., baseline.rows]
        u_variance_ratio = 1 / (1 + total * u_sd**2)
        information = self.precision[baseline.rows] + (1 + slope) ** 2 * total * u_variance_ratio
        sd_ratio = (1 + information * sd**2) ** -0.5
        return slope, mean, sd, u_sd, weight, total, np.sqrt(u_variance_ratio), sd_ratio

    def forward(self, vector: Floats, nodes: Floats) -> tuple[Floats, Floats, Floats]:
        slope, mean, sd, u_sd, weight, total, u_sd_ratio, sd_ratio = self._terms(nodes)
        theta, scores, log_jacobian = self.effects(vector, nodes)
        rows, centre, study = self.baseline.rows, self.baseline.centre, self.lgm.study
        linear = theta @ self.x.T
        residual = self._sums(weight * (self.y - linear - mean - slope * (mean - centre)))
        from_own = self.precision[rows] * (self.y[rows] - mean)
        gradient = from_own + (1 + slope) * u_sd_ratio**2 * residual
        score = sd_ratio * (vector[..., -self.studies :] + sd_ratio * sd * gradient)
        residual = residual - total * (1 + slope) * sd * score
        u = u_sd_ratio * (vector[..., self.columns : -self.studies] - u_sd_ratio * u_sd * residual)
        b = mean + sd * score
        treated_shift = slope * (b - centre) - u_sd * u
        f = b[..., study] + self._other * treated_shift[..., study] + linear
        scores = np.concatenate([scores, u, score], axis=-1)
        return f, scores, log_jacobian + np.log(sd_ratio * u_sd_ratio).sum(axis=-1)

    def backward(self, by_f: Floats, by_scores: Floats, nodes: Floats) -> Floats:
        slope, _, sd, u_sd, weight, total, u_sd_ratio, sd_ratio = self._terms(nodes)
        by_shift = self._sums(by_f * self._other)
        by_u = u_sd_ratio * (by_scores[..., self.columns : -self.studies] - u_sd * by_shift)
        by_residual = -u_sd_ratio * u_sd * by_u
        by_b = by_f[..., self.baseline.rows] + (1 + slope) * (by_shift - total * by_residual)
        by_own = sd_ratio * (by_scores[..., -self.studies :] + sd * by_b)
        by_residual += sd_ratio * sd * (1 + slope) * u_sd_ratio**2 * by_own
        by_linear = by_f - weight * by_residual[..., self.lgm.study]
        return np.concatenate([self._by_effects(by_linear, by_scores, nodes), by_u, by_own], -1)
