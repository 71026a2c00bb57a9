"""Whether each study is analysed by its arm results or by its contrasts."""

from dataclasses import replace

import numpy as np

from nmakit.arrays import Bools
from nmakit.network.read_error import choice
from nmakit.readers.arms import Arms
from nmakit.readers.contrasts.agreement import agreeing_signs
from nmakit.readers.contrasts.direction import direction_of
from nmakit.settings.reading import FIRST_VS_SECOND
from nmakit.text.words import named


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
        arms.sheet.issues.note(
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
    sheet.issues.ask(
        "The effects do not follow from the arms' results, so they may be adjusted, or of another "
        f"outcome or measure. Which are wanted? {sheet.locate(row)} has:",
        [
            choice(f"The arms' {role}, {results}, as under '{header}'", prefer="arms"),
            choice(
                f"The effect, {sheet.effect_in_words(row, number, arms.measure)}",
                prefer="contrasts",
            ),
        ],
        sheet.table.cells([row], header, sheet.layout.effect(number)),
    )
    sheet.issues.stop()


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
        arms.reject(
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
        arms.sheet.issues.note("direction-unused", text)
    if reverse := direction == FIRST_VS_SECOND:
        values["diff"] = np.where(np.isfinite(diff), 0 - values["diff"], values["diff"])
    example = ""
    for arm in shown:
        effect = arms.sheet.effect_in_words(arms.row[arm], arms.number[arm], arms.measure)
        pair = [arms.treatment[arm], arms.treatment[ends[1][arm]]][:: -1 if reverse else 1]
        example = f"{arms.studies[arms.study[arm]]}: {effect} read as {' against '.join(pair)}"
    return replace(arms, values=values, example=example, direction=direction), contrast
