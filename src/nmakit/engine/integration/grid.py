"""Integration over one or two hyperparameters, on a Gaussian quadrature grid that checks itself."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.polynomial import legendre

from nmakit.arrays import Floats
from nmakit.engine.integration.hyper_marginal import MIDPOINTS, HyperMarginal
from nmakit.engine.latent_model import Hyper

LogDensity = Callable[[Floats], Floats]
"""From positions t of (nodes, hypers) to the log posterior density there."""

NEGLIGIBLE = 9.0
"""How far the log density falls before the rest of a tail is left out."""

_SCAN_POINTS = {1: 20, 2: 8}
_FIRST_SIZE = {1: 12, 2: 9}
_LARGEST_SIZE = 64
_WIDEST_BELL = 1.3
_FEWEST_INSIDE = 4
_ACCEPTABLE_EDGE = 5.5
_ACCEPTABLE_MISMATCH = 0.02


BELL = 5
"""An axis with this many nodes has Gauss-Hermite ones, which suit a nearly normal posterior."""


@dataclass(frozen=True, eq=False)
class Grid:
    """`box` is (hypers, 2), the ends in t; `sizes` counts the nodes on each axis."""

    box: Floats
    sizes: tuple[int, ...]

    @classmethod
    def first(cls, hypers: Sequence[Hyper], box: Floats) -> "Grid":
        """The fewest nodes that are likely to do."""
        limits = np.array([hyper.position(hyper.prior.support) for hyper in hypers])
        narrow = (box[:, 0] > limits[:, 0]) & (box[:, 1] < limits[:, 1])
        narrow &= box[:, 1] - box[:, 0] < _WIDEST_BELL
        return cls(box, tuple(BELL if bell else _FIRST_SIZE[len(hypers)] for bell in narrow))

    def refined(self, resolved: Sequence[bool]) -> "Grid":
        finer = (min(max(2 * n, _FIRST_SIZE[1]), _LARGEST_SIZE) for n in self.sizes)
        choices = zip(resolved, self.sizes, finer, strict=True)
        return Grid(self.box, tuple(n if enough else more for enough, n, more in choices))

    def nodes(self) -> tuple[Floats, Floats]:
        """Positions (nodes, hypers) and their log quadrature weights."""
        unit, log_weight = _unit_grid(self.sizes)
        return self.box[:, 0] + (self.box[:, 1] - self.box[:, 0]) * unit, log_weight


@dataclass(frozen=True, eq=False)
class GridCheck:
    tables: tuple[HyperMarginal, ...]
    covered: bool
    resolved: tuple[bool, ...]


def find_box(hypers: Sequence[Hyper], log_density: LogDensity, drop: float) -> Floats:
    """Scan, spreading out and zooming in, for the ranges that hold the posterior."""
    box = np.array([hyper.position(hyper.span) for hyper in hypers])
    limits = np.array([hyper.position(hyper.prior.support) for hyper in hypers])
    count = _SCAN_POINTS[len(hypers)]
    for _ in range(16):
        t = box[:, 0] + (box[:, 1] - box[:, 0]) * _unit_scan(len(hypers))
        scanned = log_density(t).reshape((count,) * len(hypers))
        t = t.reshape(*scanned.shape, -1)
        done = True
        for axis in range(len(hypers)):
            others = tuple(k for k in range(len(hypers)) if k != axis)
            along, profile = t[..., axis].max(axis=others), scanned.max(axis=others)
            box[axis], settled = _trim(along, profile, box[axis], limits[axis], drop)
            done &= settled
        if done:
            break
    return box


def _trim(
    t: Floats, profile: Floats, ends: Floats, limits: Floats, drop: float
) -> tuple[tuple[float, float], bool]:
    fall = profile.max() - profile
    width = min(ends[1] - ends[0], 3.0)
    open_low, open_high = fall[0] < drop - 2, fall[-1] < drop - 2
    if (open_low and ends[0] > limits[0]) or (open_high and ends[1] < limits[1]):
        low = max(ends[0] - width * open_low, limits[0])
        return (low, min(ends[1] + width * open_high, limits[1])), False
    # The effects' variance grows with an SD's square, so their moments need more of its tail.
    weighted = profile + 2 * np.log(np.cosh(t))
    depth = np.sqrt(np.minimum(fall, weighted.max() - weighted) / drop)
    inside = np.flatnonzero(depth < 1)
    enough = len(inside) >= _FEWEST_INSIDE

    def end(inner: int, outer: int, otherwise: float) -> float:
        if not 0 <= outer < len(t):
            return otherwise
        fraction = (1 - depth[inner]) / (depth[outer] - depth[inner]) if enough else 1.0
        return float(t[inner] + max(fraction, 0.3) * (t[outer] - t[inner]))

    first, last = inside[0], inside[-1]
    low, high = end(first, first - 1, ends[0]), end(last, last + 1, ends[1])
    if not enough and 0 < (peak := int(fall.argmin())) < len(t) - 1:
        # A parabola through the peak zooms in at once, however narrow the posterior is.
        step, before, after = t[1] - t[0], fall[peak - 1], fall[peak + 1]
        centre = t[peak] + step * (before - after) / (2 * (before + after))
        reach = step * max(1.5 * (2 * drop / (before + after)) ** 0.5, 0.25)
        low, high = max(low, centre - reach), min(high, centre + reach)
    return (low, high), enough


def judge(hypers: Sequence[Hyper], grid: Grid, log_density: Floats) -> GridCheck:
    """Interpolate each margin's log density, and test whether the grid caught it."""
    log_weight = log_density + _unit_grid(grid.sizes)[1]
    log_weight = (log_weight - log_weight.max()).reshape(grid.sizes)
    tables, resolved, covered = [], [], True
    for axis, (hyper, (low, high)) in enumerate(zip(hypers, grid.box, strict=True)):
        points, weights, interpolate = _rule(grid.sizes[axis])
        mass = np.logaddexp.reduce(log_weight, axis=1 - axis) if len(hypers) == 2 else log_weight
        at_nodes = mass - np.log(weights)
        table = HyperMarginal(hyper, low, high, interpolate @ at_nodes)
        limits = hyper.position(hyper.prior.support)
        fall = table.log_density.max() - table.log_density
        covered &= low <= limits[0] or fall[0] > _ACCEPTABLE_EDGE
        covered &= high >= limits[1] or fall[-1] > _ACCEPTABLE_EDGE
        # The two routes to the mean and spread agree only if the nodes resolve the density.
        mean, sd = _moments(points, np.exp(mass))
        fine_mean, fine_sd = _moments(MIDPOINTS, table.mass)
        resolved.append(abs(mean - fine_mean) + abs(sd - fine_sd) < _ACCEPTABLE_MISMATCH * fine_sd)
        tables.append(table)
    return GridCheck(tuple(tables), bool(covered), tuple(resolved))


def _moments(points: Floats, mass: Floats) -> tuple[float, float]:
    total = mass.sum()
    mean = points @ mass / total
    return mean, ((points - mean) ** 2 @ mass / total) ** 0.5


@cache
def _rule(size: int) -> tuple[Floats, Floats, Floats]:
    """Points and weights on (0, 1), and the matrix that interpolates from them to a table."""
    points, weights = legendre.leggauss(size)
    if size == BELL:
        scores, weights = np.polynomial.hermite_e.hermegauss(size)
        points, weights = scores / (2 * NEGLIGIBLE) ** 0.5, weights * np.exp(scores**2 / 2)
    to_series = np.linalg.inv(legendre.legvander(points, size - 1))
    return (points + 1) / 2, weights, legendre.legvander(2 * MIDPOINTS - 1, size - 1) @ to_series


@cache
def _unit_grid(sizes: tuple[int, ...]) -> tuple[Floats, Floats]:
    weights = _product([_rule(size)[1] for size in sizes])
    return _product([_rule(size)[0] for size in sizes]), np.log(weights).sum(axis=1)


@cache
def _unit_scan(dimensions: int) -> Floats:
    return _product([np.linspace(0.004, 0.996, _SCAN_POINTS[dimensions])] * dimensions)


def _product(axes: Sequence[Floats]) -> Floats:
    return np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, len(axes))
