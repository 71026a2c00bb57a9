"""The estimates with each study left out in turn."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd

from nmakit.analyses.batch import run_all
from nmakit.analyses.materiality import material_changes
from nmakit.analyses.refits import deterministic, without_studies
from nmakit.arrays import Floats, objects
from nmakit.fitting import FittedModel
from nmakit.model.bound_model import Pair
from nmakit.model.covariates import Estimand
from nmakit.results.effects import contrast_summary, pair_labels
from nmakit.settings.types import At, Versus
from nmakit.summaries.columns import scaled_frame
from nmakit.summaries.summary import Summary


def leave_one_out(
    fit: FittedModel,
    *,
    versus: Versus,
    at: At,
    slope: str | bool | None = None,
    level: float,
    exponentiate: bool = False,
    limits: bool = True,
    jobs: int | None = None,
    progress: bool | None = None,
) -> pd.DataFrame:
    """The table of `Fit.leave_one_out`. `limits` is as for `summarise`."""
    fit = deterministic(fit)
    pairs, estimand = fit.bound.pairs(versus), fit.bound.chosen_estimand(slope, at)
    whole, studies = contrast_summary(fit, pairs, estimand, level, limits=False), fit.net.studies
    if exponentiate:
        scaled_frame({}, fit.bound.measure, True)  # To refuse before the work, not after it.
    task = partial(_without_study, fit, pairs, estimand, level, limits)
    found = run_all(task, studies, jobs=jobs, progress=progress, label="Leaving out")
    summaries, notes = zip(*found, strict=True)
    summary = Summary.concatenate(summaries)
    columns = {
        "study": objects(studies).repeat(len(pairs)),
        **pair_labels(fit.bound, pairs * len(studies)),
        **summary.columns(),
        "change": change_in_sds(summary, whole),
        "note": objects(notes).repeat(len(pairs)),
        "changed": material_changes(whole, summary, fit.bound.measure, estimand).material,
    }
    return scaled_frame(columns, fit.bound.measure, exponentiate)


def change_in_sds(stacked: Summary, whole: Summary) -> Floats:
    """How far each median is from that of the whole fit, in the whole fit's posterior SDs."""
    moved = stacked.median.reshape(-1, len(whole)) - whole.median
    return (moved / np.where(whole.sd > 0, whole.sd, 1)).ravel()


def _without_study(
    fit: FittedModel,
    pairs: Sequence[Pair],
    estimand: Estimand,
    level: float,
    limits: bool,
    study: str,
) -> tuple[Summary, str]:
    reduced, note = without_studies(fit, [study])
    return reduced.contrasts(pairs, estimand, level, limits=limits), note
