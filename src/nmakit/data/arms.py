"""A table reshaped to one entry per arm, still tied to the cells that it came from."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from nmakit.arrays import Bools, Floats, Ints
from nmakit.data.findings import Findings
from nmakit.data.layout import Layout
from nmakit.data.numbers import NumberReader
from nmakit.data.options import Options
from nmakit.data.table import Column, Table


@dataclass(frozen=True, eq=False)
class Sheet:
    """A recognised table, with each row's study and all that is needed to read its cells."""

    table: Table
    layout: Layout
    study: Column
    options: Options
    found: Findings

    @cached_property
    def numbers(self) -> NumberReader:
        return NumberReader(self.table, self.options.decimal)

    @cached_property
    def _rows_by_study(self) -> tuple[Ints, Ints]:
        order = np.argsort(self.study.codes, kind="stable")
        return order, np.append(0, np.cumsum(np.bincount(self.study.codes)))

    def rows_of(self, study: int | np.intp) -> Ints:
        order, bounds = self._rows_by_study
        return order[bounds[study] : bounds[study + 1]]

    def complain(self, rows: Ints, text: str, remedy: str, *, about: str = "") -> None:
        """Record a problem in some rows of one study."""
        study = self.study[rows[0]]
        place = ", ".join(filter(None, [self.table.place(*rows), f"study {study}", about]))
        self.found.problem(f"{place[0].upper()}{place[1:]}: {text}.", remedy, study)

    def complain_of_cells(
        self, wrong: Bools, header: str, text: Callable[[int], str], remedy: str
    ) -> None:
        for row in np.flatnonzero(wrong).tolist():
            self.complain(np.array([row]), text(row), remedy, about=f"column '{header}'")


@dataclass(frozen=True, eq=False)
class Arms:
    """Arms sorted by study. `values` are NaN where blank, and infinite where already reported.

    Attributes:
        row, number: Each arm's row of the table, and the number in its columns' names, or 0.
        covariance: By study, for contrasts that arm variances cannot describe.
    """

    sheet: Sheet
    row: Ints
    number: Ints
    treatment: Column
    values: Mapping[str, Floats]
    covariance: Mapping[int, Floats] = field(default_factory=dict)
    measure: str | None = None

    @cached_property
    def study(self) -> Ints:
        return self.sheet.study.codes[self.row]

    @cached_property
    def studies(self) -> list[str]:
        return list(self.sheet.study.texts)

    @cached_property
    def sizes(self) -> Ints:
        """The number of arms in each study."""
        return self.count(np.ones(len(self.row), dtype=bool))

    @cached_property
    def starts(self) -> Ints:
        return np.cumsum(self.sizes) - self.sizes

    def get(self, role: str) -> Floats:
        return self.values[role] if role in self.values else np.full(len(self.row), np.nan)

    def has(self, role: str) -> Bools:
        return ~np.isnan(self.get(role))

    def count(self, marked: Bools) -> Ints:
        """For each study, how many of its arms are marked."""
        return np.bincount(self.study[marked], minlength=len(self.sheet.study.texts))

    def of(self, study: int | np.intp) -> Ints:
        return np.arange(self.starts[study], self.starts[study] + self.sizes[study])

    def by_size(self, studies: Bools) -> Iterator[tuple[Ints, Ints]]:
        """The marked studies in groups of one size, each with its (studies, size) arms."""
        for size in np.unique(self.sizes[studies]):
            group = np.flatnonzero(studies & (self.sizes == size))
            yield group, self.starts[group, None] + np.arange(size)

    def complain(self, wrong: Bools, role: str, text: Callable[[int], str], remedy: str) -> None:
        """Record a problem in one cell of each marked arm, unless that cell already has one."""
        for arm in np.flatnonzero(wrong & ~np.isinf(self.get(role))).tolist():
            header = self.sheet.layout.header(role, int(self.number[arm]))
            about = self.treatment[arm] + (f", column '{header}'" if header else "")
            self.sheet.complain(self.row[[arm]], text(arm), remedy, about=about)

    def complain_of_study(self, study: int | np.intp, text: str, remedy: str) -> None:
        self.sheet.complain(self.sheet.rows_of(study), text, remedy)
