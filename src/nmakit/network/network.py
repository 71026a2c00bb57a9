"""A checked network of trials: the value that every model starts from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

from nmakit.arrays import Bools, Floats, Ints
from nmakit.notes import Note
from nmakit.settings.arguments import mapping
from nmakit.settings.keywords import checked
from nmakit.text.printable import for_console, for_notebook
from nmakit.text.words import as_names

if TYPE_CHECKING:
    import pandas as pd

    from nmakit.network.description import Description
    from nmakit.network.reading_record import Reading
    from nmakit.readers.mixed import Mixed

Outcome = Literal["binary", "rate", "continuous", "ordered", "contrast"]
VALUES = ("events", "n", "exposure", "time", "mean", "sd", "se", "diff", "variance")


@dataclass(frozen=True, eq=False, repr=False)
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
        files: The full paths of the files that were read, so that no output overwrites one.
        mixed: The attributes that are text only because of some stray cells among numbers.
        as_read: How the table was read; None for data that were simulated.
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
    files: tuple[Path, ...] = ()
    mixed: Mapping[str, "Mixed"] = field(default_factory=dict)
    as_read: "Reading | None" = None

    @property
    def reading(self) -> "pd.DataFrame":
        """A frame of `role, column`: what each column was taken for."""
        import pandas as pd

        return pd.DataFrame(self.as_read.roles if self.as_read else [], columns=["role", "column"])

    @cached_property
    def starts(self) -> Ints:
        """The position of each study's first arm."""
        return np.searchsorted(self.study, np.arange(len(self.studies)))

    @cached_property
    def incidence(self) -> Bools:
        """(studies, treatments): whether a study has an arm on a treatment."""
        incidence = np.zeros((len(self.studies), len(self.treatments)), dtype=bool)
        incidence[self.study, self.treatment] = True
        return incidence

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

    # The methods below are fronts for modules that build on this one, so they import late.

    def drop_studies(self, *studies: str | Sequence[str]) -> "Network":
        """Without the named studies."""
        from nmakit.network import edits

        return edits.reviewed(edits.drop_studies(self, as_names(*studies)))

    def drop_missing(self, *covariates: str | Sequence[str]) -> "Network":
        """Without the studies that lack any of these covariates."""
        from nmakit.network import edits

        return edits.reviewed(edits.drop_missing(self, as_names(*covariates)))

    @checked(names=mapping)
    def rename_treatments(self, names: Mapping[str, str]) -> "Network":
        """With new names. Treatments that end with one name are merged; their arms stay apart."""
        from nmakit.network import edits

        return edits.reviewed(edits.rename_treatments(self, names))

    def keep_connected(self, treatment: str | None = None) -> "Network":
        """The connected part that has `treatment`, or else the part with the most studies."""
        from nmakit.network import edits

        return edits.reviewed(edits.keep_connected(self, treatment))

    def describe(self, covariates: Sequence[str] | None = None) -> "Description":
        """Tables of treatments, comparisons, designs, loops and covariates."""
        from nmakit.network.description import describe

        return describe(self, None if covariates is None else as_names(covariates))

    def to_frame(self) -> "pd.DataFrame":
        """A row per arm, which `read` turns back into this network."""
        from nmakit.network.tidy import to_frame

        return to_frame(self)

    @cached_property
    def digest(self) -> str:
        """A SHA-256 hash of the labels and numbers, whatever their layout and order were."""
        from nmakit.network.tidy import digest

        return digest(self)

    def __repr__(self) -> str:
        from nmakit.network.summary import summary_lines

        return for_console("\n  ".join(summary_lines(self)))

    def _repr_html_(self) -> str:
        from nmakit.network.summary import summary_html

        return for_notebook(summary_html(self))
