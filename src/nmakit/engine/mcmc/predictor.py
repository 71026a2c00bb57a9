"""The model above the rows' own random effects: from a latent vector to f = eta - u.

Arrays have any leading axes, and `nodes` holds the hyperparameters on its last one. Given those,
both f and the `scores`, which are standard normal under the prior, are linear in the vector.
"""

import numpy as np

from nmakit.arrays import Floats, Ints
from nmakit.engine.problem import Baseline, Problem


def pick(nodes: Floats, positions: Ints, absent: float) -> Floats:
    """The hyperparameters at `positions`, where NONE (-1) gives `absent`."""
    padded = np.concatenate([nodes, np.full((*nodes.shape[:-1], 1), absent)], axis=-1)
    return padded.take(positions, axis=-1)


class FlatLevels:
    """The vector is theta, then each group's level.

    Theta is in units of its prior's SD while that is small, and of its data's once it is large,
    which avoids a funnel at either end. `precision` is that of the rows' normal sites.
    """

    def __init__(self, problem: Problem, precision: Floats) -> None:
        self.problem = problem
        self.x = problem.matrix()
        self.columns, self.groups = len(problem.prior_sd), len(problem.starts)
        self.size = self.columns + self.groups
        self._hierarchical = bool((problem.prior_hyper >= 0).any())
        self._information = precision @ self.x**2

    def _units(self, nodes: Floats) -> tuple[Floats, Floats]:
        """How far theta and its score move for a unit of the vector."""
        sd = self.problem.prior_sd
        if self._hierarchical:
            sd = sd * pick(nodes, self.problem.prior_hyper, 1.0)
        narrowing = 1 / np.sqrt(1 + self._information * sd**2)
        return sd * narrowing, narrowing

    def effects(self, vector: Floats, nodes: Floats) -> tuple[Floats, Floats, Floats]:
        """Theta, its scores, and their log Jacobian."""
        (unit, narrowing), own = self._units(nodes), vector[..., : self.columns]
        return self.problem.prior_mean + unit * own, narrowing * own, np.log(narrowing).sum(-1)

    def _by_effects(self, by_f: Floats, by_scores: Floats, nodes: Floats) -> Floats:
        unit, narrowing = self._units(nodes)
        return by_f @ self.x * unit + by_scores[..., : self.columns] * narrowing

    def spread(self, nodes: Floats) -> Floats:
        """The SD of each row's u."""
        return pick(nodes * 0.5**0.5, self.problem.row_hyper, 0.0)

    def forward(self, vector: Floats, nodes: Floats) -> tuple[Floats, Floats, Floats]:
        """f, the scores, and the log Jacobian of the scores."""
        level = vector[..., self.columns :].take(self.problem.group, axis=-1)
        theta, scores, log_jacobian = self.effects(vector, nodes)
        return level + theta @ self.x.T, scores, log_jacobian

    def backward(self, by_f: Floats, by_scores: Floats, nodes: Floats) -> Floats:
        """A gradient in the vector, from its parts through f and through the scores."""
        by_level = np.add.reduceat(by_f, self.problem.starts, axis=-1)
        return np.concatenate([self._by_effects(by_f, by_scores, nodes), by_level], -1)


class BaselineLevels(FlatLevels):
    """The vector is theta as before, each baseline row's standardised u, and the baselines.

    A baseline is measured from where its own normal site (`y`, `precision`) would put it.
    """

    def __init__(self, problem: Problem, baseline: Baseline, y: Floats, precision: Floats) -> None:
        super().__init__(problem, precision)
        self.baseline = baseline
        self.x = self.x - self.x[baseline.rows][problem.group]
        self.size += self.groups
        self._y, self._precision = y[baseline.rows], precision[baseline.rows]
        self._other = np.ones(len(problem.group))
        self._other[baseline.rows] = 0

    def spread(self, nodes: Floats) -> Floats:
        return super().spread(nodes) * self._other

    def _parts(self, nodes: Floats) -> tuple[Floats, Floats, Floats, Floats, Floats]:
        baseline = self.baseline
        slope, mean, sd = (nodes[..., [k]] for k in (baseline.slope, baseline.mean, baseline.sd))
        spread = super().spread(nodes)[..., baseline.rows]
        return slope, mean, sd, spread, (1 + self._precision * sd**2) ** -0.5

    def forward(self, vector: Floats, nodes: Floats) -> tuple[Floats, Floats, Floats]:
        slope, mean, sd, spread, narrowing = self._parts(nodes)
        u, own = vector[..., self.columns : -self.groups], vector[..., -self.groups :]
        score = narrowing * (own + narrowing * sd * self._precision * (self._y - mean))
        b = mean + sd * score
        lift = slope * (b - self.baseline.centre) - spread * u
        group = self.problem.group
        theta, scores, log_jacobian = self.effects(vector, nodes)
        f = b[..., group] + self._other * lift[..., group] + theta @ self.x.T
        scores = np.concatenate([scores, u, score], axis=-1)
        return f, scores, log_jacobian + np.log(narrowing).sum(axis=-1)

    def backward(self, by_f: Floats, by_scores: Floats, nodes: Floats) -> Floats:
        slope, _, sd, spread, narrowing = self._parts(nodes)
        by_lift = np.add.reduceat(by_f * self._other, self.problem.starts, axis=-1)
        by_b = by_f[..., self.baseline.rows] + (1 + slope) * by_lift
        by_u = by_scores[..., self.columns : -self.groups] - spread * by_lift
        by_own = narrowing * (by_scores[..., -self.groups :] + sd * by_b)
        return np.concatenate([self._by_effects(by_f, by_scores, nodes), by_u, by_own], axis=-1)
