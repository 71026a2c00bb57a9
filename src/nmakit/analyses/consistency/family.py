"""The family of tests that a check's verdict rests on, adjusted together by Holm's method.

The global test has a fixed share of alpha, so that the many splits of a large network cannot swamp
it. The splits divide the rest equally. A test that rejects passes its share on to those left.
"""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from math import nan

import numpy as np
from scipy.special import ndtri

from nmakit.analyses.consistency.records import ConsistencyTest, GlobalTest, NamedPair, Split
from nmakit.analyses.holm import alpha_shares, holm

ALPHA, POWER = 0.05, 0.8
"""The conventional ones."""

GLOBAL_SHARE = 0.5
"""A judgement: the global test and the splits together have equal chances."""

_GLOBAL = "global"


@dataclass(frozen=True, eq=False)
class TestFamily:
    """Tests that are judged together.

    Attributes:
        members: All of them. Flagged splits are members, but are not counted.
        adjusted, shares: The adjusted p and the part of alpha of each distinct test, by `identity`.
        loops: For each pair, a number that it shares with those whose splits are the same model.
    """

    members: Sequence[ConsistencyTest]
    adjusted: Mapping[Hashable, float]
    shares: Mapping[Hashable, float]
    loops: Mapping[NamedPair, int]

    @classmethod
    def of(cls, members: Sequence[ConsistencyTest], loops: Mapping[NamedPair, int]) -> "TestFamily":
        distinct: dict[Hashable, float] = {}
        for test in members:
            if test.informed:
                key = identity(test, loops)
                distinct[key] = max(test.p, distinct.get(key, 0.0))
        p = np.array(list(distinct.values()))
        reserved = np.array([GLOBAL_SHARE if key == _GLOBAL else 0.0 for key in distinct])
        adjusted, shares = (
            dict(zip(distinct, values.tolist(), strict=True))
            for values in (holm(p, reserved), alpha_shares(np.isfinite(p), reserved))
        )
        return cls(members, adjusted, shares, loops)

    @property
    def size(self) -> int:
        return len(self.adjusted)

    @property
    def splits(self) -> list[Split]:
        return [test for test in self.members if isinstance(test, Split)]

    @property
    def tested_splits(self) -> list[Split]:
        return [split for split in self.splits if split.informed]

    @property
    def global_test(self) -> GlobalTest | None:
        return next((test for test in self.members if isinstance(test, GlobalTest)), None)

    def p_adjusted(self, test: ConsistencyTest) -> float:
        return self.adjusted[identity(test, self.loops)] if test.informed else nan

    def rejects(self, test: ConsistencyTest) -> bool:
        return self.p_adjusted(test) < ALPHA

    def detectable(self, split: Split) -> float:
        """The true difference that this split would find with POWER, after the adjustment."""
        if split.flag:
            return nan
        alpha = ALPHA * self.shares[identity(split, self.loops)]
        return float(ndtri(1 - alpha / 2) + ndtri(POWER)) * split.difference_sd


def identity(test: ConsistencyTest, loops: Mapping[NamedPair, int]) -> Hashable:
    """Splits of one loop are one test, unless further assumptions tell them apart."""
    if isinstance(test, GlobalTest):
        return _GLOBAL
    return test.pair if test.assuming else loops[test.pair], test.on, test.quantity
