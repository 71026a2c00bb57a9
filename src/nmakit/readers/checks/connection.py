"""Refusing a network whose treatments are not all linked, and offering ways to link them."""

from collections.abc import Iterator

import numpy as np

from nmakit.arrays import Ints
from nmakit.network.edits import connection_notes, parts_in_words, too_few_treatments
from nmakit.network.graph import connected_parts
from nmakit.network.network import Network
from nmakit.network.read_error import Choice, choice
from nmakit.readers.issues import ReadIssues
from nmakit.text.words import counted

_MOST_OFFERED = 5


def check_connection(net: Network, issues: ReadIssues, *, allow_disconnected: bool) -> None:
    issues.faults += too_few_treatments(net)
    if allow_disconnected:
        issues.notes += connection_notes(net)
    elif (part := connected_parts(net)).any():
        issues.fault(
            f"The network is disconnected: no study links the groups {parts_in_words(net, part)}.",
            "Treatments in different groups cannot be compared. Look for one treatment under two "
            "names, which the setting 'rename' merges.",
            choices=_ways_to_connect(net, part),
        )


def _ways_to_connect(net: Network, part: Ints) -> Iterator[Choice]:
    from difflib import get_close_matches

    sizes = np.bincount(part[net.treatment[net.starts]], minlength=len(part))
    names = np.array(net.treatments, dtype=object)
    largest = part == sizes.argmax()
    for name in names[~largest][:_MOST_OFFERED]:
        # A slip of the pen, but not another dose or the next letter.
        for close in get_close_matches(name, names[largest].tolist(), n=1, cutoff=0.85):
            if not any(map(str.isdigit, name + close)) and (name[:-1] != close[:-1]):
                yield choice(f"{name} is {close}", rename={name: close})
    for first in np.argsort(-sizes, kind="stable")[: min(np.count_nonzero(sizes), _MOST_OFFERED)]:
        says = (
            f"Analyse the group with {names[first]}, of {counted(sizes[first], 'study', 'studies')}"
        )
        yield choice(says, keep_connected=names[first])
