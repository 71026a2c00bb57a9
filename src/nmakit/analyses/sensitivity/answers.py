"""What every analysis is asked, and what one of them answers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from nmakit.analyses.influence.remainder import Remainder, without_studies
from nmakit.analyses.sensitivity.scenarios import Scenario
from nmakit.analyses.thresholds.decision import decide
from nmakit.errors import ModelError
from nmakit.fitting import FittedModel
from nmakit.model.bound_model import BoundModel, Pair
from nmakit.model.covariates import Estimand, Slope
from nmakit.notes import Note
from nmakit.results.contenders import contenders_among
from nmakit.results.effects import contrast_summary
from nmakit.results.inconsistency import EFFECT
from nmakit.summaries.summarise import summarise_hyper
from nmakit.summaries.typed_summary import Summary


@dataclass(frozen=True, eq=False)
class Question:
    """What every analysis is asked: by quantity, a view and its pairs."""

    quantities: Mapping[str, tuple[Estimand, Sequence[Pair]]]
    level: float
    sign: int | None
    favourite: int | None = None


@dataclass(frozen=True, eq=False)
class Answer:
    """If another treatment is `best`, its `lead` over the main analysis's best: there, and here."""

    scenario: Scenario
    summaries: dict[str, Summary]
    tau: float
    best: tuple[int, ...]
    flag: str
    note: str
    lead: tuple[Summary, Summary] | None


def quantities_of(
    bound: BoundModel, pairs: list[Pair], at: Mapping[str, Any] | None
) -> dict[str, tuple[Estimand, Sequence[Pair]]]:
    """A slope that treatments share is asked for once, and one that is fixed at 0 not at all."""
    quantities: dict[str, tuple[Estimand, Sequence[Pair]]] = {EFFECT: (bound.point(at), pairs)}
    for label, slope in bound.slopes.items():
        rows = bound.contrasts(pairs, slope).rows
        firsts = np.sort(np.unique(rows, axis=0, return_index=True)[1])
        if distinct := [pairs[k] for k in firsts if rows[k].any()]:
            quantities[label if label != EFFECT else f"slope on {label}"] = slope, distinct
    return quantities


def answer_for(fit: FittedModel, question: Question, scenario: Scenario) -> Answer | Note:
    if scenario.studies:
        remainder, note = without_studies(fit, scenario.studies)
    else:
        try:
            other = fit.refit(**scenario.keywords) if scenario.keywords else fit
        except ModelError as error:
            if scenario.kind != "effects":
                raise
            return Note("analysis-skipped", f"{scenario.name} could not be fitted. {error}")
        remainder = Remainder(fit.bound, other)
        note = remainder.note()
    summaries = {
        name: remainder.contrasts(pairs, estimand, question.level, limits=True)
        for name, (estimand, pairs) in question.quantities.items()
    }
    estimate, tau = remainder.estimate, np.nan
    if estimate is not None and "tau" in estimate.bound.hypers:
        tau = summarise_hyper(estimate, "tau").statements()[0].median
    best, flag = _best(remainder, question)
    lead = None
    if best and question.favourite is not None and question.favourite not in best:
        asked = [(best[0], question.favourite)], question.quantities[EFFECT][0], question.level
        lead = contrast_summary(fit, *asked, limits=True), remainder.contrasts(*asked, limits=True)
    return Answer(scenario, summaries, tau, best, flag, f"{scenario.note} {note}".strip(), lead)


def _best(remainder: Remainder, question: Question) -> tuple[tuple[int, ...], str]:
    """The best of the treatments that the data inform, and a flag.

    Where the network has fallen apart, it is the best of the part with the main analysis's best.
    """
    estimate, point = remainder.estimate, question.quantities[EFFECT][0]
    if question.sign is None or estimate is None:
        return (), ""
    among = np.array(estimate.bound.order)
    if question.favourite is not None and remainder.part.any():
        pairs = [(t, question.favourite) for t in among.tolist()]
        among = among[~remainder.unknown(pairs, contrast_summary(estimate, pairs, point).flag)]
    if len(among) < 2:
        return (), ""
    assert not isinstance(point, Slope)
    found = contenders_among(estimate, point, among.tolist(), False)
    if not found.ranked.any():
        return (), ""
    best = decide(estimate, point, found.positions, question.sign).best
    return tuple(best.tolist()), found.flags[found.treatments == best[0]][0]
