"""The check in a few plain sentences. Finding nothing is never worded as agreement."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from nmakit.analyses.consistency.family import ALPHA, GLOBAL_SHARE, POWER, Family, Test
from nmakit.analyses.consistency.loops import Pair
from nmakit.analyses.consistency.records import GlobalTest, Split
from nmakit.analyses.consistency.scenarios import Scenario
from nmakit.model.baseline_risk import BASELINE
from nmakit.model.design import Design
from nmakit.notes import listed
from nmakit.results.formatting import number, probability
from nmakit.results.inconsistency import EFFECT

INCONSISTENT = "inconsistent"
AMBIGUOUS = "inconsistent, or another assumption fails"
NOT_DETECTED = "not detected"
UNASSESSABLE = "cannot be assessed"

_MOST_NAMED = 3


def verdict(family: Family) -> str:
    if not family.size:
        return UNASSESSABLE
    found = [test for test in family.members if family.rejects(test)]
    if not found:
        return NOT_DETECTED
    return AMBIGUOUS if all(test.assuming for test in found) else INCONSISTENT


@dataclass(frozen=True, eq=False)
class Conclusion:
    """`no_loop` says why the network's shape allows no test, if it allows none."""

    design: Design
    family: Family
    scenarios: Sequence[Scenario]
    coverage: Sequence[Mapping[str, Any]]
    no_loop: str | None

    def text(self) -> str:
        outcome = verdict(self.family)
        if outcome == UNASSESSABLE:
            reason = self.no_loop or (
                "The network has a loop, but its data inform no test that is free of the order "
                "of the treatments."
            )
            return f"Consistency cannot be assessed. {reason}"
        body = self._nothing_found() if outcome == NOT_DETECTED else self._found()
        sentences = [*body, *self._untested(), *self._ranges(), self._rule()]
        return " ".join(sentences)

    def _found(self) -> list[str]:
        family = self.family
        found = [test for test in family.members if family.rejects(test)]
        firm = [test for test in found if not test.assuming]
        others = dict.fromkeys(clause for test in found for clause in test.assuming)
        opening = "The evidence is inconsistent"
        sentences = [opening + ("" if firm else "".join(f", or {c}" for c in others)) + "."]
        splits = [test for test in firm or found if isinstance(test, Split)]
        for quantity in dict.fromkeys(split.quantity for split in splits):
            sentences.append(self._disagreement([s for s in splits if s.quantity == quantity]))
        pairs = {split.pair for split in splits}
        if len(pairs) > 1 and len({family.loops[pair] for pair in pairs}) == 1:
            sentences.append("They share one loop, so any of them may be the cause.")
        if firm and (rest := [t.pair for t in found if isinstance(t, Split) and t.assuming]):
            either = " or ".join(others)
            sentences.append(f"For {self._named(rest)}, there is inconsistency, or {either}.")
        sentences += self._masked()
        if test := family.global_test:
            located = "" if splits else ", but no single comparison stands out"
            sentences.append(f"{self._global(test)}{located}.")
        return sentences

    def _disagreement(self, splits: Sequence[Split]) -> str:
        # Rounding keeps the splits of one loop, which differ only by their priors, in order.
        ranked = sorted(splits, key=lambda split: round(self.family.p_adjusted(split), 6))
        first = ranked[0]
        subject = f"the slope on {first.quantity}" if first.is_slope else "the effect"
        which = f"{_name(first.pair)}: " if len(ranked) > 1 else ""
        direct, indirect = (self._value(first, s.median) for s in (first.direct, first.indirect))
        unit = self._per(first.quantity)
        title = self.design.measure.title
        pairs = self._named(split.pair for split in ranked)
        return (
            f"Direct and indirect evidence disagree on {subject} for {pairs} "
            f"({which}{title} {direct}{unit} directly, {indirect} indirectly; {self._p(first)})."
        )

    def _masked(self) -> list[str]:
        masked = [scenario for scenario in self.scenarios if scenario.masked]
        if not masked:
            return []
        clauses = [
            f"with {covariate} for "
            + self._named((s.treatment, s.versus) for s in masked if s.covariate == covariate)
            for covariate in dict.fromkeys(scenario.covariate for scenario in masked)
        ]
        return [f"This masks an interaction {', and '.join(clauses)}: the pooled slope shows none."]

    def _nothing_found(self) -> list[str]:
        family = self.family
        sentences = ["No inconsistency was detected, which does not rule it out."]
        if tested := [split for split in family.splits if not split.flag]:
            least = min(tested, key=lambda split: float(f"{split.p:.2g}"))
            what = f"slope on {least.quantity}" if least.is_slope else "effect"
            sentences.append(
                f"The strongest sign in a node-split is in the {what} for {_name(least.pair)} "
                f"({self._p(least)})."
            )
        if test := family.global_test:
            sentences.append(f"{self._global(test)}.")
        if tested:
            sizes = [
                self._detectable(own)
                for quantity in (EFFECT, *self.design.slopes)
                if (own := [split for split in tested if split.quantity == quantity])
            ]
            sentences.append(
                f"To be found with {POWER:.0%} power, direct and indirect evidence would have to "
                f"differ {listed(sizes)}."
            )
        return sentences

    def _detectable(self, splits: Sequence[Split]) -> str:
        sizes = [self.family.detectable(split) for split in splits]
        quantity, measure = splits[0].quantity, self.design.measure
        ends, scale, unit = np.array([min(sizes), max(sizes)]), "", ""
        if measure.ratio and quantity in self.design.covariates:
            ends, unit = 100 * _exp(ends) - 100, "%"
        elif measure.ratio:
            ends, scale = _exp(ends), "a factor of "
        size = scale + " to ".join(dict.fromkeys(number(end, 2) + unit for end in ends))
        if quantity == EFFECT:
            return f"by {size} in the {measure.title}"
        return f"by {size}{self._per(quantity)} in the slope"

    def _untested(self) -> list[str]:
        splits = self.family.splits
        if not splits:
            return ["No comparison has both direct and separate indirect evidence to split."]
        parts = []
        for name, is_slope in ("effect", False), ("slope", True):
            if pairs := [s.pair for s in splits if s.flag and s.is_slope == is_slope]:
                article = "a" if is_slope and len({s.quantity for s in splits}) > 2 else "the"
                parts.append(f"{article} {name} for {self._named(pairs)}")
        return [f"The data cannot inform a test of {', or '.join(parts)}."] if parts else []

    def _ranges(self) -> list[str]:
        differing = [row for row in self.coverage if row["differs"]]
        if not differing:
            return []
        names = dict.fromkeys(self.design.slopes[row["covariate"]].covariate for row in differing)
        pairs = self._named((row["treatment"], row["versus"]) for row in differing)
        return [
            f"Direct and indirect studies cover different ranges of {listed(names)} for {pairs}."
        ]

    def _rule(self) -> str:
        family, model = self.family, self.design.model
        tested = [split for split in family.splits if not split.flag]
        parts = ["a random-effects model" if model.effects == "random" else "a fixed-effect model"]
        if tested:
            parts.append("symmetric node-splits")
        if model.covariates:
            shared = any(c.startswith("the slopes") for split in tested for c in split.assuming)
            kind = "class" if model.interaction == "class" else model.interaction
            parts.append("independent slopes" + (f" (or else {kind} ones)" if shared else ""))
        point = [
            f"{name} = {value if isinstance(value, str) else f'{value:.4g}'}"
            for name, value in self.design.point().items()
            if name != BASELINE or not self.design.model.baseline_risk
        ]
        at = f", with effects compared at {listed(point)}" if point and tested else ""
        over = f" after Holm's adjustment for {family.size} tests" if family.size > 1 else ""
        if over and family.global_test:
            over += f", in which the design-by-treatment test has {GLOBAL_SHARE:.0%} of the weight"
        return f"The tests use {listed(parts)}{at}; the threshold is p < {ALPHA}{over}."

    def _named(self, pairs: Iterable[Pair]) -> str:
        names = [_name(pair) for pair in dict.fromkeys(pairs)]
        if 2 < len(names) == len(self.family.loops):
            return f"all {len(names)} split comparisons"
        if len(names) > _MOST_NAMED:
            names[_MOST_NAMED - 1 :] = [f"{len(names) - _MOST_NAMED + 1} other comparisons"]
        return listed(names)

    def _global(self, test: GlobalTest) -> str:
        return (
            f"The design-by-treatment test gives Q = {test.statistic:.1f} on {test.df} "
            f"degree{'' if test.df == 1 else 's'} of freedom ({self._p(test)})"
        )

    def _p(self, test: Test) -> str:
        raw = f"p {_equals(test.p)}"
        if self.family.size == 1:
            return raw
        return f"{raw}, adjusted p {_equals(self.family.p_adjusted(test))}"

    def _value(self, split: Split, value: float) -> str:
        """An effect as a ratio where it is one, and a slope as the change in the effect."""
        ratio = self.design.measure.ratio
        if not split.is_slope:
            return number(float(_exp(value)) if ratio else value)
        change = number(100 * float(_exp(value)) - 100, 2) + "%" if ratio else number(value)
        return f"+{change}" if value > 0 else change

    def _per(self, quantity: str) -> str:
        if quantity == EFFECT:
            return ""
        slope = self.design.slopes[quantity]
        if slope.level is None:
            return f" per unit of {quantity}"
        return f" from {self.design.covariates[slope.covariate].centre} to {slope.level}"


def _exp(value: Any) -> Any:
    with np.errstate(over="ignore"):
        return np.exp(value)


def _equals(p: float) -> str:
    text = probability(p)
    return f"{text[0]} {text[1:]}" if text[0] in "<>" else f"= {text}"


def _name(pair: Pair) -> str:
    return f"{pair[0]} vs {pair[1]}"
