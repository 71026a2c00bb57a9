"""Unrelated mean effects: each comparison with a baseline arm has its own effect or slope."""

from dataclasses import dataclass

import numpy as np

from nmakit.model.context import BuildContext
from nmakit.model.inconsistency.base import Inconsistency, InconsistencyTerms, UnrelatedComparisons
from nmakit.network.network import Network
from nmakit.settings.signatures import documented
from nmakit.settings.types import On
from nmakit.text.labels import comparison_label


@documented()
@dataclass(frozen=True)
class UnrelatedMeans(Inconsistency):
    """The unrelated mean effects model, in which each comparison has an effect of its own.

    Pass it to `fit` as `inconsistency=`. Each study compares its arms with its baseline arm, whose
    treatment is the earliest in the order. A common or exchangeable slope spans all comparisons,
    each taken as later minus earlier, so the order of treatments is part of the model.
    """

    on: On = "both"
    name = "unrelated-means"
    terms_follow_order = True

    def depends_on_order(self, net: Network, *, shared_slopes: bool, restricted: bool) -> bool:
        return shared_slopes or bool((net.incidence.sum(axis=1) > 2).any())

    def terms(self, context: BuildContext) -> InconsistencyTerms:
        net, order, position = context.net, context.order, context.arm_positions
        baseline, count = np.minimum.reduceat(position, net.starts)[net.study], len(order)
        # Baseline arms share the largest key, which stands for no comparison.
        key = np.where(position == baseline, count**2, baseline * count + position)
        keys, of_arm = np.unique(key, return_inverse=True)
        pairs = tuple((order[key % count], order[key // count]) for key in keys[:-1].tolist())
        labels = tuple(comparison_label(net.treatments[t], net.treatments[v]) for t, v in pairs)
        return InconsistencyTerms(comparisons=UnrelatedComparisons(pairs, labels, of_arm))
