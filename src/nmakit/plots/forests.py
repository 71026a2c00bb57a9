"""Forest plots of a fit, of a check's node-splits, and of consistency against Jackson's model."""

from collections.abc import Sequence

import pandas as pd
from matplotlib.figure import Figure

from nmakit.analyses.consistency.check import CheckResult
from nmakit.analyses.consistency.limits import has_no_p
from nmakit.errors import ModelError
from nmakit.fitting import FittedModel
from nmakit.plots.canvas import Canvas
from nmakit.plots.captions import ABOUT_P, NO_TEST, marked, model_note, point_note, quantity_label
from nmakit.plots.inputs import (
    ComparisonChoice,
    check_of,
    chosen_splits,
    estimates_of,
    fit_of,
    quantity_of,
    splits_on,
    why_not,
)
from nmakit.plots.intervals import ForestHeadings, ForestRow, PlottedResult, draw_forest
from nmakit.plots.style import BLUE, NETWORK, SIDES, SeriesStyle
from nmakit.results.inconsistency import EFFECT
from nmakit.settings.signatures import checked
from nmakit.settings.types import At, Level, On, Slope, Versus
from nmakit.summaries.limits import with_limits
from nmakit.summaries.statements import Statement
from nmakit.text.effect_scale import EffectScale
from nmakit.text.labels import comparison_label
from nmakit.text.marks import legend
from nmakit.text.numbers import probability

_MOST_SPLITS = 16
_CONSISTENCY = SeriesStyle("Consistency model", NETWORK.colour, "D")
_JACKSON = SeriesStyle("Jackson's inconsistency model", BLUE, "o")


@checked()
def forest(
    result: FittedModel | CheckResult,
    *,
    versus: Versus = None,
    at: At = None,
    slope: Slope = None,
    level: Level | None = None,
    comparisons: ComparisonChoice = None,
    on: On | None = None,
) -> Figure:
    """Draw a forest plot of a fit's relative effects, or of a check's node-splits.

    Args:
        result: The result of `nk.fit` or of `nk.check_consistency`.
        versus: For a fit, what effects are against: a treatment, or "all". By default the
            reference.
        at: For a fit, covariates' values, such as {"age": 60}. By default the centre.
        slope: A covariate, to draw its slopes in place of the effects.
        level: For a fit, the probability of the intervals. By default 0.95.
        comparisons: For a check, pairs such as [("B", "A")], or "all". By default, the 16 with the
            smallest p.
        on: For a check, which kind of node-split. By default, that which splits everything.

    Returns:
        A figure with a row for each comparison. A check's rows have the direct, indirect and
        network estimates, and p.
    """
    fit = fit_of(result)
    quantity = quantity_of(fit.bound, slope, at)
    if isinstance(result, CheckResult):
        if (versus, at, level) != (None, None, None):
            raise ModelError("versus, at and level are for a fit: draw forest(check.fit, ...).")
        return _splits(result, quantity, comparisons, on)
    if (comparisons, on) != (None, None):
        raise ModelError("comparisons and on choose among a check's node-splits; a fit has none.")
    level = 0.95 if level is None else level
    table = estimates_of(fit, quantity, versus, at, level)
    note = point_note(fit.bound, at) if quantity == EFFECT else ""
    return _compared(fit, {NETWORK: table}, level, [note, model_note(fit.bound)], quantity)


def _compared(
    fit: FittedModel,
    tables: dict[SeriesStyle, pd.DataFrame],
    level: float,
    notes: Sequence[str],
    quantity: str = EFFECT,
) -> Figure:
    """A forest plot of the same comparisons, from one model or several."""
    first, axis = next(iter(tables.values())), quantity_label(fit.bound, quantity)
    if first["versus"].nunique() == 1:
        heading, labels = "Treatment", list(first["treatment"])
        axis += f" vs {first['versus'].iloc[0]}"
    else:
        heading, labels = (
            "Comparison",
            list(map(comparison_label, first["treatment"], first["versus"])),
        )
    entries = [
        [PlottedResult.of(series, row) for row in table.to_dict("records")]
        for series, table in tables.items()
    ]
    groups = list(map(ForestRow, labels, zip(*entries, strict=True)))
    canvas = Canvas()
    scale = EffectScale.of(fit.bound.measure, level)
    return canvas.finish(
        [*notes, *draw_forest(canvas, groups, ForestHeadings(heading, axis), scale)]
    )


def _splits(
    check: CheckResult, quantity: str, comparisons: ComparisonChoice, on: str | None
) -> Figure:
    bound, splits = check.fit.bound, splits_on(check, on)
    if not (splits["quantity"] == quantity).any():
        raise ModelError(f"These node-splits do not split {quantity}.")
    splits, selection = chosen_splits(
        check, splits[splits["quantity"] == quantity], comparisons, _MOST_SPLITS
    )
    groups = [
        ForestRow(
            comparison_label(row["treatment"], row["versus"]),
            [PlottedResult.of(series, row, side) for side, series in SIDES.items()],
            marked(NO_TEST if has_no_p(row) else probability(row["p"]), row["flag"]),
        )
        for row in splits.to_dict("records")
    ]
    canvas = Canvas()
    headings = ForestHeadings("Comparison", quantity_label(bound, quantity), "p")
    notes = draw_forest(canvas, groups, headings, EffectScale.of(bound.measure, check.level))
    where = point_note(bound) if quantity == EFFECT else ""
    return canvas.finish([ABOUT_P, where, selection, *notes, *legend(splits["flag"])])


@checked()
def jackson(check: CheckResult, *, versus: Versus = None, at: At = None) -> Figure:
    """Draw a forest plot of the relative effects under consistency and under Jackson's model.

    Args:
        check: The result of `nk.check_consistency`.
        versus: What effects are against: a treatment, or "all". By default the reference.
        at: Covariates' values, such as {"age": 60}. By default the centre.

    Returns:
        A figure with a row for each comparison, and each model's SDs in a footnote.
    """
    check = check_of(check)
    if check.jackson is None:
        raise ModelError(f"Jackson's model was not fitted. {why_not(check, 'jackson')}")
    fits, notes = {_CONSISTENCY: check.fit, _JACKSON: check.jackson}, []
    flags: list[str] = []
    for series, fit in fits.items():
        sds = with_limits(fit).heterogeneity(level=check.level).to_dict("index")
        texts = [marked(f"{name} {Statement.of(sd).text}", sd["flag"]) for name, sd in sds.items()]
        notes.append(f"{series.name}: {'; '.join(texts)}." if texts else "")
        flags += [sd["flag"] for sd in sds.values()]
    tables = {s: estimates_of(fit, EFFECT, versus, at, check.level) for s, fit in fits.items()}
    notes += [point_note(check.fit.bound, at), *legend(flags)]
    return _compared(check.fit, tables, check.level, notes)
