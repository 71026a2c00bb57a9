"""Each study's or comparison's share in each estimate, as a heat map."""

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure

from nmakit.analyses.contributions.shares import contributions as contribution_shares
from nmakit.errors import ModelError
from nmakit.plots.axis_scale import AxisScale
from nmakit.plots.captions import marked, point_note, selection_note
from nmakit.plots.heat_map import draw_colour_bar, draw_heat_map, write_cell
from nmakit.plots.inputs import FitSubject, GivenTable, of_treatments
from nmakit.settings.signatures import checked
from nmakit.settings.types import At, By, Count, SlopeChoice, Treatments, Versus
from nmakit.text.labels import row_label

_COLOURS = colormaps["Blues"]
_MOST_ESTIMATES = 12


@checked()
def contributions(
    fit: FitSubject,
    by: By = "study",
    *,
    versus: Versus = None,
    treatments: Treatments = None,
    at: At = None,
    slope: SlopeChoice = None,
    most: Count = 24,
    table: GivenTable = None,
) -> Figure:
    """Draw a heat map of each study's or comparison's share in each estimate.

    Args:
        fit: The result of `nk.fit`, or a check, whose consistency model is drawn.
        by: The unit of evidence: "study" or "comparison".
        versus: What effects are against: a treatment, or "all". By default the reference.
        treatments: Only these treatments' estimates. By default, the first twelve.
        at: Covariates' values, such as {"age": 60}. By default the centre.
        slope: A covariate, to draw its slopes in place of the effects.
        most: How many rows to draw, by their largest share. The rest are summed in one.
        table: What `fit.contributions` gave for the same arguments, to save computing it again.

    Returns:
        A figure with a column for each estimate, and a row for each study or comparison.
    """
    if table is None:
        table = contribution_shares(fit, by=by, versus=versus, at=at, slope=slope)
    elif not {by, "share"} <= set(table):
        raise ModelError(f"table must come from fit.contributions(by={by!r}).")
    table = of_treatments(table, treatments)
    count = len(table.drop_duplicates(["treatment", "versus"]))
    shares = 100 * table["share"].to_numpy().reshape(count, -1).T
    sources, estimates = list(table[by][: len(shares)]), table.iloc[:: len(shares)]
    informed = np.flatnonzero(np.isfinite(shares).all(axis=0))
    if not len(informed):
        raise ModelError("The data contribute nothing to these estimates.")
    columns = informed[: _MOST_ESTIMATES if treatments is None else None]
    shares, estimates = shares[:, columns], estimates.iloc[columns]
    largest = np.argsort(-shares.max(axis=1), kind="stable")
    kept, rest = np.sort(largest[:most]), largest[most:]
    names, values = [sources[k] for k in kept], shares[kept]
    scale = AxisScale(0, min(10 * np.ceil(values.max() / 10), 100))
    if len(rest):
        names.append(f"{len(rest)} more, together")
        values = np.vstack([values, shares[rest].sum(axis=0)])
    colours = _COLOURS(scale.fraction(values))
    colours[most:] = 0.9, 0.9, 0.9, 1
    headings = [marked(row_label(row), row["flag"]) for row in estimates.to_dict("records")]
    cell = np.clip(300 / len(columns), 24, 75), 12
    canvas, axes = draw_heat_map(names, headings, colours, cell)
    for i, j in np.argwhere(values >= 1):
        write_cell(axes, i, j, f"{values[i, j]:.0f}", colours[i, j], bold=False)
    draw_colour_bar(canvas, _COLOURS, scale, "Share of the estimate (%)")
    what = "slope" + (f" on {slope}" if slope is not True else "") if slope else "relative effect"
    return canvas.finish(
        f"A column is a {what}, and its shares add up to 100. Those below 1 are not written.",
        "" if slope else point_note(fit.bound, at),
        "Estimates to which no data contribute are left out." if len(informed) < count else "",
        selection_note(len(columns), len(informed), "estimates", "the first"),
        flags=estimates["flag"],
    )
