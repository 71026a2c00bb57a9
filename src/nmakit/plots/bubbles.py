"""The studies of a comparison as bubbles along a covariate."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from nmakit.model.bound_model import BoundModel
from nmakit.plots.axis_scale import AxisScale
from nmakit.plots.style import BLUE, SeriesStyle
from nmakit.results.observed import observed_contrasts, study_covariate

BUBBLE = SeriesStyle("Study of this comparison", BLUE, "o", "none", fill="none")

# Areas, in square points.
_LARGEST, _MEAN, _SMALLEST = 260.0, 40.0, 4.0


def study_bubbles(
    bound: BoundModel, covariate: str, pairs: Sequence[tuple[str, str]]
) -> list[pd.DataFrame]:
    """For each (treatment, versus), its studies' `x`, `estimate` and `se`."""
    table = observed_contrasts(bound)
    values = dict(zip(bound.net.studies, study_covariate(bound, covariate), strict=True))
    table = table.assign(x=table["study"].map(values)).dropna()
    treatment, versus, tables = table["treatment"].to_numpy(), table["versus"].to_numpy(), []
    for a, b in pairs:
        forwards, backwards = (treatment == a) & (versus == b), (treatment == b) & (versus == a)
        signed = table.assign(estimate=table["estimate"] * np.where(backwards, -1, 1))
        tables.append(signed[forwards | backwards])
    return tables


def draw_bubbles(
    panels: Sequence[Axes], tables: Sequence[pd.DataFrame], x: AxisScale, y: AxisScale
) -> None:
    """Draw each panel's studies, with areas in proportion to precision in one unit for all."""
    precision = np.concatenate([table["se"].to_numpy() ** -2 for table in tables])
    if not len(precision):
        return
    unit = min(_LARGEST / precision.max(), _MEAN / precision.mean())
    for axes, table in zip(panels, tables, strict=True):
        areas = np.maximum(unit / table["se"].to_numpy() ** 2, _SMALLEST)
        centres = x.shown(table["x"]), y.shown(table["estimate"])
        axes.scatter(*centres, areas, "none", edgecolors=BLUE, lw=0.7, clip_on=False, gid="studies")
