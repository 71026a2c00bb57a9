"""The marginal likelihood of one contrast: the model's evidence with that contrast held fixed."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

import numpy as np
from scipy.special import logsumexp

from nmakit.arrays import Floats, Ints
from nmakit.engine.approximation import Approximation
from nmakit.engine.gaussian.conditional import Sites
from nmakit.engine.gaussian.structure import PrecisionStructure
from nmakit.engine.hyper_posterior import HyperPosterior
from nmakit.engine.integration.thinning import systematic_sample
from nmakit.engine.latent_model import NONE, LatentGaussianModel

_PIN_VARIANCE = 1e-4
_MOST_NODES = 48

PLATEAU = 20.0
"""In units of the outcome's scale. At a risk ratio of exp(-20), no trial expects an event."""

LogLikelihood = Callable[[float], float]
"""The log likelihood ratio of a value against -PLATEAU, where the posterior lies."""


def marginal_likelihood(
    posterior: Approximation, row: Floats, noise: int | None, unit: float, widening: Floats
) -> LogLikelihood:
    """The likelihood of the function `row` of the parameters, at values given in `unit`s.

    It is held fixed by one more study, which measures it almost without error. If `noise` is the
    position of a hyperparameter, that study has it as heterogeneity, so that what is held is a new
    study's true effect. `widening` multiplies each column's prior SD.
    """
    lgm = posterior.structure.lgm
    lgm = replace(lgm, prior_sd=lgm.prior_sd * widening)
    on_theta, on_hypers = np.split(row, [len(lgm.prior_sd)])
    kept, weights = _thinned(posterior.weights)
    nodes, pinned = posterior.nodes[kept], _with_pin(lgm, on_theta, noise, _PIN_VARIANCE * unit**2)
    model = HyperPosterior(PrecisionStructure(pinned))
    own, pin = posterior.ep.sites.at(kept), np.ones((len(kept), 2))
    start = Sites(
        np.hstack([own.y, 0 * pin]), np.hstack([own.precision, pin / pinned.variance[-1]])
    )

    @cache
    def by_node(value: float) -> Floats:
        start.y[:, -1] = held = value * unit - nodes @ on_hypers
        log_prior = -0.5 * (held - on_theta @ lgm.prior_mean) ** 2 / (on_theta**2 @ lgm.prior_sd**2)
        return model.converge(start, nodes, np.zeros(len(nodes))).log_evidence - log_prior

    return cache(lambda value: float(logsumexp(by_node(value) - by_node(-PLATEAU), b=weights)))


def _thinned(weights: Floats) -> tuple[Ints, Floats]:
    """The nodes that matter, or a systematic sample of them, with weights that sum to 1."""
    kept = np.flatnonzero(weights > 1e-4 / len(weights))
    if len(kept) <= _MOST_NODES:
        return kept, weights[kept] / weights[kept].sum()
    kept, counts = np.unique(systematic_sample(weights, _MOST_NODES), return_counts=True)
    return kept, counts / _MOST_NODES


def _with_pin(
    lgm: LatentGaussianModel, row: Floats, noise: int | None, variance: float
) -> LatentGaussianModel:
    """The model with a last study of two normal rows, whose difference is the row times theta."""
    used = np.flatnonzero(row)
    padding = (0, 2), (0, max(len(used) - lgm.column.shape[1], 0))
    column, value = np.pad(lgm.column, padding), np.pad(lgm.value, padding)
    column[-1, : len(used)], value[-1, : len(used)] = used, row[used]
    return replace(
        lgm,
        study=np.append(lgm.study, [lgm.study[-1] + 1] * 2),
        column=column,
        value=value,
        block=np.where(np.isin(lgm.block, lgm.block[used]), NONE, lgm.block),
        row_hyper=np.append(lgm.row_hyper, [NONE if noise is None else noise] * 2),
        y=np.append(lgm.y, [0.0, 0.0]),
        variance=np.append(lgm.variance, [variance] * 2),
        only_contrasts=np.append(lgm.only_contrasts, True),
    )
