"""Risk ratios: the binomial likelihood with a log link, whose predictor cannot exceed 0."""

import numpy as np

from nmakit.arrays import Floats
from nmakit.model.measures.base import ArmCode, ArmEstimates, Binomial, Measure, event_bounds
from nmakit.model.measures.odds_ratio import ODDS_RATIO
from nmakit.network.network import Network


class LogBinomial(Binomial):
    ceiling = 0.0

    def log_density(self, eta: Floats, nodes: Floats) -> Floats:
        log_spared = np.log(-np.expm1(np.minimum(eta, -1e-300)))
        return self.events * eta + (self.size - self.events) * log_spared - self.saturated

    def fitted(self, eta: Floats, nodes: Floats) -> Floats:
        return _risk(eta)

    def bugs(self) -> ArmCode:
        return self.bugs_with("log(p[i,k]) <- min(eta[i,k], 0)")


def _risk(eta: Floats) -> Floats:
    return np.exp(np.minimum(eta, 0))


def _observe(net: Network) -> ArmEstimates:
    likelihood = LogBinomial(net.values["events"], net.values["n"])
    risk = likelihood.smoothed_risk
    return ArmEstimates(np.log(risk), (1 - risk) / (likelihood.size * risk), likelihood)


RISK_RATIO = Measure(
    name="RR",
    outcome="binary",
    compares="risk",
    description="binomial likelihood with a log link",
    ratio=True,
    observe=_observe,
    link=np.log,
    inverse_link=_risk,
    bounds=event_bounds,
    link_range=(-np.inf, 0),
    # A log link would let the studies' risks spread beyond 1.
    pooled_as=ODDS_RATIO,
)
