"""Integration over three or more hyperparameters, where a full grid would be too large.

Fixed quasi-random points are spread by a proposal and weighted by the posterior. The proposal's
margins and `Dependence` are fitted to the last round's posterior, a little flattened. The points
grow in number until separate quarters of them agree on every margin. Where a polynomial fits the
log posterior, as it does with many studies, it is evaluated in place of the model.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.special import logit, ndtr

from nmakit.arrays import Floats
from nmakit.engine.integration.dependence import Dependence
from nmakit.engine.integration.grid import NEGLIGIBLE, LogDensity, find_box
from nmakit.engine.integration.hyper_marginal import MIDPOINTS, HyperMarginal
from nmakit.engine.integration.smoothing import blurred, sharpened, spread
from nmakit.engine.integration.surrogate import Surrogate
from nmakit.engine.latent_model import Hyper

# Each round's points, and the power to which it flattens the posterior so as to see the tails.
_PILOTS = ((256, 0.2), (256, 0.3), (512, 0.4))
_ROUNDS = ((1024, 0.5), (4096, 0.45), (16384, 0.4), (65536, 0.4))
_SURROGATE_ROUND, _LAST_RESORT = (16384, 0.4), (262144, 0.4)
_MOST_WIDENINGS = 4
_ACCEPTABLE_EDGE = 6.0
# Standard errors, in posterior SDs: under half of the accuracy that is promised, and all of it.
_SMALL_ERROR = 0.022
_LARGEST_ERROR = 0.05
_PARTS = 4
# More points add memory, and little to the fit of a few dozen coefficients.
_MOST_FITTED = 32768
AT_ONCE = 2048
"""Nodes that are evaluated together. As few can stand for them all, to about 0.01 SD."""
_CHECKED = np.array([0.025, 0.5, 0.975])
_OUTERMOST = (0.0005, 0.9995)
_PROFILE_POINTS = 33


@dataclass(frozen=True, eq=False)
class _Round:
    """Points `t` from a proposal whose margins are about the `guides`, and both log densities."""

    guides: Sequence[HyperMarginal]
    t: Floats
    log_density: Floats
    log_proposal: Floats

    def weights(self, power: float = 1.0, part: slice = slice(None)) -> Floats:
        """For the posterior to that power."""
        log_weight = power * self.log_density[part] - self.log_proposal[part]
        weights: Floats = np.exp(log_weight - log_weight.max())
        weights /= weights.sum()
        return weights

    def marginals(self) -> tuple[HyperMarginal, ...]:
        weights = self.weights()
        pairs = zip(self.guides, self.t.T, strict=True)
        tables = [blurred(own.hyper, own.low, own.high, t, weights) for own, t in pairs]
        for _ in range(2):
            tables = list(map(partial(sharpened, weights=weights), tables, self.t.T))
        return tuple(tables)

    def error(self, tables: Sequence[HyperMarginal]) -> float:
        """The largest standard error of a margin's quantile, in its posterior SDs."""
        size, quantiles = len(self.t) // _PARTS, []
        for part in (slice(k * size, (k + 1) * size) for k in range(_PARTS)):
            own = map(partial(sharpened, weights=self.weights(part=part)), tables, self.t[part].T)
            quantiles.append([table.quantile(_CHECKED)[0] for table in own])
        errors = np.std(quantiles, axis=0, ddof=1) / _PARTS**0.5 / [table.sd for table in tables]
        return float(errors.max())

    def following(self, log_density: LogDensity, size: int, power: float) -> "_Round":
        """A round that is spread as this one's posterior to that `power` would be."""
        weights, marginals = self.weights(power), []
        for own, t in zip(self.guides, self.t.T, strict=True):
            ends = np.quantile(t, _OUTERMOST, weights=weights, method="inverted_cdf")
            ends += spread(t, weights) * np.array([-1, 1])
            low, high = np.clip(ends, *own.hyper.position(own.hyper.prior.support))
            marginals.append(blurred(own.hyper, low, high, t, weights))
        scores = np.column_stack(list(map(HyperMarginal.score, marginals, self.t[:_MOST_FITTED].T)))
        dependence = Dependence.fitted(scores, self.weights(power, slice(_MOST_FITTED)))
        return _round(marginals, dependence, log_density, size)


def integrate(
    hypers: Sequence[Hyper], rough: LogDensity, exact: LogDensity, *, costly: bool = True
) -> tuple[Floats, Floats, tuple[HyperMarginal, ...], bool]:
    """The last positions given to `exact`, their weights, the margins, and if they suffice.

    A polynomial is tried only if `exact` is `costly`.
    """
    size, power = _PILOTS[0]
    flat = [replace(own, log_density=power * own.log_density) for own in _profiles(hypers, rough)]
    last = _round(flat, Dependence(), exact, size)
    for size, power in _PILOTS[1:]:
        last = last.following(exact, size, power)
    for size, power in _ROUNDS:
        few = costly and len(last.t) < _SURROGATE_ROUND[0]
        if few and (surrogate := Surrogate.through(last.t, last.log_density, last.weights())):
            many, smooth, error = _covering_round(last, surrogate, *_SURROGATE_ROUND)
            if error < _SMALL_ERROR:
                weights = surrogate.calibrated(last.t, last.weights(), many.t, many.weights())
                return last.t, weights, smooth, True
        last, tables, error = _covering_round(last, exact, size, power)
        if error < _SMALL_ERROR:
            break
    if error >= _LARGEST_ERROR:
        last, tables, error = _covering_round(last, exact, *_LAST_RESORT)
    return last.t, last.weights(), tables, error < _LARGEST_ERROR


def _covering_round(
    last: _Round, log_density: LogDensity, size: int, power: float
) -> tuple[_Round, tuple[HyperMarginal, ...], float]:
    """A round, its margins and their error, which is infinite if they could not be covered."""
    for _ in range(_MOST_WIDENINGS):
        last = last.following(log_density, size, power)
        tables = last.marginals()
        if not any(any(_cut_short(table)) for table in tables):
            return last, tables, last.error(tables)
    return last, tables, np.inf


def _cut_short(table: HyperMarginal) -> tuple[bool, bool]:
    """Whether each end cuts off some of the posterior. A funnel's margin outruns its slices."""
    low, high = table.hyper.position(table.hyper.prior.support)
    first, last = table.log_density[[0, -1]] > table.log_density.max() - _ACCEPTABLE_EDGE
    return bool(first and table.low > low), bool(last and table.high < high)


def _profiles(hypers: Sequence[Hyper], log_density: LogDensity) -> tuple[HyperMarginal, ...]:
    """The density along each axis, with the others at their medians, sweeping three times."""
    centre = np.array([hyper.position(hyper.span).mean() for hyper in hypers])
    tables: dict[int, HyperMarginal] = {}
    for axis, hyper in list(enumerate(hypers)) * 3:

        def along(t: Floats, axis: int = axis) -> Floats:
            nodes = np.tile(centre, (len(t), 1))
            nodes[:, axis] = t[:, 0]
            return log_density(nodes)

        # A margin is wider than this slice of it, so keep much more of the tails.
        low, high = find_box([hyper], along, 3 * NEGLIGIBLE)[0]
        fraction = np.linspace(0.002, 0.998, _PROFILE_POINTS)
        profile = along((low + (high - low) * fraction)[:, None])
        tables[axis] = HyperMarginal(hyper, low, high, np.interp(MIDPOINTS, fraction, profile))
        centre[axis] = tables[axis].position(np.array([0.5]))[0]
    return tuple(tables.values())


def _round(
    guides: Sequence[HyperMarginal], dependence: Dependence, log_density: LogDensity, size: int
) -> _Round:
    from scipy.stats import qmc

    sequence, parts = qmc.Sobol(len(guides), seed=0), []
    for _ in range(0, size, AT_ONCE):
        unit = np.clip(sequence.random(min(size, AT_ONCE)), 1e-9, 1 - 1e-9)
        # Logistic noise has heavier tails than the scores, so that no point takes a huge weight.
        scores, log_jacobian = dependence.scores(3**0.5 / np.pi * logit(unit))
        t = np.column_stack(
            list(map(HyperMarginal.position, guides, ndtr(np.clip(scores.T, -6, 6))))
        )
        log_proposal = (np.log(unit * (1 - unit)) + scores**2 / 2).sum(axis=1) - log_jacobian
        log_proposal += sum(map(HyperMarginal.log_mass_at, guides, t.T))
        parts.append((t, log_density(t), log_proposal))
    return _Round(guides, *map(np.concatenate, zip(*parts, strict=True)))
