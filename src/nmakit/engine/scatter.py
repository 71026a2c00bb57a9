"""Integration over three or more hyperparameters, where a full grid would be too large.

Fixed quasi-random points are spread by a product of one-dimensional proposals and weighted by the
posterior. Each round's margins, a little flattened, are the next round's proposals. The points
grow in number until separate quarters of them agree on every margin. Where a polynomial fits the
log posterior, as it does with many studies, it is evaluated in place of the model.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtri

from nmakit.arrays import Floats
from nmakit.engine.grid import NEGLIGIBLE, LogDensity, find_box
from nmakit.engine.problem import Hyper
from nmakit.engine.surrogate import Surrogate
from nmakit.engine.table import CELLS, MIDPOINTS, Table

_PILOTS = ((256, 0.4), (512, 0.5))
_ROUNDS = ((1024, 0.5), (4096, 0.4), (16384, 0.33))
_MOST_WIDENINGS = 4
_ACCEPTABLE_EDGE = 6.0
_SMALL_ERROR = 0.022
_LARGEST_ERROR = 0.05
_PARTS = 4
_CHECKED = np.array([0.025, 0.5, 0.975])
_PROFILE_POINTS = 33


@dataclass(frozen=True, eq=False)
class _Round:
    """`unit` is (hypers, nodes): where each node lies in each proposal's distribution."""

    proposals: Sequence[Table]
    unit: Floats
    t: Floats
    log_density: Floats
    weights: Floats

    def margins(self, part: slice = slice(None)) -> tuple[Table, ...]:
        weights = self.weights[part] / self.weights[part].sum()
        pairs = zip(self.proposals, self.unit[:, part], strict=True)
        return tuple(_reweight(proposal, unit, weights) for proposal, unit in pairs)

    def error(self, tables: Sequence[Table]) -> float:
        """The largest standard error of a margin's quantile, in its posterior SDs."""
        size = len(self.weights) // _PARTS
        parts = [self.margins(slice(k * size, (k + 1) * size)) for k in range(_PARTS)]
        quantiles = np.array([[table.quantile(_CHECKED)[0] for table in part] for part in parts])
        errors = quantiles.std(axis=0, ddof=1) / _PARTS**0.5 / [table.sd for table in tables]
        return float(errors.max())


def integrate(
    hypers: Sequence[Hyper], rough: LogDensity, exact: LogDensity
) -> tuple[Floats, tuple[Table, ...], bool]:
    """The weights of the nodes that `exact` saw last, the margins, and whether they suffice."""
    tables = _profiles(hypers, rough)
    for size, power in _PILOTS:
        last = _round(tables, exact, size, power)
        tables = last.margins()
    for size, power in _ROUNDS:
        if surrogate := Surrogate.through(last.t, last.log_density, last.weights):
            many, smooth, error = _covering_round(tables, surrogate, *_ROUNDS[-1])
            if error < _SMALL_ERROR:
                weights = surrogate.calibrated(last.t, last.weights, many.t, many.weights)
                return weights, smooth, True
        last, tables, error = _covering_round(tables, exact, size, power)
        if error < _SMALL_ERROR:
            break
    return last.weights, tables, error < _LARGEST_ERROR


def _covering_round(
    tables: tuple[Table, ...], log_density: LogDensity, size: int, power: float
) -> tuple[_Round, tuple[Table, ...], float]:
    """A round, its margins and their error, which is infinite if they could not be covered."""
    for _ in range(_MOST_WIDENINGS):
        last = _round([_widened(table) for table in tables], log_density, size, power)
        tables = last.margins()
        if not any(any(_cut_short(table)) for table in tables):
            return last, tables, last.error(tables)
    return last, tables, np.inf


def _cut_short(table: Table) -> tuple[bool, bool]:
    """Whether each end cuts off some of the posterior. A funnel's margin outruns its slices."""
    low, high = table.hyper.position(table.hyper.prior.support)
    first, last = table.log_density[[0, -1]] > table.log_density.max() - _ACCEPTABLE_EDGE
    return bool(first and table.low > low), bool(last and table.high < high)


def _widened(table: Table) -> Table:
    below, above = _cut_short(table)
    if not (below or above):
        return table
    limits, step = (
        table.hyper.position(table.hyper.prior.support),
        min(table.high - table.low, 3) / 2,
    )
    low, high = np.clip([table.low - step * below, table.high + step * above], *limits)
    log_density = np.interp(low + (high - low) * MIDPOINTS, table.t, table.log_density)
    return Table(table.hyper, low, high, log_density)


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


def _round(tables: Sequence[Table], log_density: LogDensity, size: int, power: float) -> _Round:
    from scipy.stats import qmc

    proposals = [replace(table, log_density=power * table.log_density) for table in tables]
    unit = qmc.Sobol(len(tables), seed=0).random(size)
    t = np.column_stack([each.position(u) for each, u in zip(proposals, unit.T, strict=True)])
    log_weight = at_nodes = log_density(t)
    for proposal, along in zip(proposals, t.T, strict=True):
        log_weight = log_weight - np.interp(along, proposal.t, proposal.log_density)
    weights = np.exp(log_weight - log_weight.max())
    return _Round(proposals, unit.T, t, at_nodes, weights / weights.sum())


def _reweight(proposal: Table, unit: Floats, weights: Floats) -> Table:
    """Multiply a proposal by the smoothed weights of the points that it placed."""
    scores = ndtri(np.clip(unit, 1e-9, 1 - 1e-9))
    cells = ndtri(np.clip(np.cumsum(proposal.mass) - proposal.mass / 2, 1e-9, 1 - 1e-9))
    # Binning the points first makes the cost of smoothing independent of their number.
    knots = np.linspace(scores.min(), scores.max(), CELLS // 4)
    nearest = np.rint((scores - knots[0]) / (knots[1] - knots[0])).astype(np.intp)
    bandwidth = 0.4 * (weights @ weights) ** 0.2
    kernel = np.exp(-0.5 * ((knots[:, None] - knots) / bandwidth) ** 2)
    ratio = kernel @ np.bincount(nearest, weights) / (kernel @ np.bincount(nearest))
    log_ratio = np.log(np.maximum(ratio, 1e-3 * ratio.max()))
    return replace(proposal, log_density=proposal.log_density + np.interp(cells, knots, log_ratio))
