"""Which column names the studies, and which study each row belongs to."""

import re

import numpy as np

from nmakit.headers.meaning import words_of
from nmakit.readers.findings import Findings
from nmakit.readers.readings.arrangements import could_compare
from nmakit.readers.readings.evidence import Evidence, mostly
from nmakit.readers.spellings import unified
from nmakit.readers.table import Column
from nmakit.text.words import listed

YEAR = re.compile(r"(?:19|20)[0-9]{2} ?[a-z]?")


def study_columns(evidence: Evidence) -> list[str]:
    """The columns that could name or number the studies, surest first."""
    citations = [
        name
        for name in evidence.named("comparator")
        if evidence.meanings[name].name in ("reference", "ref")
        and not (evidence.is_stated(name) or could_compare(evidence, name))
    ]
    return [
        name
        for name in evidence.named("study") + citations
        if not evidence.meanings[name].mark
        and (evidence.is_stated(name) or not evidence.table.columns[name].blank.all())
    ]


def naming_column(evidence: Evidence) -> str | None:
    """The surest of them, unless it only numbers the rows and another has the arms together."""
    names = study_columns(evidence)
    if len(names) < 2 or evidence.is_stated(names[0]):
        return names[0] if names else None
    if evidence.is_text(names[0]) and "id" not in evidence.meanings[names[0]].name:
        return names[0]
    if any(evidence.meanings[name].mark for name in evidence.named("treatment")):
        return names[0]
    if any(evidence.meanings[name].plain for name in evidence.named("comparator")):
        return names[0]

    def groups_rows(name: str) -> bool:
        codes = filled_down(evidence.table.columns[name]).codes
        return mostly(np.bincount(codes)[codes] > 1)

    return next(filter(groups_rows, names), names[0])


def is_year(evidence: Evidence, header: str) -> bool:
    column = evidence.table.columns[header]
    if not {"year", "yr", "date", "published", "pubyear"} & set(words_of(header)):
        return False
    return mostly(column.where(YEAR.fullmatch), ~column.blank)


def filled_down(column: Column) -> Column:
    """Names typed once for several rows, as merged cells leave them.

    Only where no name is typed on two rows running: otherwise a blank may be a name forgotten.
    """
    blank = column.blank
    if not blank.any() or ((np.diff(column.codes) == 0) & ~blank[1:]).any():
        return column
    return column.take(np.maximum.accumulate(np.where(blank, 0, np.arange(len(blank))))).compacted()


def respelt(study: Column, found: Findings) -> Column:
    """Where a row is an arm, a lone row belongs to the study that it differs from only by case."""
    rows = np.bincount(study.codes)
    if rows.min() > 1:
        return study
    study, notes = unified(study, "study", lambda codes: bool(rows[codes].min() == 1))
    found.notes += notes
    return study


def note_trimmed(column: Column, what: str, found: Findings) -> None:
    if column.trimmed and len(column.trimmed) <= 20:
        names = listed(column.trimmed)
        found.note("trimmed", f"Stray spaces were trimmed from {what} names: {names}.")
    elif column.trimmed:
        found.note("trimmed", f"Stray spaces were trimmed from the {what} names.")
