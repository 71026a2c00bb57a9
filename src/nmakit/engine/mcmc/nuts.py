"""Running nutpie's sampler on a `Target`.

The chains advance together, as one point in the product of their spaces. They are independent
under that target, and one call of NumPy then serves them all.
"""

import sys
import warnings
from importlib import import_module
from typing import Any

import numpy as np
from scipy.special import logsumexp

from nmakit.arrays import Floats
from nmakit.engine.approximation import Approximation
from nmakit.engine.deviance import normal_points
from nmakit.engine.mcmc.sample import Sample
from nmakit.engine.mcmc.target import Target
from nmakit.engine.posterior import Pointwise
from nmakit.errors import MissingPackageError, ModelError

_WARM_UP = 150
_TARGET_ACCEPTANCE = (0.8, 0.95)
_DEEPEST_TREE = 8
_FEWEST_ITERATIONS = 20


def sample(approximation: Approximation, *, draws: int, chains: int, seed: int) -> Sample:
    """Sample at least `draws` in all. A run with divergences is repeated with smaller steps."""
    if chains < 1 or draws < _FEWEST_ITERATIONS * chains or not 0 <= seed < 2**64:
        raise ModelError(
            f"MCMC needs at least one chain, {_FEWEST_ITERATIONS} draws for each, and a seed of 0 "
            f"or more; it was given chains={chains}, draws={draws} and seed={seed}."
        )
    target = Target(approximation)
    for acceptance in _TARGET_ACCEPTANCE:
        positions, divergences = _run(target, -(-draws // chains), chains, seed, acceptance)
        if not divergences:
            break
    values, eta = [], []
    for chain in positions:
        state = target.state(chain)
        nodes = state.nodes[:, 0]
        values.append(np.hstack([target.predictor.effects(state.vector[:, 0], nodes)[0], nodes]))
        eta.append(state.eta[:, 0])
    nodes = np.concatenate(values)[:, target.predictor.columns :]
    fit_measures = _pointwise(target, np.concatenate(eta), nodes)
    return Sample(np.array(values), divergences, fit_measures, approximation)


def _nutpie() -> Any:
    try:
        with warnings.catch_warnings():
            # ArviZ, which nutpie loads, announces its own next version.
            warnings.simplefilter("ignore", FutureWarning)
            import_module("nutpie.compiled_pyfunc")
    except ImportError as error:
        raise MissingPackageError(
            'MCMC needs nutpie. In the folder of nmakit\'s source, run: pip install ".[mcmc]"'
        ) from error
    return import_module("nutpie")


def _run(
    target: Target, iterations: int, chains: int, seed: int, acceptance: float
) -> tuple[Floats, int]:
    """(chains, iterations, size) positions, and the number of divergent transitions."""
    nutpie, size = _nutpie(), chains * target.size

    def log_density(position: Floats) -> tuple[float, Floats]:
        # A trial step can overflow. The sampler rejects it, and counts a divergence.
        with np.errstate(all="ignore"):
            by_chain, gradient = target(position.reshape(chains, -1))
            return float(by_chain.sum()), gradient.ravel()

    model = nutpie.compiled_pyfunc.from_pyfunc(
        size,
        lambda: log_density,
        lambda *_: lambda position: {"position": position.copy()},
        [np.dtype(np.float64)],
        [(size,)],
        ["position"],
        make_initial_point_fn=lambda own: np.random.default_rng(own).uniform(-1, 1, size),
    )
    trace = nutpie.sample(
        model,
        draws=iterations,
        tune=_WARM_UP,
        chains=1,
        seed=seed,
        target_accept=acceptance,
        maxdepth=_DEEPEST_TREE,
        save_warmup=False,
        progress_bar=sys.stderr.isatty() or "ipykernel" in sys.modules,
    )
    positions = trace.posterior["position"].to_numpy()[0]
    if len(positions) < iterations:
        # nutpie swallows an interrupt, and returns what it has.
        raise KeyboardInterrupt
    divergences = int(trace.sample_stats["diverging"].sum())
    return positions.reshape(iterations, chains, -1).swapaxes(0, 1), divergences


def _pointwise(target: Target, eta: Floats, nodes: Floats) -> Pointwise:
    lgm, count = target.lgm, target.lgm.likelihood_rows
    log_likelihood, plug_in = target.log_likelihood(eta, nodes), np.zeros(eta.shape[1])
    if lgm.likelihood is not None:
        fitted = lgm.likelihood.fitted(eta[:, :count], nodes).mean(axis=-2)
        plug_in[:count] = lgm.likelihood.deviance(fitted)
    for rows in normal_points(lgm):
        residual, weight = lgm.y[rows] - eta[:, rows], 1 / lgm.variance[rows]
        if rows.shape[1] > 1:
            residual -= (np.vecdot(residual, weight) / weight.sum(axis=1))[..., None]
        log_likelihood[:, rows] = 0
        log_likelihood[:, rows[:, 0]] = -0.5 * np.vecdot(residual**2, weight)
        plug_in[rows[:, 0]] = np.vecdot(residual.mean(axis=0) ** 2, weight)
    log_predictive = logsumexp(log_likelihood, axis=0) - np.log(len(eta))
    deviance = -2 * log_likelihood.mean(axis=0)
    return Pointwise(deviance, plug_in, log_predictive, log_likelihood.var(axis=0, ddof=1))
