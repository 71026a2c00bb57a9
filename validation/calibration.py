"""Simulation-based calibration of the default engine (Talts et al 2018).

Parameters are drawn from the priors and data from the model, by code that shares nothing with the
package. If the posterior is right, the probability that it puts below each true value is uniform.
Study levels have no proper prior, so they are uniform on the link scale over a wide range.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr
from scipy.stats import kstest

import nmakit as nk
from nmakit.results.densities import marginal

_EFFECT, _TAU, _SLOPE, _SLOPE_SD, _CUT_GAP = 0.7, 0.5, 0.3, 0.3, 1.0
PRIORS = nk.Priors(
    effect=nk.Normal(0, _EFFECT),
    tau=nk.HalfNormal(_TAU),
    slope=nk.Normal(0, _SLOPE),
    slope_sd=nk.HalfNormal(_SLOPE_SD),
    cut_gap=nk.Uniform(0.3, _CUT_GAP),
)
_CATEGORIES = ["low", "middle", "high"]
_NETWORK = ("AB", "AB", "AC", "AC", "BC", "AD", "BD", "ABC", "ACD", "AD")
_RISKS = {"OR": expit, "RR": np.exp, "HR": lambda eta: -np.expm1(-np.exp(eta))}
FALSE_ALARM = 0.01


@dataclass(frozen=True)
class Scenario:
    name: str
    measure: str
    levels: tuple[float, float]
    designs: tuple[str, ...] = _NETWORK
    ordered: bool = False
    slopes: bool = False


SCENARIOS = (
    Scenario("odds ratio", "OR", (-3, 3)),
    Scenario("odds ratio, rare events", "OR", (-6, -3)),
    Scenario("odds ratio, two studies", "OR", (-3, 3), ("AB", "AB")),
    Scenario("odds ratio, three studies, rare events", "OR", (-5, -2), ("AB", "AC", "BC")),
    Scenario("odds ratio, exchangeable slopes", "OR", (-3, 3), slopes=True),
    Scenario("risk ratio", "RR", (-4, 2)),
    Scenario("risk ratio, rare events", "RR", (-6, -3)),
    Scenario("hazard ratio", "HR", (-4, 1)),
    Scenario("rate ratio", "IRR", (-4, 1)),
    Scenario("rate ratio, rare events", "IRR", (-6, -3)),
    Scenario("mean difference", "MD", (-50, 50)),
    Scenario("mean difference, three studies", "MD", (-50, 50), ("AB", "AC", "ABC")),
    Scenario("mean difference, exchangeable slopes", "MD", (-50, 50), slopes=True),
    Scenario("ordered probit", "probit", (-1.5, 2), ordered=True),
    Scenario("ordered logit", "OR", (-2.5, 3), ordered=True),
)


def _results(scenario: Scenario, eta: Any, n: Any, gap: float, random: Any) -> dict[str, Any]:
    if scenario.ordered:
        cdf = ndtr if scenario.measure == "probit" else expit
        chances = np.column_stack([cdf(-eta), cdf(eta) - cdf(eta - gap), cdf(eta - gap)])
        return dict(zip(_CATEGORIES, random.multinomial(n, chances).T, strict=True))
    if scenario.measure == "MD":
        return {"mean": random.normal(eta, 2 / np.sqrt(n)), "se": 2 / np.sqrt(n)}
    if scenario.measure == "IRR":
        return {"events": random.poisson(n * np.exp(eta)), "exposure": n}
    return {"events": random.binomial(n, _RISKS[scenario.measure](eta)), "n": n}


def simulate(scenario: Scenario, random: Any) -> tuple[pd.DataFrame, dict[str, float]]:
    """Trials, and the true values of the parameters that are checked."""
    arms = [(s, letter) for s, design in enumerate(scenario.designs) for letter in design]
    frame = pd.DataFrame(arms, columns=["study", "treatment"])
    study, (treatment, names) = frame["study"].to_numpy(), frame["treatment"].factorize(sort=True)
    count, last = len(scenario.designs), names[-1]
    frame["x"] = x = np.linspace(-1.5, 1.5, count)[random.permutation(count)][study]
    while True:
        effect = np.append(0, random.normal(0, _EFFECT, len(names) - 1))
        tau, slope_sd = np.abs(random.normal(0, [_TAU, _SLOPE_SD]))
        mean_slope, gap = random.normal(0, _SLOPE), random.uniform(0.3, _CUT_GAP)
        slope = np.append(0, random.normal(mean_slope, slope_sd, len(names) - 1)) * scenario.slopes
        eta = effect[treatment] + slope[treatment] * x + random.normal(0, tau / 2**0.5, len(x))
        # A level is its study's mean predictor, so that its range says nothing of the effects.
        eta -= (np.bincount(study, eta) / np.bincount(study))[study]
        eta += random.uniform(*scenario.levels, count)[study]
        # Under the log link, the model itself rules out a risk above 1.
        if scenario.measure != "RR" or eta.max() < 0:
            break
    truth = {f"d[{last}]": effect[-1], "tau": tau}
    if scenario.slopes:
        truth |= {f"beta[x, {last}]": slope[-1], "beta_mean[x]": mean_slope, "slope_sd": slope_sd}
    if scenario.ordered:
        truth["cut_gap"] = gap
    n = random.integers(20, 200, count)[study]
    return frame.assign(**_results(scenario, eta, n, gap, random)), truth


def _probabilities(scenario: Scenario, random: Any) -> dict[str, float] | None:
    """None where too many studies had no events to estimate the effect. Selecting on the data
    leaves a right posterior calibrated."""
    frame, truth = simulate(scenario, random)
    regression = {"covariates": ["x"], "interaction": "exchangeable"} if scenario.slopes else {}
    try:
        net = nk.read(frame, ordered=_CATEGORIES) if scenario.ordered else nk.read(frame)
        centre = {"x": 0} if scenario.slopes else {}
        fit = nk.fit(
            net, reference="A", measure=scenario.measure, priors=PRIORS, centre=centre, **regression
        )
        if len(fit.bound.net.treatments) < len(net.treatments):
            return None
    except nk.NmakitError:
        return None
    own = {each.role: label for label, each in fit.bound.hyperparameters.items()}
    return {
        name: marginal(fit, own.get(name, name)).cdf(np.array([[value]]))[0, 0]
        for name, value in truth.items()
    }


def calibrate(scenario: Scenario, runs: int, seed: int) -> list[dict[str, Any]]:
    random = np.random.default_rng([seed, SCENARIOS.index(scenario)])
    found = pd.DataFrame(filter(None, (_probabilities(scenario, random) for _ in range(runs))))
    return [
        {
            "scenario": scenario.name,
            "parameter": name,
            "runs": len(below),
            "cover_50": below.between(0.25, 0.75).mean(),
            "cover_95": below.between(0.025, 0.975).mean(),
            "distance": (test := kstest(below, "uniform")).statistic,
            "p": test.pvalue,
        }
        for name, below in found.items()
    ]


def report(lines: list[dict[str, Any]]) -> tuple[str, bool]:
    """The text, and whether uniformity stands after Bonferroni's correction."""
    table = pd.DataFrame(lines)
    rejected = int((table["p"] < FALSE_ALARM / len(table)).sum())
    verdict = f"Uniformity is rejected for {rejected} of {len(table)} parameters."
    return f"{table.round(3).to_string(index=False)}\n\n{verdict}", not rejected
