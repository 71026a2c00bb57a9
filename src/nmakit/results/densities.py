"""Posterior and prior densities of single quantities."""

import numpy as np
import pandas as pd

from nmakit.arrays import Floats
from nmakit.engine.latent_model import Hyper
from nmakit.engine.posterior import Marginals, Quantities
from nmakit.errors import ModelError
from nmakit.model.bound_model import BoundModel
from nmakit.results.parameters import parameter_rows
from nmakit.settings.types import At
from nmakit.summaries.columns import frame
from nmakit.summaries.solved_model import SolvedModel, under_flat_priors
from nmakit.summaries.statements import Statement
from nmakit.text.words import suggestion

_CELLS = 4000
_MIXTURE = 2000


def density(solved: SolvedModel, parameter: str, at: At) -> pd.DataFrame:
    """The posterior `density` at each `value` of a parameter, named as in the draws."""
    value, density = _on_grid(marginal(solved, parameter, at), 200)
    return frame({"value": value, "density": density})


def shown_density(
    solved: SolvedModel, quantity: str | Floats, stated: Statement | None, points: int
) -> tuple[Floats, Floats]:
    """Values and densities for a figure: under flat priors, if that is how the quantity is stated.

    The `quantity` is a parameter's name, or a row of weights on the parameters.
    """
    source = under_flat_priors(solved) if stated and stated.flat else solved
    if isinstance(quantity, str):
        return _on_grid(marginal(source, quantity), points)
    return _on_grid(source.posterior.marginals(Quantities.of(quantity[None])), points)


def marginal(solved: SolvedModel, parameter: str, at: At = None) -> Marginals:
    """The marginal posterior of a parameter, named as in the draws."""
    bound = solved.bound
    if parameter in bound.hypers:
        return solved.posterior.hyper(bound.hypers.index(parameter))
    rows = parameter_rows(bound, at)
    if parameter not in rows:
        hint = suggestion(parameter, [*rows, *bound.hypers])
        raise ModelError(f"The model has no parameter called {parameter!r}. {hint}")
    return solved.posterior.marginals(Quantities.of(rows[parameter][None]))


def _on_grid(marginal: Marginals, points: int) -> tuple[Floats, Floats]:
    """Values over nearly all of one marginal, and its density there."""
    low, high = marginal.quantile(np.array([0.0005, 0.9995]))[0]
    edges = np.linspace(low, high, points + 1)
    widths, mass = np.diff(edges), np.diff(marginal.cdf(edges[None])[0])
    density = np.divide(mass, widths, where=widths > 0, out=np.zeros_like(mass))
    return edges[:-1] + widths / 2, density


def prior_density(bound: BoundModel, parameter: str, values: Floats) -> Floats:
    """The prior density at these values. If its SD is a parameter, it is a mixture of normals."""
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
    low, high = hyper.t_span
    t = np.linspace(low, high, 2 * _CELLS + 1)
    edges = hyper.value(t[::2])
    return edges, np.exp(hyper.prior.log_density(hyper.value(t[1::2]))) * np.diff(edges)


def _hyper_density(hyper: Hyper, values: Floats) -> Floats:
    low, high = hyper.prior.support
    inside = (values > low) & (values < high)
    density = np.zeros(len(values))
    density[inside] = np.exp(hyper.prior.log_density(values[inside])) / _cells(hyper)[1].sum()
    return density
