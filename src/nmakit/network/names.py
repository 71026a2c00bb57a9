"""Matching a name that the user typed to a study, treatment or column."""

import unicodedata
from collections.abc import Iterable, Sequence

from nmakit.errors import DataError
from nmakit.text.cells import tidy_text
from nmakit.text.words import suggestion


def name_keys(names: Sequence[str]) -> list[str]:
    """Keys that ignore letter case, character width, spaces and a final full stop."""
    joined = unicodedata.normalize("NFKC", "\0".join([*names, ""])).casefold()
    return joined.replace(" ", "").replace(".\0", "\0").split("\0")[:-1]


def find_header(name: str, headers: Iterable[str]) -> str | None:
    """The header that is `name`, or else the only one that is `name` in another letter case."""
    name, known = tidy_text(name), list(headers)
    alike = [header for header in known if header.casefold() == name.casefold()]
    return name if name in known else alike[0] if len(alike) == 1 else None


def find_name(name: str, known: Sequence[str]) -> str | None:
    """The one of `known` that `name` is a spelling of, by `name_keys`; the closest if several."""
    if name in known:
        return name
    key = name_keys([tidy_text(name)])[0]
    alike = [each for each, own in zip(known, name_keys(known), strict=False) if own == key]
    return alike[0] if len(alike) == 1 else find_header(name, alike)


def positions(names: Sequence[str], known: Sequence[str], what: str) -> list[int]:
    """Where each name stands among the `known` ones, or an error with all that are unknown."""
    index = {name: position for position, name in enumerate(known)}
    names = [name if name in index else find_name(name, known) or name for name in names]
    if unknown := [name for name in names if name not in index]:
        lines = [f"There is no {what} '{name}'. {suggestion(name, known)}" for name in unknown]
        raise DataError("\n".join(lines))
    return [index[name] for name in names]
