"""Integration over three or more hyperparameters, where a full grid would be too large.

Fixed quasi-random points are spread by a proposal and weighted by the posterior. The proposal's
marginals and `Dependence` are fitted to the last round's tempered posterior. The points grow in
number until separate quarters of them agree on every marginal. Where a polynomial fits the log
posterior, as it does with many studies, it is evaluated in place of the model.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Generic

import numpy as np
from scipy.special import logit, ndtr, softmax

from nmakit.arrays import Floats, Ints
from nmakit.engine import tolerances as tol
from nmakit.engine.integration.dependence import Dependence
from nmakit.engine.integration.grid import Integral, LogDensity, State, find_box
from nmakit.engine.integration.hyper_marginal import MIDPOINTS, HyperMarginal
from nmakit.engine.integration.smoothing import bias_corrected, kernel_density, weighted_sd
from nmakit.engine.integration.surrogate import Surrogate
from nmakit.engine.latent_model import Hyper

_MOST_WIDENINGS = 4
_PARTS = 4
# More points add memory, and little to the fit of a few dozen coefficients.
_MOST_FITTED = 32768
_CHECKED = np.array([0.025, 0.5, 0.975])
_PROFILE = np.linspace(0.002, 0.998, 33)


@dataclass(frozen=True, eq=False)
class _Round(Generic[State]):
    """One round of importance sampling: points `t`, and the posterior's and proposal's densities.

    The proposal's marginals are about the `proposals`. `state` is that of the last evaluation.
    """

    proposals: Sequence[HyperMarginal]
    state: State
    t: Floats
    log_density: Floats
    log_proposal: Floats

    def weights(self, power: float = 1.0, part: slice | Ints = slice(None)) -> Floats:
        """The normalised importance weights for the posterior raised to `power`."""
        return softmax(power * self.log_density[part] - self.log_proposal[part])

    def integral(self) -> tuple[Integral, float]:
        """The integral over the points, and the largest standard error of its quantiles."""
        weights, marginals, errors = self.weights(), [], []
        for own, t in zip(self.proposals, self.t.T, strict=True):
            marginal = kernel_density(own, t, weights)
            marginal = bias_corrected(bias_corrected(marginal, t, weights), t, weights)
            marginals.append(marginal)
            errors.append(self._error(marginal, t))
        covered = all(marginal.covers(tol.IMPORTANCE_EDGE_DROP) for marginal in marginals)
        resolved = tuple(error < tol.IMPORTANCE_MAX_ERROR for error in errors)
        return Integral(weights, tuple(marginals), covered, resolved), float(np.max(errors))

    def _error(self, marginal: HyperMarginal, t: Floats) -> float:
        """The largest standard error of a quantile, in posterior SDs, from parts of the points."""
        parts = np.split(np.arange(len(t)), _PARTS)
        by_part = [bias_corrected(marginal, t[part], self.weights(part=part)) for part in parts]
        quantiles = [each.quantile(_CHECKED)[0] for each in by_part]
        return float(np.std(quantiles, axis=0, ddof=1).max() / _PARTS**0.5 / marginal.sd[0])

    def following(self, log_density: LogDensity[State], size: int, power: float) -> "_Round[State]":
        """The next round, whose proposal is fitted to this one's posterior raised to `power`."""
        weights, marginals = self.weights(power), []
        for own, t in zip(self.proposals, self.t.T, strict=True):
            ends = np.quantile(t, tol.PROPOSAL_RANGE, weights=weights, method="inverted_cdf")
            ends += weighted_sd(t, weights) * np.array([-1, 1])
            low, high = np.clip(ends, *own.hyper.t_support)
            marginals.append(kernel_density(replace(own, low=low, high=high), t, weights))
        scores = np.column_stack(list(map(HyperMarginal.score, marginals, self.t[:_MOST_FITTED].T)))
        dependence = Dependence.fitted(scores, self.weights(power, slice(_MOST_FITTED)))
        return _round(marginals, dependence, log_density, self.state, size)


def integrate(
    hypers: Sequence[Hyper],
    scan: LogDensity[State],
    evaluate: LogDensity[State],
    state: State,
    *,
    try_surrogate: bool = True,
) -> tuple[Floats, Integral, State]:
    """Integrate the density that `evaluate` gives, and that `scan` approximates cheaply.

    Returns:
        The points t, the integral over them, and the state of their last `MAX_KEPT_NODES`.
    """
    (size, power), *pilots = tol.PILOT_ROUNDS
    profiles, state = _profiles(hypers, scan, state)
    tempered = [replace(own, log_density=power * own.log_density) for own in profiles]
    last = _round(tempered, Dependence(), evaluate, state, size)
    for size, power in pilots:
        last = last.following(evaluate, size, power)
    for size, power in tol.IMPORTANCE_ROUNDS:
        if try_surrogate and (smooth := _by_surrogate(last)):
            return last.t, smooth, last.state
        last, integral, on_target = _covering_round(last, evaluate, size, power)
        if on_target:
            break
    if not integral.accurate:
        last, integral, _ = _covering_round(last, evaluate, *tol.LAST_ROUND)
    return last.t, integral, last.state


def _by_surrogate(last: _Round[State]) -> Integral | None:
    """The integral over a round's own points, if a polynomial through them is accurate enough."""
    size, power = tol.SURROGATE_ROUND
    weights = last.weights()
    if len(last.t) < size and (fit := Surrogate.fitted(last.t, last.log_density, weights)):
        many, found, on_target = _covering_round(last, lambda t, same: (fit(t), same), size, power)
        if on_target:
            return replace(found, weights=fit.calibrated(last.t, weights, many.t, found.weights))
    return None


def _covering_round(
    last: _Round[State], log_density: LogDensity[State], size: int, power: float
) -> tuple[_Round[State], Integral, bool]:
    """A round widened until it covers the tails, its integral, and whether that is on target."""
    for _ in range(_MOST_WIDENINGS):
        last = last.following(log_density, size, power)
        integral, error = last.integral()
        if integral.covered:
            break
    return last, integral, integral.covered and error < tol.IMPORTANCE_TARGET_ERROR


def _profiles(
    hypers: Sequence[Hyper], log_density: LogDensity[State], state: State
) -> tuple[list[HyperMarginal], State]:
    """The density along each axis, with the others at their medians, sweeping three times."""
    centre = np.array([hyper.t_span.mean() for hyper in hypers])
    profiles: dict[int, HyperMarginal] = {}
    for axis, hyper in list(enumerate(hypers)) * 3:

        def along(t: Floats, state: State, axis: int = axis) -> tuple[Floats, State]:
            return log_density(np.where(np.arange(len(hypers)) == axis, t, centre), state)

        [(low, high)], state = find_box([hyper], along, state, tol.PROFILE_TAIL_DROP)
        profile, state = along((low + (high - low) * _PROFILE)[:, None], state)
        profiles[axis] = HyperMarginal(hyper, low, high, np.interp(MIDPOINTS, _PROFILE, profile))
        centre[axis] = profiles[axis].t_quantile(np.array([0.5]))[0]
    return list(profiles.values()), state


def _round(
    proposals: Sequence[HyperMarginal],
    dependence: Dependence,
    log_density: LogDensity[State],
    state: State,
    size: int,
) -> _Round[State]:
    """Draw and evaluate `size` points, from `proposals` joined by their `dependence`."""
    from scipy.stats import qmc

    sequence, parts = qmc.Sobol(len(proposals), seed=0), []
    for _ in range(0, size, tol.MAX_KEPT_NODES):
        unit = np.clip(sequence.random(min(size, tol.MAX_KEPT_NODES)), 1e-9, 1 - 1e-9)
        # Logistic noise has heavier tails than the scores, so that no point takes a huge weight.
        scores, log_jacobian = dependence.scores(3**0.5 / np.pi * logit(unit))
        probabilities = ndtr(np.clip(scores.T, -6, 6))
        t = np.column_stack(list(map(HyperMarginal.t_quantile, proposals, probabilities)))
        log_proposal = (np.log(unit * (1 - unit)) + scores**2 / 2).sum(axis=1) - log_jacobian
        log_proposal += sum(map(HyperMarginal.log_density_at, proposals, t.T))
        values, state = log_density(t, state)
        parts.append((t, values, log_proposal))
    return _Round(proposals, state, *map(np.concatenate, zip(*parts, strict=True)))
