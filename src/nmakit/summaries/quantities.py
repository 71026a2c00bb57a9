"""Quantities to report, with what the layout of the studies shows about each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from nmakit.arrays import Bools, Floats
from nmakit.engine.posterior import Quantities
from nmakit.model.bound_model import BoundModel, Pair
from nmakit.model.covariates import CovariateSlope, Estimand
from nmakit.model.ranges import extrapolated

# The cost of marginals grows with the square of the rows that are taken together.
_ROWS_AT_ONCE = 64


@dataclass(frozen=True, eq=False)
class ReportedQuantities:
    """Linear functions of the parameters, and the facts about them that no posterior shows.

    Attributes:
        one_sided: Which of them arms without events leave unbounded on one side.
        extrapolated: Which of them lie beyond the studies' range of a covariate.
    """

    linear: Quantities
    one_sided: Bools
    extrapolated: Bools

    @classmethod
    def of_rows(
        cls, rows: Floats, *, one_sided: Bools | bool = False, extrapolated: Bools | bool = False
    ) -> "ReportedQuantities":
        """One quantity for each row of weights on the parameters."""
        count = len(rows)
        return cls(Quantities.of(rows), np.full(count, one_sided), np.full(count, extrapolated))

    @classmethod
    def of_pairs(
        cls, bound: BoundModel, pairs: Sequence[Pair], estimand: Estimand
    ) -> "ReportedQuantities":
        """The pairs' relative effects at a point, or one of their slopes."""
        linear, neither = bound.contrasts(pairs, estimand), np.zeros(len(pairs), dtype=bool)
        if isinstance(estimand, CovariateSlope):
            return cls(linear, neither, neither)
        beyond = extrapolated(bound, pairs, estimand) if estimand else neither
        return cls(linear, one_sided_pairs(bound, pairs), beyond)

    @classmethod
    def concatenate(cls, parts: Sequence["ReportedQuantities"]) -> "ReportedQuantities":
        return cls(
            Quantities.of(np.vstack([part.rows for part in parts])),
            np.concatenate([part.one_sided for part in parts]),
            np.concatenate([part.extrapolated for part in parts]),
        )

    @property
    def rows(self) -> Floats:
        return self.linear.rows

    def __len__(self) -> int:
        return len(self.one_sided)

    def __getitem__(self, part: slice) -> "ReportedQuantities":
        return ReportedQuantities(
            Quantities.of(self.rows[part]), self.one_sided[part], self.extrapolated[part]
        )

    def batches(self) -> Iterator["ReportedQuantities"]:
        """These quantities in parts, which are faster to summarise if there are many."""
        return (self[k : k + _ROWS_AT_ONCE] for k in range(0, len(self), _ROWS_AT_ONCE))


def one_sided_pairs(bound: BoundModel, pairs: Sequence[Pair]) -> Bools:
    """Which pairs' effects the data bound on one side at most, for lack of events."""
    if bound.bounded_group is None or not pairs:
        return np.zeros(len(pairs), dtype=bool)
    treatment, versus = bound.bounded_group[np.array(pairs).T]
    return np.asarray(treatment != versus)
