"""How the hyperparameters' normal scores depend on each other, fitted to weighted points.

Given those already placed, each has a mean and a log SD that are polynomials in them. That follows
ridges, and also funnels: the slope on baseline risk is as vague as its prior wherever the
baselines' SD is small.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nmakit.arrays import Floats

# Scores beyond this are too rare to fit, so the polynomials flatten out.
_MAX_SCORE = 3.0
# As if this many more points had shown no dependence, so that noise is not taken for some.
_SHRINKAGE = 4.0
_SCORING_STEPS = 6
# One point further out than this many SDs would make a scoring step overshoot.
_MAX_RESIDUAL = 4
_LOG_SD_RANGE = (-4.0, 1.0)
# Beyond this many scores, their products outnumber what a pilot's points can fit.
_MOST_CROSSED = 4


@dataclass(frozen=True, eq=False)
class Dependence:
    """Regressions of each hyperparameter's normal score on those of the later ones.

    `coefficients` has a (terms, 2) array for each axis, from the last to the first, and is empty
    if they are independent. A model lists heterogeneity first, which takes up whatever variation
    the others leave. Given them it has one mode, where a slope given it could have two.
    """

    coefficients: Sequence[Floats] = ()

    @classmethod
    def fitted(cls, scores: Floats, weights: Floats) -> "Dependence":
        """Fit by weighted maximum likelihood, to `scores` of (points, hypers)."""
        counts, axes = weights / (weights @ weights), reversed(range(scores.shape[1]))
        return cls([_regress(_terms(scores[:, k + 1 :]), scores[:, k], counts) for k in axes])

    def scores(self, noise: Floats) -> tuple[Floats, Floats]:
        """The scores and their log Jacobian, from independent `noise` of (..., hypers)."""
        scores, log_jacobian = noise.copy(), np.zeros(noise.shape[:-1])
        for k, own in zip(reversed(range(noise.shape[-1])), self.coefficients, strict=False):
            fitted = _terms(scores[..., k + 1 :]) @ own
            log_sd = np.clip(fitted[..., 1], *_LOG_SD_RANGE)
            scores[..., k] = fitted[..., 0] + np.exp(log_sd) * noise[..., k]
            log_jacobian += log_sd
        return scores, log_jacobian


def _terms(scores: Floats) -> Floats:
    """(..., terms): a constant, powers of each score and, if they are few, their products."""
    x = _MAX_SCORE * np.tanh(scores / _MAX_SCORE)
    square, count = (x * x - 1) / 2, x.shape[-1]
    parts = [np.ones((*x.shape[:-1], 1)), x, square, square * x / 3]
    for k in range(1, count if count <= _MOST_CROSSED else 1):
        pairs = ((x, x), (x, square / 2), (square / 2, x))
        parts += [one[..., :k] * other[..., k, None] for one, other in pairs]
    return np.concatenate(parts, axis=-1)


def _regress(terms: Floats, score: Floats, counts: Floats) -> Floats:
    """(terms, 2): the coefficients of the score's mean and log SD, by Fisher scoring."""
    ridge, weighted = _SHRINKAGE * np.eye(terms.shape[1]), terms.T * counts
    information, for_log_sd = 2 * (weighted @ terms + ridge), np.zeros(terms.shape[1])
    for _ in range(_SCORING_STEPS):
        precision = np.exp(-2 * np.clip(terms @ for_log_sd, *_LOG_SD_RANGE))
        by_precision = weighted * precision
        for_mean = np.linalg.solve(by_precision @ terms + ridge, by_precision @ score)
        excess = np.minimum((score - terms @ for_mean) ** 2 * precision, _MAX_RESIDUAL**2) - 1
        for_log_sd += np.linalg.solve(information, weighted @ excess - 2 * ridge @ for_log_sd)
    return np.column_stack([for_mean, for_log_sd])
