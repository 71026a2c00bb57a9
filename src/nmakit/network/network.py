"""A checked network of trials: the value that every model starts from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from nmakit.documents.blocks import Document, Facts
from nmakit.documents.displayed import Displayed
from nmakit.network import as_frame, edits
from nmakit.network.arm_data import ArmData
from nmakit.network.description import Description, describe
from nmakit.network.digest import digest
from nmakit.notes import Note
from nmakit.settings.signatures import checked
from nmakit.settings.types import Name
from nmakit.text.words import as_names, counted, listed

_NAMES_IN_SUMMARY = 12
_NOTES_IN_SUMMARY = 4
_OUTCOMES = {
    "binary": "events among patients",
    "rate": "events in person-time",
    "continuous": "means",
    "ordered": "ordered categories",
    "contrast": "contrasts",
}


@dataclass(frozen=True, eq=False, repr=False)
class Network(ArmData, Displayed):
    """A checked set of trials, from `read`, `example` or `simulate`.

    It is immutable, and can be pickled. An edit returns a copy, with a note of what changed.

    Attributes:
        studies: The studies' labels, in natural order.
        treatments: The treatments' labels, in natural order.
        outcome: What the arms report: "binary", "rate", "continuous" or "ordered". It is
            "contrast" if every study gives only differences between arms.
        measure: The effect measure, if the data declare one; otherwise None.
        categories: An ordered outcome's categories, lowest first.
        attributes: Every other column by name, with an entry for each row of `to_frame`:
            floats with NaN where missing, or text with None.
        notes: What reading and editing dropped, assumed or found doubtful.
        source: The file's path, or a description of where the data came from.
    """

    @property
    def reading(self) -> pd.DataFrame:
        """A frame of `role, column`: what each column was taken for."""
        return pd.DataFrame(self.as_read.roles if self.as_read else [], columns=["role", "column"])

    @cached_property
    def digest(self) -> str:
        """A SHA-256 hash of the labels and numbers, whatever their layout and order were."""
        return digest(self)

    def drop_studies(self, *studies: str | Sequence[str]) -> Self:
        """Leave out studies by name.

        Args:
            studies: Their labels, singly or in lists.

        Returns:
            A network without them, and without any treatment that only they had.
        """
        names = as_names(*studies)
        return edits.rechecked(edits.drop_studies(self, names), drop_studies=names)

    def drop_missing(self, *covariates: str | Sequence[str]) -> Self:
        """Leave out the studies in which an arm lacks any of these covariates.

        Args:
            covariates: The columns' names, singly or in lists.

        Returns:
            A network in which every arm has them all.
        """
        names = as_names(*covariates)
        return edits.rechecked(edits.drop_missing(self, names), drop_missing=names)

    @checked()
    def rename_treatments(self, names: Mapping[str, Name]) -> Self:
        """Rename treatments, or merge them by giving them one name.

        Args:
            names: The new name for each old one, as `{"Aspirin 75": "Aspirin"}`.

        Returns:
            A network with those names. Arms of one study that now share a treatment stay apart.
        """
        return edits.rechecked(edits.rename_treatments(self, names), rename=names)

    def keep_connected(self, treatment: str | None = None) -> Self:
        """Keep one connected part of a disconnected network.

        Args:
            treatment: Any treatment in that part. By default, the part with most studies is kept.

        Returns:
            A network of that part's studies.
        """
        kept = True if treatment is None else str(treatment)
        return edits.rechecked(edits.keep_connected(self, treatment), keep_connected=kept)

    def describe(self, covariates: Sequence[str] | None = None) -> Description:
        """Tabulate the treatments, comparisons, designs, loops and covariates.

        Args:
            covariates: The columns to summarise by comparison. By default, all that describe
                studies or their patients.

        Returns:
            The tables, as a `Description`.
        """
        return describe(self, None if covariates is None else as_names(covariates))

    def to_frame(self) -> pd.DataFrame:
        """Write the data as a table.

        Returns:
            A new frame with a row per arm, which `read` turns back into this network.
        """
        return as_frame.to_frame(self)

    def _document(self) -> Document:
        size = [counted(len(self.studies), "study", "studies"), counted(len(self.study), "arm")]
        if "n" in self.values and not np.isnan(self.values["n"]).any():
            size.append(counted(int(self.values["n"].sum()), "patient"))
        outcome = _OUTCOMES[self.outcome]
        if self.outcome != "contrast" and self.is_contrast.any():
            outcome += f"; contrasts in {counted(int(self.is_contrast.sum()), 'study', 'studies')}"
        facts = {
            "Source": self.source,
            "Outcome": f"{outcome} ({self.measure})" if self.measure else outcome,
            "Read": str(self.as_read or ""),
            f"Treatments ({len(self.treatments)})": _some(self.treatments),
            "Other columns": _some(list(self.attributes)),
        }
        notes = self.notes
        if len(notes) > _NOTES_IN_SUMMARY + 1:
            more = Note("more-notes", f"{len(notes) - _NOTES_IN_SUMMARY} more are in .notes.")
            notes = (*notes[:_NOTES_IN_SUMMARY], more)
        given = {label: text for label, text in facts.items() if text}
        return Document(f"Network of {listed(size)}", [Facts(given)], notes)


def _some(names: Sequence[str]) -> str:
    return ", ".join([*names[:_NAMES_IN_SUMMARY], "..."] if names[_NAMES_IN_SUMMARY:] else names)
