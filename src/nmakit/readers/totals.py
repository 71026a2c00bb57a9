"""Rows that sum or pool the others, and would count their patients twice."""

import re
from collections.abc import Iterable

import numpy as np

from nmakit.arrays import Bools, Floats
from nmakit.network.read_error import choice
from nmakit.readers.arms import Sheet
from nmakit.readers.table import Column
from nmakit.text.words import listed

_SUMMING = re.compile(
    r"\b(?:(?:sub-?)?totals?|sum|overall|pooled|summary|combined|all|both|meta-analysis|[fr]e model"
    r"|(?:fixed|random|common)[- ]effects?|weighted (?:average|mean)|nma|mtc"
    r"|(?:network|(?:in)?direct|mixed) (?:estimate|evidence|(?:treatment )?comparison))\b"
)
_STEMS = (
    "total",
    "sum",
    "all",
    "pooled",
    "combined",
    "both",
    "meta",
    "model",
    "effect",
    "weighted",
    "estimate",
    "evidence",
    "comparison",
    "nma",
    "mtc",
)
_BESIDE = re.compile(
    r"\(.*\)|\b(?:grand|of|for|the|across|vs|versus|studies|trials|arms|groups|data|model|estimate"
    r"|effect|result|analysis|patients|participants|events|fixed|random|or|rr|hr|s?md"
    r"|network|(?:in)?direct|pairwise|bayesian|frequentist|results|estimates"
    r"|d\+?l|i-?v|m-?h|peto|reml|[fr]e|mantel.haenszel|dersimonian.laird|inverse.variance)\b"
    r"|[0-9]+ ?% ?ci\b|\b[\w-]+ ?[=<] ?[0-9.]+|\W"
)
# With fewer, a trial could match the others' sums by chance.
_LEAST_SUMMED = 3


def is_total(label: str, treatments: Iterable[str] = ()) -> bool:
    """Whether a label only says that it is a total: "Overall (I2 = 0%)", "Subtotal Placebo"."""
    rest, said = _SUMMING.subn(" ", label.casefold())
    for name in sorted(treatments, key=len, reverse=True) if said else ():
        rest = (
            re.sub(rf"(?<!\w){re.escape(name.casefold())}(?!\w)", " ", rest) if name[2:] else rest
        )
    return bool(said) and not _BESIDE.sub("", rest)


def without_totals(sheet: Sheet) -> Sheet:
    """A trial may be called TOTAL, and an arm Combined, so their numbers are tested too."""
    n, events = (_counts(sheet, role) for role in ("n", "events"))
    of_table = _called_totals(sheet, n) | _sums_of_the_rest(sheet, n, events)
    skip = of_table | _of_a_study(sheet, n, events)
    if not skip.any() or skip.all():
        return sheet
    rows = np.flatnonzero(skip)[:20]
    treatment = sheet.treatment(sheet.layout.arm_numbers[0])
    labels = {f"'{(of_table[row] and sheet.study[row]) or treatment[row]}'": 0 for row in rows}
    sheet.found.note(
        "totals-skipped",
        f"Totals of other rows were left out: {listed(labels)} on {sheet.table.place(*rows)}.",
    )
    return sheet.with_rows(~skip)


def _counts(sheet: Sheet, role: str) -> Floats:
    """Of each row's first arm, and NaN where there is no number."""
    header = sheet.layout.headers.get((role, sheet.layout.arm_numbers[0]))
    if header is None:
        return np.full(len(sheet.table), np.nan)
    values = sheet.numbers.read(sheet.table.columns[header], whole=True)
    return np.where(np.isfinite(values), values, np.nan)


def _labelled(column: Column, treatments: Iterable[str] = ()) -> Bools:
    joined = "\n".join(column.texts.tolist()).casefold()
    if not any(stem in joined for stem in _STEMS):  # Far quicker than the pattern.
        return np.zeros(len(column.codes), dtype=bool)
    names = list(treatments)
    return column.where(lambda text: is_total(text, names))


def _called_totals(sheet: Sheet, n: Floats) -> Bools:
    treatment = sheet.treatment(sheet.layout.arm_numbers[0]).codes
    names = (text for k in sheet.layout.arm_numbers for text in sheet.treatment(k).texts)
    labelled = _labelled(sheet.study, names)
    if not labelled.any():
        return labelled
    others = np.nan_to_num(np.where(labelled, 0, n))
    sums = np.bincount(treatment, others)
    smallest = np.full(len(sums), np.nan)
    np.fmin.at(smallest, treatment[~labelled], n[~labelled])
    for study in np.unique(sheet.study.codes[labelled]):
        rows, name = sheet.rows_of(study), sheet.study.texts[study]
        if ((n[rows] == sums[treatment[rows]]) | (n[rows] == others.sum())).all():
            continue
        if (n[rows] < smallest[treatment[rows]]).any():
            labelled[rows] = False
        elif name.isupper():
            labelled[rows] = False
            sheet.found.ask(
                f"Is {name} ({sheet.table.place(*rows)}) a trial, or a total of other rows?",
                [choice("It is a total", drop_studies=[name])],
                sheet.table.cells(rows, sheet.layout.headers["study", 0]),
                f"If it is a trial, add its year to its name, as in '{name} 2015'.",
            )
    return labelled


def _sums_of_the_rest(sheet: Sheet, n: Floats, events: Floats) -> Bools:
    """Under any label: rows whose n and events are those of all their treatment's other rows."""
    study, treatment = sheet.study.codes, sheet.treatment(sheet.layout.arm_numbers[0]).codes
    half = (2 * n == np.bincount(treatment, n)[treatment]) & (events > 0)
    half &= 2 * events == np.bincount(treatment, events)[treatment]
    summed = np.bincount(study, np.bincount(treatment)[treatment] - 1) - np.bincount(study) + 1
    return np.asarray(((np.bincount(study, ~half) == 0) & (summed >= _LEAST_SUMMED))[study])


def _of_a_study(sheet: Sheet, n: Floats, events: Floats) -> Bools:
    """A row such as "Total" among a study's arms, whose counts are the sums of theirs."""
    if sheet.layout.shape != "arms" or not (labelled := _labelled(sheet.treatment(0))).any():
        return np.zeros(len(sheet.table), dtype=bool)
    study, others = sheet.study.codes, np.where(labelled, 0, n)
    of_study = n == np.bincount(study, others)[study]
    of_study &= ~(abs(events - np.bincount(study, np.where(labelled, 0, events))[study]) > 0)
    several = np.bincount(study, ~labelled)[study] > 1
    return np.asarray(labelled & several & (of_study | (n == others.sum())))
