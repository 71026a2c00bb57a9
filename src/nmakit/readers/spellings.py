"""One name typed in several letter cases, widths or spacings, or with a stray full stop."""

import unicodedata
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from nmakit.arrays import Bools
from nmakit.notes import Note
from nmakit.readers.table import Column
from nmakit.text.words import listed


def name_keys(names: Sequence[str]) -> list[str]:
    """What each name is, apart from how it was typed."""
    joined = unicodedata.normalize("NFKC", "\0".join([*names, ""])).casefold()
    return joined.replace(" ", "").replace(".\0", "\0").split("\0")[:-1]


def find_name(name: str, known: Iterable[str]) -> str | None:
    """The one of `known` that `name` is a spelling of."""
    names = list(known)
    if name in names:
        return name
    key = name_keys([" ".join(name.split())])[0]
    alike = [each for each, own in zip(names, name_keys(names), strict=False) if own == key]
    return alike[0] if len(alike) == 1 else None


def unified(
    column: Column, what: str, allowed: Callable[[list[int]], bool] = lambda _: True
) -> tuple[Column, list[Note]]:
    """Each name in its commonest spelling. `allowed` judges the codes of one name's spellings."""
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
    return Column.of_texts(spelt).take(column.codes), [Note("spellings-merged", text)]


def matching(column: Column, names: Sequence[str]) -> Bools:
    """For each cell, whether it is a spelling of one of the names."""
    wanted = set(name_keys(names))
    found = np.array([key in wanted for key in name_keys(column.texts.tolist())])
    return np.asarray(found[column.codes])
