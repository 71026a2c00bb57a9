"""Which way a pair's effect points."""

import re

from nmakit.headers.meaning import arms_compared_in, folded, meaning
from nmakit.network.read_error import choice
from nmakit.readers.sheet import Sheet
from nmakit.settings.reading import DIRECTIONS, FIRST_VS_SECOND, SECOND_VS_FIRST

_AGAINST = r"\s*(?: - |\bvs\b\.?|\bversus\b)\s*"


def direction_of(sheet: Sheet, signs: set[int] | None, row: int, measure: str | None) -> str:
    """The direction as stated, or as headers and values agree; or else ask, showing `row`.

    `signs` are those with which the effects agree with any arm results beside them.
    """
    stated, header = sheet.options.direction, sheet.layout.effect(_arm(sheet)) or ""
    shown = {DIRECTIONS[sign < 0] for sign in signs} if signs and len(signs) == 1 else set()
    shown |= _by_convention(sheet) | _by_labels(sheet)
    if arms := arms_compared_in(header):
        shown.add(DIRECTIONS[arms[0] - 1])
    if stated == SECOND_VS_FIRST and sheet.layout.compared:
        _ask_about_order(sheet, row, measure)
    if stated and shown and stated not in shown and "comparator" not in sheet.layout.stated:
        text = (
            f"As asked, {sheet.study[row]} was read as {_in_words(sheet, row, stated, measure)}. "
            "A table like this one means the reverse; check the direction against the paper."
        )
        sheet.issues.warn("direction-unusual", text)
    if stated or len(shown) == 1:
        return stated or shown.pop()
    why = "The table points both ways" if shown else "Programs differ in this"
    sheet.issues.ask(
        f"In which direction do the effects under '{header}' point? {why}. "
        f"{sheet.locate(row)} could mean:",
        [choice(_in_words(sheet, row, each, measure), direction=each) for each in DIRECTIONS],
        sheet.table.cells([row], *sheet.layout.treatments[:2], header),
    )
    return FIRST_VS_SECOND


def _arm(sheet: Sheet) -> int:
    """The number in the effect's header: none for a pair, and 2 where a row is a study."""
    return 0 if sheet.layout.shape == "pairs" else 2


def _ends(sheet: Sheet, row: int, direction: str) -> tuple[str, str]:
    """The treatment of a row's effect, and the one that it is against."""
    first, second = (column[row] for column in sheet.treatments[:2])
    return (first, second) if direction == FIRST_VS_SECOND else (second, first)


def _in_words(sheet: Sheet, row: int, direction: str, measure: str | None) -> str:
    treatment, versus = _ends(sheet, row, direction)
    return f"{sheet.effect_in_words(row, _arm(sheet), measure)} for {treatment} against {versus}"


def _by_convention(sheet: Sheet) -> set[str]:
    """The direction in the program whose headers these are.

    netmeta and CINeMA take the first less the second; BUGS code and Stata, the reverse.
    """
    layout = sheet.layout
    treatments = layout.treatments[:2]
    names = [folded(name) for name in treatments]
    effect, se = folded(layout.effect() or ""), folded(layout.header("se_diff") or "")
    if layout.compared:
        return {FIRST_VS_SECOND}
    if all(name.endswith("]") for name in treatments) or treatments == ["_t1", "_t2"]:
        return {SECOND_VS_FIRST}
    if layout.shape == "studies":  # BUGS's y2; and with a y3, the first arm must be the baseline.
        is_y = meaning(layout.effect(2) or "").name == "y"
        return {SECOND_VS_FIRST} if is_y or layout.effect(3) else set()
    netmeta = names == ["treat1", "treat2"] and (effect == "te" or se == "sete")
    has_id = "id" in map(folded, sheet.table.columns)
    cinema = names == ["t1", "t2"] and (effect, se) == ("effect", "se") and has_id
    return {FIRST_VS_SECOND} if netmeta or cinema else set()


def _by_labels(sheet: Sheet) -> set[str]:
    """The direction in Stata's `_contrast`, "B - A". Other such labels may only list the arms."""
    rows = range(min(len(sheet.table), 200))
    for name in (name for name in sheet.layout.extras if folded(name) == "contrast"):
        sides = [tuple(re.split(_AGAINST, sheet.table[name][row])) for row in rows]
        if sides == [_ends(sheet, row, SECOND_VS_FIRST) for row in rows]:
            return {SECOND_VS_FIRST}
    return set()


def _ask_about_order(sheet: Sheet, row: int, measure: str | None) -> None:
    """Ask what "second" means, if the comparator's column stands to the left."""
    treatment, comparator = sheet.layout.treatments
    order = list(sheet.table.columns)
    if order.index(comparator) < order.index(treatment):
        swapped = {"treatment": comparator, "comparator": treatment}
        as_named, reverse = (_in_words(sheet, row, each, measure) for each in DIRECTIONS)
        sheet.issues.ask(
            f"The direction is unclear, since '{treatment}' counts as the first treatment but "
            f"stands second. {sheet.locate(row)} could mean:",
            [
                choice(as_named, direction=FIRST_VS_SECOND),
                choice(reverse, direction=FIRST_VS_SECOND, columns=swapped),
            ],
            sheet.table.cells([row], treatment, comparator),
        )
