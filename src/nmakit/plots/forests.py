"""Forest plots of a fit, of a check's node-splits, and of consistency against Jackson's model."""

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
from nmakit.settings.types import At, Level, On, SlopeChoice, Versus
from nmakit.summaries.statements import Statement, statements
from nmakit.text.effect_scale import EffectScale
from nmakit.text.labels import comparison_label, row_label, row_labels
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
    slope: SlopeChoice = None,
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
        return _split_forest(result, quantity, comparisons, on)
    if (comparisons, on) != (None, None):
        raise ModelError("comparisons and on choose among a check's node-splits; a fit has none.")
    level = 0.95 if level is None else level
    table = estimates_of(fit, quantity, versus, at, level)
    canvas = _draw_models(fit, {NETWORK: table}, level, quantity)
    return canvas.finish(point_note(fit.bound, at, quantity), model_note(fit.bound))


def _draw_models(
    fit: FittedModel, tables: dict[SeriesStyle, pd.DataFrame], level: float, quantity: str = EFFECT
) -> Canvas:
    """Start a forest plot of the same comparisons, from one model or several."""
    heading, labels, versus = row_labels(next(iter(tables.values())))
    axis = quantity_label(fit.bound, quantity)
    headings = ForestHeadings(heading, axis if versus is None else comparison_label(axis, versus))
    results = [
        [PlottedResult(series, stated) for stated in statements(table)]
        for series, table in tables.items()
    ]
    rows = list(map(ForestRow, labels, zip(*results, strict=True)))
    return draw_forest(rows, headings, EffectScale.of(fit.bound.measure, level))


def _split_forest(
    check: CheckResult, quantity: str, comparisons: ComparisonChoice, on: str | None
) -> Figure:
    bound, splits = check.fit.bound, splits_on(check, on)
    if not (splits["quantity"] == quantity).any():
        raise ModelError(f"These node-splits do not split {quantity}.")
    splits, selection = chosen_splits(
        check, splits[splits["quantity"] == quantity], comparisons, _MOST_SPLITS
    )
    rows = [
        ForestRow(
            row_label(row),
            [PlottedResult(series, Statement.of(row, side)) for side, series in SIDES.items()],
            marked(NO_TEST if has_no_p(row) else probability(row["p"]), row["flag"]),
        )
        for row in splits.to_dict("records")
    ]
    headings = ForestHeadings("Comparison", quantity_label(bound, quantity), "p")
    canvas = draw_forest(rows, headings, EffectScale.of(bound.measure, check.level))
    where = point_note(bound, None, quantity)
    return canvas.finish(ABOUT_P, where, selection, flags=splits["flag"])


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
    tables = {s: estimates_of(fit, EFFECT, versus, at, check.level) for s, fit in fits.items()}
    canvas = _draw_models(check.fit, tables, check.level)
    for series, fit in fits.items():
        sds = fit.heterogeneity(level=check.level).to_dict("index")
        texts = [marked(f"{name} {Statement.of(sd).text}", sd["flag"]) for name, sd in sds.items()]
        notes.append(f"{series.name}: {'; '.join(texts)}." if texts else "")
        canvas.flags.update(sd["flag"] for sd in sds.values())
    return canvas.finish(*notes, point_note(check.fit.bound, at))
