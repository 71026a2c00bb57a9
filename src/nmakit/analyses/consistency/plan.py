"""Which models a check fits, and which of their tests its conclusion may rest on.

Unequal slopes, classes that differ within and components that do not add up all look like
inconsistency. So the conclusion rests on a `free` model without those assumptions, and turns to
the user's model only for what the free one cannot estimate. A prior on effects or slopes that is at
odds with the data looks like inconsistency too, so both have the default ones.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from nmakit.analyses.consistency import records
from nmakit.analyses.consistency.family import counts
from nmakit.analyses.consistency.loops import NamedPair
from nmakit.analyses.consistency.records import (
    ConsistencyTest,
    ModelScore,
    ModelTests,
    SkippedModel,
    Split,
)
from nmakit.analyses.consistency.signs import Sign, confirmed, raw_signs
from nmakit.errors import NmakitError
from nmakit.fitting import FittedModel
from nmakit.model.inconsistency import Inconsistency, NodeSplit
from nmakit.model.inconsistency.base import ON
from nmakit.network.graph import connected_components
from nmakit.results.inconsistency import EFFECT
from nmakit.settings.types import On, Rule

SYMMETRIC: Rule = "symmetric"


@dataclass(frozen=True, eq=False)
class CheckPlan:
    """The consistency models that a check's other models are refitted from, and its settings.

    Attributes:
        fit: The user's model.
        fallback: The same with the default priors on effects and slopes.
        free: That one without assumptions on slopes, classes or components.
    """

    fit: FittedModel
    free: FittedModel
    fallback: FittedModel
    rule: Rule
    separate_tau: bool
    level: float

    @property
    def ons(self) -> tuple[On, ...]:
        """What can be inconsistent; the first is all of it."""
        return ON if self.fit.model.covariates else ("effect",)

    @property
    def slopes(self) -> list[str]:
        return list(self.fit.bound.observed_slopes)


@dataclass(frozen=True, eq=False)
class TaskResults:
    """What one task found.

    Attributes:
        scored, tested: The fit and the tests of each model in the check's tables.
        evidence, signs: The tests and the signs that the conclusion rests on.
        kept: The fits that the check hands to its user, by the model's name.
    """

    scored: list[ModelScore] = field(default_factory=list)
    evidence: list[ConsistencyTest] = field(default_factory=list)
    tested: list[ModelTests] = field(default_factory=list)
    signs: list[Sign] = field(default_factory=list)
    skipped: list[SkippedModel] = field(default_factory=list)
    kept: dict[str, FittedModel] = field(default_factory=dict)

    def extend(self, other: "TaskResults") -> None:
        self.kept.update(other.kept)
        for name, found in vars(other).items():
            if isinstance(found, list):
                getattr(self, name).extend(found)


CheckTask = NamedPair | Inconsistency
"""All the splits of a pair (treatment, versus), or one model of the whole network."""


def fallback_fit(fit: FittedModel) -> FittedModel:
    return _changed(fit, {"priors": fit.model.priors.without("effect", "slope")})


def free_fit(fit: FittedModel) -> FittedModel:
    model = fit.model
    changes: dict[str, Any] = {"interaction": "independent" if model.covariates else "common"}
    if model.classes is not None:
        changes["classes"] = None
    # A network in several parts is held together by its components, and so must keep them.
    if model.components and not connected_components(fit.bound.net.incidence).any():
        changes |= {"components": False, "inactive": None}
    return _changed(fit, changes)


def _changed(fit: FittedModel, changes: dict[str, Any]) -> FittedModel:
    same = all(getattr(fit.model, name) == value for name, value in changes.items())
    return fit if same else fit.refit(**changes)


def run_task(plan: CheckPlan, task: CheckTask) -> TaskResults:
    return _NodeSplits(plan, task).run() if isinstance(task, tuple) else _whole_network(plan, task)


def _try_refit(
    plan: CheckPlan, parent: FittedModel, kind: Inconsistency, results: TaskResults
) -> FittedModel | None:
    name = records.label(kind, len(plan.ons) > 1)
    name += "" if parent is plan.fit else ", for the conclusion"
    try:
        return parent.refit(inconsistency=kind)
    except NmakitError as error:
        results.skipped.append(SkippedModel(kind.name, name, str(error)))
    except np.linalg.LinAlgError:
        reason = "The priors are too wide for what the data leave open. Use narrower ones."
        results.skipped.append(SkippedModel(kind.name, name, reason))
    return None


def _record(plan: CheckPlan, fit: FittedModel, results: TaskResults) -> Sequence[ConsistencyTest]:
    """Score a model of the tables, weigh its signs of inconsistency, and return its tests."""
    tested = records.model_tests(fit, plan.fit, plan.level)
    results.scored.append(records.score(fit))
    results.tested.append(tested)
    kind, signs = fit.model.inconsistency, list(raw_signs(tested))
    assert kind is not None
    results.signs.extend(sign for sign in signs if sign.set_aside)
    low = [sign for sign in signs if not sign.set_aside and sign.test]
    falls = [sign for sign in signs if not sign.set_aside and not sign.test]
    if (one_tau := kind.with_one_tau()) != kind:
        # A second tau lowers the DIC when heterogeneity differs, though the effects agree.
        results.signs.extend(_retried(plan, one_tau, falls, results))
        falls = []
    left = low + falls
    results.signs.extend(left if plan.free is plan.fit else _retried(plan, kind, left, results))
    return tested.tests


def _retried(
    plan: CheckPlan, kind: Inconsistency, signs: Sequence[Sign], results: TaskResults
) -> list[Sign]:
    """The signs as the free model shows them. It is fitted only if there are any."""
    fit = _try_refit(plan, plan.free, kind, results) if signs else None
    return confirmed(signs, records.model_tests(fit, plan.free, plan.level) if fit else None)


def _whole_network(plan: CheckPlan, kind: Inconsistency) -> TaskResults:
    results, whole = TaskResults(), kind.on == plan.ons[0]
    fit = _try_refit(plan, plan.fit, kind, results)
    tests = _record(plan, fit, results) if fit else []
    if fit and not tests and (whole or not kind.drops_consistency):
        results.kept[kind.name] = fit
    if kind.has_global_test and whole:
        if plan.free is not plan.fit:
            fit = _try_refit(plan, plan.free, kind, results)
            tests = records.tests_of(fit, plan.level) if fit else []
        if fit and not fit.bound.depends_on_order:
            results.evidence.extend(filter(counts, tests))
    return results


class _NodeSplits:
    """The node-splits of one pair, each fitted at most once."""

    def __init__(self, plan: CheckPlan, pair: NamedPair) -> None:
        self.plan, self.pair, self.results = plan, pair, TaskResults()
        self._symmetric: dict[tuple[FittedModel, str], list[Split]] = {}

    def run(self) -> TaskResults:
        plan, results = self.plan, self.results
        for on in plan.ons:
            fit = self._fit(plan.fit, on, plan.rule)
            tests = _record(plan, fit, results) if fit else []
            if fit is None or not fit.bound.depends_on_order:
                self._symmetric[plan.fit, on] = [test for test in tests if isinstance(test, Split)]
        for quantity in (EFFECT, *plan.slopes):
            if split := self._best(quantity):
                results.evidence.append(split)
        return results

    def _fit(self, parent: FittedModel, on: On, rule: Rule) -> FittedModel | None:
        kind = NodeSplit(*self.pair, on, rule, self.plan.separate_tau)
        return _try_refit(self.plan, parent, kind, self.results)

    def _splits(self, parent: FittedModel, on: On) -> list[Split]:
        if (parent, on) not in self._symmetric:
            fit = self._fit(parent, on, SYMMETRIC)
            self._symmetric[parent, on] = records.splits_of(fit, self.plan.level) if fit else []
        return self._symmetric[parent, on]

    def _best(self, quantity: str) -> Split | None:
        """The first split that the data inform; failing that, the first, with its flag."""
        flagged = None
        for parent, on in self._preferred(quantity):
            for split in self._splits(parent, on):
                if split.quantity == quantity:
                    if not split.flag:
                        return split
                    flagged = flagged or split
        return flagged

    def _preferred(self, quantity: str) -> Iterator[tuple[FittedModel, On]]:
        """The models to try, in order. It depends on what is estimable, never on the p-values."""
        plan = self.plan
        for parent in dict.fromkeys((plan.free, plan.fallback)):
            whole = self._splits(parent, plan.ons[0])
            if quantity != EFFECT or any(each.is_slope and not each.flag for each in whole):
                yield parent, plan.ons[0]
            if quantity == EFFECT:
                # A slope that the data leave open would only blur the comparison of effects.
                yield parent, "effect"
