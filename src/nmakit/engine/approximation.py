"""The posterior as weighted nodes, each with a corrected Gaussian."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nmakit.arrays import Floats, Ints
from nmakit.engine import deviance, draws, margins
from nmakit.engine.conditional import Conditional
from nmakit.engine.grid import Grid
from nmakit.engine.layout import Layout
from nmakit.engine.margins import Batch
from nmakit.engine.mixture import Mixture
from nmakit.engine.posterior import Pointwise, Quantities, Working
from nmakit.engine.sites import Settled
from nmakit.engine.table import Table


@dataclass(frozen=True, eq=False)
class Approximation:
    """A `Posterior`. `nodes` holds the hyperparameters' values, as (nodes, hypers)."""

    layout: Layout
    nodes: Floats
    weights: Floats
    settled: Settled
    tables: tuple[Table, ...]
    grid: Grid | None
    laplace: bool
    doubts: tuple[str, ...]

    def _batch(self, at: slice | Ints) -> Batch:
        settled = self.settled.at(at)
        conditional = Conditional(self.layout, settled.sites, self.nodes[at])
        return Batch(conditional, settled, self.weights[at] * len(self.weights))

    @cached_property
    def _whole(self) -> Batch:
        return self._batch(slice(None))

    def batches(self) -> Iterable[Batch]:
        """Large problems are factorised again on each visit, to bound the memory."""
        slices = self.layout.batches(len(self.nodes))
        return [self._whole] if len(slices) == 1 else map(self._batch, slices)

    def margins(self, quantities: Quantities, noise: int | None = None) -> Mixture:
        parts = [
            margins.components(batch, quantities, noise, refine=not self.laplace)
            for batch in self.batches()
        ]
        return margins.join(parts, self.weights)

    def hyper(self, position: int) -> Table:
        return self.tables[position]

    def moments(self, rows: Floats) -> tuple[Floats, Floats]:
        means, within = [], np.zeros((len(rows), len(rows)))
        for batch in self.batches():
            mean, covariance, _, _ = batch.joint(rows)
            means.append(mean)
            within += np.tensordot(batch.importance, covariance, 1) / len(self.weights)
        by_node = np.concatenate(means)
        apart = by_node - self.weights @ by_node
        return self.weights @ by_node, within + (apart.T * self.weights) @ apart

    def draw(self, rows: Floats, n: int, seed: int) -> tuple[Floats, Floats]:
        generator = np.random.default_rng(seed)
        mean, covariance = self.moments(rows)
        # Drawing in order of the means makes the draws independent of the order of the rows.
        order = np.argsort(mean, kind="stable")
        node = draws.allocate(self.weights, n)
        counts = np.bincount(node, minlength=len(self.weights))
        effects = draws.draw_effects(self.batches(), rows[order], counts, generator)
        if self.settled.skewed.any():
            marginals = self.margins(Quantities.of(rows[order]))
            draws.match_margins(effects, counts, marginals, covariance[np.ix_(order, order)])
        effects = effects[:, np.argsort(order)] * rows.any(axis=1)
        hypers = draws.draw_hypers(self.tables, self.nodes[node], generator)
        shuffled = generator.permutation(n)
        return effects[shuffled], hypers[shuffled]

    def pointwise(self) -> Pointwise:
        return deviance.pointwise(self.layout.problem, self.batches(), len(self.weights))

    def working(self) -> Working:
        medians = [table.quantile(np.array([0.5]))[0, 0] for table in self.tables]
        scales = [table.sd[0] for table in self.tables]
        nearest = (((self.nodes - medians) / scales) ** 2).sum(axis=1).argmin(keepdims=True)
        conditional = Conditional(self.layout, self.settled.sites.at(nearest), np.array([medians]))
        prior_sd = conditional.prior_sd[0, self.layout.slot]
        return Working(conditional.observed[0], 1 / conditional.weight[0], prior_sd)
