"""Relative effects against a covariate, or against baseline risk, with the studies as bubbles."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from nmakit.analyses.consistency.check import CheckResult
from nmakit.arrays import Floats
from nmakit.errors import ModelError
from nmakit.fitting import FittedModel
from nmakit.model import baseline_risk_scale as baseline_scale
from nmakit.model.baseline_risk import BASELINE_RISK
from nmakit.model.bound_model import BoundModel
from nmakit.network.graph import shared_studies
from nmakit.plots.axis_scale import AxisScale, effect_axis
from nmakit.plots.bubbles import BUBBLE, draw_bubbles, study_bubbles
from nmakit.plots.canvas import Canvas
from nmakit.plots.captions import (
    marked,
    model_note,
    observed_note,
    point_note,
    quantity_label,
    selection_note,
)
from nmakit.plots.inputs import (
    ComparisonChoice,
    chosen_splits,
    fit_of,
    named_pairs,
    require_known,
    splits_on,
)
from nmakit.plots.intervals import ForestHeadings, ForestRow, PlottedResult, draw_forest
from nmakit.plots.panels import MOST_PANELS, Panel, canvas_for, draw_panels
from nmakit.plots.style import DIRECT, DOTTED, INDIRECT, NETWORK, SeriesStyle
from nmakit.results.curves import Points, effect_curve, split_curves
from nmakit.results.observed import study_covariate
from nmakit.settings.signatures import checked
from nmakit.settings.types import At, Level, On
from nmakit.summaries.columns import Columns, flat_rows, stack, uninformed, vague_rows
from nmakit.summaries.statements import restated, statements
from nmakit.text.effect_scale import EffectScale
from nmakit.text.flags import Flag
from nmakit.text.labels import comparison_label
from nmakit.text.numbers import percent

_POINTS = 21
_ABOUT_BASELINES = (
    "Bubbles are at the observed baselines, whose errors also enter the observed effects; the "
    "lines allow for that. Studies without {} are not drawn."
)
_ABOUT_MARKS = (
    "The title's mark refers to a dotted line or, where there is no line, to an effect that is "
    "not estimable."
)


@dataclass(frozen=True, eq=False)
class _EffectCurves:
    """One comparison's effects along the covariate, from each source of evidence."""

    treatment: str
    versus: str
    curves: dict[SeriesStyle, Columns]

    @property
    def flags(self) -> list[str]:
        return [flag for curve in self.curves.values() for flag in curve["flag"]]

    @property
    def label(self) -> str:
        return comparison_label(self.treatment, self.versus)


@checked()
def regression(
    result: FittedModel | CheckResult,
    covariate: str | None = None,
    *,
    comparisons: ComparisonChoice = None,
    at: At = None,
    level: Level = 0.95,
    on: On | None = None,
) -> Figure:
    """Draw relative effects against a covariate, with the studies as bubbles.

    A check gives a line each for the direct, indirect and network evidence.

    Args:
        result: The result of `nk.fit` or of `nk.check_consistency`.
        covariate: By default the model's first. "baseline" is baseline risk.
        comparisons: Pairs such as [("B", "A")], or "all". By default six: a fit's most studied, or
            a check's with the smallest p.
        at: Values for the other covariates. By default the centre.
        level: The probability of the bands.
        on: For a check, which kind of node-split. By default, that which splits everything.

    Returns:
        A figure with a panel for each comparison or, for a categorical covariate, a forest plot of
        its levels.
    """
    bound = fit_of(result).bound
    name = _covariate(bound, covariate)
    values: Any = bound.covariates[name].categories
    if not values:
        observed = study_covariate(bound, name)
        values = np.linspace(np.nanmin(observed), np.nanmax(observed), _POINTS)
    latent = name == BASELINE_RISK and bound.model.baseline_risk
    points = [
        {
            **(at or {}),
            name: baseline_scale.BaselineRisk.from_link(bound.measure, x) if latent else x,
        }
        for x in values
    ]
    if isinstance(result, CheckResult) and len(result.splits):
        shown, selection = _check_curves(result, comparisons, on, points, level)
    else:
        limits = bool(bound.covariates[name].categories)
        shown, selection = _fit_curves(fit_of(result), comparisons, points, level, limits)
    draw = _draw_levels if bound.covariates[name].categories else _draw_lines
    canvas, notes = draw(bound, name, values, shown, level)
    return canvas.finish(*notes, point_note(bound, at, but=name), model_note(bound), selection)


def _covariate(bound: BoundModel, name: str | None) -> str:
    known = list(bound.covariates)
    if not known:
        raise ModelError("The model has no covariate to draw effects against.")
    name = known[0] if name is None else name
    require_known([name], known, "The model has no covariate called {}.")
    return name


def _fit_curves(
    fit: FittedModel, comparisons: ComparisonChoice, points: Points, level: float, limits: bool
) -> tuple[list[_EffectCurves], str]:
    bound, note = fit.bound, ""
    pairs, names = bound.pairs(), bound.net.treatments
    if comparisons is None:
        studies = shared_studies(bound.net.incidence)
        most = sorted(pairs, key=lambda pair: -studies[pair])[:MOST_PANELS]
        note = selection_note(len(most), len(pairs), "effects", "the most studied")
        pairs = [pair for pair in pairs if pair in most]
    elif comparisons != "all":
        pairs = named_pairs(bound, comparisons)
    return [
        _EffectCurves(
            names[t], names[v], {NETWORK: effect_curve(fit, (t, v), points, level, limits)}
        )
        for t, v in pairs
    ], note


def _check_curves(
    check: CheckResult, comparisons: ComparisonChoice, on: str | None, points: Points, level: float
) -> tuple[list[_EffectCurves], str]:
    splits, note = chosen_splits(check, splits_on(check, on), comparisons, MOST_PANELS)
    shown = []
    for a, b, kind in dict.fromkeys(splits[["treatment", "versus", "on"]].itertuples(index=False)):
        (pair,) = named_pairs(check.fit.bound, [(a, b)])
        direct, indirect = split_curves(check.split_fit(a, b, kind), points, level)
        pooled = effect_curve(check.fit, pair, points, level)
        shown.append(_EffectCurves(a, b, {DIRECT: direct, INDIRECT: indirect, NETWORK: pooled}))
    return shown, note


def _draw_levels(
    bound: BoundModel, name: str, levels: Any, shown: list[_EffectCurves], level: float
) -> tuple[Canvas, list[str]]:
    rows = [
        ForestRow(
            f"{each.label}: {value}",
            [PlottedResult(series, statements(curve)[k]) for series, curve in each.curves.items()],
        )
        for each in shown
        for k, value in enumerate(levels)
    ]
    headings = ForestHeadings(f"Comparison: {name}", quantity_label(bound))
    return draw_forest(rows, headings, EffectScale.of(bound.measure, level)), []


def _draw_lines(
    bound: BoundModel, name: str, x: Floats, shown: list[_EffectCurves], level: float
) -> tuple[Canvas, list[str]]:
    bubbles = study_bubbles(bound, name, [(each.treatment, each.versus) for each in shown])
    x_axis, y_axis = AxisScale.covering(x, pad=0.07), _y_axis(bound, shown, bubbles)
    baseline = name == BASELINE_RISK and bound.model.baseline_risk
    label = name
    if baseline:
        label, x_axis = _baseline_axis(bound, x_axis)
    titles = [marked(each.label, *each.flags) for each in shown]
    panels = [Panel(title, x_axis, label, y_axis, quantity_label(bound)) for title in titles]
    canvas = canvas_for(len(panels))
    canvas.key([*(replace(s, marker="") for s in shown[0].curves), BUBBLE])
    drawn = draw_panels(canvas, panels, 135)
    for axes, each in zip(drawn, shown, strict=True):
        y_axis.mark_no_effect(axes, "y")
        for series, curve in each.curves.items():
            _draw_curve(axes, series, x_axis.shown(x), y_axis, curve)
    draw_bubbles(drawn, bubbles, x_axis, y_axis)
    canvas.flags.update(flag for each in shown for flag in each.flags)
    return canvas, [
        f"Lines are medians, with {percent(level)} credible bands. A bubble's area shows the "
        f"study's precision. {observed_note(bound)}",
        _ABOUT_BASELINES.format(bound.reference) if baseline else "",
        _ABOUT_MARKS if canvas.flags - {Flag.NONE, Flag.FIXED} else "",
    ]


def _baseline_axis(bound: BoundModel, scale: AxisScale) -> tuple[str, AxisScale]:
    label = f"Baseline {bound.measure.compares} on {bound.reference}"
    return label, AxisScale(scale.low, scale.high, bound.measure.ratio)


def _y_axis(
    bound: BoundModel, shown: list[_EffectCurves], bubbles: list[pd.DataFrame]
) -> AxisScale:
    """The effect axis: it covers the bubbles and the network's bands, and part of steeper lines."""
    pooled = [stated for each in shown for stated in statements(each.curves[NETWORK])]
    estimates = [table["estimate"] for table in bubbles]
    least = effect_axis(pooled, bound.measure.ratio, *estimates)
    curves = stack([curve for each in shown for curve in each.curves.values()])
    spare = 0.5 * (least.high - least.low)
    lines = restated(curves)["median"][np.isin(curves["flag"], ["", Flag.FLAT_PRIOR])]
    lines = lines.clip(least.low - spare, least.high + spare)
    return effect_axis(pooled, bound.measure.ratio, *estimates, lines)


def _draw_curve(
    axes: Axes, series: SeriesStyle, x: Floats, scale: AxisScale, curve: Columns
) -> None:
    """Draw a line and its band, except where they would come from a vague prior."""
    lower, median, upper = map(scale.shown, restated(curve).values())
    withheld = vague_rows(curve) & ~flat_rows(curve)
    plain = np.isin(curve["flag"], ["", Flag.FIXED, Flag.FLAT_PRIOR])
    if not (plain | withheld).all():
        dotted = np.where(withheld, np.nan, median)
        axes.plot(x, dotted, linestyle=DOTTED, linewidth=0.9, color=series.colour)
    axes.plot(x, np.where(plain, median, np.nan), zorder=3, **series.line)
    band: dict[str, Any] = {"color": series.colour, "alpha": 0.13, "linewidth": 0}
    informed = ~uninformed(curve["flag"])
    axes.fill_between(x, lower, upper, informed.tolist(), gid=f"{series.name} band", **band)
