"""A table's rows grouped by study, and by the treatments that they are about."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nmakit.arrays import Bools, Ints
from nmakit.network.names import name_keys
from nmakit.readers.cells.raw_table import RawColumn
from nmakit.readers.columns.profile import TableProfile, count_distinct, joint_codes
from nmakit.readers.columns.studies import filled_down
from nmakit.readers.layout import Layout
from nmakit.text.cells import MISSING


@dataclass(frozen=True, eq=False)
class StudyRows:
    """A table's rows by study, with what each is about.

    `parted_by` is the column that has told studies apart, which "one trial" must not undo.
    """

    profile: TableProfile
    layout: Layout
    study: RawColumn
    parted_by: str = ""

    @cached_property
    def treatments(self) -> Ints:
        """(arms, rows) codes, for the first two arms of a row at most."""
        headers = [self.layout.headers["treatment", arm] for arm in self.layout.arm_numbers[:2]]
        stacked = RawColumn.stacked([self.profile.table.columns[name] for name in headers])
        keys = np.unique(name_keys(stacked.texts.tolist()), return_inverse=True)[1]
        return keys[stacked.codes].reshape(len(headers), -1)

    @cached_property
    def subject(self) -> Ints:
        """Alike for the rows of one study that are about the same treatments."""
        return joint_codes(self.study.codes, *np.sort(self.treatments, axis=0))

    @cached_property
    def repeated(self) -> Bools:
        return np.asarray(np.bincount(self.subject)[self.subject] > 1)

    def column(self, header: str) -> RawColumn:
        """With a value that was typed only on the first of its rows given to them all."""
        column = self.profile.table.columns[header]
        return typed_once(column, self.study)

    def whole_trials(self, header: str) -> tuple[Bools, Bools]:
        """By study: whether the column varies in it, and parts it into what could be trials."""
        study, column = self.study.codes, self.column(header)
        varies = count_distinct(study, column.codes) > 1
        broken = column.among(MISSING)
        if self.layout.shape == "arms" and varies.any():
            part = joint_codes(study, column.codes)
            broken |= count_distinct(part, self.treatments[0])[part] < 2
        return varies, varies & (np.bincount(study, broken) == 0)

    def share_patients(self, rows: Ints, header: str) -> bool:
        """Whether one study's parts have an arm in common, or all the same arms and sizes."""
        columns, parts = self.profile.table.columns, self.column(header).codes
        arms: dict[int, set[tuple[str, ...]]] = {}
        for row, arm in ((row, arm) for row in rows for arm in self.layout.arm_numbers):
            names = [
                self.layout.headers.get((role, arm))
                for role in ("treatment", "n", "events", "mean")
            ]
            cells = tuple(columns[name][row] if name else "" for name in names)
            if cells[1] not in MISSING:
                arms.setdefault(parts[row], set()).add(cells)
        sizes = {frozenset(cells[:2] for cells in each) for each in arms.values()}
        distinct = set().union(*arms.values())
        return len(sizes) < len(arms) or len(distinct) < sum(map(len, arms.values()))


def typed_once(column: RawColumn, study: RawColumn) -> RawColumn:
    first = np.append(True, np.diff(study.codes) != 0)
    if not column.blank.any() or column.blank[first].any():
        return column
    return filled_down(column)
