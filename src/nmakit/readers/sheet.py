"""A table whose columns are recognised and whose rows are assigned to studies."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from nmakit.arrays import Bools, Floats, Ints
from nmakit.errors import DataError
from nmakit.headers.meaning import meaning
from nmakit.network.edits import dropped_note
from nmakit.network.read_error import Choice, choice
from nmakit.readers.cells.numbers import NumberReader, is_ambiguous
from nmakit.readers.cells.raw_table import RawColumn, RawTable
from nmakit.readers.issues import ReadIssues
from nmakit.readers.layout import Layout, category_roles
from nmakit.settings.reading import ReadOptions
from nmakit.text.cells import MISSING, brief, is_unreported
from nmakit.text.words import capitalised

_LEAVE_OUT = choice("Leave out the arms that have no result", drop_unreported=True)
_MARKS = [
    choice("A point parts decimals, and a comma thousands", decimal="."),
    choice("A comma parts decimals, and a point thousands", decimal=","),
]


@dataclass(frozen=True, eq=False)
class Sheet:
    """A recognised table, with each row's study and all that is needed to read its cells."""

    table: RawTable
    layout: Layout
    study: RawColumn
    options: ReadOptions
    issues: ReadIssues
    numbers: NumberReader

    @cached_property
    def treatments(self) -> list[RawColumn]:
        """Each arm's column of treatments."""
        return [self.table[header] for header in self.layout.treatments]

    def treatment_names(self) -> set[str]:
        return {text for column in self.treatments for text in column.compacted().texts} - MISSING

    @cached_property
    def categories(self) -> list[str]:
        return category_roles(self.options)

    def locate(self, row: int | np.intp) -> str:
        """A row in words: "Alderby (line 2)"."""
        return f"{self.study[row]} ({self.table.place(row)})"

    @property
    def leave_out(self) -> list[Choice]:
        """The choice of dropping the arms that have no result, unless it was made already."""
        return [] if self.options.drop_unreported else [_LEAVE_OUT]

    def with_rows(self, keep: Bools) -> "Sheet":
        if keep.all():
            return self
        table = self.table.take(keep)
        numbers = NumberReader(table, self.options.decimal)
        return replace(self, table=table, study=self.study.take(keep).compacted(), numbers=numbers)

    def without(self, rows: Bools, why: str) -> "Sheet":
        """The sheet without the studies of these rows. A note names them."""
        if not rows.any():
            return self
        if rows.all():
            raise DataError(f"Every study of {self.table.source} would be dropped {why}.")
        kept = self.with_rows(~rows)
        studies = sorted(self.study.take(rows).compacted().texts)
        lost = sorted(self.treatment_names() - kept.treatment_names())
        self.issues.notes.append(dropped_note(studies, why, lost))
        return kept

    def reject(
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
        column = header and f"column '{header}'"
        place = ", ".join(
            filter(None, [self.table.place(*rows), f"study {study}", treatment, column])
        )
        cells = self.table.cells(rows, header)
        self.issues.fault(f"{capitalised(place)}: {text}.", remedy, study, cells, choices)

    def reject_cells(
        self,
        wrong: Bools,
        header: str,
        text: Callable[[int], str],
        remedy: str,
        choices: Iterable[Choice] = (),
    ) -> None:
        """Record a fault in each marked row of one column."""
        for row in np.flatnonzero(wrong).tolist():
            self.reject(np.array([row]), text(row), remedy, choices, header=header)

    def as_separate_trials(self, study: int | np.intp) -> list[Choice]:
        """A choice for each id column that differs between the study's rows."""
        rows = self.study.rows_of(study)
        return [
            choice(
                f"They are separate trials, which '{name}' tells apart", columns={"substudy": name}
            )
            for name in self.layout.extras
            if meaning(name).role == "study"
            and len(set(self.table[name].codes[rows])) > 1
            and self.options.columns.get("substudy") != name
        ]

    def counts(self, role: str, arm: int) -> Floats:
        """A role's counts, NaN where there is no number. No fault is recorded."""
        header = self.layout.headers.get((role, arm))
        if header is None:
            return np.full(len(self.table), np.nan)
        values = self.numbers.read(self.table[header], whole=True)
        return np.where(np.isfinite(values), values, np.nan)

    def read_cells(self, header: str, column: RawColumn, *, whole: bool = False) -> Floats:
        """The numbers in `column`, with a fault for each cell that is not one.

        `column` is the one under `header`, or a part of each of its cells.
        """
        values = self.numbers.read(column, whole=whole)
        for row in np.flatnonzero(np.isinf(values)).tolist():
            typed = self.table[header][row]
            text = f"'{typed}' is not a number"
            if is_ambiguous(column[row]):
                text = f"the mark in '{typed}' could part decimals or thousands"
                remedy, choices = "Say which, or remove thousands separators.", _MARKS
            elif is_unreported(typed):
                remedy, choices = "Fill in the result, if it can be found.", [_LEAVE_OUT]
            else:
                remedy = "Give each cell one plain number, without footnote marks or brackets."
                choices = [choice("Leave out such studies", drop_studies=[self.study[row]])]
            treatment = self._treatment_of(header, row)
            self.reject(np.array([row]), text, remedy, choices, treatment=treatment, header=header)
        return values

    def read_roles(self, roles: Iterable[str], arm: int) -> dict[str, Floats]:
        """The numbers for those of the roles that have a column for this arm number."""
        counts = ("events", "n", *self.categories)
        return {
            role: self.read_cells(header, self.table[header], whole=role in counts)
            for role in roles
            if (header := self.layout.headers.get((role, arm)))
        }

    def read_role(self, role: str, arm: int) -> Floats:
        """One role's numbers, all NaN if it has no column."""
        return self.read_roles([role], arm).get(role, np.full(len(self.table), np.nan))

    def _treatment_of(self, header: str, row: int) -> str:
        headers = self.layout.headers
        arm = next((arm for (_, arm), name in headers.items() if name == header), 0)
        treatment = headers.get(("treatment", arm))
        return self.table[treatment][row] if treatment else ""

    def effect_in_words(self, row: int, arm: int, measure: str | None) -> str:
        """A row's effect with what it is: "HR 0.62", "log OR -0.41"."""
        header = self.layout.effect(arm) or ""
        typed = brief(self.table[header][row])
        is_ratio = measure and ("ratio", arm) in self.layout.headers
        return f"{measure if is_ratio else header} {typed}"
