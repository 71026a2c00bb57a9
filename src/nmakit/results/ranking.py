"""Ranks from the joint posterior: their probabilities, SUCRA, and intervals."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from nmakit.arrays import Floats, Ints
from nmakit.results.arguments import direction
from nmakit.results.draws import treatment_draws
from nmakit.results.effects import contrast_summary, pair_labels
from nmakit.results.rankable import rankable
from nmakit.summaries.columns import frame, labels, plain_flags, tail_probabilities
from nmakit.summaries.solved_model import SolvedModel, cached

DRAWS = 60_000
"""A probability's Monte Carlo standard error is then at most 0.002."""

_CELLS_AT_ONCE = 3_000_000


def rank_probabilities(
    solved: SolvedModel,
    *,
    better: str,
    at: Mapping[str, Any] | None = None,
    treatments: Sequence[object] | None = None,
    n: int = DRAWS,
    seed: int = 0,
) -> pd.DataFrame:
    """A treatment without a rank has a row of NaN."""
    sign, point = direction(better), solved.bound.point(at)
    among = rankable(solved, point, treatments)
    count = int(among.ranked.sum())
    probabilities = np.full((len(among.treatments), count), np.nan)
    if count:
        lowest_first = _lowest_first(among.source, among.positions.tolist(), point, n, seed)
        probabilities[among.ranked] = lowest_first[:, ::-sign]
    names = solved.bound.net.treatments
    return pd.DataFrame(
        probabilities,
        index=pd.Index([names[t] for t in among.treatments], name="treatment"),
        columns=pd.RangeIndex(1, count + 1, name="rank"),
    )


def ranks(
    solved: SolvedModel,
    *,
    better: str,
    at: Mapping[str, Any] | None = None,
    treatments: Sequence[object] | None = None,
    level: float = 0.95,
    n: int = DRAWS,
    seed: int = 0,
) -> pd.DataFrame:
    table = rank_probabilities(solved, better=better, at=at, treatments=treatments, n=n, seed=seed)
    among = rankable(solved, solved.bound.point(at), treatments)
    probabilities, count = table.to_numpy()[among.ranked], int(among.ranked.sum())
    mean_rank = probabilities @ np.arange(1, count + 1)
    below = probabilities.cumsum(axis=1)
    lower, median, upper = (
        1 + (below < tail - 1e-9).sum(axis=1) for tail in tail_probabilities(level)
    )
    found = frame(
        {
            "prob_best": probabilities[:, :1].ravel(),
            "sucra": (count - mean_rank) / (count - 1),
            "mean_rank": mean_rank,
            "rank_lower": lower,
            "rank_median": median,
            "rank_upper": upper,
        }
    )
    found = found.set_axis(np.flatnonzero(among.ranked)).reindex(pd.RangeIndex(len(table)))
    found.insert(0, "treatment", labels(list(table.index)))
    return found.assign(flag=plain_flags(among.flags))


def unranked(
    solved: SolvedModel, at: Mapping[str, Any] | None = None, level: float = 0.95
) -> pd.DataFrame:
    """What is known of each treatment without a rank: its `studies`, any `events` and patients
    (`n`) or `exposure`, and its effect against the reference or, if that has no rank, against the
    best linked treatment."""
    bound, point = solved.bound, solved.bound.point(at)
    among, net = rankable(solved, point), bound.net
    versus = bound.order[0] if among.ranked[0] or not among.ranked.any() else among.anchor
    left = among.treatments[~among.ranked]
    if not len(left):
        return pd.DataFrame()
    pairs = [(t, versus) for t in left.tolist()]
    columns = (
        pair_labels(bound, pairs)
        | contrast_summary(solved, pairs, point, level, limits=True).columns()
    )
    totals = {
        name: np.bincount(net.treatment, net.values[name], len(net.treatments))[left]
        for name in ("events", "n", "exposure")
        if name in net.values
    }
    return frame(columns | {"studies": net.incidence.sum(axis=0)[left]} | totals)


@cached
def _lowest_first(
    solved: SolvedModel, positions: list[int], at: Mapping[str, Any] | None, n: int, seed: int
) -> Floats:
    """(treatments, ranks). Treatments that the model makes equal are drawn once, as a tie."""
    bound, count = solved.bound, len(positions)
    rows = bound.treatment_rows(bound.point(at))[positions]
    _, first, tie, sizes = np.unique(
        rows, axis=0, return_index=True, return_inverse=True, return_counts=True
    )
    distinct = [positions[k] for k in first]
    rounds = -(-n * len(distinct) // _CELLS_AT_ONCE)
    starts = np.zeros((len(distinct), count))
    for turn in range(rounds):
        effects, _ = treatment_draws(solved, distinct, -(-n // rounds), seed * rounds + turn, at)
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
