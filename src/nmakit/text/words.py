"""Names, lists and counts as they are written in sentences."""

from collections.abc import Iterable, Sequence


def listed(names: Iterable[object], joint: str = "and") -> str:
    """Join names as in a sentence: "A, B and C"."""
    *others, last = [str(name) for name in names] or [""]
    return f"{', '.join(others)} {joint} {last}" if others else last


def first_few(names: Sequence[str], most: int) -> str:
    """Join the first `most` names: "A, B and 5 others". One name too many is not left out."""
    more = len(names) - most
    return listed([*names[:most], f"{more} others"] if more > 1 else names)


def as_names(*groups: object) -> list[str]:
    """Names given singly or in lists, as text: users give numeric codes as numbers."""
    names: list[object] = []
    for group in groups:
        if isinstance(group, Iterable) and not isinstance(group, str):
            names.extend(group)
        elif group is not None:
            names.append(group)
    return [str(name) for name in names]


def named(labels: Sequence[str], which: Iterable[int]) -> str:
    """The labels at some positions, as in a sentence."""
    return listed(labels[index] for index in which)


def counted(number: int, one: str, many: str = "") -> str:
    """A number with its noun: "1 study", "1,200 studies"."""
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def capitalised(text: str) -> str:
    """With a capital first letter. Unlike `str.capitalize`, it leaves the other letters alone."""
    return text[:1].upper() + text[1:]


def suggestion(name: str, known: Sequence[str]) -> str:
    """A sentence that points from an unknown name to the known ones."""
    from difflib import get_close_matches

    if not known:
        return "There are none."
    folded = {label.casefold(): label for label in known}
    if close := get_close_matches(name.casefold(), folded, n=1):
        return f"Did you mean '{folded[close[0]]}'?"
    return f"The choices {'include' if len(known) > 30 else 'are'} {listed(known[:30])}."
