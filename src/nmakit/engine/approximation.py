"""The posterior as weighted nodes, each with a corrected Gaussian."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nmakit.arrays import Floats, Ints
from nmakit.engine import deviance, draws
from nmakit.engine.ep.sites import EPState
from nmakit.engine.gaussian.conditional import ConditionalGaussian
from nmakit.engine.gaussian.structure import PrecisionStructure
from nmakit.engine.integration.grid import Grid
from nmakit.engine.integration.hyper_marginal import HyperMarginal
from nmakit.engine.integration.thinning import influence
from nmakit.engine.marginals import by_node
from nmakit.engine.marginals.by_node import Batch
from nmakit.engine.marginals.mixture import Mixture
from nmakit.engine.marginals.two_arm import TwoArmStudies
from nmakit.engine.posterior import Pointwise, Quantities, WorkingData

_NEGLIGIBLE = 0.001
# The cost of margins grows with the square of the rows that are taken together.
_AT_ONCE = 64


@dataclass(frozen=True, eq=False)
class Approximation:
    """A `Posterior`. `nodes` holds the hyperparameters' values, as (nodes, hypers)."""

    structure: PrecisionStructure
    nodes: Floats
    weights: Floats
    ep: EPState
    tables: tuple[HyperMarginal, ...]
    grid: Grid | None
    laplace: bool
    warnings: tuple[str, ...]

    @cached_property
    def _kept(self) -> Ints:
        least = _NEGLIGIBLE / len(self.weights)
        return np.flatnonzero(influence(self.nodes, self.weights) > least)

    @cached_property
    def _shares(self) -> Floats:
        shares: Floats = self.weights[self._kept]
        return np.asarray(shares / shares.sum())

    def _batch(self, part: slice) -> Batch:
        at = self._kept[part]
        ep = self.ep.at(at)
        conditional = ConditionalGaussian(self.structure, ep.sites, self.nodes[at])
        return Batch(conditional, ep, self._shares[part] * len(self._kept), self._studies)

    @cached_property
    def _studies(self) -> TwoArmStudies:
        return TwoArmStudies(self.structure.lgm)

    @cached_property
    def _whole(self) -> Batch:
        return self._batch(slice(None))

    def batches(self) -> Iterable[Batch]:
        """Large problems are factorised again on each visit, to bound the memory."""
        parts = self.structure.batches(len(self._kept))
        return [self._whole] if len(parts) == 1 else map(self._batch, parts)

    def marginals(self, quantities: Quantities, noise: int | None = None) -> Mixture:
        if not self.structure.stiff:
            return self._margins(quantities, noise)
        # A precise difference between two vague rows would be lost in their covariance.
        rows = np.split(quantities.rows, range(_AT_ONCE, len(quantities.plus), _AT_ONCE))
        return by_node.beside([self._margins(Quantities.of(some), noise) for some in rows])

    def _margins(self, quantities: Quantities, noise: int | None) -> Mixture:
        parts = [
            by_node.components(batch, quantities, noise, refine=not self.laplace)
            for batch in self.batches()
        ]
        return by_node.join(parts, self._shares)

    def hyper(self, position: int) -> HyperMarginal:
        return self.tables[position]

    def moments(self, rows: Floats) -> tuple[Floats, Floats]:
        means, within = [], np.zeros((len(rows), len(rows)))
        for batch in self.batches():
            mean, covariance, _, _ = batch.joint(rows)
            means.append(mean)
            within += np.tensordot(batch.importance, covariance, 1) / len(self._shares)
        by_node = np.concatenate(means)
        apart = by_node - self._shares @ by_node
        return self._shares @ by_node, within + (apart.T * self._shares) @ apart

    def draw(self, rows: Floats, n: int, seed: int) -> tuple[Floats, Floats]:
        generator = np.random.default_rng(seed)
        mean, covariance = self.moments(rows)
        # Drawing in order of the means makes the draws independent of the order of the rows.
        order = np.argsort(mean, kind="stable")
        node = draws.allocate(self._shares, n)
        counts = np.bincount(node, minlength=len(self._shares))
        effects = draws.draw_effects(self.batches(), rows[order], counts, generator)
        if self.ep.skew.size:
            marginals = self.marginals(Quantities.of(rows[order]))
            draws.match_margins(effects, counts, marginals, covariance[np.ix_(order, order)])
        effects = effects[:, np.argsort(order)] * rows.any(axis=1)
        hypers = draws.draw_hypers(self.tables, self.nodes[self._kept[node]], generator)
        shuffled = generator.permutation(n)
        return effects[shuffled], hypers[shuffled]

    def pointwise(self) -> Pointwise:
        return deviance.pointwise(self.structure.lgm, self.batches(), len(self._shares))

    def working(self) -> WorkingData:
        medians = [table.quantile(np.array([0.5]))[0, 0] for table in self.tables]
        scales = [table.sd[0] for table in self.tables]
        nearest = (((self.nodes - medians) / scales) ** 2).sum(axis=1).argmin(keepdims=True)
        conditional = ConditionalGaussian(
            self.structure, self.ep.sites.at(nearest), np.array([medians])
        )
        prior_sd = conditional.prior_sd[0, self.structure.slot]
        return WorkingData(conditional.observed[0], 1 / conditional.weight[0], prior_sd)
