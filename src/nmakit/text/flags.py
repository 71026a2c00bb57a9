"""The flags that say when a result is not as well informed as it looks, and their marks."""

from collections.abc import Iterable
from enum import StrEnum


class Flag(StrEnum):
    """The values of the `flag` column, from the least to the most serious.

    Frames and JSON hold the plain strings, which compare and hash as the members do.
    """

    NONE = ""
    FIXED = "fixed"
    FLAT_PRIOR = "flat prior"
    EXTRAPOLATED = "extrapolated"
    ONE_SIDED = "one-sided"
    PRIOR_ONLY = "prior only"

    @classmethod
    def worst(cls, flags: Iterable[str]) -> "Flag":
        """The most serious of the flags, or NONE if there are none."""
        return max(map(cls, flags), key=list(cls).index, default=cls.NONE)

    @property
    def meaning(self) -> str:
        """A clause for a footnote."""
        return _MEANINGS[self]


ESTIMATED = (Flag.NONE, Flag.EXTRAPOLATED, Flag.FLAT_PRIOR)
"""The flags of results whose numbers come from the data, and not from a prior or a constraint."""

_MEANINGS = {
    Flag.NONE: "",
    Flag.FIXED: "the model fixes it",
    Flag.FLAT_PRIOR: "its estimate is computed under flat priors, because the vague prior's width "
    "would have moved it",
    Flag.EXTRAPOLATED: "it is extrapolated beyond the covariate's range in the studies that "
    "inform it",
    Flag.ONE_SIDED: "the data bound it on one side at most, so any estimate reflects the prior",
    Flag.PRIOR_ONLY: "the data say little about it, so any estimate reflects the prior",
}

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
