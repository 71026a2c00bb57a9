"""What was dropped, assumed or is doubtful, in sentences for the user."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Note:
    """A full sentence, with a stable `code` for programs.

    A `warning` casts doubt on a result; any other note only says what was done.
    """

    code: str
    text: str
    warning: bool = False

    def __str__(self) -> str:
        return self.text


def listed(names: Iterable[object], joint: str = "and") -> str:
    """Join names as in a sentence: "A, B and C"."""
    *others, last = [str(name) for name in names] or [""]
    return f"{', '.join(others)} {joint} {last}" if others else last


def first_few(names: Sequence[str], most: int) -> str:
    """Likewise, but "A, B and 5 others" where that saves at least two names."""
    more = len(names) - most
    return listed([*names[:most], f"{more} others"] if more > 1 else names)
