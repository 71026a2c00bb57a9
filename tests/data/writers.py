"""Random networks, written in every layout. Independent of nmakit, whose reader they test."""

from itertools import combinations

import numpy as np
import pandas as pd

TRICKY_NAMES = ["NA", "None", "1.10", "1.1", "A+B", "A/B", "β-blocker", 'x, "y"; z', "007", "nan"]


def random_arms(seed, studies, treatments, most_arms=4):
    """A row per arm, with counts, means and an arm's own estimate `y` with its variance `v`."""
    rng = np.random.default_rng(seed)
    count = len(treatments)
    sizes = np.minimum(rng.choice([2, 2, 2, 2, 2, 3, 3, 4], studies), min(most_arms, count))
    study = np.repeat(np.arange(studies), sizes)
    arm = np.arange(len(study)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    # Neighbouring treatments, from a start that moves one at a time, keep the network connected.
    code = (study + np.where(rng.random(studies)[study] < 0.5, arm, sizes[study] - 1 - arm)) % count
    n = rng.integers(20, 2000, len(study))
    return pd.DataFrame(
        {
            "study": [f"Trial {number}" for number in rng.permutation(studies)[study]],
            "id": study + 1,
            "arm": arm + 1,
            "treatment": np.array(treatments, dtype=object)[code],
            "events": rng.binomial(n, 0.2),
            "n": n,
            "exposure": np.round(n * rng.uniform(0.5, 2, len(n)), 1),
            "mean": np.round(rng.normal(0, 5, len(n)), 2),
            "sd": np.round(rng.uniform(4, 6, len(n)), 2),
            "y": np.round(rng.normal(0, 1, len(n)), 4),
            "v": np.round(rng.uniform(0.02, 0.3, len(n)), 4),
            "age": np.round(rng.uniform(30, 80, studies), 1)[study],
        }
    )


def tidy(arms, **names):
    return pd.DataFrame({new: arms[old] for old, new in names.items()})


def with_contrasts(arms):
    first = arms.groupby("id")[["y", "v"]].transform("first")
    later = arms["arm"] > 1
    return arms.assign(
        diff=(arms["y"] - first["y"]).where(later),
        se=np.sqrt(arms["v"] + first["v"].where(later, 0)),
    )


def wide(arms, pattern, **names):
    spread = arms.astype({"events": object, "n": object}).pivot(index="id", columns="arm")
    columns = {"study": spread["study", 1]}
    for arm in range(1, arms["arm"].max() + 1):
        columns |= {pattern.format(new, arm): spread[old, arm] for old, new in names.items()}
    return pd.DataFrame(columns | {"age": spread["age", 1]})


def pairs(arms):
    """Every pair once, with the columns of its arms suffixed 1 and 2."""
    parts = [
        arms[arms["arm"] == a].merge(
            arms[arms["arm"] == b], on=["study", "id", "age"], suffixes=("1", "2")
        )
        for a, b in combinations(range(1, arms["arm"].max() + 1), 2)
    ]
    rows = pd.concat(parts).sort_values("id", kind="stable")
    return rows.assign(TE=rows["y1"] - rows["y2"], seTE=np.sqrt(rows["v1"] + rows["v2"]))


def printed_ratios(arms):
    rows = pairs(arms)
    half = 1.959963984540054 * rows["seTE"]
    return tidy(
        rows, study="study", treatment1="treatment", treatment2="comparator", age="age"
    ).assign(
        OR=np.exp(rows["TE"]), lower=np.exp(rows["TE"] - half), upper=np.exp(rows["TE"] + half)
    )


def bugs(arms, contrasts=False):
    if contrasts:
        table = wide(with_contrasts(arms), "{}[,{}]", treatment="t", diff="y", se="se")
        table["V[]"] = table.pop("se[,1]") ** 2
        del table["y[,1]"]
    else:
        table = wide(arms, "{}[,{}]", treatment="t", events="r", n="n")
    table["na[]"] = arms.groupby("id").size()
    table["age[]"] = table.pop("age")
    table["# study"] = "# " + table.pop("study")
    return table


BASICS = {"study": "study", "treatment": "treatment", "age": "age"}
COUNTS = {"events": "events", "n": "n"}
SIDES = {"treatment1": "t1", "treatment2": "t2", "study": "id", "age": "age"}

# Each layout's writer, and the kind of values that it holds.
LAYOUTS = {
    "tidy counts": (lambda a: tidy(a, **BASICS, **COUNTS), "binary"),
    "tidy rates": (lambda a: tidy(a, **BASICS, events="responders", exposure="exposure"), "rate"),
    "tidy means": (
        lambda a: tidy(a, **BASICS, mean="mean", sd="std.dev", n="sampleSize"),
        "continuous",
    ),
    "tidy contrasts": (
        lambda a: tidy(with_contrasts(a), **BASICS, diff="diff", se="se"),
        "contrast",
    ),
    "wide counts": (lambda a: wide(a, "{}.{}", treatment="T", events="R", n="N"), "binary"),
    "wide means": (
        lambda a: wide(a, "{}{}", mean="mean", sd="sd", n="n", treatment="trt"),
        "continuous",
    ),
    "pairwise counts": (
        lambda a: tidy(pairs(a), **SIDES, events1="r1", n1="n1", events2="r2", n2="n2"),
        "binary",
    ),
    "pairwise effects": (lambda a: tidy(pairs(a), **SIDES, TE="effect", seTE="se"), "contrast"),
    "printed ratios": (printed_ratios, "contrast"),
    "BUGS arms": (bugs, "binary"),
    "BUGS contrasts": (lambda a: bugs(a, contrasts=True), "contrast"),
}


def write_text(table, layout, path, **how):
    if layout.startswith("BUGS"):
        how = {"sep": "\t", "na_rep": "NA", "float_format": how.get("float_format")}
    table.to_csv(path, index=False, **how)
    return path
