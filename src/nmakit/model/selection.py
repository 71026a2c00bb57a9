"""Which studies can inform a contrast, and which contrasts they bound on both sides."""

from dataclasses import dataclass

import numpy as np

from nmakit.arrays import Bools, Ints
from nmakit.errors import DataError
from nmakit.model.measures import Measure
from nmakit.network.edits import parts_in_words
from nmakit.network.graph import connected_components, reachable
from nmakit.network.network import Network
from nmakit.notes import Note
from nmakit.text.words import listed


@dataclass(frozen=True)
class LeftOut:
    """The studies that inform no contrast, and so were left out of an analysis.

    Attributes:
        reasons: The notes that name them, and say why.
        treatments: Those that only they had.
    """

    reasons: tuple[Note, ...] = ()
    treatments: tuple[str, ...] = ()

    @property
    def notes(self) -> tuple[Note, ...]:
        if not self.treatments:
            return self.reasons
        text = f"No other study has {listed(self.treatments)}, so the results leave that out too."
        return (*self.reasons, Note("treatment-left-out", text, warning=True))

    @property
    def explanation(self) -> str:
        return " ".join(note.text for note in self.reasons)


NOTHING = LeftOut()


def _bounds(net: Network, measure: Measure) -> tuple[Bools, Bools] | None:
    """By arm: whether its data bound its predictor below, and above. None if all do both."""
    if measure.bounds is None or net.outcome == "contrast":
        return None
    below, above = (bound | net.is_contrast[net.study] for bound in measure.bounds(net))
    return None if (below & above).all() else (below, above)


def informative(net: Network, measure: Measure) -> tuple[Network, LeftOut]:
    """The network without the studies whose flat intercept would make the posterior improper."""
    bounds = _bounds(net, measure)
    if bounds is None:
        return net, NOTHING
    below, above = (np.logical_or.reduceat(bound, net.starts) for bound in bounds)
    keep = below & above
    if keep.all():
        return net, NOTHING
    ordered = net.outcome == "ordered"
    reasons = (
        (below, "every patient in the lowest category" if ordered else "no events in any arm"),
        (above, "every patient in the highest category" if ordered else "the event in everyone"),
    )
    notes = [
        Note(
            "uninformative-study",
            f"{net.name_studies(lost)} had {reason}, which says nothing about the "
            f"{measure.title}, and {'was' if lost.sum() == 1 else 'were'} left out.",
        )
        for bounded, reason in reasons
        if (lost := ~bounded).any()
    ]
    gone = np.array(net.treatments)[~net.incidence[keep].any(axis=0)]
    left_out = LeftOut(tuple(notes), tuple(gone.tolist()))
    if not keep.any():
        raise DataError(f"No study is left to analyse. {left_out.explanation}")
    return net.subset(keep, *left_out.notes), left_out


def require_connected(net: Network, left_out: LeftOut) -> None:
    part = connected_components(net)
    if part.any():
        groups = parts_in_words(net, part)
        dropped = f" {left_out.explanation}".rstrip()
        raise DataError(
            f"The network is disconnected: no study links {groups}.{dropped} "
            "Analyse each part by itself."
        )


def bounded_groups(net: Network, measure: Measure) -> Ints | None:
    """Labels such that the data bound a contrast on both sides only within a label.

    A study stops t from falling without limit below v if t has an event and v a non-event.
    None when all treatments are in one group.
    """
    bounds = _bounds(net, measure)
    if bounds is None:
        return None
    below, above = np.zeros((2, *net.incidence.shape), dtype=np.float32)
    for cells, bound in zip((below, above), bounds, strict=True):
        cells[net.study[bound], net.treatment[bound]] = 1
    linked = reachable(below.T @ above > 0)
    group: Ints = (linked & linked.T).argmax(axis=1)
    return group if group.any() else None


def one_sided_notes(net: Network, group: Ints | None) -> list[Note]:
    if group is None:
        return []
    main = np.bincount(group, net.incidence.sum(axis=0)).argmax()
    text = (
        f"Because of arms with no events, or only events, the data bound the effect of "
        f"{listed(np.array(net.treatments)[group != main])} against the other treatments on one "
        "side at most. Any estimate, other limit or rank would come from the prior, so an "
        "estimate needs an informative prior for the effects."
    )
    return [Note("one-sided", text, warning=True)]
