"""Allowing for multiple testing, by Holm's method."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from math import nan

import numpy as np
from scipy.special import ndtri

from nmakit.analyses.consistency.loops import Pair
from nmakit.analyses.consistency.records import GlobalTest, Split

ALPHA = 0.05
POWER = 0.8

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
        for test in filter(_counts, members):
            key = _identity(test, loops)
            distinct[key] = max(test.p, distinct.get(key, 0.0))
        keys = sorted(distinct, key=distinct.__getitem__)
        scaled = [distinct[key] * (len(keys) - k) for k, key in enumerate(keys)]
        adjusted = np.minimum(np.maximum.accumulate(scaled), 1).tolist()
        return cls(members, dict(zip(keys, adjusted, strict=True)), loops)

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
        return self.adjusted[_identity(test, self.loops)] if _counts(test) else nan

    def rejects(self, test: Test) -> bool:
        return self.p_adjusted(test) < ALPHA

    def detectable(self, split: Split) -> float:
        """The true difference that this split would find with POWER, after the adjustment."""
        if split.flag:
            return nan
        return float(ndtri(1 - ALPHA / 2 / self.size) + ndtri(POWER)) * split.difference.sd


def _counts(test: Test) -> bool:
    return not test.flag if isinstance(test, Split) else test.df > 0


def _identity(test: Test, loops: Mapping[Pair, int]) -> Hashable:
    """Splits of one loop are one test, unless further assumptions tell them apart."""
    if isinstance(test, GlobalTest):
        return test.on
    return test.pair if test.assuming else loops[test.pair], test.on, test.quantity
