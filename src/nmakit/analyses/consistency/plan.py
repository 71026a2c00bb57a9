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
from nmakit.analyses.consistency.records import ConsistencyTest, NamedPair, Split
from nmakit.analyses.consistency.signs import ModelTests, Sign, confirmed
from nmakit.errors import NmakitError
from nmakit.fitting import FittedModel
from nmakit.model.inconsistency import Inconsistency, NodeSplit
from nmakit.model.inconsistency.base import ON
from nmakit.network.graph import connected_components
from nmakit.results.inconsistency import EFFECT
from nmakit.settings.types import On, Rule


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
    def parents(self) -> list[FittedModel]:
        """The models that the conclusion may rest on, the preferred one first."""
        return list(dict.fromkeys((self.free, self.fallback)))

    @property
    def slopes(self) -> list[str]:
        return list(self.fit.bound.observed_slopes)

    @property
    def dropped(self) -> list[str]:
        """The assumptions that the user's model makes, and the free one does not."""
        kept = records.assumptions(self.free)
        return [clause for clause in records.assumptions(self.fit) if clause not in kept]

    @property
    def suspects(self) -> list[str]:
        """Clauses for what could cause a sign that the free model does not show."""
        others = {
            "the priors are at odds with the data": self.fallback is not self.fit,
            "direct and indirect studies differ in heterogeneity": self.separate_tau,
        }
        return [*self.dropped, *(clause for clause, applies in others.items() if applies)]


@dataclass(frozen=True, eq=False)
class TaskResults:
    """What one task found.

    Attributes:
        scored, tested: The fit and the tests of each model in the check's tables.
        evidence, signs: The tests and the signs that the conclusion rests on.
        kept: The fits that the check hands to its user, each with its model's name.
    """

    scored: list[records.ModelScore] = field(default_factory=list)
    evidence: list[ConsistencyTest] = field(default_factory=list)
    tested: list[ModelTests] = field(default_factory=list)
    signs: list[Sign] = field(default_factory=list)
    skipped: list[records.SkippedModel] = field(default_factory=list)
    kept: list[tuple[str, FittedModel]] = field(default_factory=list)

    def extend(self, other: "TaskResults") -> None:
        for name, found in vars(other).items():
            getattr(self, name).extend(found)


CheckTask = NamedPair | Inconsistency
"""All the splits of a pair (treatment, versus), or one model of the whole network."""


def parent_fits(fit: FittedModel) -> tuple[FittedModel, FittedModel]:
    """A plan's `free` and `fallback` fits."""
    model = fit.model
    fallback = _changed(fit, {"priors": model.priors.without("effect", "slope")})
    changes: dict[str, Any] = {"interaction": "independent" if model.covariates else "common"}
    if model.classes is not None:
        changes["classes"] = None
    # A network in several parts is held together by its components, and so must keep them.
    if model.components and not connected_components(fit.bound.net).any():
        changes |= {"components": False, "inactive": None}
    return _changed(fallback, changes), fallback


def _changed(fit: FittedModel, changes: dict[str, Any]) -> FittedModel:
    same = all(getattr(fit.model, name) == value for name, value in changes.items())
    return fit if same else fit.refit(**changes)


def run_task(plan: CheckPlan, task: CheckTask) -> TaskResults:
    """Fit the models of one task. Tasks are independent, so that they can run side by side."""
    runner = _TaskRunner(plan)
    if isinstance(task, tuple):
        runner.split(task)
    else:
        runner.whole_network(task)
    return runner.results


class _TaskRunner:
    """Fits the models of one task, each at most once, and adds what they show to `results`."""

    def __init__(self, plan: CheckPlan) -> None:
        self.plan, self.results = plan, TaskResults()
        self._symmetric: dict[tuple[FittedModel, str], list[Split]] = {}

    def whole_network(self, kind: Inconsistency) -> None:
        plan, whole = self.plan, kind.on == self.plan.ons[0]
        fit = self._refit(plan.fit, kind)
        tests = self._record(fit, kind) if fit else []
        if fit and not tests and (whole or not kind.drops_consistency):
            self.results.kept.append((kind.name, fit))
        if kind.has_global_test and whole:
            if plan.free is not plan.fit:
                fit = self._refit(plan.free, kind)
                tests = records.tests_of(fit, plan.level) if fit else []
            if fit and not fit.bound.depends_on_order:
                self.results.evidence.extend(test for test in tests if test.informed)

    def split(self, pair: NamedPair) -> None:
        plan = self.plan
        for on in plan.ons:
            kind = NodeSplit(*pair, on, plan.rule, plan.separate_tau)
            fit = self._refit(plan.fit, kind)
            tests = self._record(fit, kind) if fit else []
            if fit is None or not fit.bound.depends_on_order:
                self._symmetric[plan.fit, on] = [test for test in tests if isinstance(test, Split)]
        for quantity in (EFFECT, *plan.slopes):
            # The first split that the data inform; failing that, the first, with its flag.
            first = next(self._preferred(pair, quantity), None)
            if best := next((s for s in self._preferred(pair, quantity) if s.informed), first):
                self.results.evidence.append(best)

    def _preferred(self, pair: NamedPair, quantity: str) -> Iterator[Split]:
        """The splits to try, in order. It depends on what is estimable, never on the p-values."""
        for parent in self.plan.parents:
            whole = self._splits(parent, pair, self.plan.ons[0])
            if quantity != EFFECT or any(each.is_slope and each.informed for each in whole):
                yield from (each for each in whole if each.quantity == quantity)
            if quantity == EFFECT:
                # A slope that the data leave open would only blur the comparison of effects.
                yield from self._splits(parent, pair, "effect")

    def _splits(self, parent: FittedModel, pair: NamedPair, on: On) -> list[Split]:
        if (parent, on) not in self._symmetric:
            fit = self._refit(parent, NodeSplit(*pair, on, "symmetric", self.plan.separate_tau))
            self._symmetric[parent, on] = records.splits_of(fit, self.plan.level) if fit else []
        return self._symmetric[parent, on]

    def _refit(self, parent: FittedModel, kind: Inconsistency) -> FittedModel | None:
        """None if the model cannot be fitted, which is noted."""
        try:
            return parent.refit(inconsistency=kind)
        except NmakitError as error:
            reason = str(error)
        except np.linalg.LinAlgError:
            reason = "The priors are too wide for what the data leave open. Use narrower ones."
        name = records.label(kind, parent.model)
        name += "" if parent is self.plan.fit else ", for the conclusion"
        self.results.skipped.append(records.SkippedModel(kind.name, name, reason))
        return None

    def _record(self, fit: FittedModel, kind: Inconsistency) -> Sequence[ConsistencyTest]:
        """Score a model of the tables, weigh its signs of inconsistency, and return its tests."""
        plan, results = self.plan, self.results
        tested = ModelTests.of(fit, plan.fit, plan.level)
        results.scored.append(records.score(fit))
        results.tested.append(tested)
        results.signs.extend(sign for sign in tested.signs if sign.set_aside)
        left = [sign for sign in tested.signs if not sign.set_aside]
        if (one_tau := kind.with_one_tau()) != kind and tested.dic in left:
            # A second tau lowers the DIC when heterogeneity differs, though the effects agree.
            left.remove(tested.dic)
            results.signs.extend(self._retried(one_tau, [tested.dic]))
        results.signs.extend(left if plan.free is plan.fit else self._retried(kind, left))
        return tested.tests

    def _retried(self, kind: Inconsistency, signs: Sequence[Sign]) -> list[Sign]:
        """The signs as the free model shows them. It is fitted only if there are any."""
        free = self.plan.free
        fit = self._refit(free, kind) if signs else None
        return confirmed(signs, ModelTests.of(fit, free, self.plan.level) if fit else None)
