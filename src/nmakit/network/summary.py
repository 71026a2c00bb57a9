"""A network in a few lines, for the console and for notebooks."""

from collections.abc import Sequence

import numpy as np

from nmakit.documents.blocks import Document, Facts
from nmakit.network.arm_data import ArmData
from nmakit.notes import Note
from nmakit.text.words import counted, listed

_NAMES_IN_SUMMARY = 12
_NOTES_IN_SUMMARY = 4
_OUTCOMES = {
    "binary": "events among patients",
    "rate": "events in person-time",
    "continuous": "means",
    "ordered": "ordered categories",
    "contrast": "contrasts",
}


def summary_document(net: ArmData) -> Document:
    size = [counted(len(net.studies), "study", "studies"), counted(len(net.study), "arm")]
    if "n" in net.values and not np.isnan(net.values["n"]).any():
        size.append(counted(int(net.values["n"].sum()), "patient"))
    outcome = _OUTCOMES[net.outcome]
    if net.outcome != "contrast" and net.is_contrast.any():
        outcome += f"; contrasts in {counted(int(net.is_contrast.sum()), 'study', 'studies')}"
    facts = {
        "Source": net.source,
        "Outcome": f"{outcome} ({net.measure})" if net.measure else outcome,
        "Read": str(net.as_read or ""),
        f"Treatments ({len(net.treatments)})": _some(net.treatments),
        "Other columns": _some(list(net.attributes)),
    }
    notes = net.notes
    if len(notes) > _NOTES_IN_SUMMARY + 1:
        more = Note("more-notes", f"{len(notes) - _NOTES_IN_SUMMARY} more are in .notes.")
        notes = (*notes[:_NOTES_IN_SUMMARY], more)
    given = {label: text for label, text in facts.items() if text}
    return Document(f"Network of {listed(size)}", [Facts(given)], notes)


def _some(names: Sequence[str]) -> str:
    return ", ".join([*names[:_NAMES_IN_SUMMARY], "..."] if names[_NAMES_IN_SUMMARY:] else names)
