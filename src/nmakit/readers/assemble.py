"""From a sheet's rows to a network that has yet to be edited, with the record of what was read."""

import numpy as np

from nmakit.arrays import Bools
from nmakit.headers.meaning import EFFECT_ROLES, meaning
from nmakit.network.arm_data import VALUES, ReadRecord
from nmakit.network.network import Network
from nmakit.network.ordering import in_order
from nmakit.readers import size_limits
from nmakit.readers.arms import Arms
from nmakit.readers.checks.outcomes import check_outcome, ordered_counts
from nmakit.readers.contrasts.baseline_arm import resolve_contrasts
from nmakit.readers.contrasts.preference import separate_contrasts
from nmakit.readers.covariates import read_attributes
from nmakit.readers.layout import slot_name
from nmakit.readers.reshape.pair_effects import with_pair_effects
from nmakit.readers.reshape.pairs import fold_pairs
from nmakit.readers.reshape.unfold import unfold
from nmakit.readers.sheet import Sheet
from nmakit.text.words import listed

_PRECISIONS = ("se_diff", "variance", "lower", "upper", "interval", "level")
# In the order in which they are described.
_OUTCOME_ROLES = (
    "events",
    "mean",
    *EFFECT_ROLES,
    "sd",
    "se",
    *_PRECISIONS,
    "n",
    "exposure",
    "time",
)


def read_arms(sheet: Sheet) -> Arms:
    """The sheet's rows as arms, whichever shape it has."""
    arms = unfold(sheet)
    pairs = fold_pairs(arms) if sheet.layout.shape == "pairs" else None
    sizes = (pairs.arms if pairs else arms).sizes
    size_limits.refuse_above(
        size_limits.ARMS_PER_STUDY,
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
    sheet = arms.sheet
    categories, counts = ordered_counts(arms)
    values = {role: column for role, column in arms.values.items() if role in VALUES}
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
        as_read=_record(arms, contrast),
        notes=tuple(each.note for each in mixed.values()),
    )
    return in_order(draft)


def _record(arms: Arms, contrast: Bools) -> ReadRecord:
    """The record of how `arms` were read. Columns that no study was analysed by are unused."""
    sheet, layout = arms.sheet, arms.sheet.layout
    has_arms, has_effects = not contrast.all(), contrast.any()
    roles: dict[str, str] = {}
    by_role: dict[str, list[str]] = {}
    for (role, arm), header in layout.headers.items():
        of_effects = role in EFFECT_ROLES + _PRECISIONS
        used = has_effects if of_effects else has_arms or role not in _OUTCOME_ROLES
        if not (used or role == "n") or header in roles:
            continue
        if role == "se_diff" and not (has_arms and layout.has("se")):
            role = "se"
        role = "ordered" if role in sheet.categories else role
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
