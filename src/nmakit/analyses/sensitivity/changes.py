"""Where the other analyses differ materially from the main one, with the before and after."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from nmakit.analyses import materiality
from nmakit.analyses.sensitivity.estimates import AlternativeResult, Targets
from nmakit.model.bound_model import BoundModel
from nmakit.model.measures import Measure
from nmakit.results.inconsistency import EFFECT
from nmakit.summaries.summary import Summary
from nmakit.text.effect_scale import EffectScale
from nmakit.text.words import listed

BEST = "best"

_PARTS = ("median", "lower", "upper", "flag")
CHANGE_COLUMNS = [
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
    measure = bound.measure
    for quantity, after in result.summaries.items():
        before, (estimand, pairs) = main.summaries[quantity], targets.quantities[quantity]
        found = materiality.material_changes(before, after, measure, estimand)
        for k in np.flatnonzero(found.material).tolist():
            (treatment, versus), what = (bound.net.treatments[t] for t in pairs[k]), found.what[k]
            covariate = None if quantity == EFFECT else quantity
            subject = materiality.estimate_name(measure, covariate, treatment, versus)
            yield {
                "quantity": quantity,
                "treatment": treatment,
                "versus": versus,
                "before": materiality.verdicts(before)[k],
                "after": materiality.verdicts(after)[k],
                "clause": f"{subject} {_course(measure, before, after, k, what)}",
                "what": what,
                "size": found.size[k],
                **_numbers(before, after, k),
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
    before, after = result.lead
    found = materiality.material_changes(before, after, bound.measure)
    what = found.what[0]
    if found.move[0] >= 1 or what in (materiality.KNOWN, materiality.UNKNOWN):
        names = bound.net.treatments
        pair = {"treatment": names[result.best[0]], "versus": names[main.best[0]]}
        subject = materiality.estimate_name(bound.measure, None, **pair)
        course = _course(bound.measure, before, after, 0, materiality.MOVED)
        text = f"the best treatment is {new}, not {old}; {subject} {course}"
        yield row | pair | {"clause": text, "size": found.move[0], **_numbers(before, after, 0)}


def _course(measure: Measure, before: Summary, after: Summary, row: int, what: str) -> str:
    was, now = (materiality.estimate_text(measure, each, row) for each in (before, after))
    remarks = {
        materiality.CROSSED: f", so a limit crosses {EffectScale.of(measure).no_effect}",
        materiality.WIDER: ", a much wider interval",
        materiality.NARROWER: ", a much narrower interval",
    }
    return f"goes from {was} to {now}{remarks.get(what, '')}"


def _numbers(before: Summary, after: Summary, row: int) -> dict[str, Any]:
    """The two analyses' numbers and flags, without any number that rests on the prior."""
    sides = {"main": materiality.compared(before, row), "other": materiality.compared(after, row)}
    return {f"{side}_{part}": getattr(sides[side], part) for side in sides for part in _PARTS}
