"""A table reshaped to one entry per arm, still tied to the cells that it came from."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from nmakit.arrays import Bools, Floats, Ints
from nmakit.errors import DataError
from nmakit.headers.meaning import meaning
from nmakit.network.edits import dropped_note
from nmakit.network.read_error import Choice, choice
from nmakit.readers.findings import Findings
from nmakit.readers.layout import Layout
from nmakit.readers.numbers import NumberReader
from nmakit.readers.options import Options
from nmakit.readers.table import Column, Table
from nmakit.text.cells import MISSING


@dataclass(frozen=True, eq=False)
class Sheet:
    """A recognised table, with each row's study and all that is needed to read its cells."""

    table: Table
    layout: Layout
    study: Column
    options: Options
    found: Findings
    numbers: NumberReader

    def treatment(self, arm: int) -> Column:
        return self.table.columns[self.layout.headers["treatment", arm]]

    def treatments(self) -> set[str]:
        columns = (self.treatment(arm).compacted() for arm in self.layout.arm_numbers)
        return {text for column in columns for text in column.texts} - MISSING

    def with_rows(self, keep: Bools) -> "Sheet":
        if keep.all():
            return self
        table = self.table.take(keep)
        numbers = NumberReader(table, self.options.decimal)
        return replace(self, table=table, study=self.study.take(keep).compacted(), numbers=numbers)

    def without(self, rows: Bools, why: str) -> "Sheet":
        """Without the studies of these rows, and with a note that names them."""
        if not rows.any():
            return self
        if rows.all():
            raise DataError(f"Every study of {self.table.source} would be dropped {why}.")
        kept = self.with_rows(~rows)
        studies = sorted(self.study.take(rows).compacted().texts)
        lost = sorted(self.treatments() - kept.treatments())
        self.found.notes.append(dropped_note(studies, why, lost))
        return kept

    @cached_property
    def _rows_by_study(self) -> tuple[Ints, Ints]:
        order = np.argsort(self.study.codes, kind="stable")
        return order, np.append(0, np.cumsum(np.bincount(self.study.codes)))

    def rows_of(self, study: int | np.intp) -> Ints:
        order, bounds = self._rows_by_study
        return order[bounds[study] : bounds[study + 1]]

    def complain(
        self,
        rows: Ints,
        text: str,
        remedy: str,
        choices: Iterable[Choice] = (),
        *,
        treatment: str = "",
        header: str | None = None,
    ) -> None:
        """Record a fault in some rows of one study."""
        study = self.study[rows[0]]
        parts = [
            self.table.place(*rows),
            f"study {study}",
            treatment,
            header and f"column '{header}'",
        ]
        place = ", ".join(filter(None, parts))
        cells = self.table.cells(rows, header)
        self.found.fault(f"{place[0].upper()}{place[1:]}: {text}.", remedy, study, cells, choices)

    def complain_of_cells(
        self,
        wrong: Bools,
        header: str,
        text: Callable[[int], str],
        remedy: str,
        choices: Iterable[Choice] = (),
    ) -> None:
        for row in np.flatnonzero(wrong).tolist():
            self.complain(np.array([row]), text(row), remedy, choices, header=header)

    def as_separate_trials(self, study: int | np.intp) -> list[Choice]:
        """A choice for each id column that differs between the study's rows."""
        rows = self.rows_of(study)
        return [
            choice(
                f"They are separate trials, which '{name}' tells apart", columns={"substudy": name}
            )
            for name in self.layout.extras
            if meaning(name).role == "study"
            and len(set(self.table.columns[name].codes[rows])) > 1
            and self.options.columns.get("substudy") != name
        ]


@dataclass(frozen=True, eq=False)
class Arms:
    """Arms sorted by study. `values` are NaN where blank, and infinite where already reported.

    Attributes:
        row, number: Each arm's row of the table, and the number in its columns' names, or 0.
        covariance: By study, for contrasts that arm variances cannot describe.
        example, direction: For the `Reading`.
    """

    sheet: Sheet
    row: Ints
    number: Ints
    treatment: Column
    values: Mapping[str, Floats]
    covariance: Mapping[int, Floats] = field(default_factory=dict)
    measure: str | None = None
    example: str = ""
    direction: str | None = None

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

    def complain(
        self,
        wrong: Bools,
        role: str,
        text: Callable[[int], str],
        remedy: str,
        choices: Iterable[Choice] = (),
    ) -> None:
        """Record a fault in one cell of each marked arm, unless that cell already has one."""
        for arm in np.flatnonzero(wrong & ~np.isinf(self.get(role))).tolist():
            header = self.sheet.layout.header(role, int(self.number[arm]))
            rows, name = self.row[[arm]], self.treatment[arm]
            ways = [*choices, *self._without(role)]
            self.sheet.complain(rows, text(arm), remedy, ways, treatment=name, header=header)

    def _without(self, role: str) -> list[Choice]:
        """A column that the outcome can do without may only happen to have a known name."""
        layout = self.sheet.layout
        spare = {
            "time": layout.has("n", "exposure"),
            "n": layout.has("exposure", "se", "diff", "ratio"),
        }
        if not spare.get(role) or role in layout.stated:
            return []
        return [choice(f"That column is not the {role}", columns={role: ""})]

    def complain_of_study(
        self, study: int | np.intp, text: str, remedy: str, choices: Iterable[Choice] = ()
    ) -> None:
        self.sheet.complain(self.sheet.rows_of(study), text, remedy, choices)
