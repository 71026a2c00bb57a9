"""Checking what the arms report, and that each value is possible."""

from dataclasses import replace

import numpy as np

from nmakit.arrays import Bools, Floats
from nmakit.network.arm_data import Outcome
from nmakit.network.read_error import choice
from nmakit.readers.arms import Arms
from nmakit.readers.checks.ordered import category_keys, check_ordered
from nmakit.readers.covariates.attributes import fill_within_studies
from nmakit.readers.layout import reassigned

# Squares and reciprocals of values in this range stay finite.
_LARGEST, _SMALLEST = 1e100, 1e-100


def check_outcome(arms: Arms, contrast: Bools) -> tuple[Arms, Outcome]:
    """Check the arm-level studies, and complete their values."""
    own = ~contrast[arms.study]
    n = arms.get("n")
    empty = ((n == 0) & (arms.get("events") == 0)).any()
    remedy = "An arm must have at least one person."
    arms.reject(
        n <= 0, "n", lambda arm: f"n is {n[arm]:g}", remedy, arms.sheet.leave_out if empty else []
    )
    _check_magnitudes(arms)
    if arms.sheet.options.ordered:
        return _check_ordered(arms), "ordered"
    if not own.any():
        return arms, "contrast"
    if "mean" in arms.values:
        return _check_means(arms, own), "continuous"
    arms = _interpret_time(arms, own)
    _require(arms, own, "events")
    _check_counts(arms, "events")
    if arms.has("exposure").any() or "n" not in arms.values:
        _require(arms, own, "exposure")
        _check_positive(arms, "exposure", "Exposure, the arm's person-time, must be above 0.")
        return arms, "rate"
    _require(arms, own, "n")
    _check_counts(arms, "n")
    events = arms.get("events")
    swapped = reassigned(arms.sheet.layout.headers, {"events": "n", "n": "events"})
    arms.reject(
        (events > n) & (n > 0),
        "events",
        lambda arm: f"{events[arm]:.15g} events among {n[arm]:.15g} people",
        "Events cannot exceed n; are the two swapped? If a person can have several events, give "
        "the arm's person-time under exposure.",
        [] if (events < n).any() else [choice("The two columns are swapped", columns=swapped)],
    )
    return arms, "binary"


def _interpret_time(arms: Arms, own: Bools) -> Arms:
    """Read `time` as follow-up beside n, but as person-time without n or in netmeta's pairs."""
    if "time" not in arms.values:
        return arms
    values, layout = dict(arms.values), arms.sheet.layout
    from_netmeta = layout.shape == "pairs" and layout.has("diff") and ("time", 1) in layout.headers
    if "exposure" in values or (arms.has("n")[own].any() and not from_netmeta):
        _check_positive(arms, "time", "Follow-up time must be above 0.")
        time, filled = fill_within_studies(values["time"], arms.study)
        if filled:
            arms.sheet.issues.note("filled", "Each study's time was copied to its other arms.")
        return replace(arms, values=values | {"time": time})
    values["exposure"] = values.pop("time")
    headers = {("exposure" if r == "time" else r, a): h for (r, a), h in layout.headers.items()}
    arms.sheet.issues.note(
        "time-as-exposure", "The time column was read as each arm's person-time."
    )
    sheet = replace(arms.sheet, layout=replace(layout, headers=headers))
    return replace(arms, sheet=sheet, values=values)


def _check_means(arms: Arms, own: Bools) -> Arms:
    _require(arms, own, "mean")
    se, sd = arms.get("se"), arms.get("sd")
    lacking = own & np.isnan(se)
    _require(arms, lacking, "sd" if "sd" in arms.values else "se")
    _require(arms, lacking & arms.has("sd"), "n")
    _check_positive(arms, "se", "A standard error must be above 0.")
    _check_positive(arms, "sd", "A standard deviation must be above 0.")
    se = np.where(lacking, sd / np.sqrt(arms.get("n")), se)
    return replace(arms, values={**arms.values, "se": se})


def _check_ordered(arms: Arms) -> Arms:
    keys = category_keys(arms)
    for key in keys:
        _check_counts(arms, key)
    needed = "n" if arms.sheet.options.cumulative else keys[0]
    _require(arms, np.ones(len(arms.row), dtype=bool), needed)
    _check_counts(arms, "n")
    return check_ordered(arms)


def _require(arms: Arms, needed: Bools, role: str) -> None:
    what = "count" if role.startswith("category") else role
    choices = arms.sheet.leave_out
    wrong = needed & ~arms.has(role) & ~arms.treatment.blank
    arms.reject(wrong, role, lambda _: f"no value for {what}", "Fill in the cell.", choices)


def _check_positive(arms: Arms, role: str, remedy: str) -> None:
    values = arms.get(role)
    arms.reject(values <= 0, role, lambda arm: f"{role} is {values[arm]:g}", remedy)


def _check_magnitudes(arms: Arms) -> None:
    for role, values in arms.values.items():
        tiny = (values > 0) & (values < _SMALLEST) & (role not in ("mean", "diff"))
        tiny |= (values == 0) & (role == "variance")  # The square of a tiny se.
        arms.reject(
            (abs(values) > _LARGEST) | tiny,
            role,
            lambda _: "the value is too extreme to compute with",
            "Check the cell, or change the units.",
        )


def _check_counts(arms: Arms, role: str) -> None:
    counts: Floats = arms.get(role)
    if role != "n":
        arms.reject(counts < 0, role, lambda a: f"{counts[a]:g} is negative", "Enter raw counts.")
    broken = np.isfinite(counts) & (counts != np.round(counts))
    if (counts[broken] % 1 == 0.5).all():
        remedy = (
            "Enter the raw counts. No continuity correction is needed: the likelihood is exact "
            "with zero cells."
        )
    else:
        remedy = (
            "Counts must be whole numbers, not percentages. Is the outcome continuous? Then name "
            "the columns mean, sd and n."
        )
    arms.reject(broken, role, lambda arm: f"{counts[arm]:g} is not a whole number", remedy)
