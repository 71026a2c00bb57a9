"""The parts of each arm's true linear predictor."""

import numpy as np

from nmakit.arrays import Floats
from nmakit.errors import ModelError
from nmakit.model import rows
from nmakit.model.context import find_treatment
from nmakit.model.measures import Measure
from nmakit.network.network import Network
from nmakit.network.study_values import by_study
from nmakit.settings.simulation import ByPair


def planted_inconsistency(net: Network, amounts: ByPair) -> Floats:
    """By arm: half of each amount up on a and half down on b, in the studies that have both."""
    shift = np.zeros(len(net.study))
    for pair, amount in amounts.items():
        a, b = (find_treatment(net, name) for name in pair)
        both = net.incidence[:, a] & net.incidence[:, b]
        if a == b or not both.any():
            raise ModelError(f"No study compares {pair[0]} with {pair[1]}.")
        sign = (net.treatment == a).astype(float) - (net.treatment == b)
        shift += amount / 2 * sign * both[net.study]
    return shift


def centred(net: Network, covariate: str) -> Floats:
    """By arm: a numeric covariate, less its mean over the studies."""
    values = by_study(net, covariate)
    if values.dtype == object:
        raise ModelError(f"A simulated slope needs a numeric covariate, and {covariate} is text.")
    return np.asarray(values - values.mean())[net.study]


def observed_intercepts(net: Network, measure: Measure, effect: Floats) -> Floats:
    """Each study's linear predictor on the reference, as its results suggest."""
    residual = rows.observe(net, measure).y - effect
    return np.bincount(net.study, residual) / np.bincount(net.study)


def arm_predictor(
    net: Network, intercept: Floats, effect: Floats, rise: Floats, reference: int
) -> Floats:
    """By arm: its study's intercept, its effect, and the study's `rise` in every effect."""
    return np.asarray(
        intercept[net.study] + effect + rise[net.study] * (net.treatment != reference)
    )
