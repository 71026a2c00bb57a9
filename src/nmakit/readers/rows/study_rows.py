"""A table's rows grouped by study, and by the treatments that they are about."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import product

import numpy as np

from nmakit.arrays import Bools, Ints
from nmakit.network.names import name_keys
from nmakit.network.read_error import Choice, choice
from nmakit.readers.cells.raw_table import RawColumn
from nmakit.readers.columns.profile import TableProfile, count_distinct, joint_codes
from nmakit.readers.columns.studies import filled_down
from nmakit.readers.layout import Layout
from nmakit.text.cells import MISSING

_OF_AN_ARM = ("treatment", "n", "events", "mean")


@dataclass(frozen=True, eq=False)
class StudyRows:
    """A table's rows, with the study that each is taken to belong to.

    `split_by` is the column that has told studies apart, which "one trial" must not undo.
    """

    profile: TableProfile
    layout: Layout
    study: RawColumn
    split_by: str = ""
    _columns: dict[str, RawColumn] = field(default_factory=dict, init=False)

    @cached_property
    def treatments(self) -> Ints:
        """(arms, rows) codes, for the first two arms of a row at most."""
        headers = self.layout.treatments[:2]
        stacked = RawColumn.stacked([self.profile.table[name] for name in headers])
        keys = np.unique(name_keys(stacked.texts.tolist()), return_inverse=True)[1]
        return keys[stacked.codes].reshape(len(headers), -1)

    @cached_property
    def subject(self) -> Ints:
        """A code that is shared by the rows of one study that have the same treatments."""
        return joint_codes(self.study.codes, *np.sort(self.treatments, axis=0))

    @cached_property
    def repeated(self) -> Bools:
        """For each row, whether another has its `subject`."""
        return np.bincount(self.subject)[self.subject] > 1

    def column(self, header: str) -> RawColumn:
        """A column, with a value typed only on the first of its rows given to them all."""
        if header not in self._columns:
            self._columns[header] = typed_once(self.profile.table[header], self.study)
        return self._columns[header]

    def parts_compare(self, header: str) -> Bools:
        """By study, where a row is an arm: whether each value of the column has two treatments."""
        part = joint_codes(self.study.codes, self.column(header).codes)
        alone = count_distinct(part, self.treatments[0])[part] < 2
        return np.asarray(np.bincount(self.study.codes, alone) == 0)

    def whole_trials(self, header: str) -> tuple[Bools, Bools]:
        """By study: whether the column varies in it, and splits it into what could be trials."""
        study, column = self.study.codes, self.column(header)
        varies = count_distinct(study, column.codes) > 1
        whole = varies & (np.bincount(study, column.missing) == 0)
        if self.layout.shape == "arms" and whole.any():
            whole &= self.parts_compare(header)
        return varies, whole

    def as_one_trial(self, says: str) -> Choice:
        """The choice of keeping a study's rows together, without undoing `split_by`."""
        return choice(says, columns={"substudy": self.split_by})

    def share_patients(self, rows: Ints, header: str) -> bool:
        """Whether one study's parts have an arm in common, or all the same arms and sizes."""
        columns, parts = self.profile.table.columns, self.column(header).codes
        arms: dict[int, set[tuple[str, ...]]] = {}
        for row, arm in product(rows, self.layout.arm_numbers):
            names = [self.layout.headers.get((role, arm)) for role in _OF_AN_ARM]
            cells = tuple(columns[name][row] if name else "" for name in names)
            if cells[1] not in MISSING:
                arms.setdefault(parts[row], set()).add(cells)
        sizes = {frozenset(cells[:2] for cells in each) for each in arms.values()}
        distinct = set().union(*arms.values())
        return len(sizes) < len(arms) or len(distinct) < sum(map(len, arms.values()))


def typed_once(column: RawColumn, study: RawColumn) -> RawColumn:
    """The column filled down, if every study's first row has a value."""
    first = np.append(True, np.diff(study.codes) != 0)
    if not column.blank.any() or column.blank[first].any():
        return column
    return filled_down(column)
