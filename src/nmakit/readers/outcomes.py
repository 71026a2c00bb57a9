"""What the arms report, and whether each value is possible."""

from dataclasses import replace

import numpy as np

from nmakit.arrays import Bools, Floats
from nmakit.network.arm_data import Outcome
from nmakit.network.read_error import Choice, choice
from nmakit.readers.agreement import agreeing_signs
from nmakit.readers.arms import Arms
from nmakit.readers.attributes import fill_within_studies
from nmakit.readers.layout import slot_name
from nmakit.readers.options import FIRST_VS_SECOND
from nmakit.readers.ordered import category_keys, check_ordered
from nmakit.readers.recording import effect_in_words
from nmakit.readers.shapes.direction import direction_of
from nmakit.readers.unreported import LEAVE_OUT
from nmakit.text.words import named

# Squares and reciprocals of values in this range stay finite.
_LARGEST, _SMALLEST = 1e100, 1e-100


def choose_contrasts(arms: Arms, has_effects: Bools, *, agree: bool) -> Bools:
    """Which studies are analysed as contrasts.

    Those that give both follow `prefer`. Failing that they use their arms, if the two `agree`.
    """
    if not {"events", "mean"} & arms.values.keys():
        return np.ones(len(has_effects), dtype=bool)
    complete = arms.has("events") & (arms.has("n") | arms.has("exposure") | arms.has("time"))
    complete |= arms.has("mean") & (arms.has("se") | (arms.has("sd") & arms.has("n")))
    both = has_effects & (arms.count(complete) == arms.sizes)
    prefer, layout = arms.sheet.options.prefer, arms.sheet.layout
    stated = [bool(layout.stated & kind) for kind in ({"events", "mean"}, {"diff", "ratio"})]
    if prefer is None and not agree and stated[0] != stated[1]:
        prefer = "arms" if stated[0] else "contrasts"
    if both.any() and prefer is None and not agree:
        _ask_preference(arms, int(both.argmax()))
    elif both.any():
        which = "Every study" if both.all() else named(arms.studies, np.flatnonzero(both))
        used = "contrasts" if prefer == "contrasts" else "arm results"
        arms.sheet.found.note(
            "arms-or-contrasts",
            f"{which} gave both arm results and contrasts. The {used} were used; the setting "
            "'prefer' chooses between them.",
        )
    return has_effects if prefer == "contrasts" else has_effects & ~both


def _ask_preference(arms: Arms, study: int) -> None:
    sheet = arms.sheet
    role = "events" if "events" in arms.values else "mean"
    own = arms.of(study)
    arm = own[np.nan_to_num(abs(arms.get("diff")[own])).argmax()]
    row, number = int(arms.row[arm]), 0 if sheet.layout.shape == "pairs" else int(arms.number[arm])
    header = sheet.layout.header(role, int(arms.number[arm]))
    results = " and ".join(f"{arms.get(role)[each]:g}" for each in own[:2])
    sheet.found.ask(
        "The effects do not follow from the arms' results, so they may be adjusted, or of another "
        f"outcome or measure. Which are wanted? {sheet.study[row]} ({sheet.table.place(row)}) has:",
        [
            choice(f"The arms' {role}, {results}, as under '{header}'", prefer="arms"),
            choice(
                f"The effect, {effect_in_words(sheet, row, number, arms.measure)}",
                prefer="contrasts",
            ),
        ],
        sheet.table.cells([row], header, sheet.layout.effect(number)),
    )
    sheet.found.stop()


def separate_contrasts(arms: Arms) -> tuple[Arms, Bools]:
    """The contrast studies, and the arms with only the values of the kind that each study is."""
    if "diff" not in arms.values:
        return arms, np.zeros(len(arms.sizes), dtype=bool)
    diff = arms.get("diff")
    has_effects = arms.count(arms.has("diff")) > 0
    if arms.sheet.layout.shape == "pairs":
        return arms, has_effects
    baseline = np.zeros(len(arms.sizes), dtype=np.intp)
    for marked in (diff == 0, np.isnan(diff)):
        baseline[arms.study[marked]] = np.flatnonzero(marked)
    others = np.where(np.nan_to_num(diff) != 0, diff, np.nan)
    ends = np.arange(len(diff)), baseline[arms.study]
    signs = agreeing_signs(arms.values, *ends, others, arms.get("se_diff"), arms.measure)
    contrast = choose_contrasts(arms, has_effects, agree=signs is None or 1 in signs)
    inside = contrast[arms.study]
    values = dict(arms.values)
    for role in values.keys() & {"events", "exposure", "mean", "sd", "se"}:
        values[role] = np.where(inside, np.nan, values[role])
    for role in ("diff", "se_diff"):
        values[role] = np.where(inside, values[role], np.nan)
    layout = arms.sheet.layout
    if "se" in values and layout.header("se", 2) == layout.header("se_diff", 2):
        # One se column cannot serve both, so means beside differences must bring their own sd.
        both = (has_effects & ~contrast)[arms.study]
        values["se"] = np.where(both, np.nan, values["se"])
        arms.complain(
            both & arms.has("diff") & ~arms.has("sd"),
            "se",
            lambda _: "the se could belong to the mean or to the difference",
            "Give the differences an se column of their own, called se_diff.",
            [choice("The se goes with the differences", prefer="contrasts")],
        )
    shown = np.flatnonzero(inside & np.isfinite(others))[:1]
    direction = None
    if len(shown) and layout.shape == "studies" and not layout.effect(1) and layout.effect(2):
        direction = direction_of(arms.sheet, None, int(arms.row[shown[0]]), arms.measure)
    elif contrast.any() and arms.sheet.options.direction == FIRST_VS_SECOND:
        text = "The effects are against each study's baseline arm, so no direction was needed."
        arms.sheet.found.note("direction-unused", text)
    if reverse := direction == FIRST_VS_SECOND:
        values["diff"] = np.where(np.isfinite(diff), 0 - values["diff"], values["diff"])
    example = ""
    for arm in shown:
        effect = effect_in_words(arms.sheet, arms.row[arm], arms.number[arm], arms.measure)
        pair = [arms.treatment[arm], arms.treatment[ends[1][arm]]][:: -1 if reverse else 1]
        example = f"{arms.studies[arms.study[arm]]}: {effect} read as {' against '.join(pair)}"
    return replace(arms, values=values, example=example, direction=direction), contrast


def check_outcome(arms: Arms, contrast: Bools) -> tuple[Arms, Outcome]:
    """Check the arm-level studies, and complete their values."""
    own = ~contrast[arms.study]
    n = arms.get("n")
    empty = ((n == 0) & (arms.get("events") == 0)).any() and not arms.sheet.options.drop_unreported
    remedy = "An arm must have at least one person."
    arms.complain(n <= 0, "n", lambda arm: f"n is {n[arm]:g}", remedy, [LEAVE_OUT] * bool(empty))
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
        [] if (events < n).any() else [_swapped(arms)],
    )
    return arms, "binary"


def _swapped(arms: Arms) -> Choice:
    other = {"events": "n", "n": "events"}
    headers = arms.sheet.layout.headers.items()
    columns = {
        slot_name((other[role], arm)): name for (role, arm), name in headers if role in other
    }
    return choice("The two columns are swapped", columns=columns)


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
    choices = [] if arms.sheet.options.drop_unreported else [LEAVE_OUT]
    wrong = needed & ~arms.has(role) & ~arms.treatment.blank
    arms.complain(wrong, role, lambda _: f"no value for {what}", "Fill in the cell.", choices)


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
