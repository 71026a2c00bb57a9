"""The network as a graph of treatments."""

import numpy as np

from nmakit.arrays import Bools, Ints
from nmakit.network.arm_data import ArmData


def reachable(edges: Bools) -> Bools:
    """(treatments, treatments): whether a path of directed `edges` leads from one to the other."""
    reach = edges | np.eye(len(edges), dtype=bool)
    while True:
        steps = reach.astype(np.float32)
        further: Bools = steps @ steps > 0
        if further.all() or (further == reach).all():
            return further
        reach = further


def shared_studies(incidence: Bools) -> Ints:
    """(treatments, treatments): how many studies hold both."""
    incidence = incidence.astype(np.float32)
    return (incidence.T @ incidence).astype(np.intp)


def connected_components(net: ArmData) -> Ints:
    """For each treatment, the first treatment of its connected part."""
    # Distinct links stand in for studies, which keeps this small however many there are.
    count = len(net.treatments)
    linked = np.eye(count, dtype=bool)
    linked[net.treatment[net.starts][net.study], net.treatment] = True
    return np.asarray(reachable(linked | linked.T).argmax(axis=1))
