"""The values of the covariates that the studies cover, beyond which an effect is extrapolated."""

from collections.abc import Mapping, Sequence

import numpy as np

from nmakit.arrays import Bools, Floats
from nmakit.model.baseline_risk import BASELINE
from nmakit.model.baseline_scale import on_link_scale
from nmakit.model.covariates import Slope, by_study
from nmakit.model.design import Design, Pair

# A study's own value is inside the range, even after a trip through text or the link function.
_ROUNDING = 1e-9


def beyond_range(design: Design, point: Mapping[str, float | str]) -> Bools:
    """(treatments,): whether the point lies outside the studies that inform each one's slopes."""
    outside = np.zeros(len(design.net.treatments), dtype=bool)
    for name, value in point.items():
        if isinstance(value, str):
            continue
        if name == BASELINE and design.model.baseline_risk:
            outside |= ~_covered(_baselines(design), None, on_link_scale(value))
        else:
            outside |= ~_covered(by_study(design.net, name), _informing(design), value)
    return outside


def extrapolated(design: Design, pairs: Sequence[Pair], point: Mapping[str, float | str]) -> Bools:
    """(pairs,): whether each is beyond the range of a covariate that affects it.

    A shared slope cancels from a contrast, unless an inconsistency term has a slope of its own.
    """
    ends = np.array(pairs, dtype=np.intp).reshape(-1, 2)
    kind, found = design.model.inconsistency, np.zeros(len(ends), dtype=bool)
    for name, value in point.items():
        outside = beyond_range(design, {name: value})[ends].any(axis=1)
        if outside.any() and (kind is None or kind.on == "effect" or name == BASELINE):
            outside &= ~design.contrasts(pairs, Slope(name)).constant
        found |= outside
    return found


def _baselines(design: Design) -> Floats:
    """The reference's observed arms, on the link scale."""
    net, arm = design.net, design.rows.arm[:, 0]
    real = arm < len(net.study)
    return np.asarray(design.rows.y[real][net.treatment[arm[real]] == design.order[0]])


def _informing(design: Design) -> tuple[Bools, Bools] | None:
    """Separate slopes: which studies have each (studies, slopes), and which treatments use each
    (treatments, slopes). None where all the studies inform one slope, or its distribution."""
    if design.model.interaction not in ("independent", "class"):
        return None
    term = next(term for term in design.terms if term.role == "slope")
    if term.by_comparison or term.loading is None:
        uses = np.eye(len(design.net.treatments), dtype=bool)
    else:
        # Treatments whose slope is the origin of the others' have no column of their own.
        uses = np.column_stack([term.loading != 0, ~term.loading.any(axis=1)])
    return design.net.holds @ uses, uses


def _covered(values: Floats, informing: tuple[Bools, Bools] | None, value: float) -> Bools:
    slack = _ROUNDING * abs(value)
    below, above = values <= value + slack, values >= value - slack
    if informing is None:
        return np.asarray(below.any() & above.any())
    studies, uses = informing
    return np.asarray(~(uses @ ~((below @ studies) & (above @ studies))))
