"""Fixed against random effects, by each assumption on the slopes, compared by DIC."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from nmakit.analyses.batch import run_all
from nmakit.analyses.consistency.records import fit_statistics, statistics_table
from nmakit.analyses.materiality import compared, estimate_name, material_changes
from nmakit.fitting import FittedModel
from nmakit.model.bound_model import Pair
from nmakit.model.covariates import Estimand
from nmakit.model.spec import Model
from nmakit.notes import Note
from nmakit.results.deviance import MEANINGFUL_DIC
from nmakit.results.effects import contrast_summary

_NARROW_MISS = 1.0
"""A DIC this near to the cut-off is within half a parameter's worth of it."""

_EFFECTS = {"fixed": 0, "random": 1}
_SLOPES = {"common": 0, "class": 1, "exchangeable": 1, "independent": 2}
"""How free each choice is."""


@dataclass(frozen=True, eq=False, repr=False)
class ComparisonResult:
    """The findings. `nmakit.Comparison` adds display, and describes the attributes."""

    table: pd.DataFrame
    fits: tuple[FittedModel, ...]
    chosen: FittedModel
    conclusion: str

    @property
    def notes(self) -> tuple[Note, ...]:
        return self.chosen.notes

    @property
    def priors(self) -> pd.DataFrame:
        """The priors in force in any of the models."""
        return pd.concat([each.priors() for each in self.fits]).drop_duplicates()


def compare_models(
    fit: Callable[[Model], FittedModel],
    request: Model,
    held: Collection[str],
    *,
    jobs: int | None = None,
    progress: bool | None = None,
) -> ComparisonResult:
    """`fit` each variant of the `request`, keeping the settings named in `held`, and choose one."""
    fits = run_all(fit, _candidates(request, held), jobs=jobs, progress=progress, label="Comparing")
    figures = {each: fit_statistics(each) for each in fits}
    lowest = min(figures[each]["DIC"] for each in fits)
    behind = {each: figures[each]["DIC"] - lowest for each in fits}
    close = [each for each in fits if behind[each] < MEANINGFUL_DIC]
    simplest = [each for each in close if not any(_simpler(other, each) for other in close)]
    chosen = min(simplest, key=lambda each: figures[each]["pD"])
    rows = [
        {
            "effects": each.model.effects,
            "interaction": each.model.interaction if each.model.covariates else None,
            **figures[each],
            "delta_DIC": behind[each],
            "chosen": each is chosen,
        }
        for each in fits
    ]
    first = ["effects", "interaction", "residual_deviance", "pD", "DIC", "delta_DIC", "chosen"]
    table = statistics_table(rows, first, ["flag", "WAIC", "p_WAIC", "data_points"])
    text = " ".join([_conclusion(figures, chosen), *_rivals(behind, chosen)])
    return ComparisonResult(table, tuple(fits), chosen, text)


def _candidates(request: Model, held: Collection[str]) -> list[Model]:
    slopes = [name for name in _SLOPES if name != "class" or request.classes is not None]
    if "interaction" in held or not request.covariates:
        slopes = [request.interaction]
    models = []
    for effects in [request.effects] if "effects" in held else _EFFECTS:
        by = request.heterogeneity_by if effects == "random" else None
        changes = {"effects": effects, "heterogeneity_by": by}
        models += [request.updated(changes | {"interaction": s}) for s in slopes]
    return models


def _simpler(one: FittedModel, other: FittedModel) -> bool:
    """Freer in neither respect, and less free in at least one."""
    effects = _EFFECTS[one.model.effects] - _EFFECTS[other.model.effects]
    slopes = _SLOPES[one.model.interaction] - _SLOPES[other.model.interaction]
    return max(effects, slopes) <= 0 and min(effects, slopes) < 0


def _conclusion(figures: Mapping[FittedModel, Mapping[str, Any]], chosen: FittedModel) -> str:
    best, own = min(figures, key=lambda each: figures[each]["DIC"]), figures[chosen]
    text = f"The {_name(chosen)} is chosen (DIC {own['DIC']:.1f}): "
    if best is chosen:
        text += f"it has the lowest DIC, and no simpler model is within {MEANINGFUL_DIC:g} of it."
    else:
        text += (
            f"it is the simplest within {MEANINGFUL_DIC:g} of the lowest DIC, which is "
            f"{figures[best]['DIC']:.1f} for the {_name(best)}."
        )
    return (
        f"{text} Its residual deviance is {own['residual_deviance']:.1f} on "
        f"{own['data_points']} data points."
    )


def _rivals(behind: Mapping[FittedModel, float], chosen: FittedModel) -> list[str]:
    """Which other models nearly were chosen, and whether that would have mattered."""
    near = [f for f in behind if f is not chosen and behind[f] < MEANINGFUL_DIC + _NARROW_MISS]
    if not near:
        return []
    sentences = [
        f"The choice is close: the simpler {_name(each)} is {behind[each]:.1f} above the "
        "lowest DIC."
        for each in near
        if _simpler(each, chosen)
    ]
    changes = [change for each in near for change in _changes(chosen, each)]
    if not changes:
        return [*sentences, "No model with a similar DIC changes an estimate materially."]
    _, other, estimand, pair = max(changes, key=lambda change: change[0])
    bound = chosen.bound
    was, now = (
        compared(contrast_summary(each, [pair], estimand)).shown(bound.measure.ratio).text
        for each in (chosen, other)
    )
    return [
        *sentences,
        f"The choice matters: {estimate_name(bound, estimand, pair)} is {was}, but {now} in the "
        f"{_name(other)}, whose DIC is similar.",
    ]


def _changes(
    own: FittedModel, other: FittedModel
) -> Iterator[tuple[float, FittedModel, Estimand, Pair]]:
    """The size of each material change in an effect or a slope, and where it is."""
    bound, pairs = own.bound, own.bound.pairs()
    estimands: list[Estimand] = [bound.point(), *bound.slopes.values()]
    for estimand in estimands:
        before, after = (contrast_summary(f, pairs, estimand, limits=False) for f in (own, other))
        found = material_changes(before, after, bound.measure, estimand)
        for k in np.flatnonzero(found.material):
            yield np.nan_to_num(found.size[k]), other, estimand, pairs[k]


def _name(fit: FittedModel) -> str:
    model = fit.model
    effects = "fixed-effect" if model.effects == "fixed" else "random-effects"
    return f"{effects} model" + (f" with {model.interaction} slopes" if model.covariates else "")
