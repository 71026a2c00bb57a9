"""The truth behind a simulated network, and one draw of results from it."""

from dataclasses import dataclass, replace

import numpy as np

from nmakit.arrays import Floats
from nmakit.model.measures import Measure
from nmakit.model.terms import HALF
from nmakit.network.network import Network
from nmakit.notes import Note
from nmakit.text.words import listed


@dataclass(frozen=True, eq=False)
class Truth:
    """All that is known of a simulated network before its results are drawn.

    Attributes:
        skeleton: The studies, arms and sample sizes. Its results are replaced.
        predictor: (arms,) on the link scale, before heterogeneity and random inconsistency.
        tau: (studies,) the SDs of heterogeneity.
        kappa: The SD of random inconsistency between designs.
        gaps: Between an ordered outcome's cut points.
        anchor: A treatment whose arms keep their predictor exactly, as baseline risk assumes.
    """

    skeleton: Network
    measure: Measure
    predictor: Floats
    tau: Floats
    kappa: float
    gaps: Floats
    anchor: int | None = None

    def draw(self, random: np.random.Generator) -> Network:
        """One simulated network: random effects, and then the arms' results."""
        net = self.skeleton
        noise = HALF * self.tau[net.study] * random.standard_normal(len(net.study))
        if self.kappa:
            design = np.unique(np.packbits(net.incidence, axis=1), axis=0, return_inverse=True)[1]
            key = design.ravel()[net.study] * len(net.treatments) + net.treatment
            cell = np.unique(key, return_inverse=True)[1]
            noise += HALF * self.kappa * random.standard_normal(cell.max() + 1)[cell]
        if self.anchor is not None:
            noise -= np.bincount(net.study, noise * (net.treatment == self.anchor))[net.study]
        eta = self.predictor + noise
        drawn = replace(net, source="a simulation", notes=())
        if not net.is_contrast.all():
            drawn = self._with_arm_results(drawn, eta, random)
        if net.is_contrast.any():
            drawn = replace(drawn, values={**drawn.values, "diff": _differences(net, eta, random)})
        return drawn

    def _with_arm_results(self, net: Network, eta: Floats, random: np.random.Generator) -> Network:
        """The network with new results for its arm-level studies."""
        own = ~net.is_contrast[net.study]
        new = self.measure.simulate(net.subset(~net.is_contrast), eta[own], self.gaps, random)

        def merged(old: Floats, of_own: Floats) -> Floats:
            column = old.copy()
            column[own] = of_own
            return column

        values = {name: merged(old, new.values[name]) for name, old in net.values.items()}
        net = replace(net, values=values)
        if net.counts is not None and new.counts is not None:
            net = replace(net, counts=merged(net.counts, new.counts))
        impossible = own & self.measure.impossible(eta)
        if not impossible.any():
            return net
        names = listed(net.studies[s] for s in np.unique(net.study[impossible]))
        text = f"Risks in {names} were held within 0 and 1, which shrinks their true effects."
        return replace(net, notes=(Note("risks-held", text, warning=True),))


def _differences(net: Network, eta: Floats, random: np.random.Generator) -> Floats:
    """By arm: a new difference from its baseline arm, in the studies that give contrasts."""
    y = eta + np.sqrt(np.nan_to_num(net.values["variance"])) * random.standard_normal(len(eta))
    for study, covariance in net.covariance.items():
        arms = slice(net.starts[study], net.starts[study] + len(covariance))
        y[arms] = random.multivariate_normal(eta[arms], covariance, method="eigh")
    baseline_arm = np.empty(len(net.studies))
    zero = net.values["diff"] == 0
    baseline_arm[net.study[zero][::-1]] = y[zero][::-1]
    return np.where(net.is_contrast[net.study], y - baseline_arm[net.study], np.nan)
