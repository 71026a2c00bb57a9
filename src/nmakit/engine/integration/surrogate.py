"""A polynomial that stands in for a smooth log posterior, so that few nodes need settling."""

from dataclasses import dataclass
from itertools import combinations_with_replacement
from math import comb

import numpy as np

from nmakit.arrays import Floats
from nmakit.engine.integration.grid import NEGLIGIBLE

_ACCEPTABLE_MISFIT = 0.03
_NODES_PER_TERM = 4
_MOST_TERMS = 330
_HIGHEST_DEGREE = 7
_HEADROOM = 1.0


@dataclass(frozen=True, eq=False)
class Surrogate:
    """Polynomials in the standardised t: a close one, and a quadratic that bounds its tails."""

    centre: Floats
    scale: Floats
    degree: int
    close: Floats
    quadratic: Floats

    @classmethod
    def through(cls, t: Floats, log_density: Floats, weights: Floats) -> "Surrogate | None":
        """None if no polynomial fits where the posterior `weights` lie."""
        centre = weights @ t
        scale = np.sqrt(weights @ (t - centre) ** 2) + 1e-12
        most = min(len(t) // _NODES_PER_TERM, _MOST_TERMS)
        degree = max(k for k in range(_HIGHEST_DEGREE + 1) if comb(t.shape[1] + k, k) <= most)
        if degree < 3:
            return None
        terms = _monomials((t - centre) / scale, degree)
        height = log_density - log_density.max()
        emphasis = np.exp(height / 4)
        close, quadratic = (
            np.linalg.lstsq(some * emphasis[:, None], height * emphasis)[0]
            for some in (terms, _monomials((t - centre) / scale, 2))
        )
        above = (height - terms[:, : len(quadratic)] @ quadratic)[height > -NEGLIGIBLE]
        quadratic[0] += above.max() + _HEADROOM
        fitted = cls(centre, scale, degree, close, quadratic)
        # A few heavy nodes could be fitted by anything.
        enough = 1 / (weights @ weights) > terms.shape[1] / 2
        # Each node is judged as if it had been left out, since the few in a tail fit themselves.
        leverage = (np.linalg.qr(terms * emphasis[:, None])[0] ** 2).sum(axis=1)
        unseen = (terms @ close - height) * leverage / np.maximum(1 - leverage, 1e-3)
        misses = fitted(t) - height + unseen
        misfit = (weights @ misses**2) ** 0.5
        return fitted if enough and misfit < _ACCEPTABLE_MISFIT else None

    def __call__(self, t: Floats) -> Floats:
        terms = _monomials((t - self.centre) / self.scale, self.degree)
        bound = terms[:, : len(self.quadratic)] @ self.quadratic
        return np.minimum(terms @ self.close, bound)

    def calibrated(self, t: Floats, weights: Floats, many: Floats, their_weights: Floats) -> Floats:
        """Tilt the weights of a few nodes until they have the first two moments of `many`."""
        own, theirs = (_monomials((x - self.centre) / self.scale, 2) for x in (t, many))
        wanted = their_weights @ theirs
        for _ in range(8):
            step = np.linalg.solve((own.T * weights) @ own, wanted - weights @ own)
            weights = weights * np.exp(np.minimum(own @ step, 1))
        weights /= weights.sum()
        return weights


def _monomials(scores: Floats, degree: int) -> Floats:
    """(nodes, terms), in order of degree."""
    terms: dict[tuple[int, ...], Floats] = {(): np.ones(len(scores))}
    for order in range(1, degree + 1):
        for axes in combinations_with_replacement(range(scores.shape[1]), order):
            terms[axes] = terms[axes[:-1]] * scores[:, axes[-1]]
    return np.array(list(terms.values())).T
