"""A number that tells sets of results apart, whatever their labels and order.

It is mixed into seeds. One seed would otherwise give two outcomes the same random numbers, and an
economic model would take their effects to be almost perfectly correlated.
"""

import math
from collections import Counter
from hashlib import blake2b

import numpy as np

from nmakit.arrays import Floats
from nmakit.network.network import Network


def fingerprint(net: Network) -> int:
    """A hash of the results: each arm's is summed by study and by treatment, to ignore order."""
    columns = {**net.values, **(_without_baseline_arms(net) if net.is_contrast.any() else {})}
    if net.counts is not None:
        columns |= {f"category {k}": counts for k, counts in enumerate(net.counts.T)}
    names = sorted(columns)
    # Ten digits leave out the rounding that another order of the arms can cause.
    arms = [
        _hash([f"{name} {x:.10g}" for name, x in zip(names, row, strict=True) if not math.isnan(x)])
        for row in np.column_stack([columns[name] + 0.0 for name in names]).tolist()
    ]
    studies, treatments = Counter[int](), Counter[int]()
    for arm, study in zip(arms, net.study.tolist(), strict=True):
        studies[study] += arm
    for arm, study, treatment in zip(arms, net.study.tolist(), net.treatment.tolist(), strict=True):
        treatments[treatment] += _hash((arm, studies[study]))
    return _hash(sorted(treatments.values()))


def _without_baseline_arms(net: Network) -> dict[str, Floats]:
    """Contrasts and their variances, free of the arm that each study took as its baseline."""
    diff, variance = net.values["diff"], net.values["variance"].copy()
    for study, covariance in net.covariance.items():
        centring = np.eye(len(covariance)) - 1 / len(covariance)
        variance[net.study == study] = (centring @ covariance @ centring).diagonal()
    centred = diff - (np.bincount(net.study, diff) / np.bincount(net.study))[net.study]
    # The shift keeps values away from 0, where rounding would reach the leading digits.
    return {"diff": centred + math.pi * np.sqrt(variance), "variance": variance}


def _hash(value: object) -> int:
    return int.from_bytes(blake2b(repr(value).encode(), digest_size=16).digest())
