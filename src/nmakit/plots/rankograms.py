"""Each treatment's probability of each rank."""

from collections.abc import Sequence

import numpy as np
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure

from nmakit.fitting import At, Fit
from nmakit.plots.inputs import fit_of
from nmakit.plots.rows import Rows, rectangles
from nmakit.plots.scales import Scale
from nmakit.plots.sheet import MARGIN, Sheet
from nmakit.plots.style import BLUE, MARKS, MUTED, flag_notes
from nmakit.plots.wording import model_note, point_note
from nmakit.results.formatting import probability

_EVERY_RANK_LABELLED = 16


def rankogram(
    fit: Fit,
    better: str,
    *,
    at: At = None,
    treatments: Sequence[object] | None = None,
    cumulative: bool = False,
) -> Figure:
    """A row of bars for each treatment, best first. `cumulative` gives "this rank or better"."""
    fit = fit_of(fit)
    probabilities = fit.rank_probabilities(better=better, at=at, treatments=treatments)
    ranks = fit.ranks(better, at, treatments).sort_values("sucra", ascending=False, kind="stable")
    bars = probabilities.loc[ranks["treatment"]].to_numpy()
    bars, count = bars.cumsum(axis=1) if cumulative else bars, len(bars)
    full = min(np.ceil(10 * bars.max()) / 10, 1.0)
    tall = float(np.clip(300 / count, 13, 44))
    sheet, marks = Sheet(), [MARKS[flag] for flag in ranks["flag"]]
    rows = Rows.draw(sheet, "Treatment", list(ranks["treatment"]), tall)
    right = sheet.width - MARGIN
    for heading, name in ("SUCRA", "sucra"), ("P(best)", "prob_best"):
        texts = [probability(value) + mark for value, mark in zip(ranks[name], marks, strict=True)]
        right = rows.last_column(right, heading, texts)
    axes = rows.axes(rows.left, right)
    Scale(0.4, count + 0.6, whole=True).apply(axes, "x", right - rows.left)
    rank, floor = np.arange(1, count + 1), rows.edges[1:, None] - 1
    sparse = [1, *axes.get_xticks()[axes.get_xticks() > 2]]
    axes.set_xticks(rank if count <= _EVERY_RANK_LABELLED else sparse)
    shapes = rectangles(rank - 0.42, rank + 0.42, floor - (tall - 3) * bars / full, floor)
    flagged = (ranks["flag"] != "").to_numpy().repeat(count)
    for own, style in (
        (~flagged, {"facecolors": BLUE, "linewidths": 0, "gid": "ranks"}),
        (flagged, {"facecolors": "white", "edgecolors": MUTED, "linewidths": 0.5}),
    ):
        axes.add_collection(PolyCollection(list(shapes[own]), **style), autolim=False)
    sheet.y += sheet.x_label(axes, f"Rank (1 is best; a {better} outcome is better)")
    meaning = "that rank or a better one" if cumulative else "that rank"
    reading = f"A bar is the probability of {meaning}; one that fills its row is {full:g}."
    notes = [reading, point_note(fit.design, at), model_note(fit.design)]
    return sheet.finish([*notes, *flag_notes(ranks["flag"])])
