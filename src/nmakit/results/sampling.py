"""Joint draws and marginal densities, under the names that the tables use."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from nmakit.arrays import Floats
from nmakit.engine.posterior import Marginals, Quantities
from nmakit.errors import ModelError
from nmakit.model.bound_model import BoundModel
from nmakit.results.draws import deal
from nmakit.results.inconsistency import EFFECT, estimands
from nmakit.settings.arguments import whole_number
from nmakit.summaries.estimate import Estimate
from nmakit.text.labels import comparison_label
from nmakit.text.words import suggestion


def parameter_rows(bound: BoundModel, at: Mapping[str, Any] | None = None) -> dict[str, Floats]:
    """d[treatment], beta[covariate, treatment] and omega[...], against the reference."""
    pairs, names = bound.pairs(), bound.net.treatments
    unrelated = bound.inconsistency.comparisons is not None
    labels = [comparison_label(names[t], names[v]) if unrelated else names[t] for t, v in pairs]
    effects = bound.contrasts(pairs, bound.point(at)).rows
    rows = {f"d[{label}]": row for label, row in zip(labels, effects, strict=True)}
    for covariate, slope in bound.observed_slopes.items():
        slopes = zip(labels, bound.contrasts(pairs, slope).rows, strict=True)
        rows |= {f"beta[{covariate}, {label}]": row for label, row in slopes}
    for term, span in zip(bound.terms, bound.spans, strict=True):
        if term.labels == ("mean",) and term.feature is not None:
            for covariate, slope in term.feature.covariate.slopes().items():
                mean = rows.setdefault(f"beta_mean[{covariate}]", np.zeros(effects.shape[1]))
                mean[span] = term.weight(slope)
    for quantity, estimand in estimands(bound, at).items() if bound.inconsistency.term else ():
        prefix = "" if quantity == EFFECT else f"{quantity}, "
        for each, row in zip(
            bound.inconsistency.factors, bound.inconsistency_rows(estimand), strict=True
        ):
            rows[
                f"omega[{prefix}{each.design}: {comparison_label(each.treatment, each.versus)}]"
            ] = row
    return rows


def draws(estimate: Estimate, n: int, seed: int, at: Mapping[str, Any] | None) -> pd.DataFrame:
    rows = parameter_rows(estimate.bound, at)
    made, dealt = deal(estimate.bound, whole_number("n", n, 1), seed)
    values = estimate.posterior.draw(np.array(list(rows.values())), made, seed)
    return pd.DataFrame(np.hstack(values)[dealt], columns=[*rows, *estimate.bound.hypers])


def treatment_draws(
    estimate: Estimate, treatments: Sequence[int], n: int, seed: int, at: Mapping[str, Any] | None
) -> tuple[Floats, Floats]:
    """(n, treatments) effects from a common origin, and the hyperparameters.

    The origin is the treatment best linked to the rest, so the draws depend on neither the
    reference nor the labels.
    """
    bound = estimate.bound
    if bound.inconsistency.comparisons is not None:
        raise ModelError(
            "Unrelated means do not put the treatments on one scale. Use another model."
        )
    rows = bound.treatment_rows(bound.point(at))[list(treatments)]
    origin = best_linked(estimate, rows)
    return estimate.posterior.draw(rows - rows[origin], whole_number("n", n, 1), seed)


def best_linked(estimate: Estimate, rows: Floats) -> int:
    """Which of these treatments' rows has the most precise contrasts with the others."""
    mean, covariance = estimate.posterior.moments(rows - rows[0])
    apart = covariance.diagonal() - 2 * covariance.mean(axis=1)
    central = np.flatnonzero(apart <= apart.min() + 1e-6 * covariance.max())
    return int(central[mean[central].argmin()])


def marginal(estimate: Estimate, parameter: str, at: Mapping[str, Any] | None = None) -> Marginals:
    bound = estimate.bound
    if parameter in bound.hypers:
        return estimate.posterior.hyper(bound.hypers.index(parameter))
    rows = parameter_rows(bound, at)
    if parameter not in rows:
        hint = suggestion(parameter, [*rows, *bound.hypers])
        raise ModelError(f"The model has no parameter called {parameter!r}. {hint}")
    return estimate.posterior.marginals(Quantities.of(rows[parameter][None]))


def densities(marginals: Marginals, points: int = 200) -> tuple[Floats, Floats]:
    """(k, points) values over nearly all of each margin, and the density there."""
    ends = marginals.quantile(np.array([0.0005, 0.9995]))
    edges = np.linspace(ends[:, 0], ends[:, 1], points + 1, axis=1)
    widths = np.diff(edges)
    mass = np.diff(marginals.cdf(edges))
    return edges[:, :-1] + widths / 2, np.divide(
        mass, widths, where=widths > 0, out=np.zeros_like(mass)
    )
