"""The result of a sensitivity analysis."""

from dataclasses import dataclass

import pandas as pd

from nmakit.fitting import FittedModel
from nmakit.model.measures import Measure
from nmakit.notes import Note


@dataclass(frozen=True, eq=False, repr=False)
class SensitivityResult:
    """The findings. `nmakit.Sensitivity` adds display, and describes the attributes."""

    table: pd.DataFrame
    slopes: pd.DataFrame
    analyses: pd.DataFrame
    changes: pd.DataFrame
    conclusion: str
    notes: tuple[Note, ...]
    measure: Measure
    level: float
    better: str | None
    fit: FittedModel
