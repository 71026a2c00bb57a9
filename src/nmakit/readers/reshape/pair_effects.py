"""Pairwise effects as contrasts against one arm, with the covariance that the rows imply."""

from dataclasses import replace
from itertools import combinations

import numpy as np

from nmakit.arrays import Bools, Floats, Ints
from nmakit.readers.arms import Arms
from nmakit.readers.cells.numbers import UNREADABLE
from nmakit.readers.contrasts.agreement import agreeing_signs
from nmakit.readers.contrasts.covariance import approximations, arm_variances
from nmakit.readers.contrasts.direction import direction_of
from nmakit.readers.contrasts.effects import RowEffects, read_effects
from nmakit.readers.contrasts.loops import closed_loops
from nmakit.readers.contrasts.preference import choose_contrasts
from nmakit.readers.reshape.pairs import Pairs
from nmakit.settings.reading import SECOND_VS_FIRST
from nmakit.text.words import listed


def with_pair_effects(pairs: Pairs) -> Arms:
    """Add `diff` with its `variance`, or with its `se` where rows share one baseline."""
    arms, sheet = pairs.arms, pairs.arms.sheet
    effects = read_effects(sheet, 0)
    if effects is None:
        return arms
    study = sheet.study.codes
    signs = agreeing_signs(
        arms.values, pairs.first, pairs.second, effects.diff, effects.se, effects.measure
    )
    has_effects = np.bincount(study, ~np.isnan(effects.diff)) > 0
    agree = signs is None or bool(signs)
    contrast = choose_contrasts(replace(arms, measure=effects.measure), has_effects, agree=agree)
    if contrast.any():
        pairs = _oriented(pairs, effects, signs, contrast[study])
        arms = pairs.arms
    usable = contrast & pairs.sound & _check_rows(pairs, effects, contrast[study])
    inside = contrast[arms.study]
    values = {
        role: column if role == "n" else np.where(inside, np.nan, column)
        for role, column in arms.values.items()
    }
    values["diff"] = np.where(inside, UNREADABLE, np.nan)
    values["se_diff"] = np.full(len(inside), np.nan)
    values["variance"] = values["diff"].copy()
    arms = replace(arms, values=values, measure=effects.measure if contrast.any() else arms.measure)
    complete = np.bincount(study) == arms.sizes * (arms.sizes - 1) // 2
    _fill_from_baseline(arms, pairs, effects, usable & ~complete)
    covariance: dict[int, Floats] = {}
    for group, members in arms.by_size(usable & complete):
        covariance |= _fill_complete(arms, pairs, effects, group, members)
    return replace(arms, covariance=covariance)


def _oriented(pairs: Pairs, effects: RowEffects, signs: set[int] | None, used: Bools) -> Pairs:
    """The pairs with `first` as the arm that each effect is of, and `second` its comparator."""
    arms, sheet = pairs.arms, pairs.arms.sheet
    # An effect of nothing reads the same both ways, so it makes no example.
    row = int(np.argmax(used * (1 + (np.isfinite(effects.diff) & (effects.diff != 0)))))
    direction = direction_of(sheet, signs, row, effects.measure)
    first, second = pairs.first, pairs.second
    if direction == SECOND_VS_FIRST:
        first, second = second, first
    example = (
        f"{sheet.study[row]}: {sheet.effect_in_words(row, 0, effects.measure)} read as "
        f"{arms.treatment[first[row]]} against {arms.treatment[second[row]]}"
    )
    return Pairs(replace(arms, example=example, direction=direction), first, second, pairs.sound)


def _check_rows(pairs: Pairs, effects: RowEffects, used: Bools) -> Bools:
    """Whether all of each study's rows have an effect and a positive se."""
    sheet = pairs.arms.sheet
    header = sheet.layout.effect() or ""
    se_header = sheet.layout.header("se_diff") or header
    choices = sheet.leave_out
    remedy = "Give every row its effect, and its se or confidence interval."
    no_se = np.isnan(effects.se) & ~np.isinf(effects.diff)
    sheet.reject_cells(
        used & np.isnan(effects.diff), header, lambda _: "no effect", remedy, choices
    )
    sheet.reject_cells(used & no_se, se_header, lambda _: "no standard error", remedy, choices)
    sheet.reject_cells(
        used & (effects.se <= 0),
        se_header,
        lambda row: f"the se is {effects.se[row]:g}",
        "A standard error must be above 0.",
    )
    fine = np.isfinite(effects.diff + effects.se) & (effects.se > 0)
    return np.asarray(np.bincount(sheet.study.codes, ~fine) == 0)


def _fill_from_baseline(arms: Arms, pairs: Pairs, effects: RowEffects, studies: Bools) -> None:
    """Fill in studies that lack some pairs. They need one baseline and a stated correlation."""
    study = arms.sheet.study.codes
    rows_of_arm = np.bincount(np.concatenate([pairs.first, pairs.second]))
    rows_of_study = np.bincount(study)
    baseline = (rows_of_arm == rows_of_study[arms.study]) & studies[arms.study]
    served = (arms.count(baseline) == 1) & (arms.sheet.options.correlation is not None)
    rows = np.flatnonzero(served[study])
    reverse = baseline[pairs.first[rows]]
    other = np.where(reverse, pairs.second[rows], pairs.first[rows])
    arms.values["diff"][served[arms.study]] = arms.values["variance"][served[arms.study]] = np.nan
    arms.values["diff"][other] = np.where(reverse, -1, 1) * effects.diff[rows]
    arms.values["se_diff"][other] = effects.se[rows]
    if not (studies & ~served).any():
        return
    given = set(zip(pairs.first.tolist(), pairs.second.tolist(), strict=True))
    for lacking in np.flatnonzero(studies & ~served):
        absent = [
            f"{arms.treatment[a]} versus {arms.treatment[b]}"
            for a, b in combinations(arms.of(lacking).tolist(), 2)
            if (a, b) not in given and (b, a) not in given
        ]
        arms.reject_study(
            lacking,
            f"there is no row for {listed(absent)}",
            "A multi-arm study needs a row for every pair of arms, which gives the covariance of "
            "its effects. If all its rows share one arm, an approximate correlation will do.",
            [
                *(approximations(arms, lacking) if baseline[arms.of(lacking)].any() else ()),
                *arms.sheet.as_separate_trials(lacking),
            ],
        )


def _fill_complete(
    arms: Arms, pairs: Pairs, effects: RowEffects, group: Ints, members: Ints
) -> dict[int, Floats]:
    """Fill in studies that have every pair, and return any covariance matrices that they need."""
    study = arms.sheet.study.codes
    rows = np.flatnonzero(np.isin(study, group))
    at = np.searchsorted(group, study[rows])
    one, two = (end[rows] - arms.starts[study[rows]] for end in (pairs.first, pairs.second))
    diff, se, rounding, se_rounding = np.zeros((4, *members.shape, members.shape[1]))
    diff[at, one, two], diff[at, two, one] = effects.diff[rows], -effects.diff[rows]
    se[at, one, two] = se[at, two, one] = effects.se[rows]
    rounding[at, one, two] = rounding[at, two, one] = effects.rounding[rows]
    se_rounding[at, one, two] = se_rounding[at, two, one] = effects.se_rounding[rows]
    variance, covariance = arm_variances(arms, group, se**2, rounding=_finest(se_rounding, se))
    level = diff.mean(axis=2)  # Least squares, so that no row's rounding counts for more.
    if members.shape[1] > 2:
        level = closed_loops(
            arms, group, diff, se, np.minimum(rounding, 5 * _finest(rounding, se)), variance
        )
    # The usual comparator is the baseline, so that effects keep the signs they were typed with.
    as_comparator = np.bincount(pairs.second, minlength=len(arms.row))[members]
    baseline = np.take_along_axis(level, as_comparator.argmax(axis=1, keepdims=True), axis=1)
    arms.values["diff"][members] = level - baseline
    arms.values["variance"][members] = variance
    return covariance


def _finest(rounding: Floats, se: Floats) -> Floats:
    """Each study's finest rounding, which shows its precision if trailing zeros were dropped."""
    return np.asarray(np.where(se > 0, rounding, np.inf).min(axis=(1, 2), keepdims=True))
