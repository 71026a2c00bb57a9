"""Changing a network without changing its file. Each edit leaves a note."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from nmakit.arrays import Bools, Ints
from nmakit.errors import DataError
from nmakit.network.graph import connected_components
from nmakit.network.network import Network
from nmakit.network.ordering import in_order
from nmakit.network.warnings import RECOMPUTED, doubts
from nmakit.notes import Note
from nmakit.readers.arms import dropped_note
from nmakit.readers.attributes import is_missing
from nmakit.readers.findings import Findings
from nmakit.readers.numbers import is_unreported
from nmakit.readers.problems import Choice, choice
from nmakit.readers.spellings import find_name
from nmakit.readers.table import tidy_text
from nmakit.text.words import counted, listed, named, suggestion

_MOST_OFFERED = 5


def positions(names: Sequence[str], known: Sequence[str], what: str) -> list[int]:
    """Where each name stands among the `known` ones, or an error with all that are unknown."""
    index = {name: position for position, name in enumerate(known)}
    names = [name if name in index else find_name(tidy_text(name), known) or name for name in names]
    if unknown := [name for name in names if name not in index]:
        lines = [f"There is no {what} '{name}'. {suggestion(name, known)}" for name in unknown]
        raise DataError("\n".join(lines))
    return [index[name] for name in names]


def without(net: Network, drop: Bools, why: str) -> Network:
    """Drop the marked studies, with a note that names them and the treatments that go too."""
    if not drop.any():
        return net
    if drop.all():
        raise DataError(f"No study of {net.source} would be left once those {why} were dropped.")
    lost = np.setdiff1d(net.treatment, net.treatment[~drop[net.study]])
    studies = [net.studies[index] for index in np.flatnonzero(drop)]
    note = dropped_note(studies, why, [net.treatments[k] for k in lost])
    return _with_numbers_restored(net.subset(~drop, note))


def _with_numbers_restored(net: Network) -> Network:
    """A column whose stray cells have all gone is numeric, as if they had never been typed."""
    for name, mixed in net.mixed.items():
        if (values := mixed.as_numbers(net.attributes[name])) is not None:
            net = replace(
                net,
                attributes={**net.attributes, name: values},
                mixed={other: each for other, each in net.mixed.items() if other != name},
                notes=tuple(note for note in net.notes if note != mixed.note),
            )
    return net


def drop_studies(net: Network, names: Sequence[str]) -> Network:
    drop = np.zeros(len(net.studies), dtype=bool)
    drop[positions(names, net.studies, "study")] = True
    return without(net, drop, "on request")


def drop_missing(net: Network, covariates: Sequence[str]) -> Network:
    columns = {**net.values, **net.attributes}
    known = list(columns)
    for name in (known[index] for index in positions(covariates, known, "column")):
        values = {**net.values, **net.attributes}[name]
        lacking = is_missing(values)
        if name in net.mixed:
            lacking = lacking | np.array([is_unreported(text or "") for text in values])
        net = without(net, np.bincount(net.study, lacking) > 0, f"for lack of {name}")
    return net


def rename_treatments(net: Network, names: Mapping[str, str]) -> Network:
    if not names:
        return net
    labels = list(net.treatments)
    old = positions([str(name) for name in names], net.treatments, "treatment")
    for index, new in zip(old, names.values(), strict=True):
        labels[index] = tidy_text(str(new))
        if not labels[index]:
            raise DataError(f"The new name of {net.treatments[index]} is empty.")
    code = {label: index for index, label in enumerate(dict.fromkeys(labels))}
    moved = np.array([code[label] for label in labels])
    notes = []
    for label in dict.fromkeys(labels[index] for index in old):
        sources = np.flatnonzero(moved == code[label])
        verb = "was renamed" if len(sources) == 1 else "were merged as"
        notes.append(
            Note("treatments-renamed", f"{named(net.treatments, sources)} {verb} {label}.")
        )
    draft = replace(net, treatments=tuple(code), treatment=moved[net.treatment])
    return in_order(replace(draft, notes=(*net.notes, *notes)))


def connected_parts(net: Network) -> Ints:
    """For each treatment, the first treatment of its connected part."""
    # Distinct links stand in for studies, which keeps this small however many there are.
    count = len(net.treatments)
    linked = np.eye(count, dtype=bool)
    linked[net.treatment[net.starts][net.study], net.treatment] = True
    return connected_components(linked)


def keep_connected(net: Network, treatment: str | None) -> Network:
    part = connected_parts(net)
    of_study = part[net.treatment[net.starts]]
    if treatment is not None:
        anchor = positions([str(treatment)], net.treatments, "treatment")[0]
    else:
        sizes = np.bincount(of_study)
        anchor = int(sizes.argmax())
        if (sizes == sizes[anchor]).sum() > 1:
            raise DataError(
                f"No part of the network has the most studies: {_groups(net, part)}. Name a "
                "treatment in the part to keep."
            )
    return without(net, of_study != part[anchor], f"for having no link to {net.treatments[anchor]}")


def check_connection(net: Network, found: Findings, *, allow_disconnected: bool) -> None:
    part = connected_parts(net)
    if len(net.treatments) < 2:
        found.fault(
            f"{net.treatments[0]} is the only treatment.", "There must be two or more to compare."
        )
    elif part.any() and allow_disconnected:
        found.note("disconnected", f"The network is disconnected: {_groups(net, part)}.")
    elif part.any():
        found.fault(
            f"The network is disconnected: no study links the groups {_groups(net, part)}.",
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


def reviewed(net: Network) -> Network:
    """After an edit: the doubts that still apply, and a warning if the network is in parts."""
    notes = [note for note in net.notes if note.code not in {*RECOMPUTED, "disconnected"}]
    found = Findings(net.source, notes=notes)
    check_connection(net, found, allow_disconnected=True)
    found.raise_problems()
    return replace(net, notes=(*found.notes, *doubts(net)))


def _groups(net: Network, part: Ints) -> str:
    names = np.array(net.treatments, dtype=object)
    return listed("{" + ", ".join(names[part == first]) + "}" for first in np.unique(part))
