"""Treatments that have no column of their own: Stata's dA, nA, dB, nB, and cells of "A vs B"."""

import re
from dataclasses import replace
from typing import NoReturn

import numpy as np

from nmakit.headers.vocabulary import FIRST_SIDE, OF_PATIENTS, OF_RESULTS, ROLE_OF, SECOND_SIDE
from nmakit.network.read_error import choice
from nmakit.readers.layout import Slot
from nmakit.readers.readings.arrangements import VERSUS
from nmakit.readers.readings.evidence import Evidence, mostly
from nmakit.readers.readings.studies import is_year
from nmakit.readers.table import Column
from nmakit.text.cells import MISSING
from nmakit.text.words import listed

_ROLE = "(?P<role>events?|responders|total|mean|sd|se|d|r|n)"
_FORMS = [
    re.compile(form, re.IGNORECASE)
    for form in (f"{_ROLE}[_. ]?(?P<arm>.+)", f"(?P<arm>.+)[_. ]{_ROLE}")
]
_COMPLETE = ({"events", "n"}, {"mean", "sd", "n"}, {"mean", "se"})


def with_treatment_columns(evidence: Evidence) -> Evidence:
    """With a column, and a stated role, for each treatment that the table names in such a way."""
    if any(name for (role, _), name in evidence.stated.items() if role == "treatment"):
        return evidence
    named = [k for k in evidence.meanings.values() if k.role == "treatment" and k.plain]
    if any(known.mark for known in named):
        return evidence
    return (not named and _from_comparisons(evidence)) or _from_suffixes(evidence) or evidence


def _extended(evidence: Evidence, columns: dict[str, Column], slots: dict[Slot, str]) -> Evidence:
    table = replace(evidence.table, columns={**evidence.table.columns, **columns})
    stated = {slot: name for slot, name in evidence.stated.items() if slot[0] != "treatment"}
    return replace(evidence, table=table, stated=slots | stated)


def _from_comparisons(evidence: Evidence) -> Evidence | None:
    fitting = [
        name
        for name, column in evidence.table.columns.items()
        if VERSUS.search(column[0])
        and column.where(lambda text: len(VERSUS.split(text)) == 2)[~column.blank].all()
    ]
    if len(fitting) != 1 or evidence.options.ordered:
        return None
    column = evidence.table.columns[fitting[0]]
    sides = np.array([[*VERSUS.split(text), ""][:2] for text in column.texts], dtype=object)
    names = f"{fitting[0]} (first)", f"{fitting[0]} (second)"
    columns = {
        name: Column.of_texts(sides[:, k]).take(column.codes) for k, name in enumerate(names)
    }
    return _extended(evidence, columns, {("treatment", 0): names[0], ("comparator", 0): names[1]})


def suffixed_arms(evidence: Evidence) -> dict[str, dict[str, str]]:
    """Each role's column, by the name in its header; empty unless a row is a study of such arms."""
    if mostly(evidence.sizes > 1):
        return {}
    return _headed_arms(evidence, _FORMS[0]) or _headed_arms(evidence, _FORMS[1])


def _headed_arms(evidence: Evidence, form: re.Pattern[str]) -> dict[str, dict[str, str]]:
    arms: dict[str, dict[str, str]] = {}
    for name in evidence.table.columns:
        is_arms = not evidence.meanings[name].words & (OF_PATIENTS | OF_RESULTS)
        if is_arms and (match := form.fullmatch(name)) and not evidence.is_stated(name):
            roles = arms.setdefault(match["arm"], {})
            if roles.setdefault(ROLE_OF[match["role"].casefold()], name) != name:
                return {}
    kinds = [kind for kind in _COMPLETE if sum(kind <= roles.keys() for roles in arms.values()) > 1]
    if not kinds or len({"events" in kind for kind in kinds}) > 1:
        return {}
    return {suffix: roles for suffix, roles in arms.items() if kinds[0] <= roles.keys()}


def _ask_where_named(evidence: Evidence, suffixes: list[str], column: str) -> NoReturn:
    evidence.found.ask(
        f"What names the treatments? For {evidence.whose(0)} it could be:",
        [
            choice(evidence.shown(0, [column]), columns={"treatment": column}),
            choice(f"The headers: {listed(suffixes)}", columns={"treatment": ""}),
        ],
        evidence.cells(0, [column]),
    )
    evidence.found.stop()


def _from_suffixes(evidence: Evidence) -> Evidence | None:
    arms = suffixed_arms(evidence)
    if not arms or evidence.options.ordered:
        return None
    columns = evidence.table.columns
    present = np.array(
        [
            np.any([~columns[name].among(MISSING) for name in roles.values()], axis=0)
            for roles in arms.values()
        ]
    )
    # Arms that are only counted off fill a row from the left, and are named somewhere else.
    gaps = bool((~present[:-1] & present[1:]).any())
    counted_off = all(
        len(suffix) == 1 or suffix.casefold() in FIRST_SIDE | SECOND_SIDE for suffix in arms
    )
    own = {name for roles in arms.values() for name in roles.values()}
    could_be_names = [
        name
        for name in columns.keys() - own
        if evidence.meanings[name].role != "study"
        and evidence.is_label(name)
        and not is_year(evidence, name)
    ]
    in_doubt = could_be_names if counted_off else evidence.named("treatment")
    gaps &= len(arms) > 2  # Of two arms, a gap is only a result that was not reported.
    confirmed = evidence.stated.get(("treatment", 0)) == ""
    rivals = [name for name in evidence.named("treatment") if evidence.is_text(name)]
    if gaps and rivals and not confirmed:  # The suffixes may as well be outcomes.
        _ask_where_named(evidence, list(arms), rivals[0])
    if not (gaps or confirmed) and (in_doubt or (counted_off and len(arms) > 2)):
        return None
    added: dict[str, Column] = {}
    slots: dict[Slot, str] = {}
    for arm, (suffix, roles) in enumerate(arms.items(), start=1):
        slots |= {(role, arm): name for role, name in roles.items()}
        slots["treatment", arm] = name = f"{suffix} (from the headers)"
        texts = np.array(["", suffix], dtype=object)
        added[name] = Column(present[arm - 1].astype(np.intp), texts).compacted()
    return _extended(evidence, added, slots)
