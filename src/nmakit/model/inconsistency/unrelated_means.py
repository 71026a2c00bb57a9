"""Unrelated mean effects: each comparison with a study's baseline has its own effect or slope."""

from dataclasses import dataclass

import numpy as np

from nmakit.model.context import BuildContext
from nmakit.model.inconsistency.base import Inconsistency, InconsistencyTerms, UnrelatedComparisons
from nmakit.notes import Note
from nmakit.text.labels import comparison_label


@dataclass(frozen=True)
class UnrelatedMeans(Inconsistency):
    """No consistency equations for the effects, the slopes or both.

    A study's baseline is its earliest treatment. A common or exchangeable slope then spans all
    comparisons, each taken as later minus earlier, so the order of treatments is part of the model.
    """

    on: str = "both"
    name = "unrelated-means"

    def terms(self, context: BuildContext) -> InconsistencyTerms:
        net = context.net
        rank = context.position[net.treatment]
        baseline = np.minimum.reduceat(rank, net.starts)[net.study]
        places = int(rank.max()) + 1
        keys, of_arm = np.unique(
            np.where(rank == baseline, places**2, baseline * places + rank), return_inverse=True
        )
        treatment = {int(place): t for t, place in enumerate(context.position)}
        pairs = tuple(
            (treatment[key % places], treatment[key // places]) for key in keys[:-1].tolist()
        )
        labels = tuple(comparison_label(net.treatments[t], net.treatments[v]) for t, v in pairs)
        return InconsistencyTerms(
            comparisons=UnrelatedComparisons(pairs, labels, of_arm), notes=(order_note(context),)
        )


def order_note(context: BuildContext) -> Note:
    order = (name for name in context.parameterisation.order if name in context.net.treatments)
    return Note(
        "treatment-order", f"This model takes the treatments in the order {', '.join(order)}."
    )
