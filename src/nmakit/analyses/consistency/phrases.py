"""How a check's tests and comparisons are put into words."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from nmakit.analyses.consistency.family import TestFamily
from nmakit.analyses.consistency.loops import NamedPair
from nmakit.analyses.consistency.records import ConsistencyTest, GlobalTest, Split
from nmakit.model.bound_model import BoundModel
from nmakit.results.inconsistency import EFFECT
from nmakit.text.effect_scale import from_link
from nmakit.text.labels import comparison_label
from nmakit.text.numbers import number, p_value
from nmakit.text.words import listed

_MOST_NAMED = 3


@dataclass(frozen=True, eq=False)
class CheckPhrases:
    """Words for the tests of one network, with the adjusted p of those in the `family`."""

    bound: BoundModel
    family: TestFamily

    def named(self, pairs: Iterable[NamedPair]) -> str:
        names = [comparison_label(*pair) for pair in dict.fromkeys(pairs)]
        if 2 < len(names) == len(self.family.loops):
            return f"all {len(names)} split comparisons"
        if len(names) > _MOST_NAMED:
            names[_MOST_NAMED - 1 :] = [f"{len(names) - _MOST_NAMED + 1} other comparisons"]
        return listed(names)

    def disagreements(self, splits: Sequence[Split], *, certain: bool) -> list[str]:
        """A sentence for each quantity that they disagree on, and one if they share a loop."""
        sentences = [
            self._disagreement([split for split in splits if split.quantity == quantity], certain)
            for quantity in dict.fromkeys(split.quantity for split in splits)
        ]
        pairs = {split.pair for split in splits}
        if len(pairs) > 1 and len({self.family.loops[pair] for pair in pairs}) == 1:
            sentences.append("They share one loop, so any of them may be the cause.")
        return sentences

    def _disagreement(self, splits: Sequence[Split], certain: bool) -> str:
        """A possible disagreement names every comparison, since the reader must look into each."""
        # Rounding keeps the splits of one loop, which differ only by their priors, in order.
        if certain:
            ranked = sorted(splits, key=lambda split: round(self.family.p_adjusted(split), 6))
        else:
            ranked = sorted(splits, key=lambda s: (s not in self.family.members, _rounded_p(s)))
        first, named = ranked[0], dict.fromkeys(split.pair for split in ranked)
        which = f"{comparison_label(*first.pair)}: " if len(named) > 1 else ""
        direct, indirect = (self.value(first, median) for median in first.sides.median[:2])
        unit, title = self.per(first.quantity), self.bound.measure.title
        pairs = self.named(named) if certain else every_pair(named)
        verb = "disagree" if certain else "may disagree"
        sides = f"{title} {direct}{unit} directly, {indirect} indirectly; "
        if first.sides.vague[:2].any():
            sides = ""
        return (
            f"Direct and indirect evidence {verb} on {_subject(first)} for {pairs} "
            f"({which}{sides}{self.p(first)})."
        )

    def strongest(self) -> list[str]:
        if not (least := min(self.family.tested_splits, key=_rounded_p, default=None)):
            return []
        return [
            "Of the node-splits behind this conclusion, the nearest to disagreeing is "
            f"{_subject(least)} for {comparison_label(*least.pair)} ({self.p(least)})."
        ]

    def global_test(self, test: GlobalTest) -> str:
        alone = "" if test in self.family.members else f" of the {test.on}s alone"
        return (
            f"The design-by-treatment test{alone} gives Q = {test.statistic:.1f} on {test.df} "
            f"degree{'' if test.df == 1 else 's'} of freedom ({self.p(test)})"
        )

    def p(self, test: ConsistencyTest) -> str:
        raw = p_value(test.p)
        if test not in self.family.members:
            alone = test.pair and test.on != "both" and self.bound.model.covariates
            return f"{raw} when it alone is split" if alone else raw
        if self.family.size == 1:
            return raw
        return f"{raw}, adjusted {p_value(self.family.p_adjusted(test))}"

    def value(self, split: Split, value: float) -> str:
        """An effect as a ratio where it is one, and a slope as the change in the effect."""
        ratio = self.bound.measure.ratio
        shown = float(from_link(value, ratio))
        if not split.is_slope:
            return number(shown)
        change = number(100 * shown - 100, 2) + "%" if ratio else number(shown)
        return f"+{change}" if value > 0 else change

    def per(self, quantity: str) -> str:
        if quantity == EFFECT:
            return ""
        slope = self.bound.slopes[quantity]
        if slope.category is None:
            return f" per unit of {quantity}"
        return f" from {self.bound.covariates[slope.covariate].centre} to {slope.category}"


def every_pair(pairs: Iterable[NamedPair]) -> str:
    return listed(comparison_label(*pair) for pair in pairs)


def _subject(split: Split) -> str:
    return f"the slope on {split.quantity}" if split.is_slope else "the effect"


def _rounded_p(split: Split) -> float:
    return float(f"{split.p:.2g}")
