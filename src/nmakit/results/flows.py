"""Sharing a flow of evidence between the comparisons that carry it.

`flow[i, j]` is what runs from treatment i to treatment j. It is split into streams from `source`
to `sink`, and each comparison on a stream of k steps is credited with 1/k of it.
"""

from collections.abc import Callable

import numpy as np

from nmakit.arrays import Floats, Ints

_DRY = 1e-11


def shortest_paths(flow: Floats, source: int, sink: int, rank: Ints | None = None) -> Floats:
    """Drain the paths with the fewest steps first (Papakonstantinou et al 2018).

    Equally short paths are drained together, in proportion to the product of their flows, so that
    labels decide nothing. With a `rank` for each treatment, the first in that order goes first.
    """
    flow, credit = np.where(flow > _DRY, flow, 0), np.zeros(flow.shape)
    while (backward := _ways_to(flow, source, sink)) is not None:
        steps = len(backward)
        if rank is None:
            forward = [np.eye(1, len(flow), source)[0]]
            while len(forward) < steps:
                forward.append(_scaled(forward[-1] @ flow))
            ahead, behind = np.array(forward), np.array(backward[::-1])
            # One unit crosses at every step.
            use = flow * (ahead.T @ (behind / ((ahead @ flow) * behind).sum(axis=1)[:, None]))
        else:
            use = _first_path(flow, source, backward, rank)
        used = np.nonzero(use)
        drained = use[used] / (use[used] / flow[used]).max()
        credit[used] += drained / steps
        left = flow[used] - drained
        flow[used] = np.where(left > _DRY, left, 0)
    return credit


def _scaled(weights: Floats) -> Floats:
    return np.asarray(weights / weights.max())


def _ways_to(flow: Floats, source: int, sink: int) -> list[Floats] | None:
    """The weight of each treatment's walks of 0, 1, ... steps to the sink, short of the source."""
    ways = [np.eye(1, len(flow), sink)[0]]
    seen = ways[0] > 0
    while True:
        further = (flow @ ways[-1]) * ~seen
        if further[source] > 0:
            return ways
        if not further.any():
            return None
        ways.append(_scaled(further))
        seen |= further > 0


def _first_path(flow: Floats, source: int, backward: list[Floats], rank: Ints) -> Floats:
    use, here = np.zeros(flow.shape), source
    for ways in reversed(backward):
        options = np.flatnonzero((flow[here] > 0) & (ways > 0))
        there = int(options[rank[options].argmin()])
        use[here, there], here = 1, there
    return use


def random_walk(flow: Floats, source: int, sink: int) -> Floats:
    """Each stream is as likely as a walker is to take it, who follows the flow at every turn."""
    size = len(flow)
    flow = np.where((flow > _DRY) & (np.arange(size) != sink)[:, None], flow, 0)
    step = flow / np.maximum(flow.sum(axis=1, keepdims=True), _DRY)
    ahead = _walk(lambda here: here @ step, source, size)
    behind = _walk(lambda there: step @ there, sink, size)
    lengths = np.add.outer(np.arange(len(ahead)), np.arange(len(behind))) + 1
    return np.asarray(step * (ahead.T @ (1 / lengths) @ behind))


def _walk(move: Callable[[Floats], Floats], start: int, size: int) -> Floats:
    chances = [np.eye(1, size, start)[0]]
    while len(chances) < size and chances[-1].max() > _DRY:
        chances.append(move(chances[-1]))
    return np.array(chances)
