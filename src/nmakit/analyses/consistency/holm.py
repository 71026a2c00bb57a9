"""Allowing for multiple testing, by Holm's method with weights.

The global test has a fixed share of alpha, so that the many splits of a large network cannot swamp
it. The splits divide the rest equally. A test that rejects passes its share on to those left.
"""

from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass
from math import nan

from scipy.special import ndtri

from nmakit.analyses.consistency.loops import Pair
from nmakit.analyses.consistency.records import GlobalTest, Split

ALPHA = 0.05
POWER = 0.8
GLOBAL_SHARE = 0.5
_GLOBAL = "global"

Test = Split | GlobalTest


@dataclass(frozen=True, eq=False)
class Family:
    """Tests that are judged together. Flagged splits are `members`, but are not counted."""

    members: Sequence[Test]
    adjusted: Mapping[Hashable, float]
    loops: Mapping[Pair, int]

    @classmethod
    def of(cls, members: Sequence[Test], loops: Mapping[Pair, int]) -> "Family":
        distinct: dict[Hashable, float] = {}
        for test in filter(counts, members):
            key = identity(test, loops)
            distinct[key] = max(test.p, distinct.get(key, 0.0))
        return cls(members, _adjusted(distinct), loops)

    @property
    def size(self) -> int:
        return len(self.adjusted)

    @property
    def splits(self) -> list[Split]:
        return [test for test in self.members if isinstance(test, Split)]

    @property
    def global_test(self) -> GlobalTest | None:
        return next((test for test in self.members if isinstance(test, GlobalTest)), None)

    def p_adjusted(self, test: Test) -> float:
        return self.adjusted[identity(test, self.loops)] if counts(test) else nan

    def rejects(self, test: Test) -> bool:
        return self.p_adjusted(test) < ALPHA

    def detectable(self, split: Split) -> float:
        """The true difference that this split would find with POWER, after the adjustment."""
        if split.flag:
            return nan
        alpha = ALPHA * _share(identity(split, self.loops), self.adjusted)
        return float(ndtri(1 - alpha / 2) + ndtri(POWER)) * split.difference_sd


def _adjusted(p: Mapping[Hashable, float]) -> dict[Hashable, float]:
    left, adjusted, level = dict(p), {}, 0.0
    while left:
        needed = {key: value / _share(key, left) for key, value in left.items()}
        key = min(needed, key=needed.__getitem__)
        adjusted[key] = level = min(max(level, needed[key]), 1.0)
        del left[key]
    return adjusted


def _share(key: Hashable, among: Collection[Hashable]) -> float:
    """One test's part of alpha."""
    if _GLOBAL not in among or len(among) == 1:
        return 1 / len(among)
    return GLOBAL_SHARE if key == _GLOBAL else (1 - GLOBAL_SHARE) / (len(among) - 1)


def counts(test: Test) -> bool:
    """Whether the data inform the test."""
    return not test.flag if isinstance(test, Split) else test.df > 0


def identity(test: Test, loops: Mapping[Pair, int]) -> Hashable:
    """Splits of one loop are one test, unless further assumptions tell them apart."""
    if isinstance(test, GlobalTest):
        return _GLOBAL
    return test.pair if test.assuming else loops[test.pair], test.on, test.quantity
