"""The contrasts that netmeta was given: `regenerate.R` runs this file and reads what it prints."""

import sys

import numpy as np
import pandas as pd

COLUMNS = ["studlab", "treat1", "treat2", "TE", "seTE"]
PAIRWISE_NAMES = {
    "study": "studlab",
    "treatment1": "treat1",
    "treatment2": "treat2",
    "diff": "TE",
    "se": "seTE",
}


def pairwise_contrasts(path):
    """One row per pair of arms in a study; TE is treat1 minus treat2.

    Counts give log odds ratios and means give mean differences. A file that already has one row
    per comparison is only renamed.
    """
    rows = pd.read_csv(path)
    if "treatment1" in rows:
        return rows.rename(columns=PAIRWISE_NAMES)[COLUMNS]
    arms = (log_odds(rows) if "events" in rows else rows).reset_index(names="row")
    pairs = arms.merge(arms, on="study", suffixes=("1", "2")).query("row1 < row2")
    pairs = pairs.assign(diff=pairs.mean1 - pairs.mean2, se=np.hypot(pairs.se1, pairs.se2))
    return pairs.rename(columns=PAIRWISE_NAMES)[COLUMNS].reset_index(drop=True)


def log_odds(arms):
    """Add 0.5 to every cell of a study with a zero cell, so that its contrasts still add up."""
    zero_cell = (arms.events == 0) | (arms.events == arms.n)
    correction = 0.5 * zero_cell.groupby(arms.study).transform("any")
    events, others = arms.events + correction, arms.n - arms.events + correction
    return arms.assign(mean=np.log(events / others), se=np.sqrt(1 / events + 1 / others))


if __name__ == "__main__":
    pairwise_contrasts(sys.argv[1]).to_csv(sys.stdout, index=False)
