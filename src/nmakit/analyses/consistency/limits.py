"""A check's node-splits with the limits that the data set, for laying out."""

from typing import Any

import numpy as np
import pandas as pd

from nmakit.analyses.consistency.check import CheckResult
from nmakit.analyses.consistency.scenarios import pooled
from nmakit.results.inconsistency import EVIDENCE, SplitSummary, summarise_split
from nmakit.settings.types import On
from nmakit.summaries.columns import FROM_DATA, uninformed, vague_rows
from nmakit.summaries.summary import Summary


def splits_with_limits(check: CheckResult) -> pd.DataFrame:
    """`check.splits`, with FROM_DATA for each side that is `vague`, which take a refit."""
    splits = check.splits
    found: dict[tuple[int, str], float] = {}
    for label, row in zip(splits.index, splits.to_dict("records"), strict=True):
        if any(vague_rows(row, f"{side}_") for side in EVIDENCE):
            split = _split(check, row["treatment"], row["versus"], row["on"])
            sides = split.summary[split.rows[row["quantity"]]]
            for k, side in enumerate(EVIDENCE):
                found |= _limits(label, side, sides, k)
        if vague_rows(row, "network_"):
            pair = row["treatment"], row["versus"]
            network = pooled(check.fit, [pair], row["quantity"], check.level, limits=True)
            found |= _limits(label, "network", network[pair], 0)
    return splits.join(pd.Series(found).unstack()) if found else splits


def has_no_p(splits: Any) -> Any:
    """Whether a split's p, or each of many, comes from the width of a vague prior."""
    return vague_rows(splits, "difference_") & uninformed(np.asarray(splits.get("flag", "")))


def _split(check: CheckResult, a: str, b: str, on: On) -> SplitSummary:
    """A node-split's results with limits, which tables and figures share."""
    key, cache = (__name__, a, b, on, check.rule, check.separate_tau, check.level), check.fit.cache
    if key not in cache:
        fit = check.split_fit(a, b, on)
        cache[key] = summarise_split(fit, None, check.level, limits=True)
    split: SplitSummary = cache[key]
    return split


def _limits(label: int, side: str, summary: Summary, row: int) -> dict[tuple[int, str], float]:
    limits = zip(FROM_DATA, summary.data_quantiles[row], strict=True)
    return {(label, f"{side}_{name}"): limit for name, limit in limits}
