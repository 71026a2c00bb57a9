"""Effects as papers print them, turned into differences on the link scale with their se."""

from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np

from nmakit.arrays import Bools, Floats
from nmakit.headers.ci_levels import level_between, level_in, level_mentioned
from nmakit.headers.meaning import is_of_logs, meaning
from nmakit.headers.vocabulary import RATIO_MEASURES
from nmakit.network.read_error import Cell, choice
from nmakit.readers.cells.numbers import UNREADABLE
from nmakit.readers.cells.printed_effects import intervals, levels, with_intervals
from nmakit.readers.contrasts.effect_scale import ask_kind_of_ratio, declared_measure, holds_ratios
from nmakit.readers.layout import reassigned
from nmakit.readers.sheet import Sheet
from nmakit.text.numbers import percent
from nmakit.text.words import listed

_USUAL_LEVEL = 0.95
# How far, as a share of its width, an estimate may lie from the middle of its interval.
_LOPSIDED = 0.1


@dataclass(frozen=True, eq=False)
class RowEffects:
    """Each row's `diff` and its `se`, and how far rounding may have moved each."""

    diff: Floats
    se: Floats
    rounding: Floats
    se_rounding: Floats
    measure: str | None


def _rounding_of(values: Floats) -> Floats:
    """Half a unit in the last place that each value shows."""
    half = np.zeros(len(values))
    if np.isfinite(values).any():
        for places in range(6, -1, -1):
            half[np.round(values, places) == values] = 0.5 * 10.0**-places
    return half


def read_effects(sheet: Sheet, arm: int) -> RowEffects | None:
    """The effects in the columns with this arm number."""
    header = sheet.layout.effect(arm)
    if header is None:
        return None
    estimate, level, lower, upper = _read_printed(sheet, header, arm)
    se, variance = sheet.read_role("se_diff", arm), sheet.read_role("variance", arm)
    # A variance keeps its sign, so that a negative one is refused.
    se = np.where(np.isnan(se), np.sign(variance) * np.sqrt(abs(variance)), se)
    measure = declared_measure(sheet, header)
    rounding = _rounding_of(estimate)
    # Trailing zeros are lost, so the longest of the three numbers best shows their precision.
    limit_rounding = np.min([rounding, _rounding_of(lower), _rounding_of(upper)], axis=0)
    rounding = np.where(np.isnan(lower), rounding, limit_rounding)
    as_typed = np.array([estimate, lower, upper])
    _check_order(sheet, header, as_typed)
    if holds_ratios(sheet, arm, as_typed, measure):
        _check_ratios(sheet, header, arm, as_typed, se, measure)
        rounding, limit_rounding = rounding / estimate, limit_rounding / lower
        estimate, lower, upper = np.where(as_typed <= 0, UNREADABLE, np.log(as_typed))
        sheet.issues.took_logs = True
        sheet.issues.note("ratios-logged", f"The ratios under '{header}' were converted to logs.")
    effects = RowEffects(estimate, se, rounding, _rounding_of(se), measure)
    wanted = np.isnan(level) & np.isnan(se) & ~np.isnan(lower)
    level = np.where(np.isnan(level), _level_of_column(sheet, arm, wanted), level)
    return _with_se_from_limits(sheet, effects, level, lower, upper, limit_rounding)


def _level_of_column(sheet: Sheet, arm: int, wanted: Bools) -> float:
    """The intervals' level by the headers, or as stated. A lone upper 97.5% is only a quantile."""
    roles = ("diff", "ratio", "interval", "lower", "upper")
    headers = {role: name for role in roles if (name := sheet.layout.headers.get((role, arm)))}
    by_role = {role: level for role, name in headers.items() if (level := level_in(name))}
    if between := level_between(headers.get("lower", ""), headers.get("upper", "")):
        by_role = {role: level for role, level in by_role.items() if role in ("diff", "ratio")}
        by_role["upper"] = between
    elif by_role == {"upper": 0.975}:
        by_role = {}
    said = {level: f"'{headers[role]}'" for role, level in by_role.items()}
    if sheet.options.ci_level:
        said.setdefault(sheet.options.ci_level, "the setting 'ci_level'")
    if len(said) > 1:
        sources = listed(f"{percent(level)} by {source}" for level, source in said.items())
        cells = [Cell(None, headers[role]) for role in by_role]
        sheet.issues.fault(f"The intervals' level is {sources}.", "Make them agree.", cells=cells)
    if not said and wanted.any():
        _ask_about_captions(sheet, int(wanted.argmax()))
    return next(iter(said), _USUAL_LEVEL)


def _ask_about_captions(sheet: Sheet, row: int) -> None:
    """Ask about a level in a title or a footnote, which may not be about every row."""
    for text in sheet.table.captions:
        if (level := level_mentioned(text)) not in (None, _USUAL_LEVEL):
            sheet.issues.ask(
                f"What is the level of the intervals, such as that of {sheet.locate(row)}? "
                f"Beside the table stands '{text[:80]}'.",
                [choice(f"{k:.1%}".replace(".0", ""), ci_level=k) for k in (level, _USUAL_LEVEL)],
                sheet.table.cells([row]),
                "If it differs between rows, give each its own in a column called level.",
            )
            return


def _with_se_from_limits(
    sheet: Sheet, effects: RowEffects, level: Floats, lower: Floats, upper: Floats, rounding: Floats
) -> RowEffects:
    rows = ~np.isnan(lower + upper) & np.isnan(effects.se) & ((lower != 0) | (upper != 0))
    if not rows.any():
        return effects
    distinct, which = np.unique(level, return_inverse=True)
    z = np.array([NormalDist().inv_cdf((1 + each) / 2) for each in distinct])[which]
    shown = listed(percent(each) for each in np.unique(level[rows]))
    width = upper - lower
    sheet.issues.note(
        "se-from-interval",
        f"Standard errors were worked out from the {shown} confidence intervals.",
    )
    off_centre = abs(effects.diff - (lower + upper) / 2) - effects.rounding - rounding
    for row in np.flatnonzero(rows & (off_centre > _LOPSIDED * width)):
        text = (
            f"The estimate of {sheet.locate(row)} is far from the middle of its confidence "
            "interval; check all three numbers."
        )
        sheet.issues.warn("lopsided-interval", text)
    return replace(
        effects,
        se=np.where(rows, np.where(width > 0, width / (2 * z), UNREADABLE), effects.se),
        se_rounding=np.where(rows, rounding / z, effects.se_rounding),
    )


def _read_printed(sheet: Sheet, header: str, arm: int) -> tuple[Floats, Floats, Floats, Floats]:
    """The estimate, its row's own level and its limits, from one cell, or two, or several."""
    column = sheet.table[header]
    lower, upper = sheet.read_role("lower", arm), sheet.read_role("upper", arm)
    level = np.full(len(sheet.table), np.nan)
    if name := sheet.layout.header("level"):
        level = sheet.read_cells(name, levels(sheet.table[name]))

    cells = {header: with_intervals(column)}
    if interval := sheet.layout.headers.get(("interval", arm)):
        cells[interval] = intervals(sheet.table[interval])
    for name, parts in cells.items():
        if parts is not None:
            column = parts.estimate if name == header else column
            own, low, high = (sheet.read_cells(name, part) for part in parts[1:])
            level, lower, upper = np.fmax(level, own), np.fmax(lower, low), np.fmax(upper, high)
    level = np.where(level > 1, level / 100, level)
    possible = (level >= 0.5) & (level < 1)
    sheet.reject_cells(
        np.isfinite(level) & ~possible,
        sheet.layout.header("level") or header,
        lambda _: "this is no level of a confidence interval",
        "Give the level as 95, or as 0.95.",
    )
    # "5%" would be 5 where a risk difference or a ratio is 0.05.
    is_risk_difference = "RD" in (meaning(header).measure, sheet.options.measure)
    by_share = is_risk_difference or ("ratio", arm) in sheet.layout.headers
    if by_share and "%" in "".join(column.texts.tolist()):
        remedy = "Give a ratio or a risk difference as a plain number: 0.05, and not 5%."
        wrong = column.where(lambda text: text.endswith("%"))
        sheet.reject_cells(wrong, header, lambda row: f"'{column[row]}' is a percentage", remedy)
    return sheet.read_cells(header, column), np.where(possible, level, np.nan), lower, upper


def _check_order(sheet: Sheet, header: str, typed: Floats) -> None:
    estimate, lower, upper = typed
    baseline = (lower == upper) & (estimate == lower) & np.isin(estimate, (0, 1))
    inside = (lower <= estimate) & (estimate <= upper) & (lower < upper)
    sheet.reject_cells(
        np.isfinite(typed).all(axis=0) & ~inside & ~baseline,
        header,
        lambda row: (
            f"{estimate[row]:g} is not inside an interval from {lower[row]:g} to {upper[row]:g}"
        ),
        "Check the estimate and its limits against the paper, lower limit first.",
    )
    sheet.reject_cells(
        (np.isnan(lower) != np.isnan(upper)) & ~np.isinf(typed).any(axis=0),
        header,
        lambda _: "the confidence interval has only one limit",
        "Give both limits.",
    )


def _check_ratios(
    sheet: Sheet, header: str, arm: int, typed: Floats, se: Floats, measure: str | None
) -> None:
    if measure not in RATIO_MEASURES:
        ask_kind_of_ratio(sheet, header)
    sheet.reject_cells(
        np.asarray((typed <= 0).any(axis=0)),
        header,
        lambda _: "a ratio and its limits must be above 0",
        "Give more decimal places. If these are log ratios, name the column diff.",
    )
    role = "se_diff" if sheet.layout.header("se_diff", arm) else "variance"
    se_header = sheet.layout.header(role, arm) or ""
    doubtful = np.isfinite(typed[0] + se) & (typed[0] != 1)
    if doubtful.any() and not sheet.layout.stated & {"se", role} and not is_of_logs(se_header):
        row = int(doubtful.argmax())
        columns = reassigned(sheet.layout.headers, {role: "se" if role == "se_diff" else role})
        sheet.issues.ask(
            f"An se beside a ratio could be that of the ratio or of its log. "
            f"{sheet.locate(row)} has {sheet.table[se_header][row]} under '{se_header}'.",
            [choice("It is on the log scale, as a column called se_log would be", columns=columns)],
            sheet.table.cells([row], se_header),
            "Otherwise give the confidence limits under lower and upper.",
        )
