"""The result of a consistency check."""

from dataclasses import dataclass

import pandas as pd

from nmakit.documents.displayed import Displayed
from nmakit.fitting import Fit
from nmakit.model.inconsistency import NodeSplit
from nmakit.notes import Note
from nmakit.settings.keywords import checked_methods


@checked_methods
@dataclass(frozen=True, eq=False, repr=False)
class Check(Displayed):
    """Estimates are on the link scale, and each is the later treatment minus the earlier.

    Attributes:
        fit: The consistency model.
        conclusion: What was found and by what rule, in a few sentences.
        verdict: "inconsistent", "inconsistent, or another assumption fails", "possible
            inconsistency", "not detected" or "cannot be assessed".
        models: A row for each fitted model. `delta_DIC` is against the consistency model.
        splits: A row for each pair, `on` and quantity, under the model that was asked for.
        global_tests: The design-by-treatment test for each `on`, under that model.
        evidence: The tests that the conclusion rests on, which assume as little as they can.
        signs: Each unadjusted p below 0.05 and clear fall in DIC, and why any is `set_aside`.
        scenarios: For each pair and slope, its letter in Figure 1 of Donegan et al (2019).
        coverage: The ranges of each covariate in the direct and in the indirect studies.
        deviances: Residual deviance, with a row for each study and a column for each model's label.
        studies: The studies, led by those that gain most when consistency is relaxed.
        skipped: Each `model` that was not fitted, with the `reason`.
        priors: The priors in force in any of the models.
        jackson, unrelated_means: Those fits, if they could be made.
        level: The probability of the intervals in `splits` and `evidence`.
    """

    fit: Fit
    conclusion: str
    verdict: str
    models: pd.DataFrame
    splits: pd.DataFrame
    global_tests: pd.DataFrame
    evidence: pd.DataFrame
    signs: pd.DataFrame
    scenarios: pd.DataFrame
    coverage: pd.DataFrame
    deviances: pd.DataFrame
    studies: pd.DataFrame
    skipped: pd.DataFrame
    priors: pd.DataFrame
    notes: tuple[Note, ...]
    jackson: Fit | None
    unrelated_means: Fit | None
    rule: str
    separate_tau: bool
    level: float

    def split_fit(self, a: str, b: str, on: str = "both") -> Fit:
        """The node-split behind some rows of `splits`, fitted again."""
        return self.fit.refit(inconsistency=NodeSplit(a, b, on, self.rule, self.separate_tau))
