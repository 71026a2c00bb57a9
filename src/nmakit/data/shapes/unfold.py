"""Arms from rows that hold one arm each, or several in numbered columns."""

from dataclasses import replace

import numpy as np

from nmakit.arrays import Bools, Floats, Ints
from nmakit.data import limits
from nmakit.data.aliases import folded, numbered
from nmakit.data.arms import Arms, Sheet
from nmakit.data.layout import require_header
from nmakit.data.numbers import MISSING, UNREADABLE
from nmakit.data.shapes.cells import read_cells, read_roles
from nmakit.data.shapes.effects import read_effects
from nmakit.data.shapes.studies import note_trimmed
from nmakit.data.table import Column

ARM_VALUES = ("events", "n", "exposure", "time", "mean", "sd", "se")
ONE_ROW_EACH = (
    "Give each trial a name of its own, such as 2004a and 2004b. If the rows are one trial, put "
    "all its arms on one row, or use a row per arm."
)


def category_key(position: int) -> str:
    """The name under which the counts of an ordered category travel in `Arms.values`."""
    return f"category {position}"


def unfold(sheet: Sheet) -> Arms:
    """Every arm in every row. An arm of a pair appears once for each row that it is in."""
    numbers = sheet.layout.arm_numbers
    rows = len(sheet.table)
    blocks, measures = zip(*(_read_block(sheet, arm) for arm in numbers), strict=True)
    blank = np.full(rows, np.nan)
    roles = dict.fromkeys(role for block in blocks for role in block)
    values = {role: np.concatenate([block.get(role, blank) for block in blocks]) for role in roles}
    columns = [sheet.table.columns[sheet.layout.headers["treatment", arm]] for arm in numbers]
    treatment = Column.stacked(columns)
    note_trimmed(treatment, "treatment", sheet.found)
    row, number = np.tile(np.arange(rows), len(numbers)), np.repeat(numbers, rows)
    values |= {role: v[row] for role, v in _read_shared(sheet).items() if role not in values}
    used = np.flatnonzero(_is_arm(sheet, treatment, number, values))
    used = used[np.argsort(sheet.study.codes[row[used]] * rows + row[used], kind="stable")]
    arms = Arms(
        sheet,
        row[used],
        number[used],
        treatment.take(used),
        {role: column[used] for role, column in values.items()},
        measure=next(filter(None, measures), sheet.options.measure),
    )
    _check_names(arms)
    return _with_baseline_variance(_with_y_as_diff(arms))


def _read_block(sheet: Sheet, arm: int) -> tuple[dict[str, Floats], str | None]:
    values = read_roles(sheet, ARM_VALUES, arm)
    for position, name in enumerate(sheet.options.ordered):
        header = require_header(name, sheet.table)
        column = sheet.table.columns[header]
        values[category_key(position)] = read_cells(sheet, header, column, whole=True)
    effects = read_effects(sheet, arm, values.get("se"))
    if effects is None:
        return values, None
    return values | {"diff": effects.diff, "se": effects.se}, effects.measure


def _read_shared(sheet: Sheet) -> dict[str, Floats]:
    """What a row with several arms gives once for them all."""
    several = sheet.layout.shape != "arms"
    return read_roles(sheet, ("time", "baseline_variance"), 0) if several else {}


def _is_arm(sheet: Sheet, treatment: Column, number: Ints, values: dict[str, Floats]) -> Bools:
    """Past the second arm, a treatment of NA with no numbers beside it is only padding."""
    used = (number < 2) | ~treatment.among(MISSING)
    used |= (number == 2) & (sheet.layout.shape == "pairs")
    for role in values.keys() - {"time", "baseline_variance"}:
        used |= ~np.isnan(values[role])
    return used


def _check_names(arms: Arms) -> None:
    source = arms.sheet.table.source
    limits.refuse_above(
        limits.TREATMENTS, len(arms.treatment.compacted().texts), "treatments", source
    )
    for arm in np.flatnonzero(arms.treatment.blank):
        header = arms.sheet.layout.header("treatment", int(arms.number[arm]))
        arms.sheet.complain(
            arms.row[[arm]],
            "no treatment is named",
            "Name the treatment of every arm. By default pandas reads the names NA and None as "
            "missing: give nmakit the file itself.",
            about=f"column '{header}'",
        )
    if arms.sheet.layout.shape == "studies":
        for study in np.flatnonzero(np.bincount(arms.sheet.study.codes) > 1):
            arms.complain_of_study(study, "the study has more than one row", ONE_ROW_EACH)


def _with_y_as_diff(arms: Arms) -> Arms:
    """BUGS and multinma call both means and differences y; only differences skip one arm."""
    layout = arms.sheet.layout
    header = layout.header("mean", 2)
    if header is None or layout.has("diff", "ratio") or numbered(folded(header))[0] != "y":
        return arms
    if "mean" in layout.stated or not (arms.count(~arms.has("mean")) == 1).mean() > 0.5:
        return arms
    arms.sheet.found.note(
        "y-as-diff", "The values of y were read as differences from each study's baseline arm."
    )
    headers = {("diff" if r == "mean" else r, a): name for (r, a), name in layout.headers.items()}
    return replace(
        arms,
        sheet=replace(arms.sheet, layout=replace(layout, headers=headers)),
        values={"diff" if role == "mean" else role: v for role, v in arms.values.items()},
    )


def _with_baseline_variance(arms: Arms) -> Arms:
    """BUGS's V is the variance of the baseline arm, where other layouts give its se."""
    if "baseline_variance" not in arms.values:
        return arms
    values = dict(arms.values)
    variance = values.pop("baseline_variance")
    baseline = (arms.number == 1) & ~arms.has("se") & ("diff" in values)
    negative = baseline & (variance < 0)
    arms.complain(
        negative, "baseline_variance", lambda _: "a variance cannot be negative", "Correct it."
    )
    se = np.where(negative, UNREADABLE, np.sqrt(variance))
    return replace(arms, values=values | {"se": np.where(baseline, se, arms.get("se"))})
