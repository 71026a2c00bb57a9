"""Whether effects are those of the arm results beside them, and which way they point."""

from collections.abc import Iterator, Mapping

import numpy as np

from nmakit.arrays import Floats, Ints

# Rounding and continuity corrections stay well within this share of an effect's se.
_CLOSE = 0.25


def agreeing_signs(
    values: Mapping[str, Floats],
    first: Ints,
    second: Ints,
    diff: Floats,
    se: Floats,
    measure: str | None,
) -> set[int] | None:
    """The signs with which `diff` agrees with the `first` arms' results less the `second`'s.

    Both may fit, or neither. None if no comparison has both an effect and arm results.
    """
    signs, compared = set(), False
    for name, implied in _implied(values, first, second):
        both = np.isfinite(implied + diff + se)
        compared |= bool(both.any())
        if both.any() and measure in (None, name):
            for sign in (1, -1):
                close = abs(sign * implied - diff) <= _CLOSE * se + 0.05 * abs(diff)
                signs |= {sign} if close[both].mean() > 0.75 else set()
    return signs if compared else None


def _implied(
    values: Mapping[str, Floats], first: Ints, second: Ints
) -> Iterator[tuple[str, Floats]]:
    """Each measure's crude estimate."""
    blank = np.full(max(first.max(), second.max()) + 1, np.nan)
    n, ends = values.get("n", blank), np.array([first, second])
    if "mean" in values:
        sd = values.get("sd", blank)[ends]
        sd = np.where(np.isnan(sd), values.get("se", blank)[ends] * np.sqrt(n[ends]), sd)
        difference = values["mean"][first] - values["mean"][second]
        yield "MD", difference
        yield "SMD", difference / np.sqrt((sd**2).mean(axis=0))
    if "events" in values:
        events, n = values["events"][ends], n[ends]
        half = 0.5 * ((events == 0) | (events == n)).any(axis=0)
        scales = {
            "OR": np.log((events + half) / (n - events + half)),
            "RR": np.log((events + half) / (n + half)),
            "RD": events / n,
            "IRR": np.log(
                (events + half) / values.get("exposure", values.get("time", blank))[ends]
            ),
        }
        yield from ((name, scale[0] - scale[1]) for name, scale in scales.items())
