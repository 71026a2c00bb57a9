"""From a frame's columns to a table's: ratios as ratios, and a mark on every flagged result."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from nmakit.arrays import Bools
from nmakit.documents.blocks import Column, Table
from nmakit.model.measures import Measure
from nmakit.summaries.statements import NOT_ESTIMABLE, Statement, remarks, statements
from nmakit.summaries.summary import DATA, vague_rows
from nmakit.text.flags import Flag
from nmakit.text.numbers import MISSING, number, probability

MARKS = {
    "": "",
    Flag.PRIOR_ONLY: "†",
    Flag.ONE_SIDED: "‡",
    Flag.EXTRAPOLATED: "¶",
    Flag.FLAT_PRIOR: "‖",
    Flag.FIXED: " (fixed)",
}


@dataclass(frozen=True)
class Scale:
    """How estimates are shown: what they are called, whether as ratios, and at which level."""

    name: str
    title: str
    ratio: bool
    level: float

    @classmethod
    def of(cls, measure: Measure, level: float) -> "Scale":
        return cls(measure.name, measure.title, measure.ratio, level)

    @classmethod
    def plain(cls, level: float) -> "Scale":
        return cls("Median", "median", False, level)

    @property
    def credible(self) -> str:
        return f"{100 * self.level:g}% CrI"

    @property
    def link(self) -> str:
        return f"log {self.title}" if self.ratio else self.title

    @property
    def contrast(self) -> str:
        """What a difference between two effects is, as shown."""
        return f"ratio of {self.title}s" if self.ratio else f"difference in {self.title}s"

    def shown(self, values: Any) -> Any:
        values = np.asarray(values, dtype=float)
        with np.errstate(over="ignore"):
            return np.exp(values) if self.ratio else values

    def text(self, row: Any) -> str:
        """One summary, for a sentence."""
        statement = Statement.of(row)
        return statement.shown(self.ratio).text + _marks(statement)

    def estimates(self, frame: pd.DataFrame, header: str = "", of: str = "") -> Column:
        """A summary; or with `of`, the columns `of`, `of_lower`, `of_upper` and `of_flag`.

        Neither its cells nor its values have a number that comes from a vague prior's width.
        """
        stated = [each.shown(self.ratio) for each in statements(frame, of)]
        name = header or self.name
        values: dict[str, Sequence[Any]] = {
            name: [each.text if each.withheld else each.median for each in stated],
            f"{name}: {self.credible} lower": [each.lower for each in stated],
            f"{name}: {self.credible} upper": [each.upper for each in stated],
        }
        if any(each.flag for each in stated):
            values[f"{name}: flag"] = [", ".join(each.flags) for each in stated]
        cells = [each.text + _marks(each) for each in stated]
        return Column(f"{name} ({self.credible})", cells, values, remarks(stated))


def _marks(statement: Statement) -> str:
    return "".join(MARKS[flag] for flag in statement.flags)


def flags_of(frame: pd.DataFrame, name: str = "flag") -> list[str]:
    return _texts(frame[name]) if name in frame else [""] * len(frame)


def _texts(values: Iterable[Any]) -> list[str]:
    return ["" if pd.isna(value) else str(value) for value in values]


def words(header: str, values: Iterable[Any], flags: Sequence[str] | None = None) -> Column:
    cells = _texts(values)
    if flags is not None:
        cells = [cell + MARKS[flag] for cell, flag in zip(cells, flags, strict=True)]
    return Column(header, cells)


def names(frame: pd.DataFrame, *columns: str) -> list[Column]:
    """Those of these label columns that the frame has, under their own names."""
    return [words(name.capitalize(), frame[name]) for name in columns if name in frame]


def comparison(frame: pd.DataFrame, flags: Sequence[str] | None = None) -> Column:
    pairs = zip(_texts(frame["treatment"]), _texts(frame["versus"]), strict=True)
    return words("Comparison", (f"{t} vs {v}" if t else "" for t, v in pairs), flags)


def numbers(header: str, values: Iterable[Any], write: Callable[[float], str] = number) -> Column:
    floats = [math.nan if pd.isna(value) else float(value) for value in values]
    cells = [MISSING if math.isnan(value) else write(value) for value in floats]
    return Column(header, cells, {header: floats})


def counts(header: str, values: Iterable[Any]) -> Column:
    return numbers(header, values, lambda x: f"{x:,.0f}" if x.is_integer() else number(x, 4))


def probabilities(header: str, values: Iterable[Any]) -> Column:
    return numbers(header, values, probability)


def derived(header: str, frame: pd.DataFrame, name: str, withheld: Bools | None = None) -> Column:
    """A column of probabilities. Any from a vague prior's width is replaced, or else withheld."""
    flat = frame.get(DATA + name, pd.Series(np.nan, frame.index))
    whole = probabilities(header, flat.fillna(frame[name]))
    hidden = vague_rows(frame) & flat.isna() if withheld is None else withheld

    def kept(entries: Sequence[Any]) -> list[Any]:
        pairs = zip(entries, np.broadcast_to(hidden, len(entries)), whole.cells, strict=True)
        return [NOT_ESTIMABLE if hide and cell else each for each, hide, cell in pairs]

    return Column(header, kept(whole.cells), {header: kept(whole.values[header])})


def tenths(header: str, values: Iterable[Any]) -> Column:
    """For deviances and ranks, which have no units."""
    return numbers(header, values, "{:z.1f}".format)


def hundredths(header: str, values: Iterable[Any]) -> Column:
    return numbers(header, values, "{:z.2f}".format)


def percentages(header: str, shares: Iterable[float]) -> Column:
    return tenths(f"{header} (%)", (100 * share for share in shares))


def table(
    key: str, title: str, data: pd.DataFrame, columns: Sequence[Column], *notes: str, **layout: Any
) -> Table:
    """With a footnote for each mark that its cells have."""
    shown = "".join(cell for column in columns for cell in column.cells)
    legend = [
        f"{MARKS[flag]} {Flag(flag).meaning.capitalize()}."
        for flag in (Flag.PRIOR_ONLY, Flag.ONE_SIDED, Flag.EXTRAPOLATED, Flag.FLAT_PRIOR)
        if MARKS[flag] in shown
    ]
    own = dict.fromkeys(remark for column in columns for remark in column.remarks)
    return Table(key, title, columns, data, [*filter(None, notes), *legend, *own], **layout)
