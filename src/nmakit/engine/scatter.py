"""Integration over three or more hyperparameters, where a full grid would be too large.

Fixed quasi-random points are spread by a product of one-dimensional proposals and weighted by the
posterior. Each round's margins, a little flattened, are the next round's proposals.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import ndtri

from nmakit.arrays import Floats
from nmakit.engine.grid import NEGLIGIBLE, LogDensity, find_box
from nmakit.engine.problem import Hyper
from nmakit.engine.table import MIDPOINTS, Table

_ROUNDS = ((256, 0.4), (256, 0.6), (1024, 0.8))
_EXTRA_ROUND = (4096, 0.7)
_ENOUGH_EFFECTIVE = 500
_FEWEST_EFFECTIVE = 250
_PROFILE_POINTS = 33


def integrate(
    hypers: Sequence[Hyper], rough: LogDensity, exact: LogDensity
) -> tuple[Floats, tuple[Table, ...], bool]:
    """The weights of the nodes that `exact` saw last, the margins, and whether they suffice."""
    tables = _profiles(hypers, rough)
    for size, power in _ROUNDS:
        weights, tables = _round(tables, exact, size, power)
    if 1 / (weights @ weights) < _ENOUGH_EFFECTIVE:
        weights, tables = _round(tables, exact, *_EXTRA_ROUND)
    return weights, tables, bool(1 / (weights @ weights) > _FEWEST_EFFECTIVE)


def _profiles(hypers: Sequence[Hyper], log_density: LogDensity) -> tuple[Table, ...]:
    """The density along each axis, with the others at their medians, sweeping three times."""
    centre = np.array([hyper.position(hyper.span).mean() for hyper in hypers])
    tables: dict[int, Table] = {}
    for axis, hyper in list(enumerate(hypers)) * 3:

        def along(t: Floats, axis: int = axis) -> Floats:
            nodes = np.tile(centre, (len(t), 1))
            nodes[:, axis] = t[:, 0]
            return log_density(nodes)

        # A margin is wider than this slice of it, so keep much more of the tails.
        low, high = find_box([hyper], along, 3 * NEGLIGIBLE)[0]
        fraction = np.linspace(0.002, 0.998, _PROFILE_POINTS)
        profile = along((low + (high - low) * fraction)[:, None])
        tables[axis] = Table(hyper, low, high, np.interp(MIDPOINTS, fraction, profile))
        centre[axis] = tables[axis].position(np.array([0.5]))[0]
    return tuple(tables.values())


def _round(
    tables: Sequence[Table], log_density: LogDensity, size: int, power: float
) -> tuple[Floats, tuple[Table, ...]]:
    from scipy.stats import qmc

    proposals = [replace(table, log_density=power * table.log_density) for table in tables]
    unit = qmc.Sobol(len(tables), seed=0).random(size)
    t = np.column_stack([each.position(u) for each, u in zip(proposals, unit.T, strict=True)])
    log_weight = log_density(t)
    for proposal, along in zip(proposals, t.T, strict=True):
        log_weight = log_weight - np.interp(along, proposal.t, proposal.log_density)
    weights = np.exp(log_weight - log_weight.max())
    weights /= weights.sum()
    margins = (_reweight(each, u, weights) for each, u in zip(proposals, unit.T, strict=True))
    return weights, tuple(margins)


def _reweight(proposal: Table, unit: Floats, weights: Floats) -> Table:
    """Multiply a proposal by the smoothed weights of the points that it placed."""
    scores = ndtri(np.clip(unit, 1e-9, 1 - 1e-9))
    cells = ndtri(np.clip(np.cumsum(proposal.mass) - proposal.mass / 2, 1e-9, 1 - 1e-9))
    cells = np.clip(cells, scores.min(), scores.max())
    bandwidth = 0.6 * (weights @ weights) ** 0.2
    kernel = np.exp(-0.5 * ((cells[:, None] - scores) / bandwidth) ** 2)
    ratio = kernel @ weights / kernel.sum(axis=1)
    floor = 1e-3 * ratio.max()
    return replace(proposal, log_density=proposal.log_density + np.log(np.maximum(ratio, floor)))
