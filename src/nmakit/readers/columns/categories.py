"""The columns of an ordered outcome: whether its counts are cumulative, and which is their n."""

import re

import numpy as np

from nmakit.headers.meaning import Meaning, folded
from nmakit.network.read_error import choice
from nmakit.readers.columns import missing_roles
from nmakit.readers.columns.candidates import OutcomeSearch
from nmakit.readers.columns.groups import ColumnGroup
from nmakit.readers.columns.profile import TableProfile, mostly
from nmakit.readers.layout import Slot, category_roles

_REACHED = re.compile(
    r"respon[sd]|remi[st]|recover|improv|cure|healed|at.?least|or.(?:more|better)|[>\u2265]",
    re.IGNORECASE,
)
_FELL_SHORT = re.compile(
    r"<|(?<![a-z])(?:no[nt]?|un|without)[ _.-]?(?:respon|remi|recover|improv|cure|healed)",
    re.IGNORECASE,
)


def ordered_slots(search: OutcomeSearch, taken: set[str]) -> dict[Slot, str]:
    """The slots of an ordered outcome's counts and n, with a question if they look cumulative.

    Categories add up to n. Counts by threshold fall as it rises, and n is not their sum.
    """
    profile, options = search.profile, search.profile.options
    headers = {(role, 0): profile.stated[role, 0] for role in category_roles(options)}
    names = list(headers.values())
    counts = np.array([profile.values(name, "n") for name in names])
    head = ColumnGroup({0: names[0]}, Meaning("events"))
    named = search.sizes(head)
    sizes = named or missing_roles.could_be_sizes(search, head, taken | set(names))
    if options.cumulative:
        if len(named) == 1:
            return headers | named[0].slots()
        if sizes:
            missing_roles.ask_size(profile, sizes)
        else:
            profile.issues.fault(
                "Cumulative counts need each arm's size.", "Add a column called n."
            )
        return headers
    total = np.nansum(counts, axis=0)
    sums = [g for g in sizes if mostly(total == profile.values(g.first, "n"), share=0.49)]
    falling = mostly((counts > np.fmin.accumulate(counts)).sum(axis=0) == 0, share=0.9)
    if falling and not sums and profile.stated.get(("n", 0)) != "":
        _ask_if_cumulative(profile, names, sizes, n_is_known=len(named) == 1)
    size = [group for group in sums if group in named] or named
    return headers | (size[0].slots() if size else {})


def _ask_if_cumulative(
    profile: TableProfile, names: list[str], sizes: list[ColumnGroup], *, n_is_known: bool
) -> None:
    """Ask about counts that fall from column to column, and add up to none of the `sizes`."""
    each_once = choice("They count each patient once, and leave none out", columns={"n": ""})
    n_is_stated = ("n", 0) in profile.stated
    if sizes:
        row = profile.example_row(names)
        choices = [
            choice(
                "They are cumulative: those at or above each threshold, "
                f"of {profile.quote(row, [g.first])}",
                cumulative=True,
                **({} if n_is_known else {"columns": {"n": g.first}}),
            )
            for g in sizes
        ]
        profile.issues.ask(
            "The ordered counts fall from each column to the next, and do not add up to the "
            f"arm's size. {profile.locate(row)} has {profile.quote(row, names)}.",
            choices if n_is_stated else [*choices, each_once],
            profile.cells(row, names),
        )
    elif not n_is_stated and _are_thresholds(names):
        profile.issues.ask(
            f"The ordered counts fall as the threshold rises. {profile.locate(0)} has "
            f"{profile.quote(0, names)}.",
            [each_once],
            profile.cells(0, names),
            "If they are cumulative, add each arm's size under n and use the setting 'cumulative': "
            "the table does not say how many reached no threshold.",
        )


def _are_thresholds(names: list[str]) -> bool:
    """Whether headers are like ACR20 and ACR50, with none for those who reached neither."""
    if _FELL_SHORT.search(names[0]) and not all(map(_FELL_SHORT.search, names)):
        return False
    numbered = [name for name in names if not _REACHED.search(name)]
    parts = [re.fullmatch(r"(\D*)[1-9][0-9]0?(\D*)", folded(name)) for name in numbered]
    return all(parts) and len({part[1] for part in parts if part}) <= 1
