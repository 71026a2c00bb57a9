"""The scale of the default priors, estimated from the studies that carry information."""

import numpy as np

from nmakit.arrays import Bools, Floats, Ints
from nmakit.model.measures import Measure
from nmakit.model.measures.base import ArmEstimates
from nmakit.model.priors import VAGUE_SD, Scales
from nmakit.model.rows import arm_pairs
from nmakit.network.network import Network

# A result with three times the typical variance has a quarter of the weight, and one with five
# times the typical SE has 0.0002. Such results become typical only as two thirds of the studies.
_TOLERATED = 3.0
# Noise is this many SEs from 0 once in 370 times, if its SE comes from at least `_FEW` patients.
_CLEAR, _FEW = 3.0, 10
# One study's SE may be this many times smaller than the next before it is an oddity.
_ODD = 10.0


def scales(net: Network, measure: Measure, arms: ArmEstimates) -> Scales:
    """The sizes of this outcome's effects and errors, from the contrasts within studies."""
    first, second, variance = arm_pairs(net, arms)
    study = net.study[first]
    runner_up = _runner_up(net, study, variance)
    finest = max(float(variance.min()), runner_up / _ODD**2) ** 0.5
    if measure.unitless:
        return Scales(1.0, 1.0, finest)
    squares, share = (arms.y[first] - arms.y[second]) ** 2, 1 / np.bincount(study)[study]
    weights = _weights(variance, share, runner_up)
    clear = squares > _CLEAR**2 * variance
    if "n" in net.values:
        clear &= ~(np.minimum(net.values["n"][first], net.values["n"][second]) < _FEW)
    scale = _mean(squares + variance, np.where(clear, share, weights)) ** 0.5
    if arms.patient_variance is not None:
        patients = (arms.patient_variance[first] + arms.patient_variance[second]) / 2
        # An unknown SD counts as 0 for the share of the weight that the known ones lack, up to one
        # study's, so that a study without information cannot be the only source of it.
        known = weights * (patients > 0)
        total = max(known.sum(), weights.sum() / len(net.studies) / 2)
        scale = max(scale, float(known @ np.nan_to_num(patients) / total) ** 0.5)
    ends = net.treatment[first], net.treatment[second]
    return Scales(scale, _effect_scale(scale, ends, squares, variance, clear), finest)


def centre_and_spread(y: Floats, variance: Floats) -> tuple[float, float]:
    """The mean and SD of arms' results, which an arm without information does not move."""
    runner_up = np.sort(variance)[1 if len(y) > 2 else 0]
    weights = _weights(variance, np.ones(len(y)), runner_up)
    weights[(y - _mean(y, weights)) ** 2 > _CLEAR**2 * variance] = 1
    centre = _mean(y, weights)
    return centre, _mean((y - centre) ** 2, weights) ** 0.5


def _mean(values: Floats, weights: Floats) -> float:
    return float(weights @ values / weights.sum())


def _runner_up(net: Network, study: Ints, variance: Floats) -> float:
    """The variance of the second most precise study: no single study makes the rest look vague."""
    best = np.full(len(net.studies), np.inf)
    np.minimum.at(best, study, variance)
    best.sort()
    # Of just two studies of the same treatments, a far vaguer one is the oddity.
    alone = len(best) == 1 or (
        len(best) == 2 and net.incidence.all() and best[1] > _ODD**2 * best[0]
    )
    return float(best[0 if alone else 1])


def _weights(variance: Floats, share: Floats, least: float) -> Floats:
    """Each result's `share`, cut steeply where its variance is far above the typical one.

    The typical variance is their mean under these same weights, and at least `least`.
    """
    typical = max(float(np.sort(variance)[len(variance) // 2]), least)
    for _ in range(100):
        weights: Floats = share / (1 + np.minimum(variance / (_TOLERATED * typical), 1e9) ** 2) ** 2
        last, typical = typical, max(_mean(variance, weights), least)
        if abs(typical - last) < 1e-3 * last:
            break
    return weights


def _effect_scale(
    scale: float, ends: tuple[Ints, Ints], squares: Floats, variance: Floats, clear: Bools
) -> float:
    """The `scale`, or more if a prior on that scale would shrink an effect far beyond the rest.

    Half of a contrast's root mean square keeps its shrinkage within 0.02 SE. It counts if it is
    `clear` of 0, or is the most precise link to some treatment.
    """
    needed = np.sqrt(squares + variance) / 2
    if needed.max() <= scale:
        return scale
    counts, part = clear.copy(), np.arange(max(ends[0].max(), ends[1].max()) + 1)
    for k in np.lexsort((-squares, variance)).tolist():
        a, b = part[ends[0][k]], part[ends[1][k]]
        if a != b:
            part[part == a] = b
            # A link with under a tenth of the prior's precision says nothing, and is flagged.
            counts[k] |= variance[k] < 10 * (VAGUE_SD * scale) ** 2 or squares[k] > 4 * variance[k]
    return float(needed[counts].max(initial=scale))
