"""Ranks from the joint posterior: their probabilities, SUCRA, and intervals."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from nmakit.arguments import whole_number
from nmakit.arrays import Floats, Ints
from nmakit.results.choices import chosen, direction
from nmakit.results.effects import contrast_columns
from nmakit.results.estimate import Estimate, remembered
from nmakit.results.sampling import best_linked, treatment_draws
from nmakit.results.summary import FIXED, frame, labels, tail_probabilities

DRAWS = 60_000
"""A probability's Monte Carlo standard error is then at most 0.002."""

_CELLS_AT_ONCE = 3_000_000


def rank_probabilities(
    estimate: Estimate,
    better: str,
    at: Mapping[str, Any] | None = None,
    treatments: Sequence[object] | None = None,
    n: int = DRAWS,
    seed: int = 0,
) -> pd.DataFrame:
    sign, positions = direction(better), chosen(estimate.design, treatments)
    lowest_first = _lowest_first(
        estimate, positions, estimate.design.point(at), whole_number("n", n, 1), seed
    )
    return pd.DataFrame(
        lowest_first[:, ::-sign],
        index=pd.Index([estimate.design.net.treatments[t] for t in positions], name="treatment"),
        columns=pd.RangeIndex(1, len(positions) + 1, name="rank"),
        copy=True,
    )


def ranks(
    estimate: Estimate,
    better: str,
    at: Mapping[str, Any] | None = None,
    treatments: Sequence[object] | None = None,
    level: float = 0.95,
    n: int = DRAWS,
    seed: int = 0,
) -> pd.DataFrame:
    table = rank_probabilities(estimate, better, at, treatments, n, seed)
    tails = tail_probabilities(level)
    probabilities, count = table.to_numpy(), len(table)
    mean_rank = probabilities @ np.arange(1, count + 1)
    below = probabilities.cumsum(axis=1)
    lower, median, upper = (1 + (below < tail - 1e-9).sum(axis=1) for tail in tails)
    return frame(
        {
            "treatment": labels(list(table.index)),
            "prob_best": probabilities[:, 0],
            "sucra": (count - mean_rank) / (count - 1),
            "mean_rank": mean_rank,
            "rank_lower": lower,
            "rank_median": median,
            "rank_upper": upper,
            "flag": _flags(estimate, chosen(estimate.design, treatments), at),
        }
    )


@remembered
def _lowest_first(
    estimate: Estimate, positions: list[int], at: Mapping[str, Any] | None, n: int, seed: int
) -> Floats:
    """(treatments, ranks). Treatments that the model makes equal are drawn once, as a tie."""
    design, count = estimate.design, len(positions)
    rows = design.treatment_rows(design.point(at))[positions]
    _, first, tie, sizes = np.unique(
        rows, axis=0, return_index=True, return_inverse=True, return_counts=True
    )
    distinct = [positions[k] for k in first]
    rounds = -(-n * len(distinct) // _CELLS_AT_ONCE)
    starts = np.zeros((len(distinct), count))
    for turn in range(rounds):
        effects, _ = treatment_draws(estimate, distinct, -(-n // rounds), seed * rounds + turn, at)
        starts += _count_starts(effects, sizes)
    for k in np.flatnonzero(sizes > 1):
        starts[k] = np.convolve(starts[k], np.ones(sizes[k]))[:count]
    return np.asarray((starts / starts.sum(axis=1, keepdims=True))[tie.ravel()])


def _count_starts(effects: Floats, sizes: Ints) -> Ints:
    """How often each tie, of these sizes, has each number of treatments below it."""
    order, count = effects.argsort(axis=1), int(sizes.sum())
    tied = count > len(sizes)
    below = sizes[order].cumsum(axis=1) - sizes[order] if tied else np.arange(count)
    cells = np.bincount((order * count + below).ravel(), minlength=len(sizes) * count)
    return cells.reshape(len(sizes), count)


def _flags(estimate: Estimate, positions: list[int], at: Mapping[str, Any] | None) -> Any:
    """A rank is as doubtful as the contrast with the best linked treatment."""
    point = estimate.design.point(at)
    origin = positions[best_linked(estimate, estimate.design.treatment_rows(point)[positions])]
    flags = contrast_columns(estimate, [(t, origin) for t in positions], point)["flag"]
    tied = flags == FIXED
    # If no contrast with the origin is informed, nor is the origin's own place.
    flags[tied] = max(flags[~tied]) if (~tied).any() and all(flags[~tied]) else ""
    return flags
