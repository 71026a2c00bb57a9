"""Arms and comparisons that have no result, left out on request while the rest of a trial stays."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from nmakit.arrays import Bools
from nmakit.readers.cells.printed_effects import with_intervals
from nmakit.readers.sheet import Sheet
from nmakit.text.cells import MISSING, is_unreported
from nmakit.text.words import listed

_OUTCOME = "the outcome"

_PRECISIONS = ("se_diff", "variance", "lower", "interval")
Lacks = NDArray[np.object_]
"""What each arm or row does not report, or "" if it is whole."""


def without_unreported(sheet: Sheet) -> Sheet:
    shape, numbers, study = sheet.layout.shape, sheet.layout.arm_numbers, sheet.study.codes
    names = np.array([column.by_row for column in sheet.treatments])
    lacks = np.array([_of_arm(sheet, arm) for arm in numbers])
    present = np.ones(lacks.shape, dtype=bool)
    if shape == "studies":
        present = ~np.array([column.missing for column in sheet.treatments]) | (lacks == "")
    if shape == "pairs":
        lacks = np.where(lacks[:1] != "", lacks[:1], lacks[1:])
        names, present = names[:1] + " against " + names[1:], present[:1]
    if sheet.layout.has("diff", "ratio"):
        lacks = _with_effects(sheet, lacks, present)
    gone = present & (lacks != "")
    left = np.bincount(study, (present & ~gone).sum(axis=0))
    needed = 1 if shape == "pairs" else 2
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
    slots = sheet.layout.headers.items()
    if shape == "studies":
        sheet = _emptied(sheet, {name: gone[numbers.index(arm)] for (_, arm), name in slots if arm})
    else:
        sheet = sheet.with_rows(~gone[0])
    for why, studies in reasons.items():
        sheet = sheet.without(sheet.study.among(whole.study.texts[studies]), why)
    if gone.any() and (lost := whole.treatment_names() - sheet.treatment_names()) & set(
        names[gone]
    ):
        sheet.issues.note("treatments-lost", f"No remaining arm has {listed(sorted(lost))}.")
    # No result needs an "NR" that remains.
    results = [name for (role, _), name in slots if role not in ("study", "treatment")]
    return _emptied(sheet, {name: sheet.table[name].where(is_unreported) for name in results})


def _given(sheet: Sheet, role: str, arm: int) -> Bools:
    header = sheet.layout.headers.get((role, arm)) or (role == "time" and sheet.layout.header(role))
    if not header:
        return np.zeros(len(sheet.table), dtype=bool)
    return ~sheet.table[header].where(lambda text: text in MISSING or is_unreported(text))


def _of_arm(sheet: Sheet, arm: int) -> Lacks:
    """What each row lacks of this arm's own results."""
    layout, results = sheet.layout, ("events", "mean", *sheet.categories)
    each = np.array([_given(sheet, role, arm) for role in results])
    counts = np.array([sheet.counts(role, arm) for role in results])
    given, zero = each.any(axis=0), ((counts == 0) | ~each).all(axis=0)
    lacks = np.full(len(sheet.table), "", dtype=object)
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
    study = sheet.study.codes
    given, precise, blank, has_se = np.zeros((4, *of_arms.shape), dtype=bool)
    for at, arm in enumerate([0] if by_pair else sheet.layout.arm_numbers):
        has_se[at] = _given(sheet, "se_diff", arm)
        precise[at] = np.any([_given(sheet, role, arm) for role in _PRECISIONS], axis=0)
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
    return np.where(by_arms, of_arms, lacks)


def _emptied(sheet: Sheet, cells: Mapping[str, Bools]) -> Sheet:
    """The sheet with the cells that are marked under each header made blank."""
    columns = {header: sheet.table[header].emptied(marked) for header, marked in cells.items()}
    return replace(sheet, table=sheet.table.with_columns(columns))
