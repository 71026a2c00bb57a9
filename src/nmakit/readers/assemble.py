"""From a table's cells to a network that has yet to be edited and checked as a whole."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from nmakit.network.arm_data import VALUES
from nmakit.network.names import positions
from nmakit.network.network import Network
from nmakit.network.ordering import in_order
from nmakit.readers import limits
from nmakit.readers.arms import Arms, Sheet
from nmakit.readers.attributes import read_attributes
from nmakit.readers.contrasts import resolve_contrasts
from nmakit.readers.findings import Findings
from nmakit.readers.numbers import NumberReader
from nmakit.readers.options import Options
from nmakit.readers.ordered import ordered_counts
from nmakit.readers.outcomes import check_outcome, separate_contrasts
from nmakit.readers.readings.choose import choose_layout
from nmakit.readers.readings.evidence import Evidence
from nmakit.readers.readings.headed import with_treatment_columns
from nmakit.readers.readings.repeats import told_apart
from nmakit.readers.readings.stated import stated_slots
from nmakit.readers.readings.studies import filled_down, naming_column, note_trimmed, respelt
from nmakit.readers.recording import record
from nmakit.readers.selection import selected
from nmakit.readers.shapes.pair_effects import with_pair_effects
from nmakit.readers.shapes.pairs import fold_pairs
from nmakit.readers.shapes.unfold import unfold
from nmakit.readers.subgroups import question_subgroups
from nmakit.readers.table import Table
from nmakit.readers.totals import without_totals
from nmakit.readers.unreported import without_unreported


def open_sheet(table: Table, options: Options, found: Findings, drop: Sequence[str]) -> Sheet:
    """Settle the columns and the studies, and leave out the rows that are not wanted.

    Studies are dropped before their cells are read, so that their faults do not matter.
    """
    stated = stated_slots(table, options, found)
    evidence = Evidence(table, NumberReader(table, options.decimal), options, stated, found)
    if options.where:
        table = selected(evidence)
        evidence = Evidence(table, NumberReader(table, options.decimal), options, stated, found)
    header = naming_column(evidence)
    if header is not None:
        evidence = replace(evidence, study=filled_down(table.columns[header]))
    evidence = with_treatment_columns(evidence)
    layout = choose_layout(evidence, header)
    typed = study = table.columns[layout.headers["study", 0]]
    note_trimmed(typed, "study", found)
    if layout.shape != "studies" and (study := filled_down(typed)) is not typed:
        text = f"Rows with nothing under '{header}' were taken to belong to the study above them."
        found.note("studies-filled", text)
    study = respelt(study, found) if layout.shape == "arms" else study
    sheet = Sheet(evidence.table, layout, study, options, found, evidence.numbers)
    # A name may stand for all the trials that share it, or be that of one once they are parted.
    early = [name for name in drop if name in study.texts]
    sheet = without_totals(sheet.without(study.among(early), "on request") if early else sheet)
    if sheet.table is not evidence.table:
        evidence = Evidence(
            sheet.table, sheet.numbers, options, evidence.stated, found, sheet.study
        )
    sheet = _with_named_rows(replace(sheet, study=told_apart(evidence, layout, sheet.study)))
    if late := [name for name in drop if name not in early]:
        codes = positions(late, sheet.study.texts.tolist(), "study")
        sheet = sheet.without(np.isin(sheet.study.codes, codes), "on request")
    question_subgroups(sheet)
    found.stop_if_asked()
    return without_unreported(sheet) if options.drop_unreported else sheet


def _with_named_rows(sheet: Sheet) -> Sheet:
    table, header = sheet.table, sheet.layout.headers["study", 0]
    for row in np.flatnonzero(sheet.study.blank):
        sheet.found.fault(
            f"{table.place(row).capitalize()}, column '{header}': no study is named.",
            "Name the study on every row, and delete rows that are not trial data.",
            cells=table.cells([row], header),
        )
    if sheet.study.blank.all():
        sheet.found.stop()
    return sheet.with_rows(~sheet.study.blank)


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
    categories, counts = ordered_counts(arms)
    values = {role: column for role, column in values.items() if role in VALUES}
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
        counts=counts,
        attributes=attributes,
        mixed=mixed,
        measure=arms.measure if contrast.any() else sheet.options.measure,
        source=source,
        as_read=record(arms, not contrast.all(), bool(contrast.any())),
        notes=tuple(each.note for each in mixed.values()),
    )
    return in_order(draft)
