"""The table of thresholds: a row for each study's contrast, or for each comparison."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from nmakit.analyses.batch import run_all
from nmakit.analyses.refits import deterministic
from nmakit.analyses.thresholds.decision import Decision, decide
from nmakit.analyses.thresholds.linear import data_points, linear_thresholds
from nmakit.analyses.thresholds.search import ThresholdSearch
from nmakit.arrays import Floats, Ints
from nmakit.errors import ModelError
from nmakit.fitting import FittedModel
from nmakit.results.arguments import direction
from nmakit.results.effects import contrast_flags
from nmakit.results.rankable import TOO_FEW, rankable
from nmakit.settings.types import At, Treatments
from nmakit.summaries.columns import labels, scaled_frame, tail_probabilities
from nmakit.text.words import listed

_MOST_STUDIES_REFITTED = 150
_ON_LINK_SCALE = (
    "estimate",
    "lower",
    "upper",
    "shift_down",
    "shift_up",
    "stable_lower",
    "stable_upper",
)


def thresholds(
    fit: FittedModel,
    *,
    better: str,
    by: str,
    at: At,
    treatments: Treatments,
    refit: bool | None = None,
    level: float,
    exponentiate: bool = False,
    jobs: int | None = None,
    progress: bool | None = None,
) -> pd.DataFrame:
    fit, sign, z = deterministic(fit), direction(better), ndtri(tail_probabilities(level)[2])
    bound, point = fit.bound, fit.bound.point(at)
    bound.require_common_scale("best treatment or thresholds")
    among = rankable(fit, point, treatments).positions
    if not len(among):
        raise ModelError(TOO_FEW)
    decision, data = decide(fit, point, among, sign), data_points(fit, by)
    if not len(decision.rivals):
        raise ModelError(
            "The model gives these treatments one effect, so none can overtake another."
        )
    shifts, rival = linear_thresholds(fit, decision.leads, data.moves)
    exact: Any = bound.lgm.likelihood is None and not bound.hypers
    if not exact and (len(bound.net.studies) <= _MOST_STUDIES_REFITTED if refit is None else refit):
        search, items = (
            ThresholdSearch(fit, decision.leads, data.moves),
            enumerate(shifts.ravel().tolist()),
        )
        found = run_all(search, items, jobs=jobs, progress=progress, label="Thresholds")
        refined, whose = (np.reshape(part, shifts.shape) for part in zip(*found, strict=True))
        failed = np.isnan(refined)
        shifts, rival = np.where(failed, shifts, refined), np.where(failed, rival, whose)
        exact = ~failed.any(axis=1)
    stable, half_width = data.observed[:, None] + shifts, z * data.se
    columns = data.names | {
        "estimate": data.observed,
        "lower": data.observed - half_width,
        "upper": data.observed + half_width,
        "shift_down": shifts[:, 0],
        "shift_up": shifts[:, 1],
        "stable_lower": stable[:, 0],
        "stable_upper": stable[:, 1],
        "sensitive": np.abs(shifts).min(axis=1) < half_width,
        **_best_columns(fit, point, decision, shifts, rival),
        "exact": exact,
    }
    return scaled_frame(columns, bound.measure, exponentiate, _ON_LINK_SCALE)


def _best_columns(
    fit: FittedModel, point: Mapping[str, Any], decision: Decision, shifts: Floats, rival: Ints
) -> dict[str, Any]:
    """The best on each side. The nearer threshold is as doubtful as the lead that it closes."""
    names, finite = labels(fit.bound.net.treatments), np.isfinite(shifts)
    equal = (decision.leads[:, None] == decision.leads[np.unique(rival)]).all(axis=2)
    successor = np.full(len(decision.rivals), "", dtype=object)
    successor[np.unique(rival)] = [listed(names[decision.rivals[same]]) for same in equal.T]
    pairs = [(int(decision.best[0]), each) for each in decision.rivals.tolist()]
    flags = np.where(finite, contrast_flags(fit, pairs, point)[rival], "")
    below, above = np.where(finite, successor[rival], "").T
    return {
        "best": listed(names[decision.best]),
        "best_below": below,
        "best_above": above,
        "flag": flags[np.arange(len(flags)), np.abs(shifts).argmin(axis=1)],
    }


def nearest_first(table: pd.DataFrame) -> pd.DataFrame:
    """A table of thresholds, by the nearer one's distance in widths of the data's interval."""
    shift = table[["shift_down", "shift_up"]].abs().min(axis=1)
    return table.iloc[(shift / (table["upper"] - table["lower"])).to_numpy().argsort(kind="stable")]
