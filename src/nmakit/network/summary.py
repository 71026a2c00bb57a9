"""A network in a few lines, for the console and for notebooks."""

from collections.abc import Sequence
from html import escape

import numpy as np

from nmakit.network.arm_data import ArmData
from nmakit.text.words import counted, listed

_NAMES_IN_SUMMARY = 12
_OUTCOMES = {
    "binary": "events among patients",
    "rate": "events in person-time",
    "continuous": "means",
    "ordered": "ordered categories",
    "contrast": "contrasts",
}


def summary_lines(net: ArmData) -> list[str]:
    size = [counted(len(net.studies), "study", "studies"), counted(len(net.study), "arm")]
    if "n" in net.values and not np.isnan(net.values["n"]).any():
        size.append(counted(int(net.values["n"].sum()), "patient"))
    outcome = _OUTCOMES[net.outcome]
    if net.outcome != "contrast" and net.is_contrast.any():
        outcome += f"; contrasts in {counted(int(net.is_contrast.sum()), 'study', 'studies')}"
    lines = [
        f"Network of {listed(size)}" + (f" from {net.source}" if net.source else ""),
        f"Outcome: {outcome}" + (f" ({net.measure})" if net.measure else ""),
        f"Treatments ({len(net.treatments)}): {_some(net.treatments)}",
    ]
    if net.as_read:
        lines.insert(2, f"Read: {net.as_read}")
    if net.attributes:
        lines.append(f"Other columns: {_some(list(net.attributes))}")
    notes = [f"{'Warning' if note.warning else 'Note'}: {note}" for note in net.notes]
    if len(notes) > 5:
        notes[4:] = [f"{len(notes) - 4} more notes are in .notes"]
    return lines + notes


def summary_html(net: ArmData) -> str:
    title, *rest = map(escape, summary_lines(net))
    return f"<p><strong>{title}</strong></p><ul>{''.join(f'<li>{line}</li>' for line in rest)}</ul>"


def _some(names: Sequence[str]) -> str:
    return ", ".join([*names[:_NAMES_IN_SUMMARY], "..."] if names[_NAMES_IN_SUMMARY:] else names)
