"""What each study saw by itself, for drawing beside a model's estimates."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nmakit.arrays import objects
from nmakit.errors import ModelError
from nmakit.model.bound_model import BoundModel
from nmakit.model.rows import arm_pairs
from nmakit.network.study_values import by_study
from nmakit.summaries.columns import frame


def observed_contrasts(bound: BoundModel, order: Sequence[str] = ()) -> pd.DataFrame:
    """`study, treatment, versus, estimate, se` for each pair of arms, on the link scale.

    `versus` comes earlier in `order`, which the model's own order completes. A count of zero is
    taken as a fraction of one, and ordered outcomes are cut above their lowest category. Two arms
    with no events, or with nothing else, have no contrast.
    """
    net, arms = bound.net, bound.observed
    first, second, variance = arm_pairs(net, arms)
    sequence = list(dict.fromkeys([*(bound.find_treatment(name) for name in order), *bound.order]))
    rank = np.argsort(sequence)[net.treatment]
    kept = rank[first] != rank[second]
    if bound.measure.bounds is not None and not net.is_contrast.all():
        own = ~net.is_contrast[net.study]
        for bounded in bound.measure.bounds(net.subset(~net.is_contrast)):
            known = np.ones(len(own), dtype=bool)
            known[own] = bounded
            kept &= known[first] | known[second]
    swap = rank[first] > rank[second]
    earlier, later = np.where(swap, second, first)[kept], np.where(swap, first, second)[kept]
    names = objects(net.treatments)[net.treatment]
    columns = {
        "study": objects(net.studies)[net.study[later]],
        "treatment": names[later],
        "versus": names[earlier],
        "estimate": arms.y[later] - arms.y[earlier],
        "se": variance[kept] ** 0.5,
    }
    return frame(columns)


def comparison_adjusted(bound: BoundModel, order: Sequence[str] = ()) -> pd.DataFrame:
    """The contrasts, `adjusted` by their comparison's inverse-variance mean (Chaimani 2012).

    A comparison that only one study made is left out, since it would lie on 0 whatever it found.
    """
    table = observed_contrasts(bound, order)
    pair = table.groupby(["treatment", "versus"], sort=False).ngroup().to_numpy()
    weight, estimate = table["se"].to_numpy() ** -2, table["estimate"].to_numpy()
    pooled = np.bincount(pair, weight * estimate) / np.bincount(pair, weight)
    repeated = table["study"].groupby(pair).transform("nunique").to_numpy() > 1
    if not repeated.any():
        raise ModelError("No comparison has two studies, so small-study effects cannot be seen.")
    return table.assign(adjusted=estimate - pooled[pair])[repeated].reset_index(drop=True)


def study_covariate(bound: BoundModel, name: str) -> NDArray[Any]:
    """Each study's value. Baseline risk is its reference arm's, and NaN without such an arm."""
    net = bound.net
    if name != bound.latent:
        return by_study(net, name)
    values, own = np.full(len(net.studies), np.nan), net.treatment == bound.reference_index
    values[net.study[own]] = bound.observed.y[own]
    return values
