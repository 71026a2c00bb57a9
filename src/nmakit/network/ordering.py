"""The one order in which a `Network` keeps its labels, arms and contrasts."""

from dataclasses import replace

import numpy as np

from nmakit.arrays import Floats, Ints
from nmakit.network.arm_data import ArmData, Net, with_arms
from nmakit.network.covariance import from_first_arm, pair_variances
from nmakit.text.natural_order import in_natural_order


def in_order(draft: Net) -> Net:
    """Sort a draft's labels and arms, and put its contrasts in a form that no order affects.

    In the draft, each matrix of `covariance` follows the order of its study's arms.
    """
    studies, study = in_natural_order(draft.studies, draft.study)
    treatments, treatment = in_natural_order(draft.treatments, draft.treatment)
    order = _arm_order(draft, study * len(treatments) + treatment)
    moved = np.zeros(len(draft.studies), dtype=np.intp)
    moved[draft.study] = study
    is_contrast = np.zeros(len(studies), dtype=bool)
    is_contrast[study] = draft.is_contrast[draft.study]
    network = with_arms(
        draft,
        order,
        studies=studies,
        treatments=treatments,
        study=study[order],
        treatment=treatment[order],
        is_contrast=is_contrast,
    )
    covariance = {}
    for old, matrix in draft.covariance.items():
        first = network.starts[moved[old]]
        arms = order[first : first + len(matrix)]
        within = np.argsort(np.argsort(arms))
        baseline = np.argmax(network.values["diff"][first : first + len(matrix)] == 0)
        covariance[int(moved[old])] = _from_arm(matrix[np.ix_(within, within)], int(baseline))
    return replace(network, covariance=dict(sorted(covariance.items())))


def _from_arm(covariance: Floats, baseline: int) -> Floats:
    """The same covariance, for differences from the arm at `baseline`."""
    swap = np.arange(len(covariance))
    swap[[0, baseline]] = baseline, 0
    grid = np.ix_(swap, swap)
    return from_first_arm(pair_variances(covariance)[grid])[grid]


def _arm_order(draft: ArmData, key: Ints) -> Ints:
    """The order of the arms by `key`. Ties are broken by their numbers, never by their rows."""
    order = np.argsort(key, kind="stable")
    tied = np.flatnonzero(np.diff(key[order]) == 0)
    if len(tied):
        places = np.union1d(tied, tied + 1)
        arms = order[places]
        columns = [
            *(draft.attributes[name][arms].astype(str) for name in sorted(draft.attributes)),
            *([] if draft.counts is None else draft.counts[arms].T),
            *(draft.values[name][arms] for name in sorted(draft.values, reverse=True)),
        ]
        order[places] = arms[np.lexsort([*columns, key[arms]])]
    return order
