"""The one rule for what people are shown: no number that comes from a vague prior's width.

A frame keeps the posterior's numbers, and marks such rows as `vague`. Every table, sentence and
figure takes its numbers from here, and so gets only the limits that the data set, if any.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from nmakit.results.formatting import aligned, interval, number
from nmakit.results.summary import LIMITS, vague_rows

NOT_ESTIMABLE = "not estimable"
_ONLY_LIMITS = "Limits without an estimate are set by the data, and not by a vague prior."


@dataclass(frozen=True)
class Statement:
    """One result as it is shown. If the rest is `withheld`, it has only the data's limits."""

    median: float
    lower: float
    upper: float
    flag: str = ""
    withheld: bool = False

    @classmethod
    def of(cls, row: Any, of: str = "") -> "Statement":
        """From a table's row. `of` names the median's column, and starts the others' names."""
        prefix = f"{of}_" if of else ""
        flag = row.get(f"{prefix}flag")
        flag = flag if isinstance(flag, str) else ""
        if vague_rows(row, prefix):
            lower, upper = (row.get(prefix + name, math.nan) for name in LIMITS)
            return cls(math.nan, lower, upper, flag, withheld=True)
        median = row[of if of in row else f"{prefix}median"]
        return cls(median, row[f"{prefix}lower"], row[f"{prefix}upper"], flag)

    def shown(self, ratio: bool) -> "Statement":
        """From the link scale, on which a `ratio` is a logarithm."""
        if not ratio:
            return self
        with np.errstate(over="ignore"):
            median, lower, upper = np.exp([self.median, self.lower, self.upper]).tolist()
        return replace(self, median=median, lower=lower, upper=upper)

    @property
    def text(self) -> str:
        """Such as "0.52 (0.31, 0.88)", "below 0.85", "0.0003 to 0.05" or "not estimable"."""
        if not self.withheld:
            return interval(self.median, self.lower, self.upper)
        lower, upper = number(self.lower, 2), number(self.upper, 2)
        if lower == upper:
            _, lower, upper = aligned(self.upper, self.lower, self.upper)
        if lower and upper:
            return f"{lower} to {upper}"
        return f"above {lower}" if lower else f"below {upper}" if upper else NOT_ESTIMABLE

    @property
    def phrase(self) -> str:
        """The same for a sentence, which may have a "to" of its own."""
        lower, to, upper = self.text.partition(" to ")
        return f"between {lower} and {upper}" if to else self.text

    @property
    def has_only_limits(self) -> bool:
        return self.withheld and not (math.isnan(self.lower) and math.isnan(self.upper))


def statements(table: Any, of: str = "") -> list[Statement]:
    """One for each row of a frame, or of a mapping of columns."""
    names = list(table)
    rows = zip(*(np.asarray(table[name]).tolist() for name in names), strict=True)
    return [Statement.of(dict(zip(names, row, strict=True)), of) for row in rows]


def remarks(stated: Iterable[Statement]) -> list[str]:
    """A footnote, if these need one."""
    return [_ONLY_LIMITS] if any(each.has_only_limits for each in stated) else []
