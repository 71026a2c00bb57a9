"""Arms and comparisons that have no result, left out on request while the rest of a trial stays."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from nmakit.arrays import Bools
from nmakit.readers.cells.printed_effects import with_intervals
from nmakit.readers.sheet import Sheet
from nmakit.text.cells import MISSING, is_unreported
from nmakit.text.words import listed

_OUTCOME = "the outcome"
Lacks = NDArray[np.object_]
"""What each arm or row does not report, or "" if it is whole."""


def without_unreported(sheet: Sheet) -> Sheet:
    numbers, study = sheet.layout.arm_numbers, sheet.study.codes
    names = np.array([sheet.treatment(k).by_row for k in numbers])
    lacks = np.array([_of_arm(sheet, arm) for arm in numbers])
    present = np.ones(lacks.shape, dtype=bool)
    if sheet.layout.shape == "studies":
        present = ~np.array([sheet.treatment(arm).missing for arm in numbers]) | (lacks == "")
    if sheet.layout.shape == "pairs":
        lacks = np.where(lacks[:1] != "", lacks[:1], lacks[1:])
        names, present = names[:1] + " against " + names[1:], present[:1]
    if sheet.layout.has("diff", "ratio"):
        lacks = _with_effects(sheet, lacks, present)
    gone = present & (lacks != "")
    left = np.bincount(study, (present & ~gone).sum(axis=0))
    needed = 1 if sheet.layout.shape == "pairs" else 2
    dropped = (left < needed) & (np.bincount(study, gone.sum(axis=0)) > 0)
    reasons: dict[str, list[int]] = {}
    for each in np.flatnonzero(np.bincount(study, gone.any(axis=0))).tolist():
        rows = sheet.study.rows_of(each)
        own, missing = gone[:, rows], lacks[:, rows]
        what, who = listed(dict.fromkeys(missing[own])), listed(names[:, rows][own])
        if not dropped[each]:
            sheet.issues.note(
                "arms-dropped",
                f"In {sheet.study.texts[each]}, {who} {'was' if own.sum() == 1 else 'were'} "
                f"dropped for not reporting {what}. The rest of the trial was kept.",
            )
        else:
            whose = f" for {who}, which leaves one arm" if left[each] else ""
            reasons.setdefault(f"for not reporting {what}{whose}", []).append(each)
    whole = sheet
    gone &= ~dropped[study]
    labels = sheet.study.texts
    sheet = _emptied(sheet, gone) if sheet.layout.shape == "studies" else sheet.with_rows(~gone[0])
    for why, studies in reasons.items():
        sheet = sheet.without(sheet.study.among(labels[studies]), why)
    if gone.any() and (lost := whole.treatments() - sheet.treatments()) & set(names[gone]):
        sheet.issues.note("treatments-lost", f"No remaining arm has {listed(sorted(lost))}.")
    return _with_marks_blank(sheet)


def _given(sheet: Sheet, role: str, arm: int) -> Bools:
    header = sheet.layout.headers.get((role, arm)) or (role == "time" and sheet.layout.header(role))
    if not header:
        return np.zeros(len(sheet.table), dtype=bool)
    return ~sheet.table[header].where(lambda text: text in MISSING or is_unreported(text))


def _of_arm(sheet: Sheet, arm: int) -> Lacks:
    """What each row lacks of this arm's own results."""
    layout = sheet.layout
    results = ("events", "mean", "category")
    heads = [role for role, k in layout.headers if k == arm and role.startswith(results)]
    given = np.zeros(len(sheet.table), dtype=bool)
    zero = ~given
    for role in heads:
        given = given | _given(sheet, role, arm)
        zero = zero & ((sheet.counts(role, arm) == 0) | ~_given(sheet, role, arm))
    lacks = np.full(len(given), "", dtype=object)
    size = next((role for role in ("exposure", "n", "time") if layout.has(role)), "n")
    if layout.has("mean"):
        has_se = _given(sheet, "se", arm)
        lacks[~has_se & ~_given(sheet, "n", arm)] = "the n"
        lacks[~has_se & ~_given(sheet, "sd", arm)] = "the sd" if layout.has("sd") else "the se"
    elif layout.has("events") or sheet.options.cumulative:
        lacks[~_given(sheet, size, arm)] = f"the {size}"
    lacks[~given] = _OUTCOME
    lacks[zero & given & (sheet.counts(size, arm) == 0)] = f"{_OUTCOME} (0 of 0)"
    return lacks


def _with_effects(sheet: Sheet, of_arms: Lacks, present: Bools) -> Lacks:
    """What each arm lacks, where it needs its effect or its own results, or is the baseline."""
    by_pair = sheet.layout.shape == "pairs"
    rows, study = len(sheet.table), sheet.study.codes
    given, precise, blank, has_se = np.zeros((4, *of_arms.shape), dtype=bool)
    for at, arm in enumerate([0] if by_pair else sheet.layout.arm_numbers):
        has_se[at] = _given(sheet, "se_diff", arm)
        precise[at] = has_se[at] | np.any(
            [_given(sheet, role, arm) for role in ("variance", "lower", "interval")], axis=0
        )
        blank[at] = True
        if header := sheet.layout.effect(arm):
            role = "diff" if ("diff", arm) in sheet.layout.headers else "ratio"
            column = sheet.table[header]
            if printed := with_intervals(column):
                column, precise[at] = printed.estimate, precise[at] | ~printed.lower.blank
            null = sheet.numbers.read(column) == (role == "ratio")
            blank[at] = column.missing | (null & ~precise[at] & (not by_pair))
            given[at] = _given(sheet, role, arm) & ~blank[at]
    lacks = np.where(given, np.where(precise, "", "the se"), _OUTCOME).astype(object)
    if sheet.layout.shape == "studies":
        lacks[0, blank[0]] = ""
    elif not by_pair:
        # Of several blank rows the baseline is the one with an se. Failing that, all stay to be
        # reported, since dropping the wrong one would change what the effects are against.
        known = np.bincount(study, (blank & has_se)[0])[study] == 1
        lacks[blank & (has_se | ~known)] = ""
    has_effects = np.bincount(study, given.any(axis=0))[study] > 0
    whole = np.bincount(study, (present & (of_arms != "")).any(axis=0))[study] == 0
    by_arms = ~has_effects | (whole & (sheet.options.prefer != "contrasts"))
    return np.where(np.broadcast_to(by_arms, (len(lacks), rows)), of_arms, lacks)


def _emptied(sheet: Sheet, gone: Bools) -> Sheet:
    """The sheet without some arms of rows that hold several."""
    columns = dict(sheet.table.columns)
    for (_, arm), header in sheet.layout.headers.items():
        if arm:
            columns[header] = columns[header].emptied(gone[sheet.layout.arm_numbers.index(arm)])
    return replace(sheet, table=replace(sheet.table, columns=columns))


def _with_marks_blank(sheet: Sheet) -> Sheet:
    """The sheet with any "NR" that remains made blank, since no result needs it."""
    columns = dict(sheet.table.columns)
    for (role, _), header in sheet.layout.headers.items():
        if role not in ("study", "treatment"):
            columns[header] = columns[header].emptied(columns[header].where(is_unreported))
    return replace(sheet, table=replace(sheet.table, columns=columns))
