"""Whether anything that is printed for a sparse network comes from the width of a vague prior.

    python -m validation.vague_priors [NETWORKS]

Each seeded network is fitted under the default prior and under one ten times as wide, which is
given both as the default and as `Priors(effect=Normal(0, 100))`.
"""

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd

import nmakit as nk
from nmakit.model import priors
from nmakit.results.effects import relative_effects
from nmakit.results.prediction import prediction
from nmakit.summaries.columns import uninformed
from nmakit.summaries.statements import flat_rows, statements

LARGEST_MOVE, LARGEST_RANK_CHANGE = 0.15, 0.02
MEASURES = ("OR", "RR", "HR", "IRR")


def sparse_network(seed: int) -> tuple[nk.Network, dict[str, Any]]:
    """A chain, star or tree of 2 to 8 treatments with a few more trials, and a model for it."""
    rng = np.random.default_rng(seed)
    count, measure = int(rng.integers(2, 9)), MEASURES[seed % 4]
    shape = rng.choice(["chain", "star", "tree"])
    designs = [
        [t - 1 if shape == "chain" else 0 if shape == "star" else int(rng.integers(t)), t]
        for t in range(1, count)
    ]
    for _ in range(rng.integers(0, count + 1)):
        designs.append(rng.permutation(count)[: rng.choice([2, 2, 3])].tolist())
    effects, rows = rng.normal(0, rng.choice([0.5, 1.5]), count), []
    for study, bound in enumerate(designs):
        size = int(rng.choice([5, 10, 20, 50, 200, 1000]))
        expected = rng.choice([0.7, 1.5, 3, 10]) * np.exp(effects[bound] - effects[bound].mean())
        events = rng.binomial(size, np.minimum(expected / size, 0.9))
        # A trial with no events, or nothing else, would be left out and could cut the network.
        events[rng.integers(len(events))] += not events.any()
        events[0] -= (events == size).all()
        rows += [(f"S{study}", f"T{t}", r, size) for t, r in zip(bound, events, strict=True)]
    columns = ["study", "treatment", "events", "exposure" if measure == "IRR" else "n"]
    effects_model = ("fixed", "random")[seed // 4 % 2]
    model = {"measure": measure, "effects": effects_model, "reference": "T0"}
    return nk.read(pd.DataFrame(rows, columns=columns)), model


@dataclass(frozen=True)
class Change:
    """The largest changes in one network. Moves are in SDs of the default posterior."""

    seed: int
    way: str
    printed: float
    unflagged: float
    tau: float
    rank: float
    same_ranked: bool
    limits_lost: int
    results: int
    withheld: int

    @property
    def meets_target(self) -> bool:
        moves = max(self.printed, self.unflagged, self.tau)
        return moves <= LARGEST_MOVE and self.rank <= LARGEST_RANK_CHANGE and self.same_ranked


def changes(seed: int) -> Iterator[Change]:
    net, model = sparse_network(seed)
    usual = nk.fit(net, **model)
    with patch.object(priors, "VAGUE_SD", 10 * priors.VAGUE_SD):
        yield _change(seed, "default", usual, nk.fit(net, **model))
    wide = nk.Priors(effect=nk.Normal(0, 100))
    yield _change(seed, "given", usual, nk.fit(net, **model, priors=wide))


def _tables(fit: nk.Fit) -> pd.DataFrame:
    predictions = [prediction(fit)] if fit.model.effects == "random" else []
    return pd.concat([relative_effects(fit, versus="all"), *predictions], ignore_index=True)


def _change(seed: int, way: str, usual: nk.Fit, wide: nk.Fit) -> Change:
    before, after = _tables(usual), _tables(wide)
    printed = _printed(before), _printed(after)
    ranks = [fit.rank_probabilities("lower") for fit in (usual, wide)]
    same = ranks[0].isna().equals(ranks[1].isna())
    return Change(
        seed,
        way,
        printed=_printed_move(before, after),
        unflagged=_largest(_moves(before, after)[~uninformed(before["flag"]) & ~flat_rows(before)]),
        tau=_printed_move(usual.heterogeneity(), wide.heterogeneity()),
        rank=_largest(ranks[0] - ranks[1]) if same else 0.0,
        same_ranked=same,
        limits_lost=int((np.isnan(printed[0]) != np.isnan(printed[1]))[:, ::2].any(axis=1).sum()),
        results=len(before),
        withheld=int(np.isnan(printed[0][:, 1]).sum()),
    )


def _printed(table: pd.DataFrame) -> Any:
    return np.array([(s.lower, s.median, s.upper) for s in statements(table)]).reshape(-1, 3)


def _printed_move(before: pd.DataFrame, after: pd.DataFrame) -> float:
    return _largest((_printed(after) - _printed(before)) / before[["sd"]].to_numpy(dtype=float))


def _moves(before: pd.DataFrame, after: pd.DataFrame) -> pd.DataFrame:
    quantiles = ["lower", "median", "upper"]
    return (after[quantiles] - before[quantiles]).div(before["sd"], axis=0)


def _largest(values: Any) -> float:
    return float(np.nan_to_num(np.abs(np.asarray(values, dtype=float))).max(initial=0))


def main(networks: int = 400) -> int:
    found = [change for seed in range(networks) for change in changes(seed)]
    table = pd.DataFrame(map(vars, found))
    largest = dict.fromkeys(("printed", "unflagged", "tau", "rank"), "max") | {"same_ranked": "all"}
    totals = dict.fromkeys(("limits_lost", "results", "withheld"), "sum")
    print(table.groupby("way").agg(largest | totals).round(3).to_string())
    misses = table[[not change.meets_target for change in found]]
    if len(misses):
        print(f"\nMissed:\n{misses.round(3).to_string(index=False)}")
    return int(len(misses) > 0)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
