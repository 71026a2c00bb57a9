"""The networks that are timed."""

from functools import cache

import pandas as pd

import nmakit as nk
from benchmarks.timing import SHARED


@cache
def published(name):
    return nk.read(path_of(name))


def path_of(name):
    return SHARED / ("corpus" if name.startswith("nmadb") else "data") / f"{name}.csv"


@cache
def simulated(studies, treatments, outcome="binary"):
    return nk.simulate(
        studies=studies, treatments=treatments, outcome=outcome, covariate="x", seed=7
    )


def corpus():
    """The index of the networks that are valid and have an odds ratio or a difference in means."""
    index = pd.read_csv(SHARED / "corpus" / "index.csv")
    usual = index["outcome_type"].isin(["binary", "continuous"]) & index["flags"].isna()
    return index[usual].assign(name=index["file"].str.removesuffix(".csv"))


def median_sized():
    """Those within two studies of the whole corpus's median size."""
    median = pd.read_csv(SHARED / "corpus" / "index.csv")["studies"].median()
    index = corpus()
    return index.loc[(index["studies"] - median).abs() <= 2, "name"].tolist()
