"""The deterministic engine: settle the sites at each node, and integrate over the nodes."""

from dataclasses import dataclass

import numpy as np

from nmakit.arrays import Floats, Ints
from nmakit.engine.approximation import Approximation
from nmakit.engine.ep.sites import EPState, run_ep
from nmakit.engine.gaussian.conditional import ConditionalGaussian, Sites
from nmakit.engine.gaussian.structure import PrecisionStructure
from nmakit.engine.integration import importance
from nmakit.engine.integration.grid import BELL, NEGLIGIBLE, Grid, find_box, judge
from nmakit.engine.integration.hyper_marginal import HyperMarginal
from nmakit.engine.integration.thinning import thin
from nmakit.engine.latent_model import Hyper, LatentGaussianModel
from nmakit.errors import ModelError

_MANY_ROWS = 600
_MOST_GRIDS = 7
# With so few rows, the model is as quick as a polynomial, and seldom as smooth as one.
_FEW_ROWS = 24
# Among fewer nodes than this, the nearest is a worse start than the likeliest.
_MANY_NODES = 256
_INLA_SKEW = 0.5


@dataclass(frozen=True, eq=False)
class WarmStart:
    """A related posterior, and for each of the new problem's rows the row that it was there."""

    parent: Approximation
    rows: Ints


def solve(
    lgm: LatentGaussianModel, *, laplace: bool = False, start: WarmStart | None = None
) -> Approximation:
    """By expectation propagation, or with `laplace` by INLA."""
    if laplace and lgm.peaks_at_ceiling.any():
        raise ModelError(
            "An arm with only events has its mode on the link's boundary, where "
            '"inla" is undefined. Use method="ep".'
        )
    search = _Search(lgm, laplace)
    grid = search.resume(start) if start else None
    tables: tuple[HyperMarginal, ...] = ()
    sound = True
    if not lgm.hypers:
        search.exact(np.zeros((1, 0)))
        weights = np.ones(1)
    elif len(lgm.hypers) <= 2:
        weights, tables, sound, grid = _on_grid(search, grid)
    else:
        weights, tables, sound = _scattered(search)
    warnings = []
    if not sound:
        warnings.append(
            "the numerical integration over the variances could not be made fine enough"
        )
    if laplace and (weights @ np.abs(search.ep.skew)).max(initial=0) > _INLA_SKEW:
        warnings.append('arms with very few events are too skewed for "inla", and "ep" does better')
    if weights @ search.ep.unsettled > 0.002:
        warnings.append("the approximation of the likelihood did not settle")
    return Approximation(
        search.structure, search.nodes, weights, search.ep, tables, grid, laplace, tuple(warnings)
    )


class _Search:
    """The log posterior of the hyperparameters. Remembers the last nodes that it settled."""

    ep: EPState
    nodes: Floats

    def __init__(self, lgm: LatentGaussianModel, laplace: bool) -> None:
        self.lgm, self.laplace = lgm, laplace
        self.structure = PrecisionStructure(lgm)
        self._frozen = Sites(lgm.y[None, :], 1 / lgm.variance[None, :])
        self._inherited: Sites | None = None
        self.positions: Floats = np.zeros((0, len(lgm.hypers)))

    def resume(self, start: WarmStart) -> Grid | None:
        """Take over the parent's sites, and return its grid if that has the same axes."""
        parent, count = start.parent, self.lgm.likelihood_rows
        old = parent.ep.sites
        y, precision = (np.repeat(a, len(old.y), axis=0) for a in vars(self._frozen).values())
        y[:, :count] = old.y[:, start.rows[:count]]
        precision[:, :count] = old.precision[:, start.rows[:count]]
        sites = Sites(y, precision)
        self._frozen = sites.at(parent.weights.argmax(0, keepdims=True))
        if parent.structure.lgm.hypers != self.lgm.hypers or parent.grid is None:
            return None
        self._inherited = sites
        return parent.grid

    def _place(self, t: Floats) -> tuple[Floats, Floats, Sites]:
        nodes, log_prior = np.empty_like(t), np.zeros(len(t))
        for axis, hyper in enumerate(self.lgm.hypers):
            nodes[:, axis] = hyper.value(t[:, axis])
            log_prior += hyper.log_prior(t[:, axis])
        sites = self._inherited or self._frozen.at(np.zeros(len(t), dtype=np.intp))
        self._inherited = None
        return nodes, log_prior, sites

    def rough(self, t: Floats) -> Floats:
        """With frozen sites: cheap, and good enough to find where the posterior lies."""
        if self.lgm.likelihood is not None and self.lgm.likelihood.uses_hypers:
            return self.exact(t)
        nodes, log_prior, sites = self._place(t)
        return log_prior + self._gaussian_evidence(sites, nodes)

    def _gaussian_evidence(self, sites: Sites, nodes: Floats) -> Floats:
        batches = self.structure.batches(len(nodes))
        parts = [
            ConditionalGaussian(self.structure, sites.at(b), nodes[b]).log_evidence for b in batches
        ]
        return np.concatenate(parts)

    def nearby(self, t: Floats) -> Floats:
        """As `exact`, with each node starting from the sites of the nearest one settled last."""
        from scipy.spatial import KDTree

        if len(self.positions) >= _MANY_NODES and self.ep.skewed.any():
            scale = t.std(axis=0) + 1e-12
            nearest = KDTree(self.positions / scale).query(t / scale, eps=0.5)[1]
            self._inherited = self.ep.sites.at(np.asarray(nearest))
        return self.exact(t)

    def exact(self, t: Floats) -> Floats:
        self.positions = t
        self.nodes, log_prior, sites = self._place(t)
        if self.lgm.likelihood is None:
            self.ep = EPState.exactly(sites, self._gaussian_evidence(sites, self.nodes))
            return log_prior + self.ep.log_evidence
        self.ep = EPState.join(
            [
                run_ep(
                    self.structure, sites.at(b), self.nodes[b], log_prior[b], laplace=self.laplace
                )
                for b in self.structure.batches(len(t))
            ]
        )
        log_density = log_prior + self.ep.log_evidence
        self._frozen = self.ep.sites.at(log_density.argmax(0, keepdims=True))
        return log_density


def _scattered(search: _Search) -> tuple[Floats, tuple[HyperMarginal, ...], bool]:
    """The margins come from all of the nodes, and the effects from a few that stand for them."""
    hypers, costly = search.lgm.hypers, len(search.lgm.study) > _FEW_ROWS
    t, weights, tables, sound = importance.integrate(
        hypers, search.rough, search.nearby, costly=costly
    )
    if len(t) > importance.AT_ONCE:
        nodes = np.column_stack(list(map(Hyper.value, hypers, t.T)))
        kept, weights = thin(nodes, weights, importance.AT_ONCE)
        search.nearby(t[kept])
    return weights, tables, sound


def _on_grid(
    search: _Search, grid: Grid | None
) -> tuple[Floats, tuple[HyperMarginal, ...], bool, Grid]:
    """Widen the grid until it covers the posterior, and refine it until it resolves it."""
    hypers = search.lgm.hypers
    if grid is None:
        if search.lgm.likelihood_rows > _MANY_ROWS:
            # The posterior is so narrow that the first guess at the sites would miss it.
            search.exact(np.array([[hyper.position(hyper.span).mean() for hyper in hypers]]))
        grid = Grid.first(hypers, find_box(hypers, search.rough, NEGLIGIBLE))
    for attempt in range(_MOST_GRIDS):
        t, log_weight = grid.nodes()
        log_density = search.exact(t)
        verdict = judge(hypers, grid, log_density)
        sound = verdict.covered and all(verdict.resolved)
        if sound or attempt == _MOST_GRIDS - 1:
            break
        if verdict.covered:
            grid = grid.refined(verdict.resolved)
        else:
            # Frozen sites can misjudge a tail. After a second miss, scan with settled ones.
            scan = search.exact if attempt else search.rough
            box = find_box(hypers, scan, NEGLIGIBLE + 3 * attempt)
            grid = Grid(box, grid.sizes).refined([not attempt or n != BELL for n in grid.sizes])
    weights = np.exp(log_density + log_weight - (log_density + log_weight).max())
    return weights / weights.sum(), verdict.tables, sound, grid
