"""What a check keeps of each model that it fits, so that hundreds of fits need not be kept."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from nmakit.analyses.consistency.between_designs import global_test
from nmakit.arrays import Floats
from nmakit.fitting import FittedModel
from nmakit.model.inconsistency import DesignByTreatment, Inconsistency, NodeSplit
from nmakit.model.priors import PriorInForce
from nmakit.model.spec import Model
from nmakit.results.deviance import study_deviances, totals
from nmakit.results.inconsistency import EFFECT, EVIDENCE, split_quantities, two_sided_p
from nmakit.settings.types import On
from nmakit.summaries.columns import uninformed
from nmakit.summaries.exchangeable import uninformed_exchangeable
from nmakit.summaries.summarise import by_prior_share, summarise, summarise_hyper
from nmakit.summaries.summary import Summary
from nmakit.text.flags import Flag

NamedPair = tuple[str, str]
"""The names of a treatment and of what it is versus."""


CONSISTENCY = "consistency"


@dataclass(frozen=True)
class Split:
    """One quantity of one node-split.

    Attributes:
        sides: The direct and indirect estimates and their difference.
        flag: Why there is no test. A side that is fixed or extrapolated still gives one.
        assuming: What else a difference could be due to.
        settings: The model that it comes from.
    """

    treatment: str
    versus: str
    on: On
    quantity: str
    sides: Summary = field(compare=False)
    p: float
    flag: str
    assuming: tuple[str, ...]
    settings: Model = field(compare=False)
    model = NodeSplit.name

    @property
    def informed(self) -> bool:
        return not self.flag

    @property
    def difference_sd(self) -> float:
        """NaN where a vague prior narrows the difference, which would make it seem smaller."""
        return np.nan if self.sides.vague[2] else float(self.sides.sd[2])

    @property
    def pair(self) -> NamedPair:
        return self.treatment, self.versus

    @property
    def is_slope(self) -> bool:
        return self.quantity != EFFECT


@dataclass(frozen=True)
class GlobalTest:
    """The design-by-treatment test. `assuming` says what else a low p could be due to."""

    on: On
    statistic: float
    df: int
    p: float
    terms: int
    assuming: tuple[str, ...]
    depends_on_order: bool
    model, pair, quantity, flag = DesignByTreatment.name, None, None, ""

    @property
    def informed(self) -> bool:
        return self.df > 0


ConsistencyTest = Split | GlobalTest
"""A test of consistency. It plays a part in the verdict only if it is `informed` by the data."""


@dataclass(frozen=True, eq=False)
class ModelScore:
    """A model's `row` in the table of models, and each study's residual `deviances`."""

    row: dict[str, Any]
    deviances: Floats
    priors: tuple[PriorInForce, ...]
    warnings: tuple[str, ...]


@dataclass(frozen=True)
class SkippedModel:
    """A model that could not be fitted, and why."""

    name: str
    label: str
    reason: str


def label(kind: Inconsistency, model: Model) -> str:
    """Such as "node-split B vs A (slope)". A node-split names its later treatment first."""
    return f"{kind.label} ({kind.on})" if model.covariates else kind.label


def fit_statistics(fit: FittedModel) -> dict[str, Any]:
    """The goodness of fit and the variances' medians, with a `flag` if any is only its prior.

    A median that a vague prior would move is that under flat priors.
    """
    variances = {name: summarise_hyper(fit, name) for name in fit.bound.sds}
    return {
        **totals(fit),
        "tau": np.nan,
        **{name: each.statements()[0].median for name, each in variances.items()},
        "flag": Flag.worst(each.flag[0] for each in variances.values()).value,
    }


def statistics_table(
    rows: Sequence[dict[str, Any]], first: list[str], last: list[str]
) -> pd.DataFrame:
    """Rows of `fit_statistics`, with each model's variances between the columns that are named."""
    sds = dict.fromkeys(name for row in rows for name in row if name not in first + last)
    return pd.DataFrame(rows, columns=[*first, *sds, *last])


def score(fit: FittedModel) -> ModelScore:
    """How well a model fits, for the check's tables."""
    bound, kind = fit.bound, fit.model.inconsistency
    treatment, versus = kind.pair if kind and kind.pair else (None, None)
    row = {
        "model": kind.name if kind else CONSISTENCY,
        "on": kind.on if kind else None,
        "treatment": treatment,
        "versus": versus,
        **fit_statistics(fit),
        "depends_on_order": fit.bound.depends_on_order,
        "label": label(kind, fit.model) if kind else CONSISTENCY,
    }
    return ModelScore(row, study_deviances(fit), bound.priors, fit.posterior.warnings)


def tests_of(fit: FittedModel, level: float) -> Sequence[ConsistencyTest]:
    """A node-split's splits, or a design-by-treatment model's global test."""
    kind, ordered = fit.model.inconsistency, fit.bound.depends_on_order
    if kind is None or not kind.has_global_test:
        return splits_of(fit, level) if fit.bound.is_split else []
    found = global_test(fit)
    return [GlobalTest(kind.on, **found, assuming=assumptions(fit), depends_on_order=ordered)]


def splits_of(fit: FittedModel, level: float) -> list[Split]:
    """A node-split model's test of each quantity."""
    kind, estimands, splits = fit.model.inconsistency, fit.bound.relaxed_estimands(), []
    assert kind is not None
    quantities = split_quantities(fit.bound, *estimands.values())
    marginals = fit.posterior.marginals(quantities.linear)
    summary = summarise(fit, quantities, level, limits=False, marginals=marginals)
    untestable, p = summary.uninformed, two_sided_p(marginals).tolist()
    if summary.vague.any():
        # A vague prior that only trims a tail leaves a valid test.
        first = by_prior_share(quantities, marginals)
        untestable = first.uninformed | uninformed_exchangeable(fit, quantities.linear, first)
    (term,) = fit.bound.inconsistency.factors
    for quantity, rows in zip(estimands, np.arange(len(p)).reshape(-1, len(EVIDENCE)), strict=True):
        sides, flag = summary[rows], Flag.NONE
        if len(flags := sides.flag[untestable[rows]]):
            flag = flags[0] if uninformed(flags[0]) else Flag.PRIOR_ONLY
        where = term.treatment, term.versus, kind.on, quantity
        splits.append(Split(*where, sides, p[rows[-1]], str(flag), assumptions(fit), fit.model))
    return splits


def assumptions(fit: FittedModel) -> tuple[str, ...]:
    """Clauses for the ways, other than inconsistency, in which this model could be wrong."""
    model, clauses = fit.model, []
    if model.shares_slopes:
        kind = "common within classes" if model.interaction == "class" else model.interaction
        clauses.append(f"the slopes are not {kind}")
    if model.components:
        clauses.append("the components' effects do not add up")
    if model.groups_effects:
        clauses.append(f"the effects are not {model.class_effects} within classes")
    if model.baseline_risk:
        clauses.append("the slope on baseline risk is not common")
    return tuple(clauses)
