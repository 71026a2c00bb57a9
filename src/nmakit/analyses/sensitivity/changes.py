"""Where the other analyses differ materially from the main one, with the before and after."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from nmakit.analyses import materiality
from nmakit.analyses.sensitivity.estimates import AlternativeResult, Targets
from nmakit.model.bound_model import BoundModel, Pair
from nmakit.model.covariates import Estimand
from nmakit.summaries.summary import Summary
from nmakit.text.words import listed

BEST = "best"

_PARTS = ("median", "lower", "upper", "flag")
COLUMNS = [
    *("kind", "analysis", "quantity", "treatment", "versus", "before", "after", "text"),
    *("what", "size"),
    *(f"{side}_{name}" for side in ("main", "other") for name in _PARTS),
]

Change = dict[str, Any]


def best_names(bound: BoundModel, result: AlternativeResult) -> str:
    return listed(bound.net.treatments[t] for t in result.best)


def differences(
    bound: BoundModel, targets: Targets, main: AlternativeResult, result: AlternativeResult
) -> list[Change]:
    """One analysis's material changes."""
    kind, name = result.alternative.kind, result.alternative.name
    found = [*_of_best(bound, main, result), *_of_estimates(bound, targets, main, result)]
    return [
        each | {"kind": kind, "analysis": name, "text": f"{name}: {each['clause']}."}
        for each in found
    ]


def largest_first(changes: Sequence[Change]) -> list[Change]:
    """The changes in order: moves, changes of width alone, and those without an estimate."""

    def rank(change: Change) -> tuple[bool, bool, float]:
        size, width = change["size"], change["what"] in (materiality.WIDER, materiality.NARROWER)
        return np.isnan(size), width, -np.nan_to_num(size)

    return sorted(changes, key=rank)


def _of_estimates(
    bound: BoundModel, targets: Targets, main: AlternativeResult, result: AlternativeResult
) -> Iterator[Change]:
    for quantity, after in result.summaries.items():
        before, (estimand, pairs) = main.summaries[quantity], targets.quantities[quantity]
        found = materiality.material_changes(before, after, bound.measure, estimand)
        for k in np.flatnonzero(found.material).tolist():
            what, was, now = found.what[k], before[k : k + 1], after[k : k + 1]
            yield _course(bound, estimand, pairs[k], was, now, what) | {
                "quantity": quantity,
                "before": materiality.verdicts(was)[0],
                "after": materiality.verdicts(now)[0],
                "what": what,
                "size": found.size[k],
            }


def _of_best(
    bound: BoundModel, main: AlternativeResult, result: AlternativeResult
) -> Iterator[Change]:
    """Any change of the best treatment. It counts if its effect against the old one moves."""
    if result.best == main.best or (main.best and main.best[0] in result.best):
        return
    old, new = best_names(bound, main), best_names(bound, result)
    row = {"quantity": BEST, "what": BEST, "treatment": "", "versus": "", "size": np.nan}
    row |= {"before": old or materiality.UNKNOWN, "after": new or materiality.UNKNOWN}
    if result.lead is None:
        lost = f"{old}, the best treatment, can no longer be compared with any other"
        yield row | {"clause": lost if old else f"{new} is best, where none could be named"}
        return
    found = materiality.material_changes(*result.lead, bound.measure)
    if found.move[0] >= 1 or found.what[0] in (materiality.KNOWN, materiality.UNKNOWN):
        row |= _course(bound, {}, (result.best[0], main.best[0]), *result.lead, materiality.MOVED)
        clause = f"the best treatment is {new}, not {old}; {row['clause']}"
        yield row | {"clause": clause, "size": found.move[0]}


def _course(
    bound: BoundModel, estimand: Estimand, pair: Pair, before: Summary, after: Summary, what: str
) -> Change:
    """One estimate in both analyses, and a clause on it, with no number that rests on the prior."""
    sides = {"main": materiality.compared(before), "other": materiality.compared(after)}
    was, now = (each.shown(bound.measure.ratio).text for each in sides.values())
    remarks = {
        materiality.CROSSED: f", so a limit crosses {bound.measure.scale().no_effect}",
        materiality.WIDER: ", a much wider interval",
        materiality.NARROWER: ", a much narrower interval",
    }
    subject = materiality.estimate_name(bound, estimand, pair)
    return {
        "treatment": bound.net.treatments[pair[0]],
        "versus": bound.net.treatments[pair[1]],
        "clause": f"{subject} goes from {was} to {now}{remarks.get(what, '')}",
        **{f"{side}_{part}": getattr(sides[side], part) for side in sides for part in _PARTS},
    }
