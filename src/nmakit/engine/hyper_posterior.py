"""The log posterior density of the hyperparameters, by running EP at each node.

EP converges sooner from good starting sites, so each evaluation takes the previous one and returns
its own along with the densities.
"""

from dataclasses import dataclass

import numpy as np

from nmakit.arrays import Floats
from nmakit.engine.ep.by_study import match_studies
from nmakit.engine.ep.sites import EPState, run_ep
from nmakit.engine.gaussian.conditional import ConditionalGaussian, Sites
from nmakit.engine.gaussian.structure import PrecisionStructure

# Among fewer nodes than this, the nearest is a worse start than the most probable.
_MANY_NODES = 256


@dataclass(frozen=True, eq=False)
class Evaluation:
    """The result of EP at some nodes.

    Attributes:
        t, nodes: (nodes, hypers) the hyperparameters, transformed and on their own scales.
        best_sites: The sites of the most probable node, from which the next evaluation starts.
    """

    t: Floats
    nodes: Floats
    ep: EPState
    best_sites: Sites

    @classmethod
    def initial(cls, sites: Sites) -> "Evaluation":
        """An evaluation of no nodes, which only supplies the starting sites."""
        return cls(np.zeros((0, 0)), np.zeros((0, 0)), EPState.exactly(sites, np.zeros(1)), sites)


@dataclass(frozen=True, eq=False)
class HyperPosterior:
    """Three `LogDensity` functions of the same posterior.

    With `laplace`, INLA replaces EP. With `by_study`, EP goes on to match whole studies.
    """

    structure: PrecisionStructure
    laplace: bool = False
    by_study: bool = False

    def evaluate(
        self, t: Floats, previous: Evaluation, sites: Sites | None = None
    ) -> tuple[Floats, Evaluation]:
        """Run EP to convergence, from `sites` for each node or else the previous best."""
        nodes, log_prior = self.nodes_and_prior(t)
        ep = self.converge(sites or previous.best_sites.repeated(len(t)), nodes, log_prior)
        log_density = log_prior + ep.log_evidence
        best_sites = ep.sites.at(log_density.argmax(0, keepdims=True))
        return log_density, Evaluation(t, nodes, ep, best_sites)

    def converge(self, sites: Sites, nodes: Floats, log_prior: Floats) -> EPState:
        """The converged state at the `nodes`, found in batches from the starting `sites`."""
        if self.structure.lgm.likelihood is None:
            return EPState.exactly(sites, self._gaussian_evidence(sites, nodes))
        parts = []
        for b in self.structure.batches(len(nodes)):
            ep = run_ep(self.structure, sites.at(b), nodes[b], log_prior[b], laplace=self.laplace)
            parts.append(match_studies(self.structure, ep, nodes[b]) if self.by_study else ep)
        return EPState.join(parts)

    def evaluate_from_nearest(self, t: Floats, previous: Evaluation) -> tuple[Floats, Evaluation]:
        """Run EP to convergence, from the sites of each node's nearest previous node."""
        from scipy.spatial import KDTree

        if len(previous.t) < _MANY_NODES or not previous.ep.skewed.any():
            return self.evaluate(t, previous)
        scale = t.std(axis=0) + 1e-12
        nearest = KDTree(previous.t / scale).query(t / scale, eps=0.5)[1]
        return self.evaluate(t, previous, previous.ep.sites.at(np.asarray(nearest)))

    def scan(self, t: Floats, previous: Evaluation) -> tuple[Floats, Evaluation]:
        """Hold the sites fixed: cheap, and good enough to find where the posterior lies."""
        likelihood = self.structure.lgm.likelihood
        if likelihood is not None and likelihood.uses_hypers:
            return self.evaluate(t, previous)
        nodes, log_prior = self.nodes_and_prior(t)
        sites = previous.best_sites.repeated(len(t))
        return log_prior + self._gaussian_evidence(sites, nodes), previous

    def nodes_and_prior(self, t: Floats) -> tuple[Floats, Floats]:
        """The hyperparameters on their own scales, and their log prior density in t."""
        nodes, log_prior = np.empty_like(t), np.zeros(len(t))
        for axis, hyper in enumerate(self.structure.lgm.hypers):
            nodes[:, axis] = hyper.value(t[:, axis])
            log_prior += hyper.log_prior(t[:, axis])
        return nodes, log_prior

    def _gaussian_evidence(self, sites: Sites, nodes: Floats) -> Floats:
        parts = [
            ConditionalGaussian(self.structure, sites.at(b), nodes[b]).log_evidence
            for b in self.structure.batches(len(nodes))
        ]
        return np.concatenate(parts)
