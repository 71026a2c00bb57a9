"""The result of a consistency check."""

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from nmakit.fitting import FittedModel
from nmakit.model.inconsistency import NodeSplit
from nmakit.model.spec import Model
from nmakit.notes import Note
from nmakit.settings.types import On, Rule


@dataclass(frozen=True, eq=False, repr=False)
class CheckResult:
    """The findings. `nmakit.Check` adds display, and describes the public attributes.

    Attributes:
        skip_reasons: By the name of an inconsistency model, the first reason it was not fitted.
        sds: The columns of `models` that are standard deviations.
        dropped_assumptions: The ways the model could be wrong that `evidence` is free of.
        split_models, evidence_models: The model behind each node-split in `splits`, and in
            `evidence`, where they come before the global test.
    """

    fit: FittedModel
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
    skip_reasons: Mapping[str, str]
    sds: frozenset[str]
    notes: tuple[Note, ...]
    jackson: FittedModel | None
    unrelated_means: FittedModel | None
    rule: Rule
    separate_tau: bool
    level: float
    dropped_assumptions: tuple[str, ...]
    split_models: tuple[Model, ...]
    evidence_models: tuple[Model, ...]

    def split_fit(self, a: str, b: str, on: On = "both") -> FittedModel:
        """The node-split behind some rows of `splits`, fitted again."""
        return self.fit.refit(inconsistency=NodeSplit(a, b, on, self.rule, self.separate_tau))
