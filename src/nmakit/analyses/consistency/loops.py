"""What the shape of the network says about each split, before any outcome is seen."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from nmakit.analyses.consistency.records import NamedPair
from nmakit.arrays import Bools, Floats
from nmakit.model.bound_model import BoundModel
from nmakit.model.inconsistency.node_split import splittable
from nmakit.network.network import Network
from nmakit.network.study_values import by_study

_ROUNDING = 1e-9

_LEAST_OVERLAP = 0.5
"""Two ranges of a covariate differ if they share less of their joint span. It is a judgement."""


def split_pairs(bound: BoundModel) -> list[NamedPair]:
    """Each pair that can be split, as (later, earlier), in the order of treatments."""
    found = set(map(frozenset, splittable(bound.net)))
    return [(t, v) for v, t in combinations(bound.ordered_names, 2) if {t, v} in found]


def equivalent_splits(bound: BoundModel, pairs: Sequence[NamedPair]) -> dict[NamedPair, int]:
    """A number for each pair, shared by splits that are one model, as a triangle's three are."""
    if not pairs:
        return {}
    net, codes = bound.net, bound.find_pairs(pairs)
    arms = np.eye(len(net.treatments))[net.treatment]
    columns = np.column_stack(
        [(arms[:, t] - arms[:, v]) * net.comparing(t, v)[net.study] for t, v in codes]
    )
    arms, columns = _within_studies(net, arms), _within_studies(net, columns)
    novel = columns - arms @ np.linalg.lstsq(arms, columns, rcond=_ROUNDING)[0]
    novel /= np.linalg.norm(novel, axis=0)
    first = (np.abs(novel.T @ novel) > 1 - _ROUNDING).argmax(axis=1)
    return dict(zip(pairs, first.tolist(), strict=True))


def coverage(bound: BoundModel, pairs: Sequence[NamedPair]) -> pd.DataFrame:
    """The range of each covariate, or level's indicator, in the direct and the indirect studies."""
    net, values = bound.net, {}
    for label, slope in bound.observed_slopes.items():
        column = by_study(net, slope.covariate)
        values[label] = column if slope.category is None else 1.0 * (column == slope.category)
    rows = []
    for pair, (t, v) in zip(pairs, bound.find_pairs(pairs), strict=True) if values else ():
        sides = net.comparing(t, v), _indirect(net, t, v)
        for label, value in values.items():
            low, high = ([float(end(value[side])) for side in sides] for end in (np.min, np.max))
            whole = max(high) - min(low)
            overlap = max(min(high) - max(low), 0) / whole if whole else 1.0
            ranges = low[0], high[0], low[1], high[1]
            rows.append((*pair, label, *ranges, overlap, overlap < _LEAST_OVERLAP))
    ends = "direct_min", "direct_max", "indirect_min", "indirect_max"
    return pd.DataFrame(
        rows, columns=["treatment", "versus", "covariate", *ends, "overlap", "differs"]
    )


def _indirect(net: Network, t: int, v: int) -> Bools:
    """The other studies that lie on a path from t to v.

    With the studies as resistors, they are those that carry some of a current from t to v.
    """
    incidence = 1.0 * net.incidence
    # With equal conductances, a study between two symmetric paths would carry no current.
    conductance = np.sqrt(2.0 + np.arange(len(incidence))) * ~net.comparing(t, v)
    links = (incidence.T * conductance) @ incidence
    current = np.zeros(len(links))
    current[[t, v]] = 1, -1
    potential = np.linalg.lstsq(np.diag(links.sum(axis=1)) - links, current, rcond=_ROUNDING)[0]
    by_arm = potential[net.treatment]
    drop = np.maximum.reduceat(by_arm, net.starts) - np.minimum.reduceat(by_arm, net.starts)
    return np.asarray((conductance > 0) & (drop > _ROUNDING * (potential[t] - potential[v])))


def _within_studies(net: Network, columns: Floats) -> Floats:
    means = np.add.reduceat(columns, net.starts) / np.bincount(net.study)[:, None]
    return columns - means[net.study]
