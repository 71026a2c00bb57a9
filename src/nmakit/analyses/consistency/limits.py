"""A check's node-splits with the limits that the data set, for laying out."""

from typing import Any

import numpy as np
import pandas as pd

from nmakit.analyses.consistency.check import CheckResult
from nmakit.results.effects import contrast_columns
from nmakit.results.inconsistency import EFFECT, EVIDENCE, split_columns
from nmakit.summaries.limits import with_limits
from nmakit.summaries.summary import FROM_DATA, Columns, uninformed, vague_rows


def splits_with_limits(check: CheckResult) -> pd.DataFrame:
    """`check.splits`, with FROM_DATA for each side that is `vague`, which take a refit."""
    splits = check.splits
    found: dict[tuple[int, str], float] = {}
    for label, row in zip(splits.index, splits.to_dict("records"), strict=True):
        if any(vague_rows(row, f"{side}_") for side in EVIDENCE):
            columns = _split(check, row["treatment"], row["versus"], row["on"])
            first = columns["quantity"].tolist().index(row["quantity"])
            for k, side in enumerate(EVIDENCE):
                found |= _limits(label, side, columns, first + k)
        if vague_rows(row, "network_"):
            bound = check.fit.bound
            t, v = (bound.net.treatments.index(row[end]) for end in ("treatment", "versus"))
            estimand = bound.point() if row["quantity"] == EFFECT else bound.slopes[row["quantity"]]
            columns = contrast_columns(with_limits(check.fit), [(t, v)], estimand, check.level)
            found |= _limits(label, "network", columns, 0)
    return splits.join(pd.Series(found).unstack()) if found else splits


def has_no_p(splits: Any) -> Any:
    """Whether a split's p, or each of many, comes from the width of a vague prior."""
    return vague_rows(splits, "difference_") & uninformed(np.asarray(splits.get("flag", "")))


def _split(check: CheckResult, a: str, b: str, on: str) -> Columns:
    key, memory = (
        (__name__, a, b, on, check.rule, check.separate_tau, check.level),
        check.fit.memory,
    )
    if key not in memory:
        memory[key] = split_columns(with_limits(check.split_fit(a, b, on)), None, check.level)
    columns: Columns = memory[key]
    return columns


def _limits(label: int, side: str, columns: Columns, row: int) -> dict[tuple[int, str], float]:
    return {(label, f"{side}_{name}"): columns[name][row] for name in FROM_DATA if name in columns}
