"""Threshold analysis, with each threshold found by refitting the model to the shifted data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from nmakit.analyses.batch import run_all
from nmakit.analyses.refits import deterministic, solve_from
from nmakit.analyses.thresholds.decision import Decision, decide
from nmakit.analyses.thresholds.linear import evidence, linear_thresholds
from nmakit.arrays import Floats, Ints
from nmakit.engine.latent_model import NONE, LatentGaussianModel
from nmakit.errors import ModelError
from nmakit.fitting import FittedModel
from nmakit.results.choices import direction
from nmakit.results.contenders import TOO_FEW, contenders
from nmakit.results.one_scale import require_one_scale
from nmakit.summaries.summary import labels, scaled_frame, tail_probabilities
from nmakit.text.words import listed

_MOST_STUDIES_REFITTED = 150
# How far a refit looks, in units of the outcome's scale. Counts in greater conflict don't settle.
_FARTHEST_NORMAL, _FARTHEST_COUNTS = 10.0, 5.0

_TOLERANCE = 1e-3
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
    at: Mapping[str, Any] | None,
    treatments: Sequence[object] | None,
    refit: bool | None = None,
    level: float,
    exponentiate: bool = False,
    jobs: int | None = None,
    progress: bool | None = None,
) -> pd.DataFrame:
    fit, sign, z = deterministic(fit), direction(better), ndtri(tail_probabilities(level)[2])
    bound, point = fit.bound, fit.bound.point(at)
    require_one_scale(bound, "best treatment or thresholds")
    among = contenders(fit, point, treatments).positions
    if not len(among):
        raise ModelError(TOO_FEW)
    decision, data = decide(fit, point, among, sign), evidence(fit, by)
    if not len(decision.rivals):
        raise ModelError(
            "The model gives these treatments one effect, so none can overtake another."
        )
    shifts, rival = linear_thresholds(fit, decision.leads, data.moves)
    exact: Any = bound.lgm.likelihood is None and not bound.hypers
    if not exact and (len(bound.net.studies) <= _MOST_STUDIES_REFITTED if refit is None else refit):
        search, items = _Search(fit, decision.leads, data.moves), enumerate(shifts.ravel().tolist())
        found = run_all(search, items, jobs=jobs, progress=progress, label="Thresholds")
        refined, whose = (np.reshape(part, shifts.shape) for part in zip(*found, strict=True))
        failed = np.isnan(refined)
        shifts, rival = np.where(failed, shifts, refined), np.where(failed, rival, whose)
        exact = ~failed.any(axis=1)
    stable, reach = data.estimate[:, None] + shifts, z * data.se
    columns = data.names | {
        "estimate": data.estimate,
        "lower": data.estimate - reach,
        "upper": data.estimate + reach,
        "shift_down": shifts[:, 0],
        "shift_up": shifts[:, 1],
        "stable_lower": stable[:, 0],
        "stable_upper": stable[:, 1],
        "sensitive": np.abs(shifts).min(axis=1) < reach,
        **_verdicts(fit, point, decision, shifts, rival),
        "exact": exact,
    }
    return scaled_frame(columns, bound.measure, exponentiate, _ON_LINK_SCALE)


def _verdicts(
    fit: FittedModel, point: Mapping[str, Any], decision: Decision, shifts: Floats, rival: Ints
) -> dict[str, Any]:
    """Who is best on each side. The nearer threshold is as doubtful as the lead that it closes."""
    names, finite = labels(fit.bound.net.treatments), np.isfinite(shifts)
    equal = (decision.leads[:, None] == decision.leads[np.unique(rival)]).all(axis=2)
    successor = np.full(len(decision.rivals), "", dtype=object)
    successor[np.unique(rival)] = [listed(names[decision.rivals[same]]) for same in equal.T]
    flags = np.where(finite, decision.flags(fit, point)[rival], "")
    below, above = np.where(finite, successor[rival], "").T
    return {
        "best": listed(names[decision.best]),
        "best_below": below,
        "best_above": above,
        "flag": flags[np.arange(len(flags)), np.abs(shifts).argmin(axis=1)],
    }


class _UnsettledError(Exception):
    """A shift made the computation less sure than it is for the real data."""


@dataclass(frozen=True, eq=False)
class _Search:
    """Finds a threshold from its linear value. Those of move k are numbered 2k and 2k + 1."""

    fit: FittedModel
    leads: Floats
    moves: Any

    def __call__(self, item: tuple[int, float]) -> tuple[float, int]:
        """The shift and the rival that takes over, or NaN if a refit could not be trusted."""
        try:
            return self._root(*item)
        except (_UnsettledError, np.linalg.LinAlgError):
            return np.nan, 0

    def _root(self, number: int, linear: float) -> tuple[float, int]:
        from scipy.optimize import brentq

        bound = self.fit.bound
        side = np.sign(linear) or 2 * (number % 2) - 1
        by_arm = side * self.moves[[number // 2]].toarray()[0]
        by_row = (by_arm[bound.rows.arm] * bound.rows.mix).sum(axis=1)
        rows = np.insert(self.leads, len(bound.lgm.prior_sd), 0, axis=1)

        @cache
        def leads(size: float) -> Floats:
            lgm = _with_offset(bound.lgm, -size * by_row)
            posterior = solve_from(self.fit, lgm, np.arange(len(by_row)))
            if set(posterior.warnings) - set(self.fit.posterior.warnings):
                raise _UnsettledError
            return posterior.moments(rows)[0]

        reach = _FARTHEST_NORMAL if bound.lgm.likelihood is None else _FARTHEST_COUNTS
        farthest = reach * bound.parameterisation.scales.outcome
        near, far = 0.0, min(max(abs(linear), 1e-9 * farthest), farthest)
        while leads(far).min() > 0:
            if far == farthest:
                return side * np.inf, 0
            near, far = far, min(1.5 * far, farthest)
        if leads(near).min() <= 0:
            return side * near, int(leads(near).argmin())
        size = brentq(lambda size: leads(size).min(), near, far, xtol=1e-9 * far, rtol=_TOLERANCE)
        return side * size, int(leads(size).argmin())


def _with_offset(lgm: LatentGaussianModel, offset: Floats) -> LatentGaussianModel:
    """Add to each row's linear predictor, as a column whose coefficient is held at 1.

    Taking a shift off the predictor adds it to the data, and has a meaning for counts too.
    """
    return replace(
        lgm,
        column=np.column_stack([lgm.column, np.full(len(offset), len(lgm.prior_sd))]),
        value=np.column_stack([lgm.value, offset]),
        prior_mean=np.append(lgm.prior_mean, 1.0),
        prior_sd=np.append(lgm.prior_sd, 1e-12),
        prior_hyper=np.append(lgm.prior_hyper, NONE),
        block=np.append(lgm.block, NONE),
    )
