"""Pairwise effects as contrasts against one arm, with the covariance that the rows imply."""

from dataclasses import replace
from itertools import combinations

import numpy as np

from nmakit.arrays import Bools, Floats, Ints
from nmakit.data.arms import Arms
from nmakit.data.covariance import STATE_A_CORRELATION, describe_by_variances
from nmakit.data.numbers import UNREADABLE
from nmakit.data.outcomes import choose_contrasts
from nmakit.data.shapes.cells import read_roles
from nmakit.data.shapes.effects import Effects, read_effects
from nmakit.data.shapes.pairs import Pairs
from nmakit.notes import listed

# Beyond rounding, a loop within a study may miss by this share of its smallest se.
_TOLERATED_GAP = 0.1


def with_pair_effects(pairs: Pairs) -> Arms:
    """Add `diff` with its `variance`, or with its `se` where rows share one baseline."""
    arms, sheet = pairs.arms, pairs.arms.sheet
    effects = read_effects(sheet, 0, read_roles(sheet, ["se"], 0).get("se"))
    if effects is None:
        return arms
    study = sheet.study.codes
    contrast = choose_contrasts(arms, np.bincount(study, ~np.isnan(effects.diff)) > 0)
    usable = contrast & pairs.sound & _check_rows(pairs, effects, contrast[study])
    inside = contrast[arms.study]
    values = {
        role: column if role == "n" else np.where(inside, np.nan, column)
        for role, column in arms.values.items()
    }
    values["diff"] = np.where(inside, UNREADABLE, np.nan)
    values.setdefault("se", np.full(len(inside), np.nan))
    values["variance"] = values["diff"].copy()
    arms = replace(arms, values=values, measure=effects.measure if contrast.any() else arms.measure)
    complete = np.bincount(study) == arms.sizes * (arms.sizes - 1) // 2
    _fill_from_baseline(arms, pairs, effects, usable & ~complete)
    covariance: dict[int, Floats] = {}
    for group, members in arms.by_size(usable & complete):
        covariance |= _fill_complete(arms, pairs, effects, group, members)
    return replace(arms, covariance=covariance)


def _check_rows(pairs: Pairs, effects: Effects, used: Bools) -> Bools:
    """Whether all of each study's rows have an effect and a positive se."""
    sheet = pairs.arms.sheet
    header = sheet.layout.header("diff") or sheet.layout.header("ratio") or ""
    se_header = sheet.layout.header("se") or header
    remedy = "Give every row its effect, and its se or confidence interval."
    no_se = np.isnan(effects.se) & ~np.isinf(effects.diff)
    sheet.complain_of_cells(used & np.isnan(effects.diff), header, lambda _: "no effect", remedy)
    sheet.complain_of_cells(used & no_se, se_header, lambda _: "no standard error", remedy)
    sheet.complain_of_cells(
        used & (effects.se <= 0),
        se_header,
        lambda row: f"the se is {effects.se[row]:g}",
        "A standard error must be above 0.",
    )
    fine = np.isfinite(effects.diff + effects.se) & (effects.se > 0)
    return np.asarray(np.bincount(sheet.study.codes, ~fine) == 0)


def _fill_from_baseline(arms: Arms, pairs: Pairs, effects: Effects, studies: Bools) -> None:
    """Studies that lack some pairs serve only with a stated correlation and a shared baseline."""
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
    arms.values["se"][other] = effects.se[rows]
    if not (studies & ~served).any():
        return
    given = set(zip(pairs.first.tolist(), pairs.second.tolist(), strict=True))
    for lacking in np.flatnonzero(studies & ~served):
        absent = [
            f"{arms.treatment[a]} versus {arms.treatment[b]}"
            for a, b in combinations(arms.of(lacking).tolist(), 2)
            if (a, b) not in given and (b, a) not in given
        ]
        arms.complain_of_study(
            lacking,
            f"there is no row for {listed(absent)}",
            "A multi-arm study needs a row for every pair of arms, which gives the covariance of "
            f"its effects. If all its rows share one arm, you can instead {STATE_A_CORRELATION}",
        )


def _fill_complete(
    arms: Arms, pairs: Pairs, effects: Effects, group: Ints, members: Ints
) -> dict[int, Floats]:
    study = arms.sheet.study.codes
    rows = np.flatnonzero(np.isin(study, group))
    at = np.searchsorted(group, study[rows])
    one, two = (end[rows] - arms.starts[study[rows]] for end in (pairs.first, pairs.second))
    diff, se, rounding, se_rounding = np.zeros((4, *members.shape, members.shape[1]))
    diff[at, one, two], diff[at, two, one] = effects.diff[rows], -effects.diff[rows]
    se[at, one, two] = se[at, two, one] = effects.se[rows]
    rounding[at, one, two] = rounding[at, two, one] = effects.rounding[rows]
    se_rounding[at, one, two] = se_rounding[at, two, one] = effects.se_rounding[rows]
    if members.shape[1] > 2:
        _check_loops(arms, group, diff, se, rounding)
    level = diff.mean(axis=2)  # Least squares, so that no row's rounding counts for more.
    # The usual comparator is the baseline, so that effects keep the signs they were typed with.
    as_comparator = np.bincount(pairs.second, minlength=len(arms.row))[members]
    baseline = np.take_along_axis(level, as_comparator.argmax(axis=1, keepdims=True), axis=1)
    arms.values["diff"][members] = level - baseline
    arms.values["variance"][members], covariance = describe_by_variances(
        arms, group, se**2, rounding=_finest(se_rounding, se)
    )
    return covariance


def _finest(rounding: Floats, se: Floats) -> Floats:
    """Spreadsheets drop trailing zeros, so a study's longest number best shows its precision."""
    return np.asarray(np.where(se > 0, rounding, np.inf).min(axis=(1, 2), keepdims=True))


def _check_loops(arms: Arms, group: Ints, diff: Floats, se: Floats, rounding: Floats) -> None:
    """Within a study, C minus B must equal (C minus A) minus (B minus A)."""
    implied = diff[:, :, :1] + diff[:, :1, :]
    smallest_se = np.where(se > 0, se, np.inf).min(axis=(1, 2), keepdims=True)
    rounding = np.minimum(rounding, 5 * _finest(rounding, se))
    allowed = rounding + rounding[:, :, :1] + rounding[:, :1, :] + _TOLERATED_GAP * smallest_se
    excess = np.tril(abs(diff - implied) - allowed, -1)
    for index in np.flatnonzero((excess > 0).any(axis=(1, 2))):
        a, b = np.unravel_index(excess[index].argmax(), excess[index].shape)
        first, name, other = (arms.treatment[arms.starts[group[index]] + k] for k in (0, a, b))
        arms.complain_of_study(group[index], _gap(diff[index], (first, name, other), a, b), _ADD_UP)


def _gap(diff: Floats, names: tuple[str, str, str], a: np.intp, b: np.intp) -> str:
    """Blame the row whose sign, if flipped, would best close the loop."""
    arms = (0, int(a), int(b))
    stories = []
    for i, j, via in ((1, 0, 2), (2, 0, 1), (1, 2, 0)):
        given = diff[arms[i], arms[j]]
        implied = diff[arms[i], arms[via]] + diff[arms[via], arms[j]]
        text = (
            f"{names[i]} minus {names[j]} is given as {given:.3g}, but the rows with "
            f"{names[via]} imply {implied:.3g}"
        )
        stories.append((abs(given + implied), text))
    return min(stories)[1]


_ADD_UP = (
    "The effects within a study must add up. Each is the first treatment minus the second, on "
    "the log scale for ratios; standardised differences need one SD for the whole study."
)
