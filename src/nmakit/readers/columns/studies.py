"""Which column names the studies, and which study each row belongs to."""

import numpy as np

from nmakit.readers.cells.labels import merge_spellings
from nmakit.readers.cells.raw_table import RawColumn
from nmakit.readers.columns.arrangements import could_compare
from nmakit.readers.columns.profile import TableProfile, mostly
from nmakit.readers.issues import ReadIssues
from nmakit.text.words import listed


def study_columns(profile: TableProfile) -> list[str]:
    """The columns that could name or number the studies, surest first."""
    citations = [
        name
        for name in profile.named("comparator")
        if profile.meanings[name].name in ("reference", "ref")
        and not (profile.is_stated(name) or could_compare(profile, name))
    ]
    return [
        name
        for name in profile.named("study") + citations
        if not profile.meanings[name].mark
        and (profile.is_stated(name) or not profile.table[name].blank.all())
    ]


def choose_study_column(profile: TableProfile) -> str | None:
    """The surest of `study_columns`, unless it only numbers the rows and another groups them."""
    names = study_columns(profile)
    if len(names) < 2 or profile.is_stated(names[0]):
        return names[0] if names else None
    if profile.is_text(names[0]) and "id" not in profile.meanings[names[0]].name:
        return names[0]
    marked = any(profile.meanings[name].mark for name in profile.named("treatment"))
    if marked or any(profile.meanings[name].plain for name in profile.named("comparator")):
        return names[0]  # A row holds several arms, so a study need not have several rows.

    def groups_rows(name: str) -> bool:
        codes = filled_down(profile.table[name]).codes
        return mostly(np.bincount(codes)[codes] > 1)

    return next(filter(groups_rows, names), names[0])


def filled_down(column: RawColumn) -> RawColumn:
    """The column with each blank given the name above it, as merged cells need.

    Only where no name is typed on two rows running: otherwise a blank may be a name forgotten.
    """
    blank = column.blank
    if not blank.any() or ((np.diff(column.codes) == 0) & ~blank[1:]).any():
        return column
    return column.take(np.maximum.accumulate(np.where(blank, 0, np.arange(len(blank))))).compacted()


def merge_study_spellings(study: RawColumn, issues: ReadIssues) -> RawColumn:
    """Join a study of one row to the study whose name differs from it only in spelling."""
    rows = np.bincount(study.codes)
    if rows.min() > 1:
        return study
    return merge_spellings(study, "study", issues, lambda codes: rows[codes].min() == 1)


def note_trimmed(column: RawColumn, what: str, issues: ReadIssues) -> None:
    if column.trimmed and len(column.trimmed) <= 20:
        names = listed(column.trimmed)
        issues.note("trimmed", f"Stray spaces were trimmed from {what} names: {names}.")
    elif column.trimmed:
        issues.note("trimmed", f"Stray spaces were trimmed from the {what} names.")
