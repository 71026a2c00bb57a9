"""Jackson's model: each design's effects vary at random about the network's, with SD kappa."""

from dataclasses import dataclass

import numpy as np

from nmakit.model.context import BuildContext
from nmakit.model.inconsistency.base import Inconsistency, InconsistencyFactor, InconsistencyTerms
from nmakit.model.terms import Term
from nmakit.network.study_values import as_labels, label_by_study
from nmakit.settings.signatures import documented
from nmakit.settings.types import Designs, On
from nmakit.text.labels import design_label


@documented()
@dataclass(frozen=True)
class Jackson(Inconsistency):
    """Jackson's model: each design's effects vary at random about the network's, with SD `kappa`.

    Pass it to `fit` as `inconsistency=`. Unlike the other inconsistency models it keeps one effect
    for each treatment, so it gives ranks and league tables.

    Without `designs`, a study's design is its set of treatments. Slopes vary with SD `kappa_slope`.
    """

    designs: Designs = None
    on: On = "effect"
    name = "jackson"
    drops_consistency = False

    def description(self, on: str) -> str:
        designs = f" (designs from column {self.designs})" if self.designs else ""
        return f"Jackson model on {on}{designs}"

    def terms(self, context: BuildContext) -> InconsistencyTerms:
        net = context.net
        if self.designs is None:
            sets, design = context.designs()
            labels = tuple(design_label(net.treatments[t] for t in each) for each in sets)
        else:
            labels, design = as_labels(label_by_study(net, self.designs))
        key = design[net.study] * len(net.treatments) + context.arm_positions
        _, arm, column = np.unique(key, return_index=True, return_inverse=True)
        block, names = design[net.study[arm]], [net.treatments[t] for t in net.treatment[arm]]
        first = np.searchsorted(block, block).tolist()
        factors = tuple(
            InconsistencyFactor(labels[b], names[k], names[first[k]], k, first[k])
            for k, b in enumerate(block.tolist())
            if k != first[k]
        )
        columns = (f"{labels[b]}: {name}" for b, name in zip(block, names, strict=True))
        term = Term.of_inconsistency(columns, column, np.ones(len(column)), block)
        return InconsistencyTerms(term, factors, random=True)
