"""Rows that sum or pool the others, and would count their patients twice."""

import re

import numpy as np

from nmakit.arrays import Bools, Floats
from nmakit.network.read_error import choice
from nmakit.readers.cells.labels import labelled_as_total
from nmakit.readers.sheet import Sheet
from nmakit.text.words import listed

# Among few or tiny trials, one can match the others' sums by chance: 50 + 50 patients against 100,
# and then the events in both arms. These bounds on a match that leaves no doubt are judgements.
_LEAST_TRIALS_SUMMED = 3
_LEAST_PATIENTS_SUMMED = 100


def without_totals(sheet: Sheet) -> Sheet:
    """The sheet without such rows. A trial may be called TOTAL, so numbers are tested too."""
    n, events = (sheet.counts(role, sheet.layout.arm_numbers[0]) for role in ("n", "events"))
    of_table = _called_totals(sheet, n)
    of_table |= _sums_of_the_rest(sheet, n, events, of_table)
    skip = of_table | _of_a_study(sheet, n, events)
    if not skip.any() or skip.all():
        return sheet
    rows = np.flatnonzero(skip)[:20]
    treatment = sheet.treatments[0]
    labels = {f"'{(of_table[row] and sheet.study[row]) or treatment[row]}'": 0 for row in rows}
    sheet.issues.note(
        "totals-skipped",
        f"Totals of other rows were left out: {listed(labels)} on {sheet.table.place(*rows)}.",
    )
    return sheet.with_rows(~skip)


def _called_totals(sheet: Sheet, n: Floats) -> Bools:
    treatment = sheet.treatments[0].codes
    names = (text for column in sheet.treatments for text in column.texts)
    labelled = labelled_as_total(sheet.study, names)
    if not labelled.any():
        return labelled
    others = np.nan_to_num(np.where(labelled, 0, n))
    sums = np.bincount(treatment, others)
    smallest = np.full(len(sums), np.nan)
    np.fmin.at(smallest, treatment[~labelled], n[~labelled])
    for study in np.unique(sheet.study.codes[labelled]):
        rows, name = sheet.study.rows_of(study), sheet.study.texts[study]
        if ((n[rows] == sums[treatment[rows]]) | (n[rows] == others.sum())).all():
            continue
        if (n[rows] < smallest[treatment[rows]]).any():
            labelled[rows] = False
        elif name.isupper():
            labelled[rows] = False
            _ask_if_total(sheet, study)
    return labelled


def _sums_of_the_rest(sheet: Sheet, n: Floats, events: Floats, known: Bools) -> Bools:
    """Rows, whatever their label, whose n and events sum their treatment's other rows.

    If that could be chance, it is asked about, unless a year or a final number names a trial.
    """
    study, treatment = sheet.study.codes, sheet.treatments[0].codes
    half = (2 * n == np.bincount(treatment, n)[treatment]) & (events > 0)
    half &= 2 * events == np.bincount(treatment, events)[treatment]
    trials = np.zeros(study.max() + 1, dtype=np.intp)
    np.maximum.at(trials, study, np.bincount(treatment)[treatment] - 1)
    matches = (np.bincount(study, ~half | known) == 0) & (np.bincount(study) > 0) & (trials > 1)
    sure = (trials >= _LEAST_TRIALS_SUMMED) & (np.bincount(study, n) >= _LEAST_PATIENTS_SUMMED)
    for doubtful in np.flatnonzero(matches & ~sure).tolist():
        if not re.search(r"\d{4}|\d$", sheet.study.texts[doubtful]):
            _ask_if_total(sheet, doubtful)
    return np.asarray((matches & sure)[study])


def _ask_if_total(sheet: Sheet, study: int) -> None:
    rows, name = sheet.study.rows_of(study), sheet.study.texts[study]
    sheet.issues.ask(
        f"Is {name} ({sheet.table.place(*rows)}) a trial, or a total of other rows?",
        [choice("It is a total", drop_studies=[name])],
        sheet.table.cells(rows, sheet.layout.headers["study", 0]),
        f"If it is a trial, add its year to its name, as in '{name} 2015'.",
    )


def _of_a_study(sheet: Sheet, n: Floats, events: Floats) -> Bools:
    """Rows such as "Total" among a study's arms, whose counts are the sums of theirs."""
    labelled = labelled_as_total(sheet.treatments[0]) & (sheet.layout.shape == "arms")
    if not labelled.any():
        return labelled
    study, others = sheet.study.codes, np.where(labelled, 0, n)
    of_study = n == np.bincount(study, others)[study]
    of_study &= ~(abs(events - np.bincount(study, np.where(labelled, 0, events))[study]) > 0)
    several = np.bincount(study, ~labelled)[study] > 1
    return np.asarray(labelled & several & (of_study | (n == others.sum())))
