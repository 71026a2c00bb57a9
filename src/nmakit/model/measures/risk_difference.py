"""Risk differences: a normal approximation to each arm's observed risk."""

import numpy as np
from numpy.random import Generator

from nmakit.arrays import Floats
from nmakit.model.measures.base import ArmEstimates, Measure, binomial_events
from nmakit.model.measures.expected import beyond_chance, common_effects, study_means
from nmakit.model.measures.odds_ratio import ODDS_RATIO
from nmakit.network.network import Network
from nmakit.notes import Note

# The expected risk is worth this many events beside an arm's own. The bias that is left in a risk
# is about the reciprocal.
_ARM_EVENTS = 100
# Similar studies' intercept is worth this many events beside a study's own. Fewer let zero cells
# back into the weights, and more hide real differences between baselines.
_INTERCEPT_EVENTS = 4

_NOTE = Note(
    "normal-approximation",
    "Risk differences use a normal approximation to each arm's observed risk. Its variance comes "
    "from the risk that the network leads one to expect there, so that few events, or none, do "
    "not give an arm more weight.",
)


def _observe(net: Network) -> ArmEstimates:
    n = net.values["n"]
    observed = net.values["events"] / n
    expected = _expected_risks(net, observed, n)
    risk = _shrunk(observed, expected, n, _bernoulli(expected), _ARM_EVENTS)
    return ArmEstimates(observed, _bernoulli(risk) / n, None, _bernoulli(risk), (_NOTE,))


def _bernoulli(risk: Floats) -> Floats:
    return risk * (1 - risk)


def _expected_risks(net: Network, observed: Floats, n: Floats) -> Floats:
    """Each arm's risk as its study's intercept plus its treatment's effect, inside 0 to 1."""
    patients = np.bincount(net.treatment, n)[net.treatment]

    def treatment_means(values: Floats) -> Floats:
        return np.bincount(net.treatment, n * values)[net.treatment] / patients

    def inside(risk: Floats) -> Floats:
        """Half an event, and half a patient without one, are shared by each treatment's arms."""
        return np.asarray((risk.clip(0, 1) * patients + 0.5) / (patients + 1))

    effect = common_effects(net, observed, n)
    # With inverse-variance weights, a study's intercept is uncorrelated with its contrasts.
    weight = n / _bernoulli(inside(treatment_means(observed)))
    intercept = study_means(net, observed - effect, weight)
    usual = study_means(net, treatment_means(intercept), weight)
    size = np.bincount(net.study, n).astype(float)[net.study]
    spread = size / np.bincount(net.study, weight)[net.study]
    risk = _shrunk(intercept, usual, size, spread, _INTERCEPT_EVENTS) + effect
    # A common difference can imply a risk beyond 0 or 1 in a study with an extreme intercept.
    overall = study_means(net, risk, n).clip(0, 1)
    return inside(risk.clip(overall / 10, 1 - (1 - overall) / 10))


def _shrunk(own: Floats, expected: Floats, n: Floats, spread: Floats, events: float) -> Floats:
    """A risk among `n` patients of variance `spread`, shrunk to one that is worth `events`."""
    chi_square = n * (own - expected) ** 2 / spread
    share = np.maximum(n * spread / (n * spread + events), beyond_chance(chi_square))
    return expected + share * (own - expected)


def _simulate(net: Network, eta: Floats, random: Generator) -> dict[str, Floats]:
    return {"events": binomial_events(net.values["n"], eta, random)}


RISK_DIFFERENCE = Measure(
    name="RD",
    outcome="binary",
    compares="risk",
    description="normal approximation to the arms' risks",
    ratio=False,
    unitless=False,
    observe=_observe,
    simulate_results=_simulate,
    link_range=(0, 1),
    # An identity link would let the studies' risks spread beyond 0 and 1.
    pooled_as=ODDS_RATIO,
    simulation_unit=0.1,
)
