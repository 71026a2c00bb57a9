"""From a table's cells to a network that has yet to be edited and checked as a whole."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from nmakit.arrays import Bools
from nmakit.data import limits
from nmakit.data.arms import Arms, Sheet
from nmakit.data.attributes import is_missing, read_attributes, typed_values
from nmakit.data.contrasts import resolve_contrasts
from nmakit.data.edits import dropped_note, positions
from nmakit.data.findings import Findings
from nmakit.data.layout import Layout, recognise, require_header
from nmakit.data.network import Network
from nmakit.data.numbers import MISSING, NOT_REPORTED, NumberReader
from nmakit.data.options import Options
from nmakit.data.ordering import in_order
from nmakit.data.outcomes import check_outcome, separate_contrasts
from nmakit.data.shapes.pair_effects import with_pair_effects
from nmakit.data.shapes.pairs import fold_pairs
from nmakit.data.shapes.studies import study_column
from nmakit.data.shapes.unfold import category_key, unfold
from nmakit.data.table import Table
from nmakit.errors import DataError


def open_sheet(table: Table, options: Options, found: Findings) -> Sheet:
    """Recognise the columns and studies, leaving out rows that name no study."""
    layout = recognise(table, options, found)
    if options.ordered and layout.shape != "arms":
        raise DataError(f"{table.source}: an ordered outcome needs one row per arm.")
    layout = _without_worded_time(table, layout, options)
    study = study_column(table, layout, found)
    if study.blank.all():
        found.raise_problems()
    return _with_rows(Sheet(table, layout, study, options, found), ~study.blank)


def _without_worded_time(table: Table, layout: Layout, options: Options) -> Layout:
    """Beside events and n, a time such as "12 weeks" is only a remark."""
    header = layout.headers.get(("time", 0))
    if header is None or "time" in layout.stated or not layout.has("n"):
        return layout
    numbers = NumberReader(table, options.decimal)
    values = typed_values(table.columns[header], numbers)
    if values.dtype != object and not is_missing(values).all():
        return layout
    headers = {slot: name for slot, name in layout.headers.items() if name != header}
    return replace(layout, headers=headers, extras=(*layout.extras, header))


def _with_rows(sheet: Sheet, keep: Bools) -> Sheet:
    table = sheet.table if keep.all() else sheet.table.take(keep)
    return replace(sheet, table=table, study=sheet.study.take(keep).compacted())


def without_studies(sheet: Sheet, names: Sequence[str], *, unreported: bool) -> Sheet:
    """Drop studies before their cells are read, so that their faults do not matter."""
    if names:
        drop = np.zeros(len(sheet.study.texts), dtype=bool)
        drop[positions(names, sheet.study.texts.tolist(), "study")] = True
        sheet = _without(sheet, drop, "on request")
    if unreported:
        outcomes = [require_header(name, sheet.table) for name in sheet.options.ordered] + [
            header
            for (role, _), header in sheet.layout.headers.items()
            if role in ("events", "mean", "diff", "ratio")
        ]
        given = [~sheet.table.columns[name].among(MISSING | NOT_REPORTED) for name in outcomes]
        drop = np.bincount(sheet.study.codes, np.any(given, axis=0)) == 0
        sheet = _without(sheet, drop, "for not reporting the outcome")
    return sheet


def _without(sheet: Sheet, drop: Bools, why: str) -> Sheet:
    if not drop.any():
        return sheet
    if drop.all():
        raise DataError(f"Every study of {sheet.table.source} would be dropped {why}.")
    kept = _with_rows(sheet, ~drop[sheet.study.codes])
    lost = sorted(_treatments(sheet) - _treatments(kept) - MISSING)
    sheet.found.notes.append(dropped_note(sorted(sheet.study.texts[drop]), why, lost))
    return kept


def _treatments(sheet: Sheet) -> set[str]:
    headers = [sheet.layout.headers["treatment", arm] for arm in sheet.layout.arm_numbers]
    return {text for name in headers for text in sheet.table.columns[name].compacted().texts}


def read_arms(sheet: Sheet) -> Arms:
    arms = unfold(sheet)
    pairs = fold_pairs(arms) if sheet.layout.shape == "pairs" else None
    sizes = (pairs.arms if pairs else arms).sizes
    limits.refuse_above(
        limits.ARMS_PER_STUDY,
        int(sizes.max()),
        f"arms in study {sheet.study.texts[sizes.argmax()]}",
        sheet.table.source,
        f"Does column '{sheet.layout.header('study')}' really name the trials?",
    )
    return with_pair_effects(pairs) if pairs else arms


def assemble(arms: Arms, source: str) -> Network:
    """Check each study's values, and build the network whether or not they pass."""
    arms, contrast = separate_contrasts(arms)
    arms, outcome = check_outcome(arms, contrast)
    if contrast.any():
        arms = resolve_contrasts(arms, contrast)
    sheet, values = arms.sheet, dict(arms.values)
    categories = tuple(require_header(name, sheet.table) for name in sheet.options.ordered)
    counts = [values.pop(category_key(position)) for position in range(len(categories))]
    needed = {"diff", "variance"} if contrast.any() else set()
    attributes, mixed = read_attributes(arms)
    draft = Network(
        studies=tuple(sheet.study.texts),
        treatments=tuple(arms.treatment.texts),
        study=arms.study,
        treatment=arms.treatment.codes,
        outcome=outcome,
        values={k: v for k, v in values.items() if k in needed or not np.isnan(v).all()},
        is_contrast=contrast,
        covariance=arms.covariance,
        categories=categories,
        counts=np.column_stack(counts) if counts else None,
        attributes=attributes,
        mixed=mixed,
        measure=arms.measure if contrast.any() else sheet.options.measure,
        source=source,
        notes=tuple(each.note for each in mixed.values()),
    )
    return in_order(draft)
