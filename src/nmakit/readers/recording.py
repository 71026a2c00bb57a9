"""What was read: each column's role, and the same in a sentence or two for every output."""

from nmakit.headers.meaning import meaning
from nmakit.network.arm_data import ReadRecord
from nmakit.readers.arms import Arms
from nmakit.readers.layout import slot_name
from nmakit.readers.sheet import Sheet
from nmakit.text.words import listed

_ESTIMATES = ("diff", "ratio")
_PRECISIONS = ("se_diff", "variance", "lower", "upper", "interval", "level")
# In the order in which they are described.
_OUTCOME_ROLES = ("events", "mean", *_ESTIMATES, "sd", "se", *_PRECISIONS, "n", "exposure", "time")


def record(arms: Arms, has_arms: bool, has_effects: bool) -> ReadRecord:
    """The record of how `arms` were read. Columns that no study was analysed by are unused."""
    sheet, layout = arms.sheet, arms.sheet.layout
    roles: dict[str, str] = {}
    by_role: dict[str, list[str]] = {}
    for (role, arm), header in layout.headers.items():
        of_effects = role in _ESTIMATES + _PRECISIONS
        used = has_effects if of_effects else has_arms or role not in _OUTCOME_ROLES
        if not (used or role == "n") or header in roles:
            continue
        if role == "se_diff" and not (has_arms and layout.has("se")):
            role = "se"
        role = "ordered" if role.startswith("category") else role
        roles[header] = slot_name((role, arm), layout.compared)
        by_role.setdefault(role, []).append(header)
    if substudy := sheet.options.columns.get("substudy"):
        roles[substudy] = "substudy"
    for header in sheet.table.columns:
        roles.setdefault(header, "covariate" if header in layout.extras else "unused")
    parts = [
        f"{_called(sheet, role, by_role[role][0])} from {_some(by_role[role])}"
        for role in ("ordered", *_OUTCOME_ROLES)
        if role in by_role
    ]
    outcome = "; ".join(parts)
    if sheet.options.where:
        terms = (f"'{k}' is {' or '.join(v) or 'empty'}" for k, v in sheet.options.where.items())
        outcome += f"; rows where {listed(terms)}"
    pairs = tuple((role, header) for header in sheet.table.columns if (role := roles[header]))
    example = arms.example if has_effects else ""
    return ReadRecord(pairs, outcome, example, arms.direction, sheet.issues.took_logs)


def _called(sheet: Sheet, role: str, header: str) -> str:
    if role == "ordered":
        return "cumulative counts" if sheet.options.cumulative else "categories"
    if role == "ratio":
        return meaning(header).measure or role
    if role in ("lower", "upper"):
        return f"{role} limit"
    return {"diff": "effect", "level": "the interval's level", "se_diff": "its se"}.get(role, role)


def _some(headers: list[str]) -> str:
    quoted = [f"'{header}'" for header in headers]
    return listed(quoted) if len(quoted) < 5 else f"{quoted[0]} to {quoted[-1]}"
