"""Effects as papers print them, turned into differences on the link scale with their se."""

import re
from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np

from nmakit.arrays import Bools, Floats
from nmakit.data.aliases import MEASURE_OF, RATIO_MEASURES, folded, numbered, stem
from nmakit.data.arms import Sheet
from nmakit.data.numbers import UNREADABLE
from nmakit.data.shapes.cells import read_cells, read_roles
from nmakit.data.table import Column
from nmakit.errors import DataError

_NUMBER = r"([-+\u2212\u2013]?[0-9]*[.,\u00b7]?[0-9]+)"
_LIMITS = (
    rf"(?:95 ?% ?C[Ir]I?[:,]? ?)?{_NUMBER}(?: ?(?:to|;|-|\u2013|\u2014) ?| ?, |,(?=.*\.)){_NUMBER}"
)
_INTERVAL = re.compile(rf"[(\[]? ?{_LIMITS} ?[)\]]?")
_WITH_INTERVAL = re.compile(rf"{_NUMBER} ?[(\[] ?{_LIMITS} ?[)\]]")
_REFERENCE = re.compile(r"(?:[01](?:[.,]0+)? )?\(?(?:ref\.?|reference|baseline)\)?", re.IGNORECASE)
# How far, as a share of its width, an estimate may lie from the middle of its interval.
_LOPSIDED = 0.1


@dataclass(frozen=True, eq=False)
class Effects:
    """By row: `diff`, its `se`, and how far rounding may have moved each."""

    diff: Floats
    se: Floats
    rounding: Floats
    se_rounding: Floats
    measure: str | None


def rounding_of(values: Floats) -> Floats:
    """Half a unit in the last place that each value shows."""
    half = np.zeros(len(values))
    if np.isfinite(values).any():
        for places in range(6, -1, -1):
            half[np.round(values, places) == values] = 0.5 * 10.0**-places
    return half


def read_effects(sheet: Sheet, arm: int, se: Floats | None) -> Effects | None:
    """The effects in the columns with this arm number, given any `se` typed beside them."""
    headers = sheet.layout.headers
    header = headers.get(("diff", arm)) or headers.get(("ratio", arm))
    if header is None:
        return None
    estimate, lower, upper = _read_printed(sheet, header, arm)
    se = _or_from_variance(sheet, arm, np.full(len(estimate), np.nan) if se is None else se)
    measure = _declared_measure(sheet, header)
    rounding = rounding_of(estimate)
    # Trailing zeros are lost, so the longest of the three numbers best shows their precision.
    limit_rounding = np.minimum(rounding_of(lower), rounding_of(upper))
    limit_rounding = np.minimum(limit_rounding, rounding)
    rounding = np.where(np.isnan(lower), rounding, limit_rounding)
    as_typed = np.array([estimate, lower, upper])
    _check_order(sheet, header, as_typed)
    if ("ratio", arm) in headers or _printed_as_ratios(sheet, header, as_typed, measure):
        _check_ratios(sheet, header, arm, as_typed, se, measure)
        rounding, limit_rounding = rounding / estimate, limit_rounding / lower
        estimate, lower, upper = np.where(as_typed <= 0, UNREADABLE, np.log(as_typed))
        sheet.found.note("ratios-logged", f"The ratios under '{header}' were converted to logs.")
    effects = Effects(estimate, se, rounding, rounding_of(se), measure)
    return _with_se_from_limits(sheet, effects, lower, upper, limit_rounding)


def _with_se_from_limits(
    sheet: Sheet, effects: Effects, lower: Floats, upper: Floats, rounding: Floats
) -> Effects:
    rows = ~np.isnan(lower + upper) & np.isnan(effects.se) & ((lower != 0) | (upper != 0))
    if not rows.any():
        return effects
    level = sheet.options.ci_level
    z = NormalDist().inv_cdf((1 + level) / 2)
    width = upper - lower
    sheet.found.note(
        "se-from-interval",
        f"Standard errors were worked out from the {100 * level:g}% confidence intervals.",
    )
    off_centre = abs(effects.diff - (lower + upper) / 2) - effects.rounding - rounding
    _note_lopsided(sheet, rows & (off_centre > _LOPSIDED * width))
    return replace(
        effects,
        se=np.where(rows, np.where(width > 0, width / (2 * z), UNREADABLE), effects.se),
        se_rounding=np.where(rows, rounding / z, effects.se_rounding),
    )


def _or_from_variance(sheet: Sheet, arm: int, se: Floats) -> Floats:
    """A negative variance keeps its sign, so that it is refused as a negative se is."""
    variance = read_roles(sheet, ["variance"], arm).get("variance")
    if variance is None:
        return se
    return np.where(np.isnan(se), np.sign(variance) * np.sqrt(abs(variance)), se)


def _read_printed(sheet: Sheet, header: str, arm: int) -> tuple[Floats, Floats, Floats]:
    """The estimate and its limits, from one cell such as "0.8 (0.6 to 1.1)", or two, or three."""
    column = sheet.table.columns[header]
    blank = np.full(len(sheet.table), np.nan)
    limits = read_roles(sheet, ("lower", "upper"), arm)
    lower, upper = limits.get("lower", blank), limits.get("upper", blank)
    if interval := sheet.layout.headers.get(("interval", arm)):
        parts = _split(sheet.table.columns[interval], _INTERVAL)
        low, high = (read_cells(sheet, interval, part) for part in parts)
        lower, upper = np.fmax(lower, low), np.fmax(upper, high)
    if not re.search(r"[(\[rRB]|base", "".join(column.texts.tolist())):
        return read_cells(sheet, header, column), lower, upper
    estimate, low, high = (read_cells(sheet, header, p) for p in _split(column, _WITH_INTERVAL))
    return estimate, np.fmax(lower, low), np.fmax(upper, high)


def _split(column: Column, pattern: re.Pattern[str]) -> list[Column]:
    """A column for each group of the pattern. Cells that do not match stay whole, in the first."""
    parts = np.full((pattern.groups, len(column.texts)), "", dtype=object)
    for index, text in enumerate(column.texts):
        if match := pattern.fullmatch(text):
            parts[:, index] = match.groups()
        elif not _REFERENCE.fullmatch(text):
            parts[0, index] = text
    return [Column.of_texts(part).take(column.codes) for part in parts]


def _declared_measure(sheet: Sheet, header: str) -> str | None:
    named, stated = MEASURE_OF.get(numbered(stem(header))[0]), sheet.options.measure
    if named and stated and named != stated:
        raise DataError(
            f"{sheet.table.source}: column '{header}' holds the measure {named}, but {stated} was "
            "asked for. One cannot be worked out from the other without arm results."
        )
    return named or stated


def _printed_as_ratios(sheet: Sheet, header: str, typed: Floats, measure: str | None) -> bool:
    """Whether effects with intervals, under a name such as "effect", are ratios and not logs."""
    estimate, lower, upper = typed[:, np.isfinite(typed).all(axis=0) & (typed[1] < typed[2])]
    if not len(lower) or (lower < 0).any() or numbered(stem(header))[0] in MEASURE_OF:
        return False
    as_typed = np.mean(abs(estimate - (lower + upper) / 2) / (upper - lower))
    lower = np.maximum(lower, upper / 1000)  # A limit may have been rounded to 0.00.
    as_logs = np.mean(abs(np.log(estimate / np.sqrt(lower * upper)) / np.log(upper / lower)))
    if measure in RATIO_MEASURES and as_logs <= as_typed + 0.02:
        return True
    if measure in RATIO_MEASURES or (measure is None and as_typed > 2 * as_logs + 0.01):
        symmetric = "as typed" if measure else "only as logs"
        raise DataError(
            f"{sheet.table.source}: it is unclear whether column '{header}' holds ratios. Every "
            f"limit is positive, and the intervals are symmetric {symmetric}. State the measure "
            "with measure= (--measure), or name the column for what it holds: OR, logOR, MD."
        )
    return False


def _check_order(sheet: Sheet, header: str, typed: Floats) -> None:
    estimate, lower, upper = typed
    baseline = (lower == upper) & (estimate == lower) & np.isin(estimate, (0, 1))
    inside = (lower <= estimate) & (estimate <= upper) & (lower < upper)
    sheet.complain_of_cells(
        np.isfinite(typed).all(axis=0) & ~inside & ~baseline,
        header,
        lambda row: (
            f"{estimate[row]:g} is not inside an interval from {lower[row]:g} to {upper[row]:g}"
        ),
        "Check the estimate and its limits against the paper, lower limit first.",
    )
    sheet.complain_of_cells(
        (np.isnan(lower) != np.isnan(upper)) & ~np.isinf(typed).any(axis=0),
        header,
        lambda _: "the confidence interval has only one limit",
        "Give both limits.",
    )


def _check_ratios(
    sheet: Sheet, header: str, arm: int, typed: Floats, se: Floats, measure: str | None
) -> None:
    if measure not in RATIO_MEASURES:
        raise DataError(
            f"{sheet.table.source}: column '{header}' holds ratios. Say which kind with "
            "measure= (--measure): OR, RR, HR or IRR."
        )
    sheet.complain_of_cells(
        np.asarray((typed <= 0).any(axis=0)),
        header,
        lambda _: "a ratio and its limits must be above 0",
        "Give more decimal places. If these are log ratios, name the column diff.",
    )
    se_header = sheet.layout.header("se", arm) or sheet.layout.header("variance", arm) or ""
    if "se" not in sheet.layout.stated and not re.search("log|ln", folded(se_header)):
        sheet.complain_of_cells(
            np.isfinite(typed[0] + se) & (typed[0] != 1),
            se_header,
            lambda _: "an se beside a ratio could be that of the ratio or of its log",
            "If it is the se of the log ratio, name the column se_log. Otherwise leave it empty "
            "and give the confidence limits under lower and upper.",
        )


def _note_lopsided(sheet: Sheet, rows: Bools) -> None:
    for row in np.flatnonzero(rows):
        sheet.found.note(
            "lopsided-interval",
            f"The estimate of {sheet.study[row]} ({sheet.table.place(row)}) is far from the middle "
            "of its confidence interval; check all three numbers.",
            warning=True,
        )
