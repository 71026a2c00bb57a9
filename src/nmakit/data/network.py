"""A checked network of trials: the value that every model starts from."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from nmakit.arrays import Bools, Floats, Ints
from nmakit.notes import Note

Outcome = Literal["binary", "rate", "continuous", "ordered", "contrast"]


@dataclass(frozen=True, eq=False)
class Network:
    """Trials as arrays with one entry per arm, sorted by study and then by treatment.

    Attributes:
        studies, treatments: Labels as typed, in natural order.
        study, treatment: Each arm's position in those labels.
        outcome: What the arm-level studies report; "contrast" when there are none.
        values: Those of `events, n, exposure, time, mean, sd, se, diff, variance` that the data
            have, NaN where an arm has none. An arm with a `mean` always has its `se`. In a
            contrast study `diff` is 0 on the baseline, and `variance` is each arm's own positive
            share, so that a difference has the sum of two (half each, in a two-arm study).
        is_contrast: For each study, whether it gives contrasts and not arm results.
        covariance: For the rare contrast study that positive arm variances cannot describe, the
            (arms, arms) covariance of `diff`, keyed by study position. Its `variance` is NaN.
        categories, counts: An ordered outcome's categories, lowest first, and the (arms,
            categories) counts. A count runs up to the next category that the arm reports; NaN
            is a cut point that it does not report.
        attributes: Every other column, by arm: floats with NaN, or text with None, where missing.
        measure: The effect measure, where the data themselves declare it.
        source: The file's path, or a description of where the data came from.
    """

    studies: tuple[str, ...]
    treatments: tuple[str, ...]
    study: Ints
    treatment: Ints
    outcome: Outcome
    values: Mapping[str, Floats]
    is_contrast: Bools
    covariance: Mapping[int, Floats] = field(default_factory=dict)
    categories: tuple[str, ...] = ()
    counts: Floats | None = None
    attributes: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    measure: str | None = None
    source: str = ""
    notes: tuple[Note, ...] = ()

    @cached_property
    def starts(self) -> Ints:
        """The position of each study's first arm."""
        return np.searchsorted(self.study, np.arange(len(self.studies)))

    @cached_property
    def holds(self) -> Bools:
        """(studies, treatments): whether a study has an arm on a treatment."""
        holds = np.zeros((len(self.studies), len(self.treatments)), dtype=bool)
        holds[self.study, self.treatment] = True
        return holds

    def subset(self, keep: Bools, *notes: Note) -> "Network":
        """The studies marked in `keep`, without treatments that only the others had. Unchecked."""
        arms = keep[self.study]
        used, treatment = np.unique(self.treatment[arms], return_inverse=True)
        position = np.cumsum(keep) - 1
        return replace(
            self,
            studies=tuple(name for name, kept in zip(self.studies, keep, strict=True) if kept),
            treatments=tuple(self.treatments[index] for index in used),
            study=position[self.study[arms]],
            treatment=treatment,
            values={name: column[arms] for name, column in self.values.items()},
            is_contrast=self.is_contrast[keep],
            covariance={int(position[s]): v for s, v in self.covariance.items() if keep[s]},
            counts=None if self.counts is None else self.counts[arms],
            attributes={name: column[arms] for name, column in self.attributes.items()},
            notes=(*self.notes, *notes),
        )
