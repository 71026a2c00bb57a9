"""Telling apart the trials that share a name, by an id or a year."""

from dataclasses import replace

import numpy as np

from nmakit.arrays import Bools
from nmakit.headers.meaning import folded
from nmakit.network.read_error import choice
from nmakit.readers.cells.raw_table import RawColumn
from nmakit.readers.columns.profile import YEAR, TableProfile, count_distinct, mostly
from nmakit.readers.columns.studies import study_columns
from nmakit.readers.layout import Layout
from nmakit.readers.rows.double_counting import (
    ask_if_arms_combined,
    ask_if_stacked,
    note_several_outcomes,
)
from nmakit.readers.rows.study_rows import StudyRows
from nmakit.text.words import listed

# Ids differ between all trials, and features such as a setting recur.
_OWN_VALUES = 0.8


def separate_studies(profile: TableProfile, layout: Layout, study: RawColumn) -> RawColumn:
    """Each row's study, once ids and years have told apart the trials that share a name."""
    stated = profile.stated.get(("substudy", 0))
    if stated:
        rows = StudyRows(profile, layout, study)
        study = _split_by(rows, stated, count_distinct(study.codes, rows.column(stated).codes) > 1)
        ask_if_stacked(replace(rows, study=study), by_name=True)
    if stated is not None:
        return study
    note_several_outcomes(profile, layout)
    keys = [
        name for name in study_columns(profile) if name in layout.extras and profile.is_label(name)
    ]
    study = _by_id(profile, layout, study, keys)
    if len(study.texts) == len(study.codes):
        return study
    rows = StudyRows(profile, layout, study)
    ask_if_stacked(rows, by_name=True)
    profile.issues.stop_if_asked()
    years = [name for name in layout.extras if profile.is_year(name)]
    for name in (*years, *keys, *profile.named("substudy")):
        if (parted := _separate_trials(rows, name, name in years)).any():
            rows = replace(rows, study=_split_by(rows, name, parted), split_by=name)
    ask_if_stacked(rows, by_name=False)
    if layout.shape == "arms" and not profile.issues.questions:
        _ask_if_two_trials(rows)
        ask_if_arms_combined(rows)
    return rows.study


def _by_id(profile: TableProfile, layout: Layout, label: RawColumn, keys: list[str]) -> RawColumn:
    """The studies by an id that joins several names, as in CINeMA's templates; or else `label`."""
    ids = [name for name in keys if profile.meanings[name].name in ("id", "studyid", "trialid")]
    header = layout.headers["study", 0]
    if not ids or profile.is_stated(header):
        return label
    key = profile.table[ids[0]]
    named = ~label.blank
    if key.blank.any() or not named.any() or len(key.texts) in (1, len(key.codes)):
        return label
    names = count_distinct(key.codes[named], label.codes[named])
    first = folded(layout.header("treatment", 1) or "")
    in_cinema = first in ("t", "t1") and folded(ids[0]) == "id"
    nested = count_distinct(label.codes[named], key.codes[named]).max() == 1
    if not (in_cinema or nested) or (names.max() == 1 and named.all()):
        return label
    # A name that has only one arm of its id cannot be a trial of its own.
    joined = named & np.isin(key.codes, np.flatnonzero(names > 1))
    lone = layout.shape == "arms" and (np.bincount(label.codes)[label.codes[joined]] == 1).any()
    if names.max() > 1 and not (in_cinema and mostly(names == 1) and lone):
        rows = np.flatnonzero(named & (key.codes == names.argmax()))
        labels = listed(dict.fromkeys(label[row] for row in rows[:6]))
        profile.issues.ask(
            f"Which column tells the studies apart? {labels} share "
            f"{profile.quote(rows[0], ids[:1])}.",
            [
                choice("They are different trials", columns={"study": header}),
                choice("They are one trial", columns={"study": ids[0]}),
            ],
            profile.table.cells(rows, header, ids[0]),
        )
        return label
    texts = key.texts.copy()
    texts[key.codes[named][::-1]] = label.texts[label.codes[named][::-1]]
    if names.max() > 1:
        profile.issues.note("studies-by-id", f"Rows with one '{ids[0]}' were read as one study.")
    return key.with_texts(texts)


def _separate_trials(rows: StudyRows, header: str, is_a_year: bool) -> Bools:
    """The studies that an id or a year shows beyond doubt to be several."""
    study, column = rows.study.codes, rows.column(header)
    varies, whole = rows.whole_trials(header)
    if not varies.any() or not mostly(whole, varies, 0.49):
        return np.zeros_like(whole)
    if not is_a_year:
        numbers_rows = len(column.texts) == len(study)
        crosses = mostly(count_distinct(column.codes, study) > 1, share=0.3)
        if numbers_rows or (crosses and rows.layout.shape != "arms"):
            return np.zeros_like(whole)
    for each in np.flatnonzero(whole):
        own = rows.study.rows_of(each)
        arms = len(np.unique(rows.treatments[:, own]))
        every_pair = len(own) == arms * (arms - 1) // 2 and not rows.repeated[own].any()
        if (rows.layout.shape == "pairs" and every_pair) or rows.share_patients(own, header):
            whole[each] = False
    return whole


def _split_by(rows: StudyRows, header: str, studies: Bools) -> RawColumn:
    """The study column, with the marked studies split by their values under `header`."""
    study, column = rows.study, rows.column(header)
    inside = np.flatnonzero(studies[study.codes])
    if not len(inside):
        return study
    form = "{0} {2}" if rows.profile.is_year(header) else "{0} ({1} {2})"
    names = study.by_row
    names[inside] = [form.format(study[row], header, column[row] or "blank") for row in inside]
    parts = list(dict.fromkeys(names[inside]))
    shown = listed(parts if len(parts) <= 10 else [*parts[:8], f"{len(parts) - 8} more"])
    rows.profile.issues.note(
        "studies-told-apart", f"Column '{header}' tells apart studies with one name: {shown}."
    )
    return RawColumn.of_texts(names)


def _ask_if_two_trials(rows: StudyRows) -> None:
    """Ask about a column that has a value of its own for each trial, but two for some study."""
    profile, study = rows.profile, rows.study
    sizes = np.bincount(study.codes)
    if len(sizes) < 3 or sizes.max() < 4:
        return
    for name in (name for name in rows.layout.extras if not profile.meanings[name].of_patients):
        column = rows.column(name)
        varies, whole = rows.whole_trials(name)
        splits_a_few = whole.any() and (varies == whole).all() and not mostly(varies)
        if not (splits_a_few and profile.is_label(name)):
            continue
        parts = count_distinct(study.codes, column.codes).sum()
        if len(column.texts) > _OWN_VALUES * parts or mostly(column.where(YEAR.fullmatch)):
            own = study.rows_of(whole.argmax())
            values = listed(dict.fromkeys(f"'{column[row]}'" for row in own))
            profile.issues.ask(
                f"Is {study[own[0]]} ({profile.table.place(*own)}) one trial or several? Column "
                f"'{name}' is {values} there, but has one value in most studies.",
                [
                    choice(f"Several, which '{name}' tells apart", columns={"substudy": name}),
                    rows.as_one_trial(f"One trial of {len(own)} arms"),
                ],
                profile.table.cells(own, name),
            )
            return
