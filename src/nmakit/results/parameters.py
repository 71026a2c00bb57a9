"""The parameters under the names that draws give them, and what the tables say of each."""

from collections.abc import Iterable, Iterator

import numpy as np

from nmakit.arrays import Floats
from nmakit.model.bound_model import BoundModel
from nmakit.model.parameters import Parameter
from nmakit.results.inconsistency import split_quantities, term_quantities
from nmakit.settings.types import At
from nmakit.summaries.quantities import ReportedQuantities
from nmakit.summaries.solved_model import SolvedModel
from nmakit.summaries.statements import Statement
from nmakit.summaries.summarise import summarise, summarise_hyper


def parameter_rows(
    bound: BoundModel, at: At = None, *, split_sides: bool = False
) -> dict[str, Floats]:
    """The weights that define each effect, slope and inconsistency term, by name.

    `split_sides` adds a node-split's direct and indirect estimates.
    """
    groups = _groups(bound, at, split_sides)
    return {name: row for names, own in groups for name, row in zip(names, own.rows, strict=True)}


def hyper_rows(bound: BoundModel) -> dict[str, Floats]:
    """The same for the hyperparameters."""
    rows = np.eye(len(bound.hypers), bound.size, len(bound.lgm.prior_sd))
    return dict(zip(bound.hypers, rows, strict=True))


def parameter_statements(solved: SolvedModel, at: At = None) -> dict[str, Statement]:
    """One for every column of `draws`, and for the sides of a node-split. None has limits."""
    bound, found = solved.bound, {}
    for name in bound.hypers:
        (found[name],) = summarise_hyper(solved, name).statements()
    for names, quantities in _groups(bound, at, split_sides=True):
        summaries = (summarise(solved, batch, limits=False) for batch in quantities.batches())
        found |= zip(names, (s for each in summaries for s in each.statements()), strict=True)
    return found


def _groups(
    bound: BoundModel, at: At, split_sides: bool
) -> Iterator[tuple[list[str], ReportedQuantities]]:
    """The names and quantities of d[...], beta[...], beta_mean[...], omega[...] and any sides."""
    for estimand in bound.estimands(at).values():
        contrasts = ReportedQuantities.of_pairs(bound, bound.pairs(), estimand)
        yield _labels(bound.contrast_parameters(estimand)), contrasts
    if means := bound.mean_slopes():
        yield _labels(means), ReportedQuantities.of_rows(np.array(list(means.values())))
    relaxed = bound.relaxed_estimands(at) if bound.inconsistency.factors else {}
    for estimand in relaxed.values():
        yield _labels(bound.inconsistency_parameters(estimand)), term_quantities(bound, estimand)
    if split_sides and bound.is_split:
        for label, estimand in relaxed.items():
            yield [f"direct[{label}]", f"indirect[{label}]"], split_quantities(bound, estimand)[:2]


def _labels(parameters: Iterable[Parameter]) -> list[str]:
    return [each.label for each in parameters]
