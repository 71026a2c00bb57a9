"""How a row may hold its arms: one alone, a treatment and its comparator, or several by number."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import groupby

import numpy as np

from nmakit.headers.meaning import EFFECT_ROLES
from nmakit.headers.vocabulary import FIRST_SIDE, LETTERS, SECOND_SIDE
from nmakit.network.read_error import choice
from nmakit.readers.layout import Shape, Slot, slot_name
from nmakit.readers.readings.evidence import Evidence, joint, mostly
from nmakit.text.cells import MISSING

VERSUS = re.compile(r"\s+(?:vs\.?|versus|v\.?)\s+", re.IGNORECASE)
SIDES = dict.fromkeys(FIRST_SIDE, 1) | dict.fromkeys(SECOND_SIDE, 2)


@dataclass(frozen=True, eq=False)
class Arrangement:
    """Where a row's treatments are.

    Attributes:
        treatments: For each arm, the columns that could name it, surest first. There may be none.
        marks: The arm that each mark in a header stands for.
        compared: Whether the arms are a treatment and its comparator.
        fits: Whether the values bear it out.
    """

    shape: Shape
    treatments: Mapping[int, list[str]]
    marks: Mapping[str, int] = field(default_factory=dict)
    compared: bool = False
    fits: bool = True

    @property
    def arms(self) -> list[int]:
        return sorted(self.treatments)

    @property
    def selected_by(self) -> dict[str, str]:
        """The entries of `columns=` that leave only this arrangement."""
        names = {
            slot_name(("treatment", arm), self.compared): names[0]
            for arm, names in self.treatments.items()
        }
        return names | ({"comparator": ""} if self.shape == "arms" else {})

    @property
    def named(self) -> bool:
        return all(self.treatments.values())


def arrangements(evidence: Evidence) -> list[Arrangement]:
    """Those that the headers allow, the more particular first."""
    found = [*_by_mark(evidence), *_by_side(evidence), _by_row(evidence)]
    if evidence.options.ordered:
        return found[-1:]
    if any(name and role == "treatment" and arm for (role, arm), name in evidence.stated.items()):
        return found[:1]
    if evidence.stated.get(("comparator", 0)):
        return [each for each in found if each.compared]
    if evidence.stated.get(("treatment", 0)):
        return [each for each in found if each.compared or each.shape == "arms"]
    return found


def _candidates(evidence: Evidence, role: str, mark: str = "") -> list[str]:
    names = [name for name in evidence.named(role) if evidence.meanings[name].mark == mark]
    if names and evidence.is_stated(names[0]):
        return names[:1]
    if len(names) == 1 and evidence.meanings[names[0]].plain:
        return names
    # "Arm" and "group" often only number a study's arms.
    fitting = [
        name
        for name in names
        if evidence.is_text(name)
        or (evidence.is_label(name) and evidence.meanings[name].name not in ("arm", "group"))
    ]
    return fitting or [name for name in names if evidence.meanings[name].plain]


def _by_row(evidence: Evidence) -> Arrangement:
    names = _candidates(evidence, "treatment")
    several = evidence.study is None or mostly(evidence.sizes[evidence.study.codes] > 1)
    if several and (len(names) > 1 or (names and evidence.meanings[names[0]].vague)):
        varying = [name for name in names if mostly(evidence.varies(name))]
        names = varying or [name for name in names if evidence.meanings[name].plain]
    return Arrangement("arms", {0: names}, fits=several)


def _by_side(evidence: Evidence) -> Iterator[Arrangement]:
    first = _first_side(evidence)
    second = _candidates(evidence, "comparator") or (
        [] if _candidates(evidence, "treatment", "a") else _candidates(evidence, "treatment", "c")
    )
    second = [name for name in second if could_compare(evidence, name)]
    marks = {known.mark for known in evidence.meanings.values() if known.role}
    by_sides = marks & FIRST_SIDE and marks & SECOND_SIDE
    has_effect = evidence.named(*EFFECT_ROLES)
    if not (second or by_sides or (has_effect and not mostly(evidence.sizes > 1))):
        return
    fits = True
    if first and second:
        one, two = (evidence.table.columns[names[0]] for names in (first, second))
        if len(evidence.sizes) < len(evidence.table):  # A row per arm, each naming the control?
            fits = not mostly(one.texts[one.codes] == two.texts[two.codes], share=0.25)
    yield Arrangement("pairs", {1: first, 2: second}, SIDES, compared=True, fits=fits)


def _first_side(evidence: Evidence) -> list[str]:
    return _candidates(evidence, "treatment") or _candidates(evidence, "treatment", "e")


def could_compare(evidence: Evidence, name: str) -> bool:
    """A "reference" may be a citation, and a "control" may be yes or no."""
    if evidence.is_stated(name):
        return True
    column, treatments = evidence.table.columns[name], _first_side(evidence)
    texts = set(column.texts.tolist()) - MISSING
    if {text.casefold() for text in texts} <= {"yes", "no", "y", "n", "true", "false"}:
        return False
    if not treatments:
        return evidence.meanings[name].plain
    shared = texts & set(evidence.table.columns[treatments[0]].texts)
    if shared and (evidence.is_text(name) or evidence.named(*EFFECT_ROLES)):
        return True
    if evidence.meanings[name].plain:
        return evidence.is_label(name)
    recurs = len(texts) <= max(len(evidence.sizes) / 2, 1)
    return recurs and evidence.is_text(name) and not any(map(VERSUS.search, texts))


def _by_mark(evidence: Evidence) -> Iterator[Arrangement]:
    """Arms that are numbered or lettered, in the treatments' headers or only in the outcome's."""
    outcome = ("events", "n", "mean", "sd")
    for roles in (("treatment",), outcome):
        used = {evidence.meanings[name].mark for name in evidence.named(*roles)}
        stated = any(role == "treatment" and arm for role, arm in evidence.stated)
        first = 0 if "0" in used and not stated else 1
        numbers = {mark: int(mark) + 1 - first for mark in used - {"0" * first} if mark.isdecimal()}
        letters = {mark: LETTERS.index(mark) + 1 for mark in used if mark in set(LETTERS)}
        for marks in (numbers, letters):
            if {1, 2} <= set(marks.values()) or (stated and marks is numbers and marks):
                yield _numbered(evidence, marks or {})
                return


def _numbered(evidence: Evidence, marks: dict[str, int]) -> Arrangement:
    from_one = not marks.keys() & {"a", "0"}
    marks = marks | ({"1": 1, "2": 2} if from_one else {})
    # An arm with results counts even if no column is known to name its treatment.
    for name in evidence.named("events", "mean"):
        known = evidence.meanings[name]
        if known.plain and known.arm == max(marks.values()) + 1 and from_one:
            marks[known.mark] = known.arm
    treatments = {arm: _candidates(evidence, "treatment", mark) for mark, arm in marks.items()}
    controls = _candidates(evidence, "comparator")
    if any(evidence.meanings[name].mark in SECOND_SIDE - {*marks} for name in evidence.named("n")):
        arm = max(treatments) + 1  # Intervention 1, intervention 2 and a control.
        treatments[arm] = controls or _candidates(evidence, "treatment", str(arm))
        marks = dict.fromkeys(SECOND_SIDE, arm) | marks
    if not any(treatments.values()) and (leading := _leading_labels(evidence, marks)):
        return Arrangement("pairs", leading, marks, compared=True)
    if _holds_pairs(evidence, treatments):
        marks = {mark: arm for mark, arm in marks.items() if arm <= 2}
        return Arrangement("pairs", {arm: treatments[arm] for arm in (1, 2)}, marks)
    return Arrangement("studies", treatments, marks)


def _leading_labels(evidence: Evidence, marks: Mapping[str, int]) -> dict[int, list[str]]:
    """In "Treatment, r1, n1, Control, r2, n2", each name stands before its own arm's columns."""
    labels = [_candidates(evidence, role)[:1] for role in ("treatment", "comparator")]
    order = [
        -1 - labels.index([name]) if [name] in labels else marks[known.mark]
        for name, known in evidence.meanings.items()
        if [name] in labels or (known.plain and known.role in ("n", "sd") and known.mark in marks)
    ]
    in_turn = [key for key, _ in groupby(order)] == [-1, 1, -2, 2]
    return {1: labels[0], 2: labels[1]} if in_turn else {}


def _holds_pairs(evidence: Evidence, treatments: Mapping[int, list[str]]) -> bool:
    """R's pairwise() appends the columns of a table with a row per study to its rows of pairs."""
    effects = [evidence.meanings[name] for name in evidence.named(*EFFECT_ROLES)]
    if len(treatments) == 2:
        seconds = [
            evidence.meanings[n] for n in evidence.meanings if _is_against_first(evidence, n)
        ]
        of_pairs = any(known.plain and not known.mark for known in effects)
        return not any(known.name == "y" or not of_pairs for known in seconds)
    third = treatments[sorted(treatments)[2]]
    if evidence.study is None or not third:
        return False
    has_third = ~evidence.table.columns[third[0]].among(MISSING)
    if not has_third.any():
        return any(known.plain and not known.mark for known in effects)
    return bool((evidence.sizes[evidence.study.codes][has_third] > 2).all())


def _is_against_first(evidence: Evidence, name: str) -> bool:
    """Like y2 or HR2, where the first arm has no such column, or only 0, 1 or nothing in it."""
    known = evidence.meanings[name]
    if not (known.plain and known.arm == 2 and (known.name == "y" or known.role in EFFECT_ROLES)):
        return False
    first = "1".join(name.rsplit("2", 1))
    if first not in evidence.table.columns:
        return True
    values = evidence.estimates(first)[0]
    return known.name != "y" and mostly(np.isnan(values) | np.isin(values, (0, 1)))


def settle_treatments(evidence: Evidence, arrangement: Arrangement) -> dict[Slot, str]:
    """The column for each arm that has one, with a question where that is in doubt."""
    headers = {}
    for arm, names in arrangement.treatments.items():
        if not names:
            continue
        headers["treatment", arm] = names[0]
        rivals = _rivals(evidence, names, arrangement.shape == "arms")
        if len(rivals) > 1:
            row, role = (
                evidence.telling_row(rivals),
                slot_name(("treatment", arm), arrangement.compared),
            )
            evidence.found.ask(
                f"Which column names the {role}? For {evidence.whose(row)} it could be:",
                [choice(evidence.shown(row, [name]), columns={role: name}) for name in rivals],
                evidence.cells(row, rivals),
            )
    return headers


def _rivals(evidence: Evidence, names: list[str], by_row: bool) -> list[str]:
    """One column for each way of grouping the arms. A name and its code are one way."""
    columns, surest = evidence.table.columns, evidence.meanings[names[0]]
    if evidence.is_stated(names[0]):
        return names[:1]
    if surest.vague and by_row:
        names = names + [name for name in could_name_arms(evidence) if name not in names]
    elif not surest.vague:
        # A column of just two values may only say which arm is the control.
        few = len(columns[names[0]].texts) == 2
        names = [
            name
            for name in names
            if name == names[0] or evidence.meanings[name].plain or (few and evidence.is_text(name))
        ]
    # Codes recur as names do, so a column of ever new numbers is something else.
    most = max(2 * len(columns[names[0]].texts), len(evidence.table) / 2)
    names = [name for name in names if len(columns[name].texts) <= most or evidence.is_text(name)]
    if len(names) == 1:
        return names
    groupings = {joint(columns[name].codes).tobytes(): name for name in reversed(names)}
    return [name for name in names if name in groupings.values()]


def could_name_arms(evidence: Evidence) -> list[str]:
    """Columns of names that recur, and that differ within most studies."""
    return [
        name
        for name, column in evidence.table.columns.items()
        if not evidence.is_stated(name)
        and evidence.meanings[name].role != "study"
        and not evidence.meanings[name].words & {"dose", "class", "route", "covar"}
        and evidence.is_text(name)
        and mostly(~column.blank, share=0.9)
        and mostly(evidence.varies(name))
        and (len(column.texts) < len(evidence.table) or len(evidence.table) < 6)
        and bool(np.any(column.codes))
    ]
