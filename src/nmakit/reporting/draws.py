"""Draws for a spreadsheet, where no flag travels with them."""

import numpy as np
import pandas as pd

from nmakit.fitting import Fit
from nmakit.notes import Note, listed
from nmakit.reporting.request import Request
from nmakit.results.parameters import parameter_statements
from nmakit.results.stated import NOT_ESTIMABLE
from nmakit.results.summary import vague_rows


def without_vague_draws(
    fit: Fit, request: Request, draws: pd.DataFrame
) -> tuple[pd.DataFrame, list[Note]]:
    """Columns that depend on a vague prior's width get words, which no formula takes for 0."""
    if request.baseline is None:
        stated = parameter_statements(fit, request.at)
        vague = np.array([stated[str(name)].withheld for name in draws])
    else:
        vague = vague_rows(fit.absolute_effects(request.baseline, **request.of("at", "time")))
    if not vague.any():
        return draws, []
    names = draws.columns[vague]
    text = (
        f"The draws of {listed(names)} would depend on the width of a vague prior, so they are "
        f'written as "{NOT_ESTIMABLE}". An informative prior, such as --prior "effect=normal(0, '
        '2)", gives draws.'
    )
    blanked = draws.assign(**dict.fromkeys(names, NOT_ESTIMABLE))
    return blanked, [Note("draws-withheld", text, warning=True)]
