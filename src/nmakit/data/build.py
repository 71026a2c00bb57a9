"""A `Network` from arrays with one entry per arm, in any order."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from nmakit.arrays import Ints
from nmakit.data.covariance import from_first_arm, pair_variances
from nmakit.data.labels import in_natural_order
from nmakit.data.network import Network, Outcome
from nmakit.data.table import cell_text


def from_arrays(
    study: ArrayLike,
    treatment: ArrayLike,
    *,
    attributes: Mapping[str, ArrayLike] | None = None,
    measure: str | None = None,
    source: str = "arrays",
    **values: ArrayLike,
) -> Network:
    """A network from each arm's labels and its `Network.values`, for data that a program made.

    Nothing is checked: give anything that a person typed to `read`. A mean needs `se`, or `sd`
    and `n`. Contrasts need `diff`, 0 on the baseline, and each arm's own `variance`.
    """
    columns = {name: np.asarray(column, dtype=float) for name, column in values.items()}
    if "mean" in columns and "se" not in columns:
        columns["se"] = columns["sd"] / np.sqrt(columns["n"])
    studies, study_codes = _encoded(study)
    treatments, treatment_codes = _encoded(treatment)
    is_contrast = np.zeros(len(studies), dtype=bool)
    if "diff" in columns:
        is_contrast[study_codes[~np.isnan(columns["diff"])]] = True
    kinds: dict[str, Outcome] = {"exposure": "rate", "events": "binary", "mean": "continuous"}
    outcome: Outcome = next((kinds[name] for name in kinds if name in columns), "contrast")
    extra = {name: _attribute(column) for name, column in (attributes or {}).items()}
    network = Network(
        studies, treatments, study_codes, treatment_codes, outcome, columns, is_contrast
    )
    return in_order(replace(network, attributes=extra, measure=measure, source=source))


def _encoded(labels: ArrayLike) -> tuple[tuple[str, ...], Ints]:
    codes, distinct = pd.factorize(np.asarray(labels))
    return tuple(map(cell_text, distinct.tolist())), codes


def _attribute(column: ArrayLike) -> NDArray[Any]:
    values = np.asarray(column)
    return values.astype(float if values.dtype.kind in "biuf" else object)


def in_order(draft: Network) -> Network:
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
    network = replace(
        draft,
        studies=studies,
        treatments=treatments,
        study=study[order],
        treatment=treatment[order],
        values={name: column[order] for name, column in draft.values.items()},
        is_contrast=is_contrast,
        counts=None if draft.counts is None else draft.counts[order],
        attributes={name: column[order] for name, column in draft.attributes.items()},
    )
    covariance = {}
    for old, matrix in draft.covariance.items():
        first = network.starts[moved[old]]
        arms = order[first : first + len(matrix)]
        within = np.argsort(np.argsort(arms))
        baseline = np.argmax(network.values["diff"][first : first + len(matrix)] == 0)
        covariance[int(moved[old])] = _from_arm(matrix[np.ix_(within, within)], int(baseline))
    return replace(network, covariance=dict(sorted(covariance.items())))


def _from_arm(covariance: NDArray[Any], baseline: int) -> NDArray[Any]:
    """The same covariance, for differences from the arm at `baseline`."""
    swap = np.arange(len(covariance))
    swap[[0, baseline]] = baseline, 0
    grid = np.ix_(swap, swap)
    return from_first_arm(pair_variances(covariance)[grid])[grid]


def _arm_order(draft: Network, key: Ints) -> Ints:
    """Arms that share a study and a treatment go in the order of their numbers."""
    order = np.argsort(key, kind="stable")
    tied = np.flatnonzero(np.diff(key[order]) == 0)
    if len(tied):
        places = np.union1d(tied, tied + 1)
        arms = order[places]
        columns: Sequence[NDArray[Any]] = [
            *(draft.attributes[name][arms].astype(str) for name in sorted(draft.attributes)),
            *([] if draft.counts is None else draft.counts[arms].T),
            *(draft.values[name][arms] for name in sorted(draft.values, reverse=True)),
        ]
        order[places] = arms[np.lexsort([*columns, key[arms]])]
    return order
