"""The trials as the table that BUGS models use: a row per study, a column per arm."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from nmakit.arrays import Bools, Floats, Ints
from nmakit.model.bound_model import BoundModel

NO_ARM = -1


@dataclass(frozen=True, eq=False)
class ArmTable:
    """The arms in a table with a row for each study.

    Arms are in the order of treatments, so that a study's first arm is its baseline arm.
    Regression on baseline risk gives a study that lacks the reference an unobserved arm of it.
    As in the model's terms, those arms are numbered after the network's own.
    """

    bound: BoundModel

    @cached_property
    def lacking(self) -> Ints:
        """The studies that are given an unobserved arm."""
        absent = ~self.bound.net.incidence[:, self.bound.reference_index]
        return np.flatnonzero(absent & (self.bound.lgm.baseline is not None))

    @cached_property
    def _as_contrasts(self) -> Bools:
        """By study: those that gave contrasts, and those whose arms' errors are correlated."""
        studies = self.bound.net.is_contrast.copy()
        studies[list(self.bound.observed.covariance)] = True
        return studies

    @cached_property
    def studies(self) -> Ints:
        """Those with arm results, then those with one contrast, then those with several."""
        net = self.bound.net
        return np.argsort(self._as_contrasts * np.minimum(np.bincount(net.study), 3), kind="stable")

    @cached_property
    def arm(self) -> Ints:
        """(studies, most arms): the arm in each cell, or NO_ARM."""
        row = np.argsort(self.studies)[np.append(self.bound.net.study, self.lacking)]
        position = np.append(self.bound.arm_positions, np.zeros_like(self.lacking))
        arms = np.lexsort((position, row))
        row = row[arms]
        column = np.arange(len(row)) - np.searchsorted(row, row)
        table = np.full((len(self.studies), column.max() + 1), NO_ARM)
        table[row, column] = arms
        return table

    @cached_property
    def sizes(self) -> Ints:
        """The number of arms in each row."""
        return np.asarray((self.arm != NO_ARM).sum(axis=1))

    @cached_property
    def has_intercept(self) -> Bools:
        """Which rows have arm results, and so a `mu`."""
        return ~self._as_contrasts[self.studies]

    def of(self, by_arm: ArrayLike, unobserved: float = np.nan) -> Floats:
        """Values by arm as (studies, most arms, ...), with NaN in the empty cells."""
        values = np.asarray(by_arm, dtype=float)
        added = len(self.bound.net.study) + len(self.lacking) - len(values)
        rest = np.full((added + 1, *values.shape[1:]), unobserved, dtype=float)
        rest[NO_ARM] = np.nan
        return np.concatenate([values, rest])[self.arm]
