"""A polynomial that stands in for a smooth log posterior, so that EP runs at few nodes."""

from dataclasses import dataclass
from itertools import combinations_with_replacement
from math import comb

import numpy as np

from nmakit.arrays import Floats
from nmakit.engine import tolerances as tol

_NODES_PER_TERM = 4
_MOST_TERMS = 330
_HIGHEST_DEGREE = 7
_CALIBRATION_STEPS = 8


@dataclass(frozen=True, eq=False)
class Surrogate:
    """A `polynomial` in the standardised t, and a `quadratic` that bounds its tails from above."""

    centre: Floats
    scale: Floats
    degree: int
    polynomial: Floats
    quadratic: Floats

    @classmethod
    def fitted(cls, t: Floats, log_density: Floats, weights: Floats) -> "Surrogate | None":
        """Fit by weighted least squares. None if it fits poorly where the `weights` lie."""
        centre = weights @ t
        scale = np.sqrt(weights @ (t - centre) ** 2) + 1e-12
        most = min(len(t) // _NODES_PER_TERM, _MOST_TERMS)
        degree = max(k for k in range(_HIGHEST_DEGREE + 1) if comb(t.shape[1] + k, k) <= most)
        if degree < 3:
            return None
        terms = _monomials((t - centre) / scale, degree)
        height = log_density - log_density.max()
        root_weight = np.exp(height / 4)
        weighted, target = terms * root_weight[:, None], height * root_weight
        polynomial = np.linalg.lstsq(weighted, target)[0]
        quadratic = np.linalg.lstsq(weighted[:, : comb(t.shape[1] + 2, 2)], target)[0]
        above = (height - terms[:, : len(quadratic)] @ quadratic)[height > -tol.TAIL_DROP]
        quadratic[0] += above.max() + tol.SURROGATE_HEADROOM
        surrogate = cls(centre, scale, degree, polynomial, quadratic)
        # A few heavy nodes could be fitted by anything.
        enough = 1 / (weights @ weights) > terms.shape[1] / 2
        # Each node is judged as if it had been left out, since the few in a tail fit themselves.
        leverage = (np.linalg.qr(weighted)[0] ** 2).sum(axis=1)
        leave_one_out = (terms @ polynomial - height) * leverage / np.maximum(1 - leverage, 1e-3)
        error = (weights @ (surrogate(t) - height + leave_one_out) ** 2) ** 0.5
        return surrogate if enough and error < tol.SURROGATE_ERROR else None

    def __call__(self, t: Floats) -> Floats:
        terms = _monomials((t - self.centre) / self.scale, self.degree)
        bound = terms[:, : len(self.quadratic)] @ self.quadratic
        return np.minimum(terms @ self.polynomial, bound)

    def calibrated(self, t: Floats, weights: Floats, many: Floats, their_weights: Floats) -> Floats:
        """The `weights` of `t`, raked until they give the first two moments of `many` points."""
        own, theirs = (_monomials((x - self.centre) / self.scale, 2) for x in (t, many))
        wanted = their_weights @ theirs
        for _ in range(_CALIBRATION_STEPS):
            step = np.linalg.solve((own.T * weights) @ own, wanted - weights @ own)
            weights = weights * np.exp(np.minimum(own @ step, 1))
        return weights / float(weights.sum())


def _monomials(scores: Floats, degree: int) -> Floats:
    """(nodes, terms): all products of the scores up to that degree, the lowest degrees first."""
    terms: dict[tuple[int, ...], Floats] = {(): np.ones(len(scores))}
    for order in range(1, degree + 1):
        for axes in combinations_with_replacement(range(scores.shape[1]), order):
            terms[axes] = terms[axes[:-1]] * scores[:, axes[-1]]
    return np.array(list(terms.values())).T
