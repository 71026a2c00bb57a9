"""Posterior densities: against their priors, and from direct and indirect evidence."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from nmakit.analyses.consistency.check import CheckResult
from nmakit.analyses.consistency.limits import has_no_p
from nmakit.arrays import Floats
from nmakit.errors import ModelError
from nmakit.fitting import FittedModel
from nmakit.model.bound_model import BoundModel
from nmakit.plots.axis_scale import AxisScale
from nmakit.plots.captions import (
    ABOUT_P,
    NO_TEST,
    marked,
    parameter_label,
    point_note,
    quantity_label,
    selection_note,
)
from nmakit.plots.inputs import (
    ComparisonChoice,
    check_of,
    chosen_splits,
    fit_of,
    named_pairs,
    splits_on,
)
from nmakit.plots.panels import MOST_PANELS, Panel, canvas_for, draw_panels
from nmakit.plots.style import BLUE, DOTTED, INK, SIDES, SeriesStyle
from nmakit.plots.text_metrics import SMALL
from nmakit.results.densities import prior_density, shown_density
from nmakit.results.inconsistency import EFFECT, split_quantities
from nmakit.results.parameters import parameter_rows, parameter_statements
from nmakit.settings.signatures import checked
from nmakit.settings.types import Names, On
from nmakit.summaries.statements import NOT_ESTIMABLE, Statement
from nmakit.text.flags import ESTIMATED, Flag
from nmakit.text.labels import row_label
from nmakit.text.numbers import p_value
from nmakit.text.words import as_names, first_few

_POSTERIOR = SeriesStyle("Posterior", BLUE, width=1.5)
_PRIOR = SeriesStyle("Prior", INK, dash=(0, (4, 2)), width=1.0)
_POINTS = 120
_ABOUT_MARKS = (
    "The title's mark refers to a dotted curve, an upright line, or a missing curve whose shape "
    "would come from a vague prior."
)


@checked()
def prior_posterior(fit: FittedModel, parameters: Names | None = None) -> Figure:
    """Draw parameters' prior and posterior densities.

    Args:
        fit: The result of `nk.fit`, or a check, whose consistency model is drawn.
        parameters: Names of columns of `fit.draws()`. By default the standard deviations or, if the
            model has none, up to six of the effects and slopes that are estimable.

    Returns:
        A figure with a panel for each parameter.
    """
    fit = fit_of(fit)
    bound = fit.bound
    known = bound.hypers or _distinct_parameters(bound)
    stated = parameter_statements(fit)
    withheld = [name for name in known if parameters is None and stated[name].withheld]
    known = [name for name in known if name not in withheld]
    left_out = f"Not drawn, for lack of an estimate: {first_few(withheld, 8)}." if withheld else ""
    names = known[:MOST_PANELS] if parameters is None else as_names(parameters)
    if not names:
        raise ModelError(left_out or "There is no parameter to draw.")
    panels, curves = zip(*(_parameter_panel(fit, name, stated) for name in names), strict=True)
    flags = [flag for name in names for flag in stated[name].flags]
    canvas = canvas_for(len(panels))
    canvas.key([_POSTERIOR, _PRIOR])
    drawn = draw_panels(canvas, panels, 120)
    for axes, panel, name, (values, density) in zip(drawn, panels, names, curves, strict=True):
        grid = np.linspace(panel.x.low, panel.x.high, 2 * _POINTS + 1)[1:-1]
        prior = prior_density(bound, name, grid)
        _curve(axes, _POSTERIOR, panel.x.shown(values), density)
        axes.plot(panel.x.shown(grid), prior, **_PRIOR.line)
        axes.set_ylim(0, 1.06 * np.clip(prior.max(), density.max(), 2 * density.max()))
    shown = len(names) if parameters is None else len(known)
    selection = selection_note(shown, len(known), "parameters", "the first")
    reading = "Each prior is drawn over its posterior's range, on the same scale of density."
    return canvas.finish(reading, selection, left_out, flags=flags)


def _distinct_parameters(bound: BoundModel) -> list[str]:
    """A common slope once, under the name that it has last, and nothing that the model fixes."""
    rows = parameter_rows(bound)
    return list({(row + 0.0).tobytes(): name for name, row in rows.items() if row.any()}.values())


def _parameter_panel(
    fit: FittedModel, name: str, stated: Mapping[str, Statement]
) -> tuple[Panel, tuple[Floats, Floats]]:
    bound, (values, density) = fit.bound, shown_density(fit, name, stated.get(name), _POINTS)
    if stated[name].flag == Flag.FIXED:
        raise ModelError(f"The model fixes {name}, so it has no density.")
    if name in bound.hypers:
        prior = bound.lgm.hypers[bound.hypers.index(name)].prior
        scale = AxisScale.covering(values, pad=0.1)
        scale = AxisScale(0.0, scale.high) if prior.support[0] >= 0 else scale
        label = f"Value (prior: {prior})"
    else:
        scale = AxisScale.covering(values, ratio=bound.measure.ratio, pad=0.1)
        label = parameter_label(bound, name)
    return Panel(marked(name, *stated[name].flags), scale, label), (values, density)


@checked()
def split_densities(
    check: CheckResult, *, comparisons: ComparisonChoice = None, on: On | None = None
) -> Figure:
    """Draw the direct, indirect and network posterior densities of a check's node-splits.

    Args:
        check: The result of `nk.check_consistency`.
        comparisons: Pairs such as [("B", "A")], or "all". By default, as many of those with the
            smallest p as fill six panels.
        on: Which kind of node-split to draw. By default, that which splits everything.

    Returns:
        A figure with a panel for each split effect and slope.
    """
    check = check_of(check)
    bound, splits = check.fit.bound, splits_on(check, on)
    quantities = splits["quantity"].nunique()
    splits, selection = chosen_splits(check, splits, comparisons, max(MOST_PANELS // quantities, 1))
    rows = splits.to_dict("records")
    fits = {key: check.split_fit(*key) for key in dict.fromkeys(map(_split_of, rows))}
    curves = [_sides(check, fits[_split_of(row)], row) for row in rows]
    flags = np.array([[row[f"{side}_flag"] for side in SIDES] for row in rows], dtype=object)
    panels = [
        Panel(
            _split_title(row, own),
            AxisScale.covering(0.0, values[_informed(own)], ratio=bound.measure.ratio, pad=0.02),
            quantity_label(bound, row["quantity"]),
        )
        for row, (values, _), own in zip(rows, curves, flags, strict=True)
    ]
    canvas = canvas_for(len(panels))
    canvas.key([replace(each, marker="") for each in SIDES.values()])
    drawn = draw_panels(canvas, panels, 90, quantities if quantities in (2, 3) else None)
    for axes, panel, (values, density), own in zip(drawn, panels, curves, flags, strict=True):
        _draw_sides(axes, panel.x, values, density, own)
    where = point_note(bound) if EFFECT in set(splits["quantity"]) else ""
    about_marks = _ABOUT_MARKS if (flags != "").any() else ""
    return canvas.finish(ABOUT_P, about_marks, where, selection, flags=flags.ravel())


def _split_title(row: dict[Any, Any], flags: Any) -> str:
    test = NO_TEST if has_no_p(row) else p_value(row["p"]).replace(" ", "\N{NO-BREAK SPACE}")
    return f"{marked(row_label(row), *flags)} ({test})"


def _split_of(row: dict[Any, Any]) -> tuple[str, str, On]:
    return row["treatment"], row["versus"], row["on"]


def _informed(flags: Any) -> Any:
    plain = np.isin(flags, ESTIMATED)
    return plain | ~plain.any()


def _sides(check: CheckResult, split: FittedModel, row: dict[Any, Any]) -> tuple[Floats, Floats]:
    """(sides, points) values and densities, which are NaN for a side that is not estimable."""
    bound, estimand = check.fit.bound, split.bound.relaxed_estimands()[row["quantity"]]
    pair = named_pairs(bound, [(row["treatment"], row["versus"])])
    rows = [
        *split_quantities(split.bound, estimand).rows[:2],
        bound.contrasts(pair, estimand).rows[0],
    ]
    values, density = np.full((len(SIDES), _POINTS), np.nan), np.zeros((len(SIDES), _POINTS))
    for k, (side, fit) in enumerate(zip(SIDES, (split, split, check.fit), strict=True)):
        if not (stated := Statement.of(row, side)).withheld:
            values[k], density[k] = shown_density(fit, rows[k], stated, _POINTS)
    return values, density


def _draw_sides(axes: Axes, scale: AxisScale, values: Floats, density: Floats, flags: Any) -> None:
    top = 1.06 * density[_informed(flags)].max() or 1.0
    axes.set_ylim(0, top)
    if not density.any():
        axes.text(0.5, 0.5, NOT_ESTIMABLE, transform=axes.transAxes, ha="center", size=SMALL)
        return
    scale.mark_no_effect(axes, "x")
    for series, x, y, flag in zip(SIDES.values(), values, density, flags, strict=True):
        if flag == Flag.FIXED:
            axes.plot(scale.shown(x[:2]), [0, top], **series.line)
        elif flag:
            axes.plot(scale.shown(x), y, **replace(series, dash=DOTTED).line)
        else:
            _curve(axes, series, scale.shown(x), y)


def _curve(axes: Axes, series: SeriesStyle, x: Floats, density: Floats) -> None:
    axes.plot(x, density, **series.line)
    axes.fill([x[0], *x, x[-1]], [0, *density, 0], color=series.colour, alpha=0.1, linewidth=0)
