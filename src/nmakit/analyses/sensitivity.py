"""Sensitivity in one call: other models, priors and sets of studies, and what they change."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from nmakit.analyses.batch import run_all
from nmakit.analyses.leave_one_out import change_in_sds, without_studies
from nmakit.analyses.leave_one_out_refit import Remainder, deterministic
from nmakit.analyses.sensitivity_scenarios import Exclusions, OtherPriors, Scenario, scenarios
from nmakit.displayed import Displayed
from nmakit.errors import ModelError
from nmakit.fitting import Fit
from nmakit.model.covariates import View
from nmakit.model.design import Design, Pair
from nmakit.model.measures import Measure
from nmakit.notes import Note, listed
from nmakit.results.effects import contrast_columns, hyper_columns
from nmakit.results.inconsistency import EFFECT
from nmakit.results.ranking import direction
from nmakit.results.summary import FIXED, PRIOR, Columns, frame, labels, stack
from nmakit.results.thresholds import decide

BELOW, ABOVE, UNCLEAR, UNKNOWN = "lower", "higher", "unclear", "not estimable"

_CHANGES = ["kind", "analysis", "quantity", "treatment", "versus", "before", "after", "text"]
_MOST_NAMED = 5


@dataclass(frozen=True, eq=False, repr=False)
class Sensitivity(Displayed):
    """The main analysis and its alternatives. Summaries are on the link scale.

    Attributes:
        table: A row for each analysis and relative effect. `kind` is "main", "effects", "prior",
            "exclusion" or "study"; `change` is the move of the median in the main analysis's
            posterior SDs; `verdict` says where the interval lies, and `changed` that this differs
            from the main analysis.
        slopes: The same for each slope, with a `covariate` column.
        analyses: A row for each analysis: its `tau`, `best` treatment, `changes` and `note`.
        changes: A row for each verdict or best treatment that differs, with a sentence.
    """

    table: pd.DataFrame
    slopes: pd.DataFrame
    analyses: pd.DataFrame
    changes: pd.DataFrame
    conclusion: str
    notes: tuple[Note, ...]
    measure: Measure
    level: float
    better: str | None
    fit: Fit


@dataclass(frozen=True, eq=False)
class _Question:
    """What every analysis is asked: by quantity, a view and its pairs."""

    quantities: Mapping[str, tuple[View, Sequence[Pair]]]
    level: float
    sign: int | None
    favourite: int | None = None


@dataclass(frozen=True, eq=False)
class _Answer:
    scenario: Scenario
    columns: dict[str, Columns]
    tau: float
    best: tuple[int, ...]
    flag: str
    note: str


def sensitivity(
    fit: Fit,
    better: str | None,
    exclude: Exclusions,
    priors: OtherPriors,
    studies: bool,
    versus: object,
    at: Mapping[str, Any] | None,
    level: float,
    jobs: int | None,
    progress: bool | None,
) -> Sensitivity:
    sampled, fit = fit.model.method == "mcmc", deterministic(fit)
    design, sign = fit.design, None if better is None else direction(better)
    if sign and design.departure.comparisons is not None:
        raise ModelError("Unrelated means put the treatments on no one scale: leave out better=.")
    first, *others = scenarios(fit, exclude, priors, studies)
    quantities = _quantities(design, design.pairs(versus), at)
    main = _answer(fit, _Question(quantities, level, sign), first)
    assert isinstance(main, _Answer)
    task = partial(_answer, fit, _Question(quantities, level, sign, next(iter(main.best), None)))
    found = run_all(task, others, jobs=jobs, progress=progress, label="Sensitivity")
    answers = [main, *(each for each in found if isinstance(each, _Answer))]
    notes = [each for each in found if isinstance(each, Note)]
    if sampled:
        notes.append(Note("not-sampled", 'All these analyses use method="ep", not sampling.'))
    differences = [list(_differences(design, main, answer)) for answer in answers]
    analyses = _overview(design, answers, [len(each) for each in differences])
    tables = {name: _table(answers, name) for name in quantities}
    table = frame(tables.pop(EFFECT))
    slopes = [{"covariate": labels([name] * len(t["kind"]))} | t for name, t in tables.items()]
    return Sensitivity(
        table,
        frame(stack(slopes)) if slopes else pd.DataFrame(columns=["covariate", *table.columns]),
        analyses,
        pd.DataFrame([row for each in differences for row in each], columns=_CHANGES),
        _conclusion(analyses, level, ranked=sign is not None),
        tuple(notes),
        design.measure,
        level,
        better,
        fit,
    )


def _quantities(
    design: Design, pairs: list[Pair], at: Mapping[str, Any] | None
) -> dict[str, tuple[View, Sequence[Pair]]]:
    """A slope that treatments share is asked for once, and one that is fixed at 0 not at all."""
    quantities: dict[str, tuple[View, Sequence[Pair]]] = {EFFECT: (design.point(at), pairs)}
    for label, slope in design.slopes.items():
        rows = design.contrasts(pairs, slope).rows
        firsts = np.sort(np.unique(rows, axis=0, return_index=True)[1])
        if distinct := [pairs[k] for k in firsts if rows[k].any()]:
            quantities[label if label != EFFECT else f"slope on {label}"] = slope, distinct
    return quantities


def _answer(fit: Fit, question: _Question, scenario: Scenario) -> _Answer | Note:
    if scenario.studies:
        remainder, note = without_studies(fit, scenario.studies)
    else:
        try:
            other = fit.refit(**scenario.keywords) if scenario.keywords else fit
        except ModelError as error:
            if scenario.kind != "effects":
                raise
            return Note("analysis-skipped", f"{scenario.name} could not be fitted. {error}")
        remainder = Remainder(fit.design, other)
        note = remainder.note()
    columns = {
        name: _with_verdict(remainder.contrasts(pairs, view, question.level))
        for name, (view, pairs) in question.quantities.items()
    }
    estimate, tau = remainder.estimate, np.nan
    if estimate is not None and "tau" in estimate.design.hypers:
        tau = float(hyper_columns(estimate, "tau")["median"][0])
    best, flag = _best(remainder, question)
    return _Answer(scenario, columns, tau, best, flag, f"{scenario.note} {note}".strip())


def _with_verdict(columns: Columns) -> Columns:
    verdict = np.full(len(columns["flag"]), UNCLEAR, dtype=object)
    verdict[columns["upper"] < 0] = BELOW
    verdict[columns["lower"] > 0] = ABOVE
    verdict[np.isnan(columns["median"]) | (columns["flag"] == PRIOR)] = UNKNOWN
    return columns | {"verdict": verdict}


def _best(remainder: Remainder, question: _Question) -> tuple[tuple[int, ...], str]:
    """The best of what can still be compared with the main analysis's best, and a flag."""
    estimate, point = remainder.estimate, question.quantities[EFFECT][0]
    if question.sign is None or estimate is None:
        return (), ""
    among = np.array(estimate.design.order)
    if question.favourite is not None and remainder.part.any():
        pairs = [(t, question.favourite) for t in among.tolist()]
        among = among[~remainder.unknown(pairs, contrast_columns(estimate, pairs, point))]
    if len(among) < 2:
        return (), ""
    decision = decide(estimate, estimate.design.treatment_rows(point), among, question.sign)
    pairs = [(int(decision.best[0]), t) for t in decision.rivals.tolist()]
    flags = contrast_columns(estimate, pairs, point)["flag"] if pairs else [FIXED]
    return tuple(decision.best.tolist()), max(flags) if all(flags) else ""


def _table(answers: Sequence[_Answer], quantity: str) -> Columns:
    main, columns = answers[0].columns[quantity], stack([a.columns[quantity] for a in answers])
    count, verdict = len(main["flag"]), columns.pop("verdict")
    return {
        "kind": labels([answer.scenario.kind for answer in answers]).repeat(count),
        "analysis": labels([answer.scenario.name for answer in answers]).repeat(count),
        **columns,
        "change": change_in_sds(columns, main),
        "verdict": verdict,
        "changed": verdict != np.tile(main["verdict"], len(answers)),
    }


def _best_names(design: Design, answer: _Answer) -> str:
    return listed(design.net.treatments[t] for t in answer.best)


def _differences(design: Design, main: _Answer, answer: _Answer) -> Iterator[tuple[str, ...]]:
    kind, name = answer.scenario.kind, answer.scenario.name
    if answer.best != main.best:
        before, after = _best_names(design, main), _best_names(design, answer)
        text = f"the best treatment is {after}, not {before}"
        if not after:
            text = f"{before}, the best treatment, can no longer be compared with any other"
        text += " (which rests on the prior)" if answer.flag else ""
        yield kind, name, "best", "", "", before, after or UNKNOWN, f"{name}: {text}."
    none = 1 if design.measure.ratio else 0
    states = {
        BELOW: f"an interval below {none}",
        ABOVE: f"an interval above {none}",
        UNCLEAR: f"an interval that includes {none}",
        UNKNOWN: "no estimate from the data",
    }
    for quantity, columns in answer.columns.items():
        was, now = main.columns[quantity]["verdict"], columns["verdict"]
        for k in np.flatnonzero(was != now):
            treatment, versus = columns["treatment"][k], columns["versus"][k]
            subject = f"{treatment} against {versus}"
            subject = subject if quantity == EFFECT else f"the slope on {quantity} for {subject}"
            text = f"{name}: {subject} has {states[now[k]]}, where it had {states[was[k]]}."
            yield kind, name, quantity, treatment, versus, was[k], now[k], text


def _overview(design: Design, answers: Sequence[_Answer], changes: list[int]) -> pd.DataFrame:
    return frame(
        {
            "kind": labels([answer.scenario.kind for answer in answers]),
            "analysis": labels([answer.scenario.name for answer in answers]),
            "tau": [answer.tau for answer in answers],
            "best": labels([_best_names(design, answer) for answer in answers]),
            "flag": labels([answer.flag for answer in answers]),
            "changes": changes,
            "note": labels([answer.note for answer in answers]),
        }
    )


def _conclusion(analyses: pd.DataFrame, level: float, *, ranked: bool) -> str:
    others, best = len(analyses) - 1, analyses["best"][0]
    changed = analyses["analysis"][analyses["changes"] > 0].tolist()
    if not others:
        return "There was no other analysis to compare with."
    if changed:
        more = len(changed) - _MOST_NAMED
        names = "; ".join(changed[:_MOST_NAMED]) + (f"; and {more} more" if more > 0 else "")
        text = f"A conclusion changes in {len(changed)} of the {others} other analyses ({names})."
    else:
        text = (
            f"In none of the {others} other analyses does a {100 * level:g}% interval move onto or "
            "off the line of no effect."
        )
    if not ranked:
        return text
    same = int((analyses["best"][1:] == best).sum())
    doubt = " That place rests on the prior." if analyses["flag"][0] else ""
    count = "all of them" if same == others else f"{same} of them"
    return f"{text} The best posterior mean is that of {best}, as it is in {count}.{doubt}"
