"""The exact posterior of a meta-analysis of two treatments, by nested numerical integration.

It is written from the model's definition, and uses none of the package's code. Every integrand is
log-concave, so bisection finds its peak and its ends.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.integrate import cumulative_trapezoid
from scipy.interpolate import CubicSpline
from scipy.special import log_expit, logsumexp, xlogy

Floats = NDArray[np.float64]
LogFunction = Callable[[Floats], Floats]

PROBABILITIES = (0.025, 0.5, 0.975)
_FAR = 200.0
_DROP = 22.0
_POINTS, _WEIGHTS = np.polynomial.legendre.leggauss(40)


@dataclass(frozen=True)
class Exact:
    """A parameter's 2.5%, 50% and 97.5% points, and its SD."""

    quantiles: Floats
    sd: float

    @classmethod
    def of(cls, values: Floats, log_density: Floats) -> "Exact":
        density = np.exp(log_density - log_density.max())
        below = cumulative_trapezoid(density, values, initial=0)
        mean = np.trapezoid(density * values, values) / below[-1]
        variance = np.trapezoid(density * (values - mean) ** 2, values) / below[-1]
        return cls(np.interp(PROBABILITIES, below / below[-1], values), float(variance**0.5))


def arm_likelihood(measure: str, events: float, size: float) -> LogFunction:
    """The log likelihood of an arm's linear predictor."""

    def log_likelihood(eta: Floats) -> Floats:
        if measure == "OR":
            return events * log_expit(eta) + (size - events) * log_expit(-eta)
        if measure == "RR":
            return events * eta + xlogy(size - events, -np.expm1(np.minimum(eta, -1e-300)))
        # Beyond this the exponential continues as a line, which keeps its slope finite.
        hazard = np.exp(np.minimum(eta, 50)) * (1 + np.maximum(eta - 50, 0))
        if measure == "IRR":
            return events * eta - size * hazard
        log_risk = np.where(eta < -30, eta, np.log(-np.expm1(-np.maximum(hazard, 1e-300))))
        return events * log_risk - (size - events) * hazard

    return log_likelihood


def count_study(control: LogFunction, treated: LogFunction, ceiling: float) -> LogFunction:
    """The log likelihood of a study's true effect, with its flat level integrated out."""

    def log_likelihood(effect: Floats) -> Floats:
        high = np.minimum(ceiling - np.maximum(effect, 0), 2 * _FAR)
        low = np.full_like(high, -2 * _FAR)
        return _log_integral(lambda level: control(level) + treated(level + effect), low, high)

    far = np.array([_FAR])
    peak = _peak(log_likelihood, -far / 10, far / 10, 30)[0]
    knots = _crowded(peak, 1e-4, _FAR, 900)
    knots = np.unique(np.concatenate([knots, np.linspace(-12, 12, 480)]).round(7))
    return CubicSpline(knots, np.maximum(log_likelihood(knots), -1e12))


def posterior(
    studies: Sequence[LogFunction], effect_sd: float, tau_scale: float | None, finest: float
) -> dict[str, Exact]:
    """Of the `effect` under Normal(0, effect_sd), and of `tau` under HalfNormal(tau_scale).

    `finest` is about the smallest standard error of a study.
    """
    reach = np.array([9 * effect_sd])

    def fixed(effect: Floats) -> Floats:
        return sum((study(effect) for study in studies), -0.5 * (effect / effect_sd) ** 2)

    centre = _peak(fixed, -reach, reach, 100)[0]
    if tau_scale is None:
        effects = _crowded(centre, finest / 4, reach[0], 4000)
        return {"effect": Exact.of(effects, fixed(effects))}
    effects = _crowded(centre, finest / 4, reach[0], 260)
    taus = finest / 4 * np.sinh(np.linspace(1e-3, np.arcsinh(36 * tau_scale / finest), 60))
    effect, tau = np.meshgrid(effects, taus, indexing="ij")
    joint = -0.5 * (effect / effect_sd) ** 2 - 0.5 * (tau / tau_scale) ** 2
    ends = np.full_like(joint, 2 * reach[0])
    for study in studies:

        def integrand(own: Floats, study: LogFunction = study) -> Floats:
            return study(own) - 0.5 * ((own - effect) / tau) ** 2 - np.log(tau)

        joint += _log_integral(integrand, -ends, ends)
    marginals = {
        "effect": (effects, logsumexp(joint, 1, b=np.gradient(taus))),
        "tau": (taus, logsumexp(joint.T, 1, b=np.gradient(effects))),
    }
    return {name: _refined(*marginal) for name, marginal in marginals.items()}


def _refined(values: Floats, log_density: Floats) -> Exact:
    place = np.arange(len(values))
    finer = np.linspace(0, place[-1], 20 * len(values))
    floored = np.maximum(log_density, log_density.max() - 2 * _DROP)
    return Exact.of(CubicSpline(place, values)(finer), CubicSpline(place, floored)(finer))


def _crowded(centre: float, finest: float, reach: float, count: int) -> Floats:
    return centre + finest * np.sinh(np.linspace(-1, 1, count) * np.arcsinh(reach / finest))


def _peak(log_f: LogFunction, low: Floats, high: Floats, steps: int) -> Floats:
    for _ in range(steps):
        middle, nudge = (low + high) / 2, (high - low) / 100
        rising = log_f(middle + nudge) > log_f(middle - nudge)
        low, high = np.where(rising, middle - nudge, low), np.where(rising, high, middle + nudge)
    return (low + high) / 2


def _log_integral(log_f: LogFunction, low: Floats, high: Floats) -> Floats:
    """Elementwise, by Gauss-Legendre quadrature on each side of the peak."""
    peak = _peak(log_f, low, high, 36)
    floor, sides = log_f(peak) - _DROP, []
    for end in (low, high):
        # Bisection on the log of the share of the way to the end.
        near, far = np.full_like(peak, -30.0), np.zeros_like(peak)
        for _ in range(9):
            middle = (near + far) / 2
            inside = log_f(peak + np.exp(middle) * (end - peak)) > floor
            near, far = np.where(inside, middle, near), np.where(inside, far, middle)
        half, shape = np.exp(far) * (end - peak) / 2, (-1,) + (1,) * peak.ndim
        values = log_f(peak + half * (1 + _POINTS.reshape(shape)))
        sides.append(logsumexp(values, 0, b=np.abs(half) * _WEIGHTS.reshape(shape) + 1e-300))
    return np.logaddexp(*sides)
