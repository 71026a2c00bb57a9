"""Studies whose labels say that they are part of another study in the table."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from nmakit.network.names import name_keys
from nmakit.network.read_error import choice
from nmakit.readers.rows.analysis_sets import EVERYONE, analysis_set
from nmakit.readers.sheet import Sheet
from nmakit.text.cells import MISSING
from nmakit.text.words import first_few

# Longer than any citation, and a bound on the work for a cell of prose.
_LONGEST_NAME = 200
_GAP = re.compile(r"[\s_,:;/(\[\u2013\u2014-]+")
# A bare hyphen or space joins the names of sister trials, such as "SOLO" and "SOLO-Heart".
_SETS_OFF = re.compile(r"[,:;(\[]|\s[\u2013\u2014-]")
_OF_A_PART = re.compile(
    r"\b(?:sub.?(?:groups?|sets?|study|analysis)|post.?hoc|interim|follow.?up|extension|only"
    r"|(?:wo)?men|(?:fe)?males?|elderly|older|younger|children|adults|aged?|weeks?|months?)\b",
    re.IGNORECASE,
)
# "(b)", "(study 2)", "(NCT01234567)" and "and Jones 2003" name another trial.
_OF_A_TRIAL = re.compile(
    r"(?:(?:study|trial|part|cohort|phase|exp\w*|no)\W*)?(?:[0-9]+[a-z]?|[a-z]|[ivx]+)"
    r"|.*[0-9]{4}.*",
    re.IGNORECASE,
)


def ask_if_subgroups(sheet: Sheet) -> None:
    """Ask about "Abel 2001 (women)" beside "Abel 2001", if they compare the same treatments."""
    names, header = sheet.study.texts.tolist(), sheet.layout.headers["study", 0]
    pairs = [
        (part, whole)
        for part, whole in _named_as_parts(names)
        if len(_treatments(sheet, part) & _treatments(sheet, whole)) > 1
    ]
    if not pairs:
        return
    parts, wholes = ([*dict.fromkeys(names[k] for k in side)] for side in zip(*pairs, strict=True))
    if "study" in sheet.layout.stated:
        text = (
            f"Patients are counted twice if {first_few(parts, 4)} and {first_few(wholes, 4)} have "
            "any in common. They were read as different trials."
        )
        sheet.issues.note("possible-subgroups", text, warning=True)
        return
    part, whole = (sheet.study.rows_of(study) for study in pairs[0])
    sheet.issues.ask(
        f"{parts[0]} ({sheet.table.place(*part)}) compares the same treatments as {wholes[0]} "
        f"({sheet.table.place(*whole)}). If it is part of that trial, together they count patients "
        "twice. Which are wanted?",
        [
            choice(f"Leave out {first_few(parts, 4)}", drop_studies=parts),
            choice(f"Leave out {first_few(wholes, 4)}", drop_studies=wholes),
            choice("All, as trials that have no patient in common", columns={"study": header}),
        ],
        sheet.table.cells(np.append(part, whole), header),
    )


def _named_as_parts(names: Sequence[str]) -> Iterator[tuple[int, int]]:
    """Each study whose name is another's followed by a remark, with that other."""
    joined = "\n".join(names).replace("_", " ")
    if not (_SETS_OFF.search(joined) or _OF_A_PART.search(joined) or analysis_set(joined)):
        return  # As for most tables, and far quicker than taking each name apart.
    wholes = {name.casefold(): study for study, name in enumerate(names)}
    remarked = []
    for study, name in enumerate(names):
        for gap in _GAP.finditer(name, endpos=_LONGEST_NAME):
            stem, rest = name[: gap.start()].casefold(), name[gap.end() :].rstrip(")]")
            if not rest or (_OF_A_TRIAL.fullmatch(rest) and not _OF_A_PART.search(rest)):
                continue
            if EVERYONE.fullmatch(rest):  # "Abel 2001 (ITT)" is the whole of Abel 2001.
                wholes.setdefault(stem, study)
            remarked.append((study, stem, gap[0], rest))
    for study, stem, gap_text, rest in remarked:
        if wholes.get(stem, study) != study and (
            _SETS_OFF.search(gap_text) or _OF_A_PART.search(rest) or analysis_set(rest)
        ):
            yield study, wholes[stem]


def _treatments(sheet: Sheet, study: int) -> set[str]:
    rows = sheet.study.rows_of(study)
    names = {sheet.treatment(arm)[row] for arm in sheet.layout.arm_numbers for row in rows}
    return set(name_keys(sorted(names - MISSING)))
