"""Choosing a few of many weighted nodes to stand for them all."""

import numpy as np

from nmakit.arrays import Floats, Ints


def influence(nodes: Floats, weights: Floats) -> Floats:
    """The weights, raised far out: an effect's variance can grow as fast as an SD's square."""
    squares = nodes**2
    return np.asarray(weights * (squares / (weights @ squares)).max(axis=1, initial=1))


def systematic_sample(weights: Floats, n: int) -> Ints:
    """The positions of n evenly spaced points along the cumulative `weights`, in order."""
    below = np.cumsum(weights)
    return np.asarray(np.searchsorted(below, below[-1] * (np.arange(n) + 0.5) / n))


def thin(nodes: Floats, weights: Floats, most: int) -> tuple[Ints, Floats]:
    """At most so many of the nodes, and their new weights.

    It is a systematic sample in proportion to `influence`, along a curve that keeps neighbours
    together, so every region keeps its weight far more closely than in a random sample.
    """
    size = influence(nodes, weights)
    order = _z_order(nodes, size, most)
    expected = most * size[order] / size.sum()
    hits = np.diff(np.floor(np.cumsum(expected) + 0.5), prepend=0)
    chosen = hits > 0
    shares = weights[order][chosen] / np.minimum(expected[chosen], 1)
    return order[chosen], shares / shares.sum()


def _z_order(nodes: Floats, size: Floats, cells: int) -> Ints:
    """The order of the nodes along a Morton curve through their weighted ranks."""
    ranks = np.empty_like(nodes)
    for axis, order in enumerate(np.argsort(nodes, axis=0).T):
        ranks[order, axis] = (np.cumsum(size[order]) - size[order] / 2) / size.sum()
    code, hypers = np.zeros(len(nodes), dtype=np.int64), nodes.shape[1]
    for place in range(min(cells.bit_length() + 2 * hypers, 62)):
        bit = (ranks[:, place % hypers] * 2 ** (place // hypers + 1)).astype(np.int64) & 1
        code = 2 * code + bit
    return np.argsort(code, kind="stable")
