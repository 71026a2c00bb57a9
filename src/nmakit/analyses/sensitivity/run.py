"""Sensitivity in one call: other models, priors and sets of studies, and what they change."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import pandas as pd

from nmakit.analyses.batch import run_all
from nmakit.analyses.influence.leave_one_out import change_in_sds
from nmakit.analyses.influence.refits import deterministic
from nmakit.analyses.sensitivity.answers import Answer, Question, answer_for, quantities_of
from nmakit.analyses.sensitivity.changes import (
    best_names,
    changes_table,
    differences,
    largest_first,
)
from nmakit.analyses.sensitivity.conclusion import conclusion
from nmakit.analyses.sensitivity.result import SensitivityResult
from nmakit.analyses.sensitivity.scenarios import Exclusions, OtherPriors, scenarios
from nmakit.analyses.shifts import is_ratio, shifts
from nmakit.fitting import FittedModel
from nmakit.model.bound_model import BoundModel
from nmakit.notes import Note
from nmakit.results.choices import direction
from nmakit.results.inconsistency import EFFECT
from nmakit.results.one_scale import require_one_scale
from nmakit.summaries.limits import with_limits
from nmakit.summaries.summary import Columns, frame, labels, stack


def sensitivity(
    fit: FittedModel,
    *,
    better: str | None,
    exclude: Exclusions,
    priors: OtherPriors,
    studies: bool = True,
    versus: object,
    at: Mapping[str, Any] | None,
    level: float,
    jobs: int | None = None,
    progress: bool | None = None,
) -> SensitivityResult:
    sampled, fit = fit.model.method == "mcmc", with_limits(deterministic(fit))
    bound, sign = fit.bound, None if better is None else direction(better)
    if sign:
        require_one_scale(bound, "best treatment")
    first, *others = scenarios(fit, exclude, priors, studies)
    quantities = quantities_of(bound, bound.pairs(versus), at)
    main = answer_for(fit, Question(quantities, level, sign), first)
    assert isinstance(main, Answer)
    question = Question(quantities, level, sign, next(iter(main.best), None))
    task = partial(answer_for, fit, question)
    found = run_all(task, others, jobs=jobs, progress=progress, label="Sensitivity")
    answers = [main, *(each for each in found if isinstance(each, Answer))]
    notes = [each for each in found if isinstance(each, Note)]
    if sampled:
        notes.append(Note("not-sampled", 'All these analyses use method="ep", not sampling.'))
    by_analysis = [differences(bound, question, main, answer) for answer in answers]
    analyses = _overview(bound, answers, [len(each) for each in by_analysis])
    changes = largest_first([row for each in by_analysis for row in each])
    tables = {
        name: _table(answers, name, ratio=is_ratio(bound.measure, estimand))
        for name, (estimand, _) in quantities.items()
    }
    table = frame(tables.pop(EFFECT))
    slopes = [{"covariate": labels([name] * len(t["kind"]))} | t for name, t in tables.items()]
    return SensitivityResult(
        table,
        frame(stack(slopes)) if slopes else pd.DataFrame(columns=["covariate", *table.columns]),
        analyses,
        changes_table(changes),
        conclusion(analyses, changes, ranked=sign is not None),
        tuple(notes),
        bound.measure,
        level,
        better,
        fit,
    )


def _table(answers: Sequence[Answer], quantity: str, *, ratio: bool) -> Columns:
    main, columns = answers[0].columns[quantity], stack([a.columns[quantity] for a in answers])
    count, verdict = len(main["flag"]), columns.pop("verdict")
    return {
        "kind": labels([answer.scenario.kind for answer in answers]).repeat(count),
        "analysis": labels([answer.scenario.name for answer in answers]).repeat(count),
        **columns,
        "change": change_in_sds(columns, main),
        "verdict": verdict,
        "changed": shifts(main, columns, ratio=ratio).material,
    }


def _overview(bound: BoundModel, answers: Sequence[Answer], changes: list[int]) -> pd.DataFrame:
    return frame(
        {
            "kind": labels([answer.scenario.kind for answer in answers]),
            "analysis": labels([answer.scenario.name for answer in answers]),
            "tau": [answer.tau for answer in answers],
            "best": labels([best_names(bound, answer) for answer in answers]),
            "flag": labels([answer.flag for answer in answers]),
            "changes": changes,
            "note": labels([answer.note for answer in answers]),
        }
    )
