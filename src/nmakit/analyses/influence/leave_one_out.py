"""The estimates with each study left out in turn."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from nmakit.analyses.batch import run_all
from nmakit.analyses.influence.refits import deterministic
from nmakit.analyses.influence.remainder import without_studies
from nmakit.analyses.shifts import is_ratio, shifts
from nmakit.fitting import FittedModel
from nmakit.model.bound_model import Pair
from nmakit.model.covariates import Estimand
from nmakit.results.choices import chosen_estimand
from nmakit.results.effects import contrast_columns
from nmakit.summaries.summary import Columns, as_ratios, frame, labels, stack


def leave_one_out(
    fit: FittedModel,
    *,
    versus: object,
    at: Mapping[str, Any] | None,
    slope: str | bool | None = None,
    level: float,
    exponentiate: bool = False,
    jobs: int | None = None,
    progress: bool | None = None,
) -> pd.DataFrame:
    fit = deterministic(fit)
    pairs, estimand = fit.bound.pairs(versus), chosen_estimand(fit.bound, slope, at)
    whole, studies = contrast_columns(fit, pairs, estimand, level), fit.net.studies
    if exponentiate:
        as_ratios(whole, fit.bound.measure)  # To refuse before the work, not after it.
    task = partial(_estimates, fit, pairs, estimand, level)
    columns = stack(run_all(task, studies, jobs=jobs, progress=progress, label="Leaving out"))
    change = change_in_sds(columns, whole)
    changed = shifts(whole, columns, ratio=is_ratio(fit.bound.measure, estimand)).material
    columns = as_ratios(columns, fit.bound.measure) if exponentiate else columns
    note = columns.pop("note")
    study = labels(studies).repeat(len(pairs))
    return frame({"study": study, **columns, "change": change, "note": note, "changed": changed})


def change_in_sds(stacked: Columns, whole: Columns) -> Any:
    """How far each median is from that of the whole fit, in the whole fit's posterior SDs."""
    moved = stacked["median"].reshape(-1, len(whole["median"])) - whole["median"]
    return (moved / np.where(whole["sd"] > 0, whole["sd"], 1)).ravel()


def _estimates(
    fit: FittedModel, pairs: Sequence[Pair], estimand: Estimand, level: float, study: str
) -> Columns:
    remainder, note = without_studies(fit, [study])
    return remainder.contrasts(pairs, estimand, level) | {"note": labels([note] * len(pairs))}
