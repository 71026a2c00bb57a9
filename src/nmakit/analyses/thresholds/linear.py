"""How far each study or comparison must move to change the best treatment, given the variances.

The best treatment has the best posterior mean. Those means are linear in the data, so the lead
over each rival closes at a known shift (Phillippo et al 2018).
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from nmakit.analyses.contributions.hat import hat_matrix
from nmakit.analyses.contributions.shares import direct_comparisons
from nmakit.arrays import Bools, Floats, Ints, objects
from nmakit.model import rows
from nmakit.model.bound_model import BoundModel
from nmakit.model.covariates import Estimand
from nmakit.results.effects import study_taus
from nmakit.summaries.columns import Columns
from nmakit.summaries.solved_model import SolvedModel
from nmakit.text.labels import comparison_label
from nmakit.text.words import listed

# A smaller rate is rounding error.
_NO_INFLUENCE = 1e-9


@dataclass(frozen=True, eq=False)
class DataPoints:
    """The results that may be biased.

    Row k of the sparse `moves` shifts the arms so that `observed[k]` rises by 1.
    """

    names: Columns
    observed: Floats
    se: Floats
    moves: Any


def linear_thresholds(solved: SolvedModel, leads: Floats, moves: Any) -> tuple[Floats, Ints]:
    """(moves, 2) the least shifts down and up that close a lead, and whose lead that is."""
    closing = -(moves @ hat_matrix(solved, leads).weights())
    lead = solved.posterior.moments(leads)[0]
    rates = np.stack([-closing, closing], axis=1)
    moving = rates > _NO_INFLUENCE
    shifts = np.where(moving, lead / np.where(moving, rates, 1), np.inf)
    return shifts.min(axis=2) * [-1, 1], shifts.argmin(axis=2)


def study_points(bound: BoundModel) -> DataPoints:
    """A two-arm study's contrast, and each arm of a larger one against the mean of the rest."""
    from scipy.sparse import csr_array, eye_array

    net, arms = bound.net, bound.observed
    first, second, variance = rows.arm_pairs(net, arms)
    others = (np.bincount(net.study) - 1)[net.study]
    rank = bound.arm_positions
    shown = np.ones(len(others), dtype=bool)
    two = others[first] == 1
    shown[np.where(rank[first] <= rank[second], first, second)[two]] = False
    arm = np.flatnonzero(shown)
    mean_of_rest = (np.bincount(net.study, arms.y)[net.study] - arms.y) / others
    # The variance of an arm less the mean of the rest, from those of the pairs' differences.
    with_own = np.bincount(np.concatenate([first, second]), np.tile(variance, 2))
    among_rest = np.bincount(net.study[first], variance)[net.study] - with_own
    names, ends = objects(net.treatments)[net.treatment], np.append(net.starts, len(others))
    rest = [
        listed(np.delete(names[ends[s] : ends[s + 1]], a - ends[s]))
        for a, s in zip(arm.tolist(), net.study[arm].tolist(), strict=True)
    ]
    studies = objects(net.studies)[net.study[arm]]
    return DataPoints(
        {"study": studies, "treatment": names[arm], "versus": objects(rest)},
        (arms.y - mean_of_rest)[arm],
        np.sqrt(with_own / others - among_rest / others**2)[arm],
        csr_array(eye_array(len(others)))[arm],
    )


def comparison_points(solved: SolvedModel) -> DataPoints:
    """All studies of a pair move together: half up on one treatment and half down on the other."""
    from scipy.sparse import csr_array

    bound, net, arms = solved.bound, solved.bound.net, solved.bound.observed
    first, second, variance = rows.arm_pairs(net, arms)
    differ = net.treatment[first] != net.treatment[second]
    first, second = first[differ], second[differ]
    ends, member, sign = direct_comparisons(bound, first, second)
    # Arms that repeat a treatment make several pairs, but only one study.
    study = member * len(net.studies) + net.study[first]
    _, study, repeats = np.unique(study, return_inverse=True, return_counts=True)
    weight = 1 / (variance[differ] + study_taus(solved)[net.study[first]] ** 2) / repeats[study]
    total = np.bincount(member, weight)
    places = np.tile(member, 2), np.concatenate([first, second])
    moves = csr_array((np.concatenate([sign, -sign]), places), shape=(len(ends), len(net.study)))
    treatment, versus = objects(net.treatments)[ends.T]
    comparisons = objects(list(map(comparison_label, treatment, versus)))
    return DataPoints(
        {"comparison": comparisons, "treatment": treatment, "versus": versus},
        np.bincount(member, weight * sign * (arms.y[first] - arms.y[second])) / total,
        np.asarray(total**-0.5),
        moves.sign() / 2,
    )


@dataclass(frozen=True, eq=False)
class Decision:
    """The `best` treatments, their `rivals`, and the (rivals, parameters) `leads` over those."""

    best: Ints
    rivals: Ints
    leads: Floats


def decide(solved: SolvedModel, point: Estimand, treatments: Ints, sign: int) -> Decision:
    """The best of `treatments`. Any that the model makes equal are best together."""
    own = solved.bound.treatment_rows(point)[treatments]
    top = own[(sign * solved.posterior.moments(own - own[0])[0]).argmax()]
    tied: Bools = (own == top).all(axis=1)
    return Decision(treatments[tied], treatments[~tied], sign * (top - own[~tied]))
