"""The columns of an ordered outcome: whether its counts are cumulative, and which is their n."""

import re
from collections.abc import Iterable

import numpy as np

from nmakit.headers.meaning import Meaning, folded
from nmakit.network.read_error import choice
from nmakit.readers.layout import Slot, category_key
from nmakit.readers.readings import unnamed
from nmakit.readers.readings.candidates import Search
from nmakit.readers.readings.evidence import mostly
from nmakit.readers.readings.families import Family
from nmakit.readers.readings.sizes import ask_size

_REACHED = re.compile(
    r"respon[sd]|remi[st]|recover|improv|cure|healed|at.?least|or.(?:more|better)|[>\u2265]",
    re.IGNORECASE,
)
_FELL_SHORT = re.compile(
    r"<|(?<![a-z])(?:no[nt]?|un|without)[ _.-]?(?:respon|remi|recover|improv|cure|healed)",
    re.IGNORECASE,
)


def ordered_slots(search: Search, taken: set[str]) -> dict[Slot, str]:
    """Categories add up to n. Counts by threshold fall as it rises, and n is not their sum."""
    evidence, options = search.evidence, search.evidence.options
    slots = [(category_key(position), 0) for position in range(len(options.ordered))]
    headers = {slot: evidence.stated[slot] for slot in slots}
    counts = np.array([evidence.values(name, "n") for name in headers.values()])
    head = Family({0: headers[slots[0]]}, Meaning("events"))
    named = search.sizes(head)
    sizes = named or unnamed.could_be_sizes(search, head, taken | set(headers.values()))
    if options.cumulative:
        if len(named) == 1:
            return headers | named[0].slots()
        if sizes:
            ask_size(evidence, sizes)
        else:
            evidence.found.fault(
                "Cumulative counts need each arm's size.", "Add a column called n."
            )
        return headers
    sums = [
        f
        for f in sizes
        if mostly(np.nansum(counts, axis=0) == evidence.values(f.first, "n"), share=0.49)
    ]
    falling = mostly((counts > np.fmin.accumulate(counts)).sum(axis=0) == 0, share=0.9)
    if sizes and falling and not sums:
        row = evidence.telling_row(headers.values())
        choices = [
            choice(
                "They are cumulative: those at or above each threshold, "
                f"of {evidence.shown(row, [f.first])}",
                cumulative=True,
                **({} if len(named) == 1 else {"columns": {"n": f.first}}),
            )
            for f in sizes
        ]
        if not evidence.stated.get(("n", 0)):
            choices.append(
                choice("They count each patient once, and leave none out", columns={"n": ""})
            )
        if evidence.stated.get(("n", 0)) != "":
            evidence.found.ask(
                f"The ordered counts fall from each column to the next, and do not add up to the "
                f"arm's size. {evidence.whose(row)} has {evidence.shown(row, headers.values())}.",
                choices,
                evidence.cells(row, headers.values()),
            )
    elif (
        falling
        and ("n", 0) not in evidence.stated
        and not sums
        and _are_thresholds(headers.values())
    ):
        evidence.found.ask(
            f"The ordered counts fall as the threshold rises. {evidence.whose(0)} has "
            f"{evidence.shown(0, headers.values())}.",
            [choice("They count each patient once, and leave none out", columns={"n": ""})],
            evidence.cells(0, headers.values()),
            "If they are cumulative, add each arm's size under n and use the setting 'cumulative': "
            "the table does not say how many reached no threshold.",
        )
    size = [family for family in sums if family in named] or named
    return headers | (size[0].slots() if size else {})


def _are_thresholds(headers: Iterable[str]) -> bool:
    """Like ACR20 and ACR50, or response and remission, with nothing for those who reached none."""
    names = list(headers)
    if _FELL_SHORT.search(names[0]) and not all(map(_FELL_SHORT.search, names)):
        return False
    numbered = [name for name in names if not _REACHED.search(name)]
    parts = [re.fullmatch(r"(\D*)[1-9][0-9]0?(\D*)", folded(name)) for name in numbered]
    return all(parts) and len({part[1] for part in parts if part}) <= 1
