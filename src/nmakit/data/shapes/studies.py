"""Which study each row of a table belongs to."""

import numpy as np

from nmakit.data.aliases import folded
from nmakit.data.findings import Findings
from nmakit.data.layout import Layout
from nmakit.data.table import Column, Table
from nmakit.notes import listed


def study_column(table: Table, layout: Layout, found: Findings) -> Column:
    """Each row's study; blank where the row names none."""
    header = layout.headers["study", 0]
    study = table.columns[header]
    note_trimmed(study, "study", found)
    if layout.shape != "studies":
        study = _filled_down(study, header, found)
    key = _cinema_key(table, layout)
    if key is not None:
        study = _told_apart(study, key, found)
    for row in np.flatnonzero(study.blank):
        found.problem(
            f"{table.place(row).capitalize()}, column '{header}': no study is named.",
            "Name the study on every row, and delete rows that are not trial data.",
        )
    return study


def note_trimmed(column: Column, what: str, found: Findings) -> None:
    if column.trimmed and len(column.trimmed) <= 20:
        names = listed(column.trimmed)
        found.note("trimmed", f"Stray spaces were trimmed from {what} names: {names}.")
    elif column.trimmed:
        found.note("trimmed", f"Stray spaces were trimmed from the {what} names.")


def _filled_down(study: Column, header: str, found: Findings) -> Column:
    """Names typed once per study, as merged cells leave them.

    Only where every name is typed once: otherwise a blank may be a name that was forgotten.
    """
    blank = study.blank
    if not blank.any() or np.bincount(study.codes[~blank], minlength=1).max() != 1:
        return study
    found.note(
        "studies-filled",
        f"Rows with nothing under '{header}' were taken to belong to the study above them.",
    )
    return study.take(np.maximum.accumulate(np.where(blank, 0, np.arange(len(blank)))))


def _cinema_key(table: Table, layout: Layout) -> Column | None:
    """In CINeMA's templates `id` tells studies apart, and `study` is only a label."""
    treatment = layout.header("treatment", 1) or ""
    if "study" in layout.stated or folded(treatment) not in ("t", "t1"):
        return None
    for name in layout.extras:
        key = table.columns[name]
        numbers_rows = len(np.unique(key.codes)) == len(table)
        if folded(name) == "id" and not numbers_rows and not key.blank.any():
            return key
    return None


def _told_apart(label: Column, key: Column, found: Findings) -> Column:
    """One study per key, under its first label, with the key added where labels collide."""
    names: dict[int, str] = {}
    for code, text in zip(key.codes.tolist(), label.texts[label.codes], strict=True):
        names[code] = names.get(code) or text
    texts = np.array([names.get(code) or text for code, text in enumerate(key.texts)], dtype=object)
    first = Column.of_texts(texts)
    shared = np.bincount(first.codes)[first.codes] > 1
    if shared.any():
        texts[shared] = texts[shared] + " (id " + key.texts[shared] + ")"
        found.note(
            "studies-by-id",
            f"Column 'id' tells apart studies with one name: {listed(texts[shared])}.",
        )
    return Column.of_texts(texts).take(key.codes)
