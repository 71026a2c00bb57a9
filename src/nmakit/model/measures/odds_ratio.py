"""Odds ratios: the binomial likelihood with a logit link."""

import numpy as np
from scipy.special import expit, logit

from nmakit.arrays import Floats
from nmakit.model.measures.base import ArmCode, ArmEstimates, Binomial, Measure, binomial_bounds
from nmakit.network.network import Network


class Logit(Binomial):
    def log_density(self, eta: Floats, nodes: Floats) -> Floats:
        capped = np.minimum(eta, 700.0)
        # In place, since this is the innermost loop of most fits.
        penalty = np.exp(capped)
        penalty += 1
        np.log(penalty, out=penalty)
        penalty *= self.size
        penalty += self.saturated
        log_density: Floats = self.events * capped
        log_density -= penalty
        return log_density

    def fitted(self, eta: Floats, nodes: Floats) -> Floats:
        return expit(eta)

    def bugs(self) -> ArmCode:
        return self.bugs_with("logit(p[i,k]) <- eta[i,k]")


def _observe(net: Network) -> ArmEstimates:
    likelihood = Logit(net.values["events"], net.values["n"])
    risk = likelihood.smoothed_risk
    return ArmEstimates(logit(risk), 1 / (likelihood.size * risk * (1 - risk)), likelihood)


ODDS_RATIO = Measure(
    name="OR",
    outcome="binary",
    compares="odds",
    description="binomial likelihood with a logit link",
    ratio=True,
    observe=_observe,
    link=logit,
    inverse_link=expit,
    bounds=binomial_bounds,
)
