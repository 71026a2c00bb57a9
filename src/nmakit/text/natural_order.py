"""Labels in natural order: 2 before 10, and case only as a tie-break."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from nmakit.arrays import Ints, objects

_DIGITS = re.compile(r"([0-9]+)")
_PADDED_DIGITS = 20


def natural_sort(labels: Iterable[str]) -> list[str]:
    """The labels in natural order."""
    names = list(labels)
    return [names[index] for index in natural_order(names)]


def natural_order(labels: Sequence[str]) -> list[int]:
    """The positions that put `labels` in natural order."""
    # One pass over the joined labels is several times faster than a key function.
    joined = "\0".join(labels)
    if joined.count("\0") >= len(labels):
        joined = "\0".join(label.replace("\0", " ") for label in labels)
    pieces = _DIGITS.split(joined.casefold())
    pieces[1::2] = [digits.zfill(_PADDED_DIGITS) for digits in pieces[1::2]]
    keys = "".join(pieces).split("\0")
    order = list(range(len(labels)))
    if len(set(keys)) < len(keys):
        order.sort(key=labels.__getitem__)
    order.sort(key=keys.__getitem__)
    return order


def in_natural_order(labels: Sequence[str], codes: Ints) -> tuple[tuple[str, ...], Ints]:
    """Those of the distinct `labels` that `codes` uses, in order, and the codes to match."""
    used = np.flatnonzero(np.bincount(codes, minlength=len(labels)))
    names = objects(labels)
    order = used[natural_order(names[used].tolist())]
    position = np.zeros(len(labels), dtype=np.intp)
    position[order] = np.arange(len(order))
    return tuple(names[order]), position[codes]
