"""An ordered outcome's counts, by category or cumulative."""

from dataclasses import replace

import numpy as np

from nmakit.arrays import Floats
from nmakit.readers.arms import Arms
from nmakit.readers.layout import category_key


def category_keys(arms: Arms) -> list[str]:
    return [category_key(position) for position in range(len(arms.sheet.options.ordered))]


def check_ordered(arms: Arms) -> Arms:
    """Check that the counts agree with each other and with `n`, and fill `n` in."""
    keys = category_keys(arms)
    typed, n = np.column_stack([arms.values[key] for key in keys]), arms.get("n")
    cumulative = arms.sheet.options.cumulative
    total = np.nansum(typed, axis=1)
    arms.reject(
        np.isnan(typed[:, not cumulative :]).all(axis=1) | ((n if cumulative else total) == 0),
        keys[-1],
        lambda _: "the arm has no counts to compare",
        "Each arm needs patients, and a count above the lowest category.",
    )
    if cumulative:
        at_most = np.fmin.accumulate(np.column_stack([n, typed]), axis=1)
        for key, count, most in zip(keys, typed.T, at_most.T, strict=False):
            arms.reject(
                count > most,
                key,
                lambda arm, a=count, b=most: f"{a[arm]:g} reach this threshold, of only {b[arm]:g}",  # type: ignore[misc]
                "Cumulative counts cannot exceed n, or rise with the threshold. Name the columns "
                "from the lowest threshold to the highest.",
            )
        return arms
    arms.reject(
        np.isfinite(total + n) & (total != n),
        "n",
        lambda arm: f"the categories add up to {total[arm]:g}, but n is {n[arm]:g}",
        "Count each person in exactly one category: from its threshold up to the next that the "
        "study reports, with everyone else in the lowest.",
    )
    return replace(arms, values={**arms.values, "n": total})


def ordered_counts(arms: Arms) -> tuple[tuple[str, ...], Floats | None]:
    """The categories, and the (arms, categories) counts in which each patient appears once."""
    keys = category_keys(arms)
    if not keys:
        return (), None
    names = tuple(arms.sheet.layout.headers[key, 0] for key in keys)
    typed = np.column_stack([arms.values[key] for key in keys])
    if not arms.sheet.options.cumulative:
        return names, typed
    reached = np.column_stack([arms.get("n"), typed, np.zeros(len(typed))])
    next_reported = np.fmax.accumulate(reached[:, :0:-1], axis=1)[:, ::-1]
    return (f"below {names[0]}", *names), reached[:, :-1] - next_reported
