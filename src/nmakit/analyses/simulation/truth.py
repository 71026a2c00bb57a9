"""The truth behind a simulated network, and one draw of results from it."""

from dataclasses import dataclass, replace

import numpy as np

from nmakit.arrays import Floats
from nmakit.errors import ModelError
from nmakit.model import rows
from nmakit.model.measures import Measure
from nmakit.model.measures.base import Binomial, Counts
from nmakit.model.measures.ordered import Ordered
from nmakit.model.measures.standardised_difference import pooled_sds
from nmakit.model.terms import HALF
from nmakit.network.network import Network
from nmakit.notes import Note
from nmakit.text.words import listed


@dataclass(frozen=True, eq=False)
class Truth:
    """Everything but the sampling noise.

    Attributes:
        skeleton: The studies, arms and sample sizes. Its results are replaced.
        predictor: (arms,) on the link scale, before heterogeneity and random inconsistency.
        tau: (studies,)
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
        net = self.skeleton
        noise = HALF * self.tau[net.study] * random.standard_normal(len(net.study))
        if self.kappa:
            bound = np.unique(np.packbits(net.incidence, axis=1), axis=0, return_inverse=True)[1]
            key = bound.ravel()[net.study] * len(net.treatments) + net.treatment
            cell = np.unique(key, return_inverse=True)[1]
            noise += HALF * self.kappa * random.standard_normal(cell.max() + 1)[cell]
        if self.anchor is not None:
            noise -= np.bincount(net.study, noise * (net.treatment == self.anchor))[net.study]
        eta = self.predictor + noise
        values = {name: column.copy() for name, column in net.values.items()}
        drawn = replace(net, values=values, source="a simulation", notes=())
        if not net.is_contrast.all():
            drawn = self._with_arms(drawn, eta, random)
        if net.is_contrast.any():
            values["diff"] = _differences(net, eta, random)
        return drawn

    def _with_arms(self, net: Network, eta: Floats, random: np.random.Generator) -> Network:
        """Fills the arm-level studies' entries of `net.values` in place."""
        own, arms = ~net.is_contrast[net.study], rows.observe(self.skeleton, self.measure)
        eta, likelihood, nodes = eta[own], arms.likelihood, self.gaps[None]
        if isinstance(likelihood, Ordered):
            assert net.counts is not None
            counts, n = net.counts.copy(), np.nansum(net.counts[own], axis=1).astype(int)
            drawn = random.multinomial(n, likelihood.fitted(eta[None], nodes)[:, 0].T.clip(0, 1))
            counts[own] = np.where(np.isnan(counts[own]), np.nan, drawn)
            return replace(net, counts=counts)
        if net.outcome == "continuous":
            if self.measure.name == "SMD":
                eta = eta * pooled_sds(self.skeleton.subset(~net.is_contrast))
            net.values["mean"][own] = random.normal(eta, net.values["se"][own])
            if self.measure.name == "SMD":
                # The error in the SDs is part of a standardised difference's own.
                df = np.maximum(net.values["n"][own] - 1, 1)
                error = np.sqrt(random.chisquare(df) / df)
                for name in net.values.keys() & {"sd", "se"}:
                    net.values[name][own] *= error
            return net
        if isinstance(likelihood, Counts) and not isinstance(likelihood, Binomial):
            expected = likelihood.fitted(eta, nodes)
            if not (expected < 2**53).all():  # Beyond this, floats cannot count.
                raise ModelError(
                    "These rates give too many events to count. The baseline, effects, slopes or "
                    "their SDs are too large; all but the baseline are on the log scale."
                )
            net.values["events"][own] = random.poisson(expected)
            return net
        risk = eta if likelihood is None else likelihood.fitted(eta, nodes)
        n = net.values["n"][own].astype(int)
        net.values["events"][own] = random.binomial(n, risk.clip(0, 1))
        impossible = (eta < 0) | (eta > 1) if likelihood is None else eta > likelihood.ceiling
        if not impossible.any():
            return net
        names = listed(net.studies[s] for s in np.unique(net.study[own][impossible]))
        text = f"Risks in {names} were held within 0 and 1, which shrinks their true effects."
        return replace(net, notes=(Note("risks-held", text, warning=True),))


def _differences(net: Network, eta: Floats, random: np.random.Generator) -> Floats:
    y = eta + np.sqrt(np.nan_to_num(net.values["variance"])) * random.standard_normal(len(eta))
    for study, covariance in net.covariance.items():
        arms = slice(net.starts[study], net.starts[study] + len(covariance))
        y[arms] = random.multivariate_normal(eta[arms], covariance, method="eigh")
    baseline = np.empty(len(net.studies))
    zero = net.values["diff"] == 0
    baseline[net.study[zero][::-1]] = y[zero][::-1]
    return np.where(net.is_contrast[net.study], y - baseline[net.study], np.nan)
