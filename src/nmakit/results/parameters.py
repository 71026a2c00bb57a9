"""The parameters under the names that draws give them, and what the tables say of each."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from nmakit.arrays import Floats
from nmakit.model.bound_model import BoundModel
from nmakit.model.inconsistency import NodeSplit
from nmakit.results.inconsistency import EFFECT, estimands, split_quantities, term_quantities
from nmakit.summaries.estimate import Estimate
from nmakit.summaries.quantities import ReportedQuantities
from nmakit.summaries.statements import Statement
from nmakit.summaries.summarise import summarise, summarise_hyper
from nmakit.text.labels import comparison_label

_Named = Iterator[tuple[list[str], ReportedQuantities]]
"""Groups of quantities, each with their names."""


def parameter_rows(
    bound: BoundModel, at: Mapping[str, Any] | None = None, *, split_sides: bool = False
) -> dict[str, Floats]:
    """The weights that define each effect, slope and inconsistency term, by name.

    `split_sides` adds a node-split's direct and indirect estimates.
    """
    groups = [*_parameters(bound, at), *(_split_sides(bound, at) if split_sides else ())]
    return {name: row for names, own in groups for name, row in zip(names, own.rows, strict=True)}


def hyper_rows(bound: BoundModel) -> dict[str, Floats]:
    """The same for the hyperparameters."""
    columns, count = len(bound.lgm.prior_sd), len(bound.hypers)
    return dict(zip(bound.hypers, np.eye(count, columns + count, columns), strict=True))


def parameter_statements(
    estimate: Estimate, at: Mapping[str, Any] | None = None
) -> dict[str, Statement]:
    """One for every column of `draws`, and for the sides of a node-split."""
    bound, found = estimate.bound, {}
    for name in bound.hypers:
        (found[name],) = summarise_hyper(estimate, name).statements()
    for names, quantities in *_parameters(bound, at), *_split_sides(bound, at):
        summaries = (summarise(estimate, batch) for batch in quantities.batches())
        found |= zip(names, (s for each in summaries for s in each.statements()), strict=True)
    return found


def _parameters(bound: BoundModel, at: Mapping[str, Any] | None) -> _Named:
    """d[treatment], beta[covariate, treatment], beta_mean[covariate] and omega[...]."""
    pairs, names = bound.pairs(), bound.net.treatments
    unrelated = bound.inconsistency.comparisons is not None
    labels = [comparison_label(names[t], names[v]) if unrelated else names[t] for t, v in pairs]
    effects = ReportedQuantities.of_pairs(bound, pairs, bound.point(at))
    yield [f"d[{label}]" for label in labels], effects
    for covariate, slope in bound.observed_slopes.items():
        slopes = ReportedQuantities.of_pairs(bound, pairs, slope)
        yield [f"beta[{covariate}, {label}]" for label in labels], slopes
    means: dict[str, Floats] = {}
    for term, span in zip(bound.terms, bound.spans, strict=True):
        if term.labels == ("mean",) and term.regressor is not None:
            for covariate, slope in term.regressor.covariate.slopes().items():
                mean = means.setdefault(f"beta_mean[{covariate}]", np.zeros(effects.rows.shape[1]))
                mean[span] = term.weight(slope)
    if means:
        yield list(means), ReportedQuantities.of_rows(np.array(list(means.values())))
    factors = [
        f"{each.design}: {comparison_label(each.treatment, each.versus)}"
        for each in bound.inconsistency.factors
    ]
    for quantity, estimand in estimands(bound, at).items() if bound.inconsistency.term else ():
        prefix = "" if quantity == EFFECT else f"{quantity}, "
        yield [f"omega[{prefix}{each}]" for each in factors], term_quantities(bound, estimand)


def _split_sides(bound: BoundModel, at: Mapping[str, Any] | None) -> _Named:
    if isinstance(bound.model.inconsistency, NodeSplit):
        for label, estimand in estimands(bound, at).items():
            yield [f"direct[{label}]", f"indirect[{label}]"], split_quantities(bound, estimand)[:2]
