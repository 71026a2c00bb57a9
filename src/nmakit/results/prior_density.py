"""The prior density of a parameter, named as in the draws."""

import numpy as np

from nmakit.arrays import Floats
from nmakit.engine.latent_model import Hyper
from nmakit.model.bound_model import BoundModel
from nmakit.results.sampling import parameter_rows

_CELLS = 4000
_MIXTURE = 2000


def prior_density(bound: BoundModel, parameter: str, values: Floats) -> Floats:
    """An effect or slope whose spread is itself a parameter has a mixture of normals."""
    lgm = bound.lgm
    if parameter in bound.hypers:
        return _hyper_density(lgm.hypers[bound.hypers.index(parameter)], values)
    row = parameter_rows(bound)[parameter][: len(lgm.prior_sd)]
    parts = (row * lgm.prior_sd) ** 2
    variance = np.array([parts[lgm.prior_hyper < 0].sum()])
    random = np.random.default_rng(0)
    for position in np.unique(lgm.prior_hyper[(parts > 0) & (lgm.prior_hyper >= 0)]):
        edges, mass = _cells(lgm.hypers[position])
        shares = (random.permutation(_MIXTURE) + 0.5) / _MIXTURE
        sd = np.interp(shares, np.append(0, mass.cumsum()) / mass.sum(), edges)
        variance = variance + parts[lgm.prior_hyper == position].sum() * sd**2
    apart = values[:, None] - row @ lgm.prior_mean
    return np.asarray((np.exp(-(apart**2) / variance / 2) / (2 * np.pi * variance) ** 0.5).mean(1))


def _cells(hyper: Hyper) -> tuple[Floats, Floats]:
    """Edges across the prior, and the mass between them before it is normalised."""
    low, high = hyper.position(hyper.span)
    t = np.linspace(low, high, 2 * _CELLS + 1)
    edges = hyper.value(t[::2])
    return edges, np.exp(hyper.prior.log_density(hyper.value(t[1::2]))) * np.diff(edges)


def _hyper_density(hyper: Hyper, values: Floats) -> Floats:
    low, high = hyper.prior.support
    inside = (values > low) & (values < high)
    density = np.zeros(len(values))
    density[inside] = np.exp(hyper.prior.log_density(values[inside])) / _cells(hyper)[1].sum()
    return density
