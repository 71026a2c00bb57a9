"""Fixed against random effects, by each assumption on the slopes, compared by DIC."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from nmakit.analyses.batch import run_all
from nmakit.analyses.consistency.records import MEANINGFUL_DIC, fit_statistics
from nmakit.analyses.materiality import estimate_name, estimate_text, material_changes
from nmakit.fitting import FittedModel
from nmakit.model.covariates import Estimand
from nmakit.model.spec import Model
from nmakit.notes import Note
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
    models = _candidates(request, held)
    fits = run_all(fit, models, jobs=jobs, progress=progress, label="Comparing")
    figures = [fit_statistics(each) for each in fits]
    dic = [each["DIC"] for each in figures]
    close = [k for k in range(len(fits)) if dic[k] - min(dic) < MEANINGFUL_DIC]
    simplest = [k for k in close if not any(_simpler(models[j], models[k]) for j in close)]
    chosen = min(simplest, key=lambda k: figures[k]["pD"])
    table = pd.DataFrame(
        {
            "effects": each.effects,
            "interaction": each.interaction if each.covariates else None,
            **figures[k],
            "delta_DIC": dic[k] - min(dic),
            "chosen": k == chosen,
        }
        for k, each in enumerate(models)
    )
    first = ["effects", "interaction", "residual_deviance", "pD", "DIC", "delta_DIC", "chosen"]
    last = ["flag", "WAIC", "p_WAIC", "data_points"]
    table = table[[*first, *(name for name in table if name not in first + last), *last]]
    text = " ".join([_conclusion(models, figures, chosen), *_rivals(fits, dic, chosen)])
    return ComparisonResult(table, tuple(fits), fits[chosen], text)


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


def _simpler(one: Model, other: Model) -> bool:
    """Freer in neither respect, and less free in at least one."""
    effects = _EFFECTS[one.effects] - _EFFECTS[other.effects]
    slopes = _SLOPES[one.interaction] - _SLOPES[other.interaction]
    return max(effects, slopes) <= 0 and min(effects, slopes) < 0


def _conclusion(models: list[Model], figures: list[dict[str, Any]], chosen: int) -> str:
    best = min(range(len(models)), key=lambda k: figures[k]["DIC"])
    own = figures[chosen]
    text = f"The {_name(models[chosen])} is chosen (DIC {own['DIC']:.1f}): "
    if best == chosen:
        text += f"it has the lowest DIC, and no simpler model is within {MEANINGFUL_DIC:g} of it."
    else:
        text += (
            f"it is the simplest within {MEANINGFUL_DIC:g} of the lowest DIC, which is "
            f"{figures[best]['DIC']:.1f} for the {_name(models[best])}."
        )
    return (
        f"{text} Its residual deviance is {own['residual_deviance']:.1f} on "
        f"{own['data_points']} data points."
    )


def _rivals(fits: Sequence[FittedModel], dic: Sequence[float], chosen: int) -> list[str]:
    """Which other models nearly were chosen, and whether that would have mattered."""
    own, behind = fits[chosen], [each - min(dic) for each in dic]
    near = [
        k for k, gap in enumerate(behind) if k != chosen and gap < MEANINGFUL_DIC + _NARROW_MISS
    ]
    if not near:
        return []
    sentences = [
        f"The choice is close: the simpler {_name(fits[k].model)} is {behind[k]:.1f} above the "
        "lowest DIC."
        for k in near
        if _simpler(fits[k].model, own.model)
    ]
    changes = [change for k in near for change in _changes(own, fits[k])]
    if not changes:
        return [*sentences, "No model with a similar DIC changes an estimate materially."]
    return [*sentences, max(changes, key=lambda change: change[0])[1]]


def _changes(own: FittedModel, other: FittedModel) -> Iterator[tuple[float, str]]:
    """The size of each material change in an effect or a slope, and a sentence on it."""
    bound = own.bound
    measure, pairs, fits = bound.measure, bound.pairs(None), (own, other)
    estimands: list[tuple[str | None, Estimand]] = [(None, bound.point()), *bound.slopes.items()]
    for covariate, estimand in estimands:
        before, after = (contrast_summary(each, pairs, estimand, limits=False) for each in fits)
        found = material_changes(before, after, measure, estimand)
        for k in np.flatnonzero(found.material).tolist():
            name = estimate_name(measure, covariate, *(bound.net.treatments[t] for t in pairs[k]))
            shown = (contrast_summary(each, [pairs[k]], estimand) for each in fits)
            was, now = (estimate_text(measure, each, 0) for each in shown)
            text = (
                f"The choice matters: {name} is {was}, but {now} in the {_name(other.model)}, "
                "whose DIC is similar."
            )
            yield float(np.nan_to_num(found.size[k])), text


def _name(model: Model) -> str:
    effects = "fixed-effect" if model.effects == "fixed" else "random-effects"
    return f"{effects} model" + (f" with {model.interaction} slopes" if model.covariates else "")
