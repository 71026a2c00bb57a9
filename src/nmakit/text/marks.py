"""The footnote marks that follow flagged results in tables and figures, and their legend."""

from collections.abc import Iterable

from nmakit.text.flags import Flag

_MARKS = {
    Flag.FIXED: "§",
    Flag.PRIOR_ONLY: "†",
    Flag.ONE_SIDED: "‡",
    Flag.EXTRAPOLATED: "¶",
    Flag.FLAT_PRIOR: "‖",
}


def marks(*flags: str) -> str:
    """The mark of each of these flags, once."""
    return "".join(mark for flag, mark in _MARKS.items() if flag in flags)


def legend(flags: Iterable[str]) -> list[str]:
    """A footnote for the mark of each of these flags, once."""
    present = set(flags)
    return [
        f"{mark} {flag.meaning.capitalize()}." for flag, mark in _MARKS.items() if flag in present
    ]
