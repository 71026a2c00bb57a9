"""Checking the network's structure: that it is connected, and that each study is one trial."""

from collections.abc import Iterator

import numpy as np

from nmakit.arrays import Ints, objects
from nmakit.network.edits import parts_in_words, too_few_treatments
from nmakit.network.graph import connected_components
from nmakit.network.network import Network
from nmakit.network.read_error import Choice, choice
from nmakit.network.study_values import varies_within
from nmakit.notes import Note
from nmakit.readers.arms import Arms
from nmakit.readers.issues import ReadIssues
from nmakit.text.words import counted

_MOST_OFFERED = 5


def check_connection(net: Network, issues: ReadIssues, *, allow_disconnected: bool) -> None:
    issues.faults += too_few_treatments(net)
    if not allow_disconnected and (part := connected_components(net)).any():
        issues.fault(
            f"The network is disconnected: no study links the groups {parts_in_words(net, part)}.",
            "Treatments in different groups cannot be compared. Look for one treatment under two "
            "names, which the setting 'rename' merges.",
            choices=_ways_to_connect(net, part),
        )


def reject_single_arms(arms: Arms) -> None:
    for study in np.flatnonzero((arms.sizes == 1) & ~arms.treatment.blank[arms.starts]):
        arms.reject_study(
            study,
            f"{arms.treatment[arms.starts[study]]} is the only arm",
            "A study needs two or more arms, with its name spelt alike on each row.",
            [choice("Leave out the studies with one arm", drop_single_arm=True)],
        )


def _ways_to_connect(net: Network, part: Ints) -> Iterator[Choice]:
    from difflib import get_close_matches

    sizes = np.bincount(part[net.treatment[net.starts]], minlength=len(part))
    names = objects(net.treatments)
    largest = part == sizes.argmax()
    for name in names[~largest][:_MOST_OFFERED]:
        # A slip of the pen, but not another dose or the next letter.
        for close in get_close_matches(name, names[largest].tolist(), n=1, cutoff=0.85):
            if not any(map(str.isdigit, name + close)) and (name[:-1] != close[:-1]):
                yield choice(f"{name} is {close}", rename={name: close})
    for first in np.argsort(-sizes, kind="stable")[: min(np.count_nonzero(sizes), _MOST_OFFERED)]:
        size = counted(sizes[first], "study", "studies")
        yield choice(
            f"Analyse the group with {names[first]}, of {size}", keep_connected=names[first]
        )


def shared_labels(arms: Arms, net: Network) -> tuple[Note, ...]:
    """A warning for each study that shows such a sign. It takes four arms to hide a trial."""
    sizes = np.bincount(net.study)
    if arms.sheet.layout.shape != "arms" or sizes.max() < 4:
        return ()
    runs = arms.count(np.diff(arms.row, prepend=-2) != 1) + (
        arms.row[arms.starts] == np.append(-2, arms.row)[arms.starts] + 1
    )
    apart = (runs > 1) & ((runs == 1).mean() > 0.7)
    reasons = dict.fromkeys(arms.sheet.study.texts[apart], "its rows are in separate places")
    again = np.append(False, (np.diff(net.study) == 0) & (np.diff(net.treatment) == 0))
    first_repeat = again & ~np.append(False, again[:-1])
    for study in np.flatnonzero(np.bincount(net.study, first_repeat) > 1):
        reasons[net.studies[study]] = "two of its treatments appear twice"
    for name, values in net.attributes.items():
        varies = varies_within(values, net.study)
        if varies.mean() < 0.3 and not (varies & (sizes < 4)).any():
            for study in np.flatnonzero(varies):
                reasons[net.studies[study]] = f"its {name} differs between arms"
    size_of = dict(zip(net.studies, sizes.tolist(), strict=True)) if reasons else {}
    return tuple(
        Note(
            "shared-label",
            f"{study} was read as one trial of {size_of[study]} arms, but {reason}. If it is two "
            "trials, give each its own name.",
            warning=True,
        )
        for study, reason in reasons.items()
        if size_of.get(study, 0) >= 4
    )
