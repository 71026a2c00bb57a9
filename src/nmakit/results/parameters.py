"""The parameters under the names that draws give them, and what the tables say of each."""

from collections.abc import Iterable, Iterator

import numpy as np

from nmakit.arrays import Floats
from nmakit.model.bound_model import BoundModel
from nmakit.model.covariates import Estimand
from nmakit.model.parameters import Parameter
from nmakit.results.inconsistency import split_quantities, term_quantities
from nmakit.settings.types import At
from nmakit.summaries.quantities import ReportedQuantities
from nmakit.summaries.solved_model import SolvedModel
from nmakit.summaries.statements import Statement
from nmakit.summaries.summarise import summarise, summarise_hyper

_Named = Iterator[tuple[list[str], ReportedQuantities]]
"""Groups of quantities, each with their names."""


def parameter_rows(
    bound: BoundModel, at: At = None, *, split_sides: bool = False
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


def parameter_statements(solved: SolvedModel, at: At = None) -> dict[str, Statement]:
    """One for every column of `draws`, and for the sides of a node-split. None has limits."""
    bound, found = solved.bound, {}
    for name in bound.hypers:
        (found[name],) = summarise_hyper(solved, name).statements()
    for names, quantities in *_parameters(bound, at), *_split_sides(bound, at):
        summaries = (summarise(solved, batch, limits=False) for batch in quantities.batches())
        found |= zip(names, (s for each in summaries for s in each.statements()), strict=True)
    return found


def _parameters(bound: BoundModel, at: At) -> _Named:
    """d[treatment], beta[covariate, treatment], beta_mean[covariate] and omega[...]."""
    estimands: list[Estimand] = [bound.point(at), *bound.observed_slopes.values()]
    for estimand in estimands:
        contrasts = ReportedQuantities.of_pairs(bound, bound.pairs(), estimand)
        yield _labels(bound.contrast_parameters(estimand)), contrasts
    if means := bound.mean_slopes():
        yield _labels(means), ReportedQuantities.of_rows(np.array(list(means.values())))
    for estimand in bound.relaxed_estimands(at).values() if bound.inconsistency.factors else ():
        yield _labels(bound.inconsistency_parameters(estimand)), term_quantities(bound, estimand)


def _labels(parameters: Iterable[Parameter]) -> list[str]:
    return [each.label for each in parameters]


def _split_sides(bound: BoundModel, at: At) -> _Named:
    if bound.is_split:
        for label, estimand in bound.relaxed_estimands(at).items():
            yield [f"direct[{label}]", f"indirect[{label}]"], split_quantities(bound, estimand)[:2]
