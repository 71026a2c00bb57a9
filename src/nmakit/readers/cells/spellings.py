"""Merging spellings of one name that differ in letter case, width, spacing or a full stop."""

from collections.abc import Callable, Sequence

import numpy as np

from nmakit.arrays import Bools
from nmakit.network.names import name_keys
from nmakit.notes import Note
from nmakit.readers.cells.raw_table import RawColumn
from nmakit.text.words import listed


def merge_spellings(
    column: RawColumn, what: str, allowed: Callable[[list[int]], bool] = lambda _: True
) -> tuple[RawColumn, list[Note]]:
    """Give each name its commonest spelling, if `allowed` accepts the codes of its spellings."""
    texts = column.texts.tolist()
    keys = name_keys(texts)
    if len(set(keys)) == len(keys):
        return column, []
    uses = np.bincount(column.codes, minlength=len(texts))
    groups: dict[str, list[int]] = {}
    for code in np.flatnonzero(uses).tolist():
        groups.setdefault(keys[code], []).append(code)
    spelt, merges = column.texts.copy(), []
    for codes in groups.values():
        if len(codes) > 1 and allowed(codes):
            codes.sort(
                key=lambda c: (-uses[c], not texts[c].isascii(), texts[c].isupper(), texts[c])
            )
            spelt[codes] = texts[codes[0]]
            others = listed(f"'{texts[code]}'" for code in codes[1:])
            merges.append(f"{others} as '{texts[codes[0]]}'")
    if not merges:
        return column, []
    text = f"Spellings of one {what} were merged: {'; '.join(sorted(merges))}."
    return column.with_texts(spelt), [Note("spellings-merged", text)]


def matching(column: RawColumn, names: Sequence[str]) -> Bools:
    """For each cell, whether it is a spelling of one of the names."""
    wanted = set(name_keys(names))
    found = np.array([key in wanted for key in name_keys(column.texts.tolist())])
    return np.asarray(found[column.codes])
