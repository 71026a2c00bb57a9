"""Rows under one name that are several trials, or one trial's patients counted several times."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations, islice

import numpy as np

from nmakit.arrays import Bools, Ints
from nmakit.headers.meaning import COVARIATE_PREFIX, folded, words_of
from nmakit.headers.vocabulary import OF_STACKS
from nmakit.network.names import name_keys
from nmakit.network.read_error import Choice, choice
from nmakit.readers.layout import Layout
from nmakit.readers.readings.evidence import Evidence, joint, kinds_within, mostly
from nmakit.readers.readings.populations import EVERYONE, analysis_set, in_several_sets
from nmakit.readers.readings.studies import YEAR, filled_down, is_year, study_columns
from nmakit.readers.spellings import unified
from nmakit.readers.table import Column
from nmakit.text.cells import MISSING
from nmakit.text.words import first_few, listed

_MOST_VALUES = 20
# Ids differ between all trials, and features such as a setting recur.
_OWN_VALUES = 0.8
_COMBINED = re.compile(r"\b(?:total|overall|pooled|combined|all|both|any)\b", re.IGNORECASE)
_REMARKS = frozenset({"comment", "comments", "note", "notes", "remark", "remarks"})


@dataclass(frozen=True, eq=False)
class Rows:
    """A table's rows by study, with what each is about.

    `parted_by` is the column that has told studies apart, which "one trial" must not undo.
    """

    evidence: Evidence
    layout: Layout
    study: Column
    parted_by: str = ""

    @cached_property
    def treatments(self) -> Ints:
        """(arms, rows) codes, for the first two arms of a row at most."""
        headers = [self.layout.headers["treatment", arm] for arm in self.layout.arm_numbers[:2]]
        stacked = Column.stacked([self.evidence.table.columns[name] for name in headers])
        keys = np.unique(name_keys(stacked.texts.tolist()), return_inverse=True)[1]
        return keys[stacked.codes].reshape(len(headers), -1)

    @cached_property
    def subject(self) -> Ints:
        """Alike for the rows of one study that are about the same treatments."""
        return joint(self.study.codes, *np.sort(self.treatments, axis=0))

    @cached_property
    def repeated(self) -> Bools:
        return np.asarray(np.bincount(self.subject)[self.subject] > 1)

    def column(self, header: str) -> Column:
        """With a value that was typed only on the first of its rows given to them all."""
        column = self.evidence.table.columns[header]
        return typed_once(column, self.study)

    def whole_trials(self, header: str) -> tuple[Bools, Bools]:
        """By study: whether the column varies in it, and parts it into what could be trials."""
        study, column = self.study.codes, self.column(header)
        varies = kinds_within(study, column.codes) > 1
        broken = column.among(MISSING)
        if self.layout.shape == "arms" and varies.any():
            part = joint(study, column.codes)
            broken |= kinds_within(part, self.treatments[0])[part] < 2
        return varies, varies & (np.bincount(study, broken) == 0)

    def share_patients(self, rows: Ints, header: str) -> bool:
        """Whether one study's parts have an arm in common, or all the same arms and sizes."""
        columns, parts = self.evidence.table.columns, self.column(header).codes
        arms: dict[int, set[tuple[str, ...]]] = {}
        for row, arm in ((row, arm) for row in rows for arm in self.layout.arm_numbers):
            names = [
                self.layout.headers.get((role, arm))
                for role in ("treatment", "n", "events", "mean")
            ]
            cells = tuple(columns[name][row] if name else "" for name in names)
            if cells[1] not in MISSING:
                arms.setdefault(parts[row], set()).add(cells)
        sizes = {frozenset(cells[:2] for cells in each) for each in arms.values()}
        distinct = set().union(*arms.values())
        return len(sizes) < len(arms) or len(distinct) < sum(map(len, arms.values()))


def typed_once(column: Column, study: Column) -> Column:
    first = np.append(True, np.diff(study.codes) != 0)
    if not column.blank.any() or column.blank[first].any():
        return column
    return filled_down(column)


def told_apart(evidence: Evidence, layout: Layout, study: Column) -> Column:
    """Each row's study, once ids and years have parted the trials that share a name."""
    stated = evidence.stated.get(("substudy", 0))
    if stated is not None:
        if stated:
            parts = kinds_within(study.codes, Rows(evidence, layout, study).column(stated).codes)
            study = _parted(Rows(evidence, layout, study), stated, parts > 1)
        rows = Rows(evidence, layout, study)
        if stated:
            _ask_if_stacked(rows, by_name=True)
        return study
    _note_several_outcomes(evidence, layout)
    keys = [name for name in study_columns(evidence) if name in layout.extras]
    keys = [name for name in keys if evidence.is_label(name)]
    study = _by_id(evidence, layout, study, keys)
    if len(study.texts) == len(study.codes):
        return study
    rows = Rows(evidence, layout, study)
    _ask_if_stacked(rows, by_name=True)
    evidence.found.stop_if_asked()
    years = [name for name in layout.extras if is_year(evidence, name)]
    for name in (*years, *keys, *evidence.named("substudy")):
        if (parted := _separate_trials(rows, name, name in years)).any():
            rows = replace(rows, study=_parted(rows, name, parted), parted_by=name)
    _ask_if_stacked(rows, by_name=False)
    if layout.shape == "arms" and not evidence.found.questions:
        _ask_if_two_trials(rows)
        _ask_if_arms_combined(rows)
    return rows.study


def _note_several_outcomes(evidence: Evidence, layout: Layout) -> None:
    """Each trial may have its own name for one outcome, so this is no refusal."""
    for name in (name for name in layout.extras if folded(name) in ("outcome", "endpoint")):
        texts = sorted(set(unified(evidence.table.columns[name], name)[0].texts) - MISSING)
        if len(texts) > 1 and evidence.is_text(name):
            text = f"Rows were read together whatever their '{name}': {first_few(texts, 4)}."
            # Means may be of one outcome on several scales.
            evidence.found.note("outcomes-pooled", text, warning=layout.has("events"))


def _by_id(evidence: Evidence, layout: Layout, label: Column, keys: list[str]) -> Column:
    """An id that joins rows of several names. In CINeMA's templates `study` is only a label."""
    ids = [name for name in keys if evidence.meanings[name].name in ("id", "studyid", "trialid")]
    header = layout.headers["study", 0]
    if not ids or evidence.is_stated(header):
        return label
    key = evidence.table.columns[ids[0]]
    named = ~label.blank
    if key.blank.any() or not named.any() or len(key.texts) in (1, len(key.codes)):
        return label
    names = kinds_within(key.codes[named], label.codes[named])
    in_cinema = (
        folded(layout.header("treatment", 1) or "") in ("t", "t1") and folded(ids[0]) == "id"
    )
    nested = kinds_within(label.codes[named], key.codes[named]).max() == 1
    if not (in_cinema or nested) or (names.max() == 1 and named.all()):
        return label
    # A name that has only one arm of its id cannot be a trial of its own.
    joined = named & np.isin(key.codes, np.flatnonzero(names > 1))
    lone = layout.shape == "arms" and (np.bincount(label.codes)[label.codes[joined]] == 1).any()
    if names.max() > 1 and not (in_cinema and mostly(names == 1) and lone):
        rows = np.flatnonzero(named & (key.codes == names.argmax()))
        labels = listed(dict.fromkeys(label[row] for row in rows[:6]))
        evidence.found.ask(
            f"Which column tells the studies apart? {labels} share "
            f"{evidence.shown(rows[0], ids[:1])}.",
            [
                choice("They are different trials", columns={"study": header}),
                choice("They are one trial", columns={"study": ids[0]}),
            ],
            evidence.table.cells(rows, header, ids[0]),
        )
        return label
    texts = key.texts.copy()
    texts[key.codes[named][::-1]] = label.texts[label.codes[named][::-1]]
    if names.max() > 1:
        evidence.found.note("studies-by-id", f"Rows with one '{ids[0]}' were read as one study.")
    return Column.of_texts(texts).take(key.codes)


def _separate_trials(rows: Rows, header: str, is_a_year: bool) -> Bools:
    """The studies that an id or a year shows beyond doubt to be several."""
    study, column = rows.study.codes, rows.column(header)
    varies, whole = rows.whole_trials(header)
    if not varies.any() or not mostly(whole, varies, 0.49):
        return whole & False
    if not is_a_year:
        numbers_rows = len(column.texts) == len(study)
        crosses = mostly(kinds_within(column.codes, study) > 1, share=0.3)
        if numbers_rows or (crosses and rows.layout.shape != "arms"):
            return whole & False
    order, ends = np.argsort(study, kind="stable"), np.append(0, np.cumsum(np.bincount(study)))
    for each in np.flatnonzero(whole):
        own = order[ends[each] : ends[each + 1]]
        arms = len(np.unique(rows.treatments[:, own]))
        every_pair = len(own) == arms * (arms - 1) // 2 and not rows.repeated[own].any()
        if (rows.layout.shape == "pairs" and every_pair) or rows.share_patients(own, header):
            whole[each] = False
    return whole


def _parted(rows: Rows, header: str, studies: Bools) -> Column:
    study, column = rows.study, rows.column(header)
    inside = np.flatnonzero(studies[study.codes])
    if not len(inside):
        return study
    form = "{0} {2}" if is_year(rows.evidence, header) else "{0} ({1} {2})"
    names = study.texts[study.codes]
    names[inside] = [form.format(study[row], header, column[row] or "blank") for row in inside]
    parts = list(dict.fromkeys(names[inside]))
    shown = listed(parts if len(parts) <= 10 else [*parts[:8], f"{len(parts) - 8} more"])
    rows.evidence.found.note(
        "studies-told-apart", f"Column '{header}' tells apart studies with one name: {shown}."
    )
    return Column.of_texts(names)


def _ask_if_stacked(rows: Rows, *, by_name: bool) -> None:
    """`by_name` looks only at columns called outcome, time point, subgroup and the like."""
    if not rows.repeated.any():
        return
    evidence, layout = rows.evidence, rows.layout
    remarks = [layout.headers.get((role, 0)) for role in ("time", "measure")]
    ranked = []
    for name in (*layout.extras, *filter(None, remarks)):
        words, column = set(words_of(name)), rows.column(name)
        if "dose" in words or name.startswith(COVARIATE_PREFIX):
            continue
        if len(evidence.options.where.get(name, ())) == 1:
            continue
        parted = rows.repeated & (kinds_within(rows.subject, column.codes)[rows.subject] > 1)
        if not parted.any():
            continue
        named = bool(words & OF_STACKS) and not words & _REMARKS
        if not named and (sets := in_several_sets(rows.subject, column)).any():
            # These wait until ids and years have parted the trials, unless the user has.
            parted, named = sets, ("substudy", 0) in evidence.stated
        elif layout.shape == "arms":
            whole = rows.whole_trials(name)[1][rows.study.codes]
            by_value = parted & (whole | _is_blank_or_whole(rows, column))
            # A treatment's two arms may well differ in their length, but not in their outcome.
            parted = (
                parted if named and evidence.is_text(name) and not words & _LENGTHS else by_value
            )
        elif not named and not (evidence.is_label(name) and len(column.texts) < len(column.codes)):
            continue
        if parted.any() and named == by_name:
            ranked.append(
                (-parted.sum(), not evidence.is_text(name), len(column.texts), name, parted)
            )
    if ranked:
        *_, name, parted = min(ranked, key=lambda each: each[:4])
        _ask_which_rows(rows, name, parted)
    elif not by_name and layout.shape == "arms" and len(rows.study.texts) > 1:
        _ask_if_all_repeat(rows)


_LENGTHS = OF_STACKS - {
    "outcome",
    "outcomes",
    "endpoint",
    "subgroup",
    "population",
    "analysis",
    "timepoint",
}


def _is_blank_or_whole(rows: Rows, column: Column) -> Bools:
    """For the rows of studies whose every part, the blank one too, compares treatments."""
    part = joint(rows.study.codes, column.codes)
    alone = kinds_within(part, rows.treatments[0])[part] < 2
    return np.asarray(np.bincount(rows.study.codes, alone)[rows.study.codes] == 0)


def _ask_which_rows(rows: Rows, header: str, parted: Bools) -> None:
    evidence, study = rows.evidence, rows.study
    column = unified(rows.column(header), header)[0]
    first = int(parted.argmax())
    twins = np.flatnonzero(rows.subject == rows.subject[first])
    words, stacked = set(words_of(header)), np.unique(column.codes[parted])
    of_sets = any(analysis_set(column[row]) for row in twins)
    remedy = ""
    if words & _REMARKS or (of_sets and not words & OF_STACKS):
        choices = _leaving_out_rivals(rows, header, column, twins)
        if len(choices) < 2:
            remedy = f"To choose others, fill in '{header}' alike for every arm of an analysis."
        overlap = of_sets
    else:
        choices = _one_value_each(rows, header, column, stacked)
        overlap = any(EVERYONE.fullmatch(column.texts[code]) for code in stacked)
    sampled = [np.flatnonzero(study.codes == each) for each in np.unique(study.codes[parted])[:20]]
    shared = np.array([rows.share_patients(own, header) for own in sampled])
    could_be_apart = not (words & OF_STACKS - {"subgroup", "population", "stratum"} or overlap)
    # Two real trials may well be of one size, but not under name after name.
    if could_be_apart and not (mostly(shared) and (words & OF_STACKS or shared.sum() > 1)):
        says = "Every row, as separate trials that have no patient in common"
        choices.append(choice(says, columns={"substudy": header}))
        if rows.layout.shape == "arms" and not words & OF_STACKS:
            says = "Every row, as arms of one trial that have no patient in common"
            choices.append(choice(says, columns={"substudy": rows.parted_by}))
    about = " and ".join(
        evidence.table.columns[rows.layout.headers["treatment", arm]][first]
        for arm in rows.layout.arm_numbers[:2]
    )
    values = listed(dict.fromkeys(f"'{column[row]}'" for row in twins[:5]))
    evidence.found.ask(
        f"{study[first]} has {about} on {evidence.table.place(*twins[:5])}, where column "
        f"'{header}' is {values}. Taken together they could count patients twice. Which rows are "
        "wanted?",
        choices,
        evidence.table.cells(twins, header),
        remedy,
    )


def _share_of_studies(rows: Rows, kept: Bools) -> str:
    return f"{len(np.unique(rows.study.codes[kept]))} of {len(rows.study.texts)} studies"


def _one_value_each(rows: Rows, header: str, column: Column, stacked: Ints) -> list[Choice]:
    uses = np.bincount(column.codes, minlength=len(column.texts))
    choices = []
    for code in sorted(stacked.tolist(), key=lambda code: (-uses[code], code))[:_MOST_VALUES]:
        text, share = str(column.texts[code]), _share_of_studies(rows, column.codes == code)
        says = f"Only where '{header}' is {text or 'empty'}, in {share}"
        choices.append(choice(says, where={header: text}))
    return choices


def _leaving_out_rivals(rows: Rows, header: str, column: Column, twins: Ints) -> list[Choice]:
    """A remark is about its own trial, so trials with any other remark, or none, are kept."""
    rivals = list(dict.fromkeys(column[row] for row in twins))
    own = rows.study.codes == rows.study.codes[twins[0]]
    choices = []
    for text in rivals[:_MOST_VALUES]:
        dropped = [rival for rival in rivals if rival != text]
        kept = ~column.among(dropped)
        # Each arm must be left, and only those with this remark may still be repeated.
        others = np.bincount(rows.subject[own & kept & ~column.among([text])], minlength=1)
        if others.max() > 1 or set(rows.subject[own]) - set(rows.subject[own & kept]):
            continue
        values = column.take(kept).compacted().texts.tolist()
        says = (
            f"Those where it is {text or 'empty'}, leaving out every row where it is "
            f"{' or '.join(each or 'empty' for each in dropped)}, which keeps "
            f"{_share_of_studies(rows, kept)}"
        )
        choices.append(choice(says, where={header: values if values[1:] else text}))
    return choices


def _ask_if_two_trials(rows: Rows) -> None:
    """A column of any name that has a value of its own for each trial, and two for some study."""
    evidence, study = rows.evidence, rows.study
    sizes = np.bincount(study.codes)
    if len(sizes) < 3 or sizes.max() < 4:
        return
    for name in (name for name in rows.layout.extras if not evidence.meanings[name].of_patients):
        column = rows.column(name)
        varies, whole = rows.whole_trials(name)
        if (
            not whole.any()
            or (varies != whole).any()
            or mostly(varies)
            or not evidence.is_label(name)
        ):
            continue
        parts = kinds_within(study.codes, column.codes).sum()
        if len(column.texts) > _OWN_VALUES * parts or mostly(column.where(YEAR.fullmatch)):
            own = np.flatnonzero(study.codes == whole.argmax())
            values = listed(dict.fromkeys(f"'{column[row]}'" for row in own))
            evidence.found.ask(
                f"Is {study[own[0]]} ({evidence.table.place(*own)}) one trial or several? Column "
                f"'{name}' is {values} there, but has one value in most studies.",
                [
                    choice(f"Several, which '{name}' tells apart", columns={"substudy": name}),
                    choice(f"One trial of {len(own)} arms", columns={"substudy": rows.parted_by}),
                ],
                evidence.table.cells(own, name),
            )
            return


def _ask_if_arms_combined(rows: Rows) -> None:
    """Papers report "All active doses" beside the doses themselves."""
    evidence, headers = rows.evidence, rows.layout.headers
    treatment = evidence.table.columns[headers["treatment", 0]]
    labelled = treatment.where(_COMBINED.search)
    if not labelled.any() or ("n", 0) not in headers:
        return
    names = [headers[role, 0] for role in ("n", "events") if (role, 0) in headers]
    counts = np.array([evidence.values(name, "n") for name in names])
    sums = {}
    for row in np.flatnonzero(labelled).tolist():
        others = np.flatnonzero((rows.study.codes == rows.study.codes[row]) & ~labelled).tolist()
        # It covers the arms but the controls, of which there are two at most.
        for part in (
            p for out in range(3) for p in combinations(others, max(len(others) - out, 2))
        ):
            if (counts[:, part].sum(axis=1) == counts[:, row]).all():
                sums[row] = part
    for row, part in islice(sums.items(), 1):
        dropped = {treatment[each] for each in sums}
        kept = [text for text in treatment.texts.tolist() if text not in dropped]
        everywhere = treatment.among(dropped).sum() == len(sums)
        evidence.found.ask(
            f"{treatment[row]} in {evidence.whose(row)} has {evidence.shown(row, names)}, the sum "
            f"of {listed(treatment[each] for each in part)}. Are they the same patients?",
            [choice("Yes: leave such rows out", where={headers["treatment", 0]: kept})]
            * bool(everywhere)
            + [choice("No: it is an arm of its own", columns={"substudy": rows.parted_by})],
            evidence.table.cells([row, *part], *names),
            "" if everywhere else "If so, delete the row.",
        )


def _ask_if_all_repeat(rows: Rows) -> None:
    """Stacked tables that no column tells apart."""
    study = rows.study.codes
    doubled = np.bincount(study, ~rows.repeated) == 0
    if not mostly(doubled):
        doubled &= _has_sizes_again(rows)
    if doubled.any():
        twins = np.flatnonzero(rows.subject == rows.subject[doubled[study].argmax()])
        rows.evidence.found.ask(
            f"{rows.study[twins[0]]} has each of its treatments more than once, as on "
            f"{rows.evidence.table.place(*twins[:5])}.",
            [
                choice(
                    "They are separate arms, with no patient in common",
                    columns={"substudy": rows.parted_by},
                )
            ],
            rows.evidence.table.cells(twins),
            "If they are several outcomes or time points, add a column that says which is which.",
        )


def _has_sizes_again(rows: Rows) -> Bools:
    """By study: whether its treatments differ in size, but each has one size on all its rows."""
    study, header = rows.study.codes, rows.layout.headers.get(("n", 0))
    if header is None:
        return np.zeros(study.max() + 1, dtype=bool)
    n = rows.evidence.table.columns[header].codes
    varying = np.bincount(study, kinds_within(rows.subject, n)[rows.subject] > 1)
    return np.asarray((varying == 0) & (kinds_within(study, n) > 1))
