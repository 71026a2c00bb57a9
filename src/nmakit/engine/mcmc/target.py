"""The exact log posterior of a `LatentGaussianModel`, and its gradient, for several chains at once.

It is written from the model's definition, with every intercept and random effect explicit, and
shares no algebra with the deterministic engine. A chain's position holds the hyperparameters'
scores, the whitened latent vector, and each row's whitened random effect. Finite differences give
part of the gradient: that can affect how often a move is accepted, never what is sampled.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from nmakit.arrays import Floats
from nmakit.engine.approximation import Approximation
from nmakit.engine.latent_model import LatentGaussianModel
from nmakit.engine.mcmc.predictor import BaselineIntercepts, FlatIntercepts
from nmakit.engine.mcmc.whitening import HyperMap, Whitening

_DIFFERENCE_STEP = 1e-6


@dataclass(frozen=True, eq=False)
class ModelState:
    """The model's variables, as (chains, points, ...). `log_prior` includes the Jacobians.

    `u` is in its prior's standard units; it falls by `gain` per unit of f, and rises by
    `sd_ratio` per unit of position.
    """

    nodes: Floats
    features: Floats
    vector: Floats
    log_scale: Floats
    scores: Floats
    u_sd: Floats
    sd_ratio: Floats
    gain: Floats
    u: Floats
    unbounded: Floats
    eta: Floats
    log_prior: Floats


class Target:
    """The log posterior as a function of a position, whitened by the `approximation`."""

    def __init__(self, approximation: Approximation) -> None:
        self.lgm = lgm = approximation.structure.lgm
        sites, node = approximation.ep.sites, approximation.weights.argmax()
        intercepts = BaselineIntercepts if lgm.baseline else FlatIntercepts
        self.predictor = intercepts(lgm, sites.y[node], sites.precision[node])
        self._hypers = HyperMap(approximation)
        self._whitening = Whitening(self.predictor, self._hypers)
        hypers = len(lgm.hypers)
        self._latent = slice(hypers, hypers + self.predictor.size)
        self._random = bool((lgm.row_hyper >= 0).any())
        self.size = self._latent.stop + self._random * len(lgm.y)
        bounded = np.isfinite(lgm.ceiling) and lgm.baseline is None
        self._ceiling_map = _CeilingMap(lgm) if bounded else None
        self._offsets = _DIFFERENCE_STEP * np.eye(hypers + 1, hypers, -1)
        self._eta_step = _DIFFERENCE_STEP * np.minimum(np.sqrt(lgm.variance), 1)

    def state(self, position: Floats, offsets: Floats | float = 0.0) -> ModelState:
        """The model at each chain's position. Each row of `offsets` to its hypers is a point."""
        hyper_scores = position[:, None, : self._latent.start] + offsets
        nodes, log_prior = self._hypers(hyper_scores)
        features = self._whitening.features(hyper_scores)
        vector, log_scale = self._whitening.forward(position[:, self._latent], features)
        f, scores, log_jacobian = self.predictor.forward(vector, nodes)
        log_prior += log_jacobian + log_scale.sum(axis=-1) - 0.5 * np.vecdot(scores, scores)
        u_sd = self.predictor.u_sd(nodes)
        scaled_precision = u_sd * self.predictor.precision
        share = 1 / (1 + scaled_precision * u_sd)
        sd_ratio, gain = np.sqrt(share), scaled_precision * share
        u = gain * (self.predictor.y - f)
        if self._random:
            u += sd_ratio * position[:, None, self._latent.stop :]
            log_prior += np.log(sd_ratio).sum(axis=-1) - 0.5 * np.vecdot(u, u)
        eta = unbounded = f + u_sd * u
        if self._ceiling_map:
            eta, log_jacobian = self._ceiling_map.forward(unbounded)
            log_prior += log_jacobian
        effects = u_sd, sd_ratio, gain, u
        return ModelState(
            nodes, features, vector, log_scale, scores, *effects, unbounded, eta, log_prior
        )

    def log_likelihood(self, eta: Floats, nodes: Floats) -> Floats:
        """The log likelihood of each row, for `eta` of (n, rows) and `nodes` of (n, hypers)."""
        lgm, count = self.lgm, self.lgm.likelihood_rows
        normal = -0.5 * (eta[:, count:] - lgm.y[count:]) ** 2 / lgm.variance[count:]
        if lgm.likelihood is None:
            return normal
        exact = lgm.likelihood.log_density(eta[:, :count], nodes)
        return np.hstack([exact, normal]) if normal.size else exact

    def __call__(self, position: Floats) -> tuple[Floats, Floats]:
        """(chains,) log densities and (chains, size) gradients."""
        state = self.state(position, self._offsets)
        chains, points, rows = state.eta.shape
        here = state.eta[:, 0]
        # Rows are separate, so one more evaluation gives the derivative in every eta.
        eta = np.concatenate([state.eta.reshape(-1, rows), here - self._eta_step])
        nodes = np.concatenate([state.nodes.reshape(chains * points, -1), state.nodes[:, 0]])
        by_row = self.log_likelihood(eta, nodes)
        at_points, lowered = by_row[:-chains].reshape(state.eta.shape), by_row[-chains:]
        log_density = state.log_prior + at_points.sum(axis=-1)
        by_eta = (at_points[:, 0] - lowered) / self._eta_step
        if self._ceiling_map:
            by_eta = self._ceiling_map.backward(by_eta, state.unbounded[:, 0])
        elif self.lgm.ceiling < np.inf:
            log_density[here[:, : self.lgm.likelihood_rows].max(1) > self.lgm.ceiling] = -np.inf
        by_u = by_eta * state.u_sd[:, 0] - state.u[:, 0]
        by_f = by_eta - by_u * state.gain[:, 0]
        by_vector = self.predictor.backward(by_f, -state.scores[:, 0], state.nodes[:, 0])
        gradient = [
            (log_density[:, 1:] - log_density[:, :1]) / _DIFFERENCE_STEP,
            self._whitening.backward(by_vector, state.features[:, 0], state.log_scale[:, 0]),
        ]
        if self._random:
            gradient.append(by_u * state.sd_ratio[:, 0])
        return log_density[:, 0], np.concatenate(gradient, axis=1)


class _CeilingMap:
    """Lowers each study's intercept smoothly, so that its highest row stays under the ceiling."""

    def __init__(self, lgm: LatentGaussianModel) -> None:
        self._ceiling, self._count = lgm.ceiling, lgm.likelihood_rows
        self._study = lgm.study[: self._count]
        self._starts = lgm.starts[lgm.starts < self._count]
        sd = np.sqrt(lgm.variance[: self._count])
        nearest = np.lexsort(((lgm.ceiling - lgm.y[: self._count]) / sd, self._study))
        self._width = sd[nearest[self._starts]]

    def _excess(self, eta: Floats) -> tuple[Floats, Floats]:
        highest = np.maximum.reduceat(eta[..., : self._count], self._starts, axis=-1)
        return highest, (highest - self._ceiling) / self._width

    def forward(self, unbounded: Floats) -> tuple[Floats, Floats]:
        """eta, and the log Jacobian."""
        excess = self._excess(unbounded)[1]
        drop = np.maximum(excess, 0) + np.log1p(np.exp(-np.abs(excess)))
        eta = unbounded.copy()
        eta[..., : self._count] -= (self._width * drop).take(self._study, axis=-1)
        return eta, -drop.sum(axis=-1)

    def backward(self, by_eta: Floats, unbounded: Floats) -> Floats:
        highest, excess = self._excess(unbounded)
        total = np.add.reduceat(by_eta[:, : self._count], self._starts, axis=-1)
        by_highest = -expit(excess) * (total + 1 / self._width)
        on_top = unbounded[:, : self._count] == highest.take(self._study, axis=-1)
        gradient = by_eta.copy()
        gradient[:, : self._count] += on_top * by_highest.take(self._study, axis=-1)
        return gradient
