"""What the arms report, and whether each value is possible."""

from dataclasses import replace

import numpy as np

from nmakit.arrays import Bools, Floats
from nmakit.data.arms import Arms
from nmakit.data.attributes import fill_within_studies
from nmakit.data.labels import named
from nmakit.data.layout import require_header
from nmakit.data.network import Outcome
from nmakit.data.shapes.unfold import category_key

_FILL_IN = (
    "Fill in the cell. Studies that do not report the outcome at all can be left out with "
    "drop_unreported (--drop-unreported), and any others with drop_studies (--drop-study)."
)
# Squares and reciprocals of values in this range stay finite.
_LARGEST, _SMALLEST = 1e100, 1e-100


def choose_contrasts(arms: Arms, has_effects: Bools) -> Bools:
    """Which studies are analysed as contrasts; those that give both follow `prefer`."""
    if not {"events", "mean"} & arms.values.keys():
        return np.ones(len(has_effects), dtype=bool)
    complete = arms.has("events") & (arms.has("n") | arms.has("exposure") | arms.has("time"))
    complete |= arms.has("mean") & (arms.has("se") | (arms.has("sd") & arms.has("n")))
    both = has_effects & (arms.count(complete) == arms.sizes)
    prefer_arms = arms.sheet.options.prefer == "arms"
    if both.any():
        which = "Every study" if both.all() else named(arms.studies, np.flatnonzero(both))
        used, other = ("arm results", "contrasts") if prefer_arms else ("contrasts", "arms")
        arms.sheet.found.note(
            "arms-or-contrasts",
            f"{which} gave both arm results and contrasts. The {used} were used; "
            f"prefer='{other}' (--prefer {other}) takes the others.",
        )
    return has_effects & ~both if prefer_arms else has_effects


def separate_contrasts(arms: Arms) -> tuple[Arms, Bools]:
    """The contrast studies, and the arms with only the values of the kind that each study is."""
    if "diff" not in arms.values:
        return arms, np.zeros(len(arms.sizes), dtype=bool)
    has_effects = arms.count(arms.has("diff")) > 0
    if arms.sheet.layout.shape == "pairs" and "variance" in arms.values:
        return arms, has_effects
    contrast = choose_contrasts(arms, has_effects)
    inside = contrast[arms.study]
    values = dict(arms.values)
    for role in values.keys() & {"events", "exposure", "mean", "sd"}:
        values[role] = np.where(inside, np.nan, values[role])
    values["diff"] = np.where(inside, values["diff"], np.nan)
    if "mean" in values:
        # One se column cannot serve both, so means beside differences must bring their own sd.
        both = (has_effects & ~contrast)[arms.study]
        values["se"] = np.where(both, np.nan, arms.get("se"))
        arms.complain(
            both & arms.has("diff") & ~arms.has("sd"),
            "se",
            lambda _: "the se could belong to the mean or to the difference",
            "Give a study either means or differences, or say that the se goes with the "
            "differences with prefer='contrasts' (--prefer contrasts).",
        )
    else:
        values["se"] = np.where(inside, arms.get("se"), np.nan)
    return replace(arms, values=values), contrast


def check_outcome(arms: Arms, contrast: Bools) -> tuple[Arms, Outcome]:
    """Check the arm-level studies, and complete their values."""
    own = ~contrast[arms.study]
    _check_positive(arms, "n", "An arm must have at least one person.")
    _check_magnitudes(arms)
    if arms.sheet.options.ordered:
        return _check_ordered(arms), "ordered"
    if not own.any():
        return arms, "contrast"
    if "mean" in arms.values:
        return _check_means(arms, own), "continuous"
    arms = _settle_time(arms, own)
    _require(arms, own, "events")
    _check_counts(arms, "events")
    if arms.has("exposure").any() or "n" not in arms.values:
        _require(arms, own, "exposure")
        _check_positive(arms, "exposure", "Exposure, the arm's person-time, must be above 0.")
        return arms, "rate"
    _require(arms, own, "n")
    _check_counts(arms, "n")
    events, n = arms.get("events"), arms.get("n")
    arms.complain(
        (events > n) & (n > 0),
        "events",
        lambda arm: f"{events[arm]:.15g} events among {n[arm]:.15g} people",
        "Events cannot exceed n; are the two swapped? If a person can have several events, give "
        "the arm's person-time under exposure.",
    )
    return arms, "binary"


def _settle_time(arms: Arms, own: Bools) -> Arms:
    """`time` is follow-up beside n, but person-time without n, and in netmeta's pairs."""
    if "time" not in arms.values:
        return arms
    values, layout = dict(arms.values), arms.sheet.layout
    from_netmeta = layout.shape == "pairs" and layout.has("diff") and ("time", 1) in layout.headers
    if "exposure" in values or (arms.has("n")[own].any() and not from_netmeta):
        _check_positive(arms, "time", "Follow-up time must be above 0.")
        time, filled = fill_within_studies(values["time"], arms.study)
        if filled:
            arms.sheet.found.note("filled", "Each study's time was copied to its other arms.")
        return replace(arms, values=values | {"time": time})
    values["exposure"] = values.pop("time")
    headers = {("exposure" if r == "time" else r, a): h for (r, a), h in layout.headers.items()}
    arms.sheet.found.note("time-as-exposure", "The time column was read as each arm's person-time.")
    sheet = replace(arms.sheet, layout=replace(layout, headers=headers))
    return replace(arms, sheet=sheet, values=values)


def _check_means(arms: Arms, own: Bools) -> Arms:
    _require(arms, own, "mean")
    se, sd = np.where(own, arms.get("se"), np.nan), arms.get("sd")
    lacking = own & np.isnan(se)
    _require(arms, lacking, "sd" if "sd" in arms.values else "se")
    _require(arms, lacking & arms.has("sd"), "n")
    _check_positive(replace(arms, values={"se": se}), "se", "A standard error must be above 0.")
    _check_positive(arms, "sd", "A standard deviation must be above 0.")
    se = np.where(lacking, sd / np.sqrt(arms.get("n")), arms.get("se"))
    return replace(arms, values={**arms.values, "se": se})


def _check_ordered(arms: Arms) -> Arms:
    sheet = arms.sheet
    headers = dict(sheet.layout.headers)
    keys = [category_key(position) for position in range(len(sheet.options.ordered))]
    for key, name in zip(keys, sheet.options.ordered, strict=True):
        headers[key, 0] = require_header(name, sheet.table)
    arms = replace(arms, sheet=replace(sheet, layout=replace(sheet.layout, headers=headers)))
    for key in keys:
        _check_counts(arms, key)
    counts = np.column_stack([arms.values[key] for key in keys])
    total, n = np.nansum(counts, axis=1), arms.get("n")
    _require(arms, np.ones(len(total), dtype=bool), keys[0])
    arms.complain(
        np.isnan(counts[:, 1:]).all(axis=1) | (total == 0),
        keys[1],
        lambda _: "the arm has no counts to compare",
        "Each arm needs counts for the lowest category and at least one other.",
    )
    arms.complain(
        np.isfinite(total + n) & (total != n),
        "n",
        lambda arm: f"the categories add up to {total[arm]:g}, but n is {n[arm]:g}",
        "Count each person in exactly one category: from its threshold up to the next that the "
        "study reports, with everyone else in the lowest.",
    )
    return replace(arms, values={**arms.values, "n": total})


def _require(arms: Arms, needed: Bools, role: str) -> None:
    what = "count" if role.startswith("category") else role
    arms.complain(needed & ~arms.has(role), role, lambda _: f"no value for {what}", _FILL_IN)


def _check_positive(arms: Arms, role: str, remedy: str) -> None:
    values = arms.get(role)
    arms.complain(values <= 0, role, lambda arm: f"{role} is {values[arm]:g}", remedy)


def _check_magnitudes(arms: Arms) -> None:
    for role, values in arms.values.items():
        tiny = (values > 0) & (values < _SMALLEST) & (role not in ("mean", "diff"))
        tiny |= (values == 0) & (role == "variance")  # The square of a tiny se.
        arms.complain(
            (abs(values) > _LARGEST) | tiny,
            role,
            lambda _: "the value is too extreme to compute with",
            "Check the cell, or change the units.",
        )


def _check_counts(arms: Arms, role: str) -> None:
    counts: Floats = arms.get(role)
    if role != "n":
        arms.complain(counts < 0, role, lambda a: f"{counts[a]:g} is negative", "Enter raw counts.")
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
    arms.complain(broken, role, lambda arm: f"{counts[arm]:g} is not a whole number", remedy)
