"""Hazard ratios from counts: the binomial likelihood with a complementary log-log link."""

from dataclasses import dataclass, replace

import numpy as np

from nmakit.arrays import Floats
from nmakit.model.measures.base import ArmCode, ArmEstimates, Binomial, Measure, binomial_bounds
from nmakit.model.measures.follow_up import follow_up, follow_up_note, no_time_note
from nmakit.model.measures.rate_ratio import RATE_RATIO
from nmakit.network.network import Network


@dataclass(frozen=True, eq=False)
class Cloglog(Binomial):
    log_time: Floats

    def log_density(self, eta: Floats, nodes: Floats) -> Floats:
        log_hazard = eta + self.log_time
        hazard = np.exp(np.clip(log_hazard, -40, 40))
        log_risk: Floats = np.log(-np.expm1(-hazard)) + np.minimum(log_hazard + 40, 0)
        return self.events * log_risk - (self.size - self.events) * hazard - self.saturated

    def fitted(self, eta: Floats, nodes: Floats) -> Floats:
        return _risk(eta + self.log_time)

    def bugs(self) -> ArmCode:
        link = "cloglog(p[i,k]) <- log(time[i,k]) + eta[i,k]"
        return self.bugs_with(link, time=np.exp(self.log_time))


def _risk(eta: Floats) -> Floats:
    return -np.expm1(-np.exp(np.minimum(eta, 40)))


def _cloglog(risk: Floats) -> Floats:
    return np.log(-np.log1p(-risk))


def _observe(net: Network) -> ArmEstimates:
    time = follow_up(net) if "time" in net.values else np.ones(len(net.study))
    note = follow_up_note(time) if "time" in net.values else no_time_note(net)
    likelihood = Cloglog(net.values["events"], net.values["n"], np.log(time))
    risk = likelihood.smoothed_risk
    variance = risk / (likelihood.size * (1 - risk) * np.log1p(-risk) ** 2)
    return ArmEstimates(_cloglog(risk) - likelihood.log_time, variance, likelihood, notes=(note,))


HAZARD_RATIO = Measure(
    name="HR",
    outcome="binary",
    compares="hazard",
    description="binomial likelihood with a complementary log-log link",
    ratio=True,
    observe=_observe,
    link=_cloglog,
    inverse_link=_risk,
    bounds=binomial_bounds,
    takes_time=True,
)
FROM_PERSON_TIME = replace(
    HAZARD_RATIO,
    description="Poisson likelihood with a log link, which takes hazards to be constant",
    observe=RATE_RATIO.observe,
    pooled_as=RATE_RATIO,
    bounds=RATE_RATIO.bounds,
)
