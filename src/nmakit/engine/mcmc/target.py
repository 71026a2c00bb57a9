"""The exact log posterior of a `LatentGaussianModel`, and its gradient, for several chains at once.

It is written from the model's definition, with every level and random effect explicit, and shares
no algebra with the deterministic engine. A chain's position holds the hyperparameters' scores, the
whitened latent vector, and each row's whitened random effect. Finite differences give part of the
gradient: that can only affect how often a move is accepted, never what is sampled.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from nmakit.arrays import Floats
from nmakit.engine.approximation import Approximation
from nmakit.engine.latent_model import LatentGaussianModel
from nmakit.engine.mcmc.predictor import BaselineIntercepts, FlatIntercepts
from nmakit.engine.mcmc.whitening import HyperMap, Whitening

_STEP = 1e-6


@dataclass(frozen=True, eq=False)
class State:
    """Arrays are (chains, points, ...). `log_prior` includes the Jacobians.

    `u` is in its prior's standard units; it falls by `pull` per unit of f, and rises by
    `narrowing` per unit of position.
    """

    nodes: Floats
    features: Floats
    vector: Floats
    log_scale: Floats
    scores: Floats
    spread: Floats
    narrowing: Floats
    pull: Floats
    u: Floats
    unbounded: Floats
    eta: Floats
    log_prior: Floats


class Target:
    def __init__(self, guide: Approximation) -> None:
        self.lgm = lgm = guide.structure.lgm
        sites, node = guide.ep.sites, guide.weights.argmax()
        self._y, self._precision = y, precision = sites.y[node], sites.precision[node]
        self.predictor = (
            BaselineIntercepts(lgm, lgm.baseline, y, precision)
            if lgm.baseline
            else FlatIntercepts(lgm, precision)
        )
        self._hypers = HyperMap(guide)
        self._whitening = Whitening(self.predictor, self._hypers, y, precision)
        hypers = len(lgm.hypers)
        self._latent = slice(hypers, hypers + self.predictor.size)
        self._random = bool((lgm.row_hyper >= 0).any())
        self.size = self._latent.stop + self._random * len(y)
        self._ceiling = lgm.likelihood.ceiling if lgm.likelihood else np.inf
        foldable = np.isfinite(self._ceiling) and lgm.baseline is None
        self._wall = _Wall(lgm, self._ceiling) if foldable else None
        self._nudges = _STEP * np.eye(hypers + 1, hypers, -1)
        self._eta_step = _STEP * np.minimum(np.sqrt(lgm.variance), 1)

    def state(self, position: Floats, nudges: Floats | None = None) -> State:
        """The model's quantities at each chain's position, with its hypers nudged to each point."""
        hyper_scores = position[:, None, : self._latent.start] + (0 if nudges is None else nudges)
        nodes, log_prior = self._hypers(hyper_scores)
        features = self._whitening.features(hyper_scores)
        vector, log_scale = self._whitening.forward(position[:, self._latent], features)
        f, scores, log_jacobian = self.predictor.forward(vector, nodes)
        log_prior += log_jacobian + log_scale.sum(axis=-1) - 0.5 * np.vecdot(scores, scores)
        spread = self.predictor.spread(nodes)
        reach = spread * self._precision
        share = 1 / (1 + reach * spread)
        narrowing, pull = np.sqrt(share), reach * share
        u = pull * (self._y - f)
        if self._random:
            u += narrowing * position[:, None, self._latent.stop :]
            log_prior += np.log(narrowing).sum(axis=-1) - 0.5 * np.vecdot(u, u)
        eta = unbounded = f + spread * u
        if self._wall:
            eta, log_jacobian = self._wall.fold(unbounded)
            log_prior += log_jacobian
        effects = spread, narrowing, pull, u
        return State(
            nodes, features, vector, log_scale, scores, *effects, unbounded, eta, log_prior
        )

    def log_likelihood(self, eta: Floats, nodes: Floats) -> Floats:
        """By row, for `eta` of (n, rows) and `nodes` of (n, hypers)."""
        lgm, count = self.lgm, self.lgm.likelihood_rows
        normal = -0.5 * (eta[:, count:] - lgm.y[count:]) ** 2 / lgm.variance[count:]
        if lgm.likelihood is None:
            return normal
        exact = lgm.likelihood.log_density(eta[:, :count], nodes)
        return np.hstack([exact, normal]) if normal.size else exact

    def __call__(self, position: Floats) -> tuple[Floats, Floats]:
        """(chains,) log densities and (chains, size) gradients."""
        state = self.state(position, self._nudges)
        chains, points, rows = state.eta.shape
        here = state.eta[:, 0]
        # Rows are separate, so one more evaluation gives the derivative in every eta.
        eta = np.concatenate([state.eta.reshape(-1, rows), here - self._eta_step])
        nodes = np.concatenate([state.nodes.reshape(chains * points, -1), state.nodes[:, 0]])
        by_row = self.log_likelihood(eta, nodes)
        nudged, lowered = by_row[:-chains].reshape(state.eta.shape), by_row[-chains:]
        log_density = state.log_prior + nudged.sum(axis=-1)
        by_eta = (nudged[:, 0] - lowered) / self._eta_step
        if self._wall:
            by_eta = self._wall.backward(by_eta, state.unbounded[:, 0])
        elif self._ceiling < np.inf:
            log_density[here[:, : self.lgm.likelihood_rows].max(1) > self._ceiling] = -np.inf
        by_u = by_eta * state.spread[:, 0] - state.u[:, 0]
        by_f = by_eta - by_u * state.pull[:, 0]
        by_vector = self.predictor.backward(by_f, -state.scores[:, 0], state.nodes[:, 0])
        gradient = [
            (log_density[:, 1:] - log_density[:, :1]) / _STEP,
            self._whitening.backward(by_vector, state.features[:, 0], state.log_scale[:, 0]),
        ]
        if self._random:
            gradient.append(by_u * state.narrowing[:, 0])
        return log_density[:, 0], np.concatenate(gradient, axis=1)


class _Wall:
    """Lowers each group's flat level smoothly, so that its highest row stays under the ceiling."""

    def __init__(self, lgm: LatentGaussianModel, ceiling: float) -> None:
        self._ceiling, self._count = ceiling, lgm.likelihood_rows
        self._study = lgm.study[: self._count]
        self._starts = lgm.starts[lgm.starts < self._count]
        sd = np.sqrt(lgm.variance[: self._count])
        nearest = np.lexsort(((ceiling - lgm.y[: self._count]) / sd, self._study))
        self._softness = sd[nearest[self._starts]]

    def _excess(self, eta: Floats) -> tuple[Floats, Floats]:
        highest = np.maximum.reduceat(eta[..., : self._count], self._starts, axis=-1)
        return highest, (highest - self._ceiling) / self._softness

    def fold(self, unbounded: Floats) -> tuple[Floats, Floats]:
        """eta, and the log Jacobian."""
        excess = self._excess(unbounded)[1]
        drop = np.maximum(excess, 0) + np.log1p(np.exp(-np.abs(excess)))
        eta = unbounded.copy()
        eta[..., : self._count] -= (self._softness * drop).take(self._study, axis=-1)
        return eta, -drop.sum(axis=-1)

    def backward(self, by_eta: Floats, unbounded: Floats) -> Floats:
        highest, excess = self._excess(unbounded)
        total = np.add.reduceat(by_eta[:, : self._count], self._starts, axis=-1)
        by_highest = -expit(excess) * (total + 1 / self._softness)
        on_top = unbounded[:, : self._count] == highest.take(self._study, axis=-1)
        gradient = by_eta.copy()
        gradient[:, : self._count] += on_top * by_highest.take(self._study, axis=-1)
        return gradient
