"""What the network leads one to expect of each arm, for variances that depend on the truth.

A variance taken from a study's own result gives more weight to the studies that erred towards a
small variance, which biases the pooled effect however many studies there are.
"""

import numpy as np

from nmakit.arrays import Floats
from nmakit.network.network import Network

# A result within three SEs of what is expected may well differ from it by chance alone.
_BY_CHANCE = 3.0**2


def study_means(net: Network, values: Floats, weights: Floats) -> Floats:
    """By arm: the weighted mean over its study."""
    return (np.bincount(net.study, weights * values) / np.bincount(net.study, weights))[net.study]


def common_effects(net: Network, y: Floats, size: Floats) -> Floats:
    """By arm: its treatment's effect from an arbitrary origin, by least squares within studies.

    The weights are the arms' sizes alone, as Mantel and Haenszel's are, so it is unbiased.
    """
    count = len(net.treatments)
    cell = net.study * count + net.treatment
    sizes = np.bincount(cell, size, len(net.studies) * count).reshape(-1, count)
    # The ridge fixes the origin of each connected part.
    normal = np.diag(sizes.sum(axis=0) * (1 + 1e-10)) - (sizes.T / sizes.sum(axis=1)) @ sizes
    score = np.bincount(net.treatment, size * (y - study_means(net, y, size)), count)
    return np.linalg.solve(normal, score)[net.treatment]


def beyond_chance(chi_square: Floats, by_chance: Floats | float = _BY_CHANCE) -> Floats:
    """How much of a discrepancy is real: none if chance explains it, and most of a gross one."""
    return 1 - by_chance / np.maximum(chi_square, by_chance)
