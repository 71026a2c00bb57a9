"""Changes of variables that make the posterior nearly a standard normal.

They decide how fast the sampler mixes and nothing else: each is one-to-one on the whole of the
prior's support, and its Jacobian is exact.
"""

import numpy as np
from scipy.linalg import solve_triangular
from scipy.special import expit, ndtr

from nmakit.arrays import Floats
from nmakit.engine.approximation import Approximation
from nmakit.engine.integration.dependence import Dependence
from nmakit.engine.integration.hyper_marginal import HyperMarginal
from nmakit.engine.mcmc.predictor import FlatIntercepts

_ANCHOR = 2.0
# Under 1, so that the hyperbola rises everywhere.
_MAX_CURVE = 0.85
_DEGREE = 4
_POINTS_PER_FEATURE = 8
_TRAINING_SPREAD = 1.5


class _HyperTransform:
    """A map from a normal score to one hyperparameter.

    It is a hyperbola through three of the approximate marginal's quantiles, on an unbounded scale:
    the log or logit if the prior has limits.
    """

    def __init__(self, marginal: HyperMarginal) -> None:
        self.hyper = hyper = marginal.hyper
        self.low, self.high = hyper.prior.support
        anchors = marginal.quantile(ndtr(np.array([-_ANCHOR, 0, _ANCHOR])))[0]
        self.middle, self.tail_scale = anchors[1], max(np.ptp(hyper.span) / 8, np.ptp(anchors) / 4)
        if np.isfinite(self.low):
            below_top = 1 - (anchors - self.low) / (self.high - self.low)
            anchors = np.log((anchors - self.low) / below_top)
        else:
            inner = marginal.quantile(ndtr(np.array([-_ANCHOR, _ANCHOR]) / 2))[0]
            inner = np.sinh((inner - self.middle) / self.tail_scale)
            anchors = np.sinh((anchors - self.middle) / self.tail_scale)
            # sinh(2a) = 2 cosh(a) sinh(a), so the two widths say how much to stretch.
            stretch = np.arccosh(max(np.ptp(anchors) / np.ptp(inner) / 2, 1.001))
            self.core = np.ptp(inner) / 2 / np.sinh(stretch)
            anchors = np.arcsinh(anchors / self.core)
        below, middle, above = anchors
        self.slope = (above - below) / (2 * _ANCHOR)
        curve = ((above + below) / 2 - middle) / (_ANCHOR * (2**0.5 - 1))
        self.curve = np.clip(curve, -_MAX_CURVE * self.slope, _MAX_CURVE * self.slope)
        self.offset = middle - self.curve * _ANCHOR

    def __call__(self, score: Floats) -> tuple[Floats, Floats]:
        """The value, and the prior's log density in the score."""
        root = np.hypot(score, _ANCHOR)
        free = self.offset + self.slope * score + self.curve * root
        log_jacobian = np.log(self.slope + self.curve * score / root)
        if np.isfinite(self.high):
            width = self.high - self.low
            value = self.low + width * expit(free - np.log(width))
            log_jacobian += free - 2 * np.logaddexp(0, free - np.log(width))
        elif np.isfinite(self.low):
            value = self.low + np.exp(free)
            log_jacobian += free
        else:
            # It stretches the shoulders, for a funnel's sake, and keeps the prior's normal tails.
            stretched = self.core * np.sinh(free)
            value = self.middle + self.tail_scale * np.arcsinh(stretched)
            log_jacobian += np.log(np.cosh(free) / np.hypot(1, stretched))
        return value, self.hyper.prior.log_density(value) + log_jacobian

    def score(self, values: Floats) -> Floats:
        """The inverse, roughly."""
        scores = np.linspace(-6, 6, 200)
        return np.interp(values, self(scores)[0], scores)


class HyperMap:
    """A map from nearly independent standard normal scores to the hyperparameters."""

    def __init__(self, approximation: Approximation) -> None:
        self._axes = list(map(_HyperTransform, approximation.integral.marginals))
        self.size = len(self._axes)
        self._dependence = Dependence()
        if approximation.structure.lgm.baseline:
            scores = list(map(_HyperTransform.score, self._axes, approximation.nodes.T))
            self._dependence = Dependence.fitted(np.column_stack(scores), approximation.weights)

    def __call__(self, scores: Floats) -> tuple[Floats, Floats]:
        """(..., hypers) values, and their joint log prior in the scores."""
        nodes, log_prior = self._dependence.scores(scores)
        for k, axis in enumerate(self._axes):
            nodes[..., k], own = axis(nodes[..., k])
            log_prior += own
        return nodes, log_prior


class Whitening:
    """The latent vector as mean + factor @ z: its Gaussian given normal sites and the hypers.

    Factorising at every step would be slow, so the mean, the log of the factor's diagonal and its
    unit triangle are polynomials in the hyperparameters' scores, fitted once.
    """

    def __init__(self, predictor: FlatIntercepts, hypers: HyperMap) -> None:
        self._first, self._second = np.triu_indices(hypers.size, 1)
        terms = self.features(np.zeros(hypers.size)).size
        shape = (_POINTS_PER_FEATURE * terms + 20 * hypers.size, hypers.size)
        scores = _TRAINING_SPREAD * np.random.default_rng(0).standard_normal(shape)
        typical = hypers(np.zeros((1, hypers.size)))[0][0]
        self._origin, root = _gaussian(predictor, typical)
        self._basis = solve_triangular(root, np.eye(predictor.size), lower=True)
        self._mean, self._log_scale = np.zeros((2, terms, predictor.size))
        mixing = np.zeros((predictor.size, terms, predictor.size))
        fitting = np.linalg.pinv(self.features(scores)).T
        for node, weights in zip(hypers(scores)[0], fitting, strict=True):
            mean, here = _gaussian(predictor, node)
            factor = solve_triangular(here, root, lower=True)
            self._mean += np.outer(weights, (mean - self._origin) @ root)
            self._log_scale += np.outer(weights, np.log(factor.diagonal()))
            mixing += np.tril(factor / factor.diagonal()[:, None], -1)[:, None] * weights[:, None]
        self._mixing = mixing.reshape(predictor.size, -1)

    def features(self, scores: Floats) -> Floats:
        """Powers and products of the scores, which flatten out far out in the tails."""
        x = np.tanh(scores / 4)
        parts = [np.ones((*x.shape[:-1], 1)), x]
        for _ in range(_DEGREE - 1):
            parts.append(parts[-1] * x)
        if self._first.size:
            a, b = x[..., self._first], x[..., self._second]
            parts += [a * b, a * b * a, a * b * b] if x.shape[-1] <= 3 else [a * b]
        return np.concatenate(parts, axis=-1)

    def forward(self, z: Floats, features: Floats) -> tuple[Floats, Floats]:
        """(chains, points, size) vectors and log scales, from z of (chains, size)."""
        log_scale = features @ self._log_scale
        scaled = (np.exp(log_scale) * z[:, None]).reshape(-1, z.shape[1])
        mixed = (scaled @ self._mixing).reshape(len(scaled), *self._mean.shape) + self._mean
        white = scaled + (features.reshape(len(scaled), 1, -1) @ mixed)[:, 0]
        vector = (white @ self._basis).reshape(log_scale.shape)
        return self._origin + vector, log_scale

    def backward(self, by_vector: Floats, features: Floats, log_scale: Floats) -> Floats:
        """The gradient in z, at one point per chain."""
        by_white = by_vector @ self._basis.T
        by_mixed = (features[:, :, None] * by_white[:, None]).reshape(len(by_white), -1)
        return (by_mixed @ self._mixing.T + by_white) * np.exp(log_scale)


def _gaussian(predictor: FlatIntercepts, node: Floats) -> tuple[Floats, Floats]:
    """The vector's mean, and the Cholesky factor of its precision."""
    f, scores, _ = predictor.forward(np.eye(predictor.size + 1, predictor.size), node)
    weight = np.sqrt(predictor.precision / (1 + predictor.precision * predictor.u_sd(node) ** 2))
    residuals = np.hstack([(f - predictor.y) * weight, scores])
    slopes = residuals[:-1] - residuals[-1]
    root = np.linalg.cholesky(slopes @ slopes.T)
    half = solve_triangular(root, -slopes @ residuals[-1], lower=True)
    return np.asarray(solve_triangular(root, half, lower=True, trans="T"), float), root
