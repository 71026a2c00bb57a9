"""An SD typed as an SE, or the reverse, which moves the patients' spread by the root of n."""

from collections.abc import Iterator

import numpy as np

from nmakit.arrays import Bools, Floats
from nmakit.data.labels import named
from nmakit.data.network import Network
from nmakit.notes import Note

SE_TOLERANCE = 1.5
"""Adjusting for a baseline score seldom moves an se this many times from the sd over root n."""
# A spread is odd beyond this many times the typical one, and this many robust SDs from it.
_ODD_RATIO, _ODD_SDS = 3.0, 3.0
# A slip must account for the gap to within this factor.
_LEFT_OVER = 1.75
# Treatments do not part their groups by this many SDs.
_INCREDIBLE = 4.0


def odd_spreads(net: Network) -> Iterator[Note]:
    if "mean" not in net.values or "se" not in net.values:
        return
    blank = np.full(len(net.study), np.nan)
    mean, se, sd, n = (net.values.get(name, blank) for name in ("mean", "se", "sd", "n"))
    implied = se * np.sqrt(n)

    def studies(arms: Bools) -> str:
        return named(net.studies, np.unique(net.study[arms]))

    if (clash := abs(np.log(implied / sd)) > np.log(SE_TOLERANCE)).any():
        text = f"The se of {studies(clash)} is far from its sd divided by the root of n."
        yield Note("se-disagrees", text, warning=True)
    known = np.isfinite(implied + mean)
    if len(np.unique(net.study[known])) < 3:
        return

    def largest(values: Floats) -> Floats:
        return np.asarray(np.fmax.reduceat(values, net.starts)[net.study])

    effect = (largest(mean) + largest(-mean)) / largest(implied)
    incredible = (effect > _INCREDIBLE) & (effect / np.sqrt(n) < _INCREDIBLE / 2)
    gap = _slip(np.log(implied), np.log(np.maximum(largest(abs(mean)), 1e-300)), n, known)
    # The slip is usually made for a whole trial. One arm alone must be further out.
    whole = largest((known & (gap == 0)).astype(float)) == 0
    gap = np.where(whole | (abs(gap) > np.log(2 * _ODD_RATIO)), gap, 0)
    if (small := (gap < 0) | incredible).any():
        text = (
            f"The spread between patients in {studies(small)} is far too small, beside the other "
            "trials' or beside its own effect. Was an SE entered as an SD?"
        )
        yield Note("se-as-sd", text, warning=True)
    # Where many trials have that slip, the few with a large spread are the right ones.
    if (gap > 0).any() and incredible[known].mean() < 0.25:
        text = (
            f"The spread between patients in {studies(gap > 0)} is far larger than in the other "
            "trials, by about the root of n. Was an SD entered as an SE?"
        )
        yield Note("sd-as-se", text, warning=True)


def _slip(spread: Floats, level: Floats, n: Floats, known: Bools) -> Floats:
    """From logs: each arm's gap from the typical spread where a slip explains it, and else 0.

    Another scale moves the means along with the spread, and a slip leaves them where they were.
    """
    gap, shift = (values - np.median(values[known]) for values in (spread, level))
    scatter = 1.4826 * np.median(abs(gap[known]))
    odd = abs(gap) > max(np.log(_ODD_RATIO), _ODD_SDS * scatter)
    explained = abs(abs(gap) - np.log(n) / 2) < np.log(_LEFT_OVER)
    other_scale = shift * np.sign(gap) > abs(gap) / 2
    return np.where(odd & explained & ~other_scale, gap, 0.0)
