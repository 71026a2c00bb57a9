"""The result of a sensitivity analysis."""

from dataclasses import dataclass

import pandas as pd

from nmakit.documents.displayed import Displayed
from nmakit.fitting import Fit
from nmakit.model.measures import Measure
from nmakit.notes import Note


@dataclass(frozen=True, eq=False, repr=False)
class Sensitivity(Displayed):
    """The main analysis and its alternatives. Summaries are on the link scale.

    Attributes:
        table: A row for each analysis and relative effect. `kind` is "main", "effects", "prior",
            "exclusion" or "study"; `change` is the move of the median in the main analysis's
            posterior SDs; `verdict` says where the interval lies, and `changed` that the estimate
            differs materially from the main analysis's.
        slopes: The same for each slope, with a `covariate` column.
        analyses: A row for each analysis: its `tau`, `best` treatment, `changes` and `note`.
        changes: A row for each material change, the largest first: `what` changed, its `size`,
            the `main_` and the `other_` analysis's estimates, and a sentence.
    """

    table: pd.DataFrame
    slopes: pd.DataFrame
    analyses: pd.DataFrame
    changes: pd.DataFrame
    conclusion: str
    notes: tuple[Note, ...]
    measure: Measure
    level: float
    better: str | None
    fit: Fit
