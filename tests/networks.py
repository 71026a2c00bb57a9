"""Seeded random trials as tidy frames, made without the package's help."""

import numpy as np
import pandas as pd
from scipy.special import expit


def trials(seed, outcome="continuous", studies=14, treatments=5):
    """Connected, with loops, multi-arm trials, a numeric and a categorical covariate."""
    rng = np.random.default_rng(seed)
    effects, rows = rng.normal(0, 0.5, treatments), []
    for study in range(studies):
        ring = [study % treatments, (study + 1) % treatments]
        others = rng.permutation([t for t in range(treatments) if t not in ring])
        arms = [*ring, *others[: rng.choice([0, 0, 1, 2])]]
        level, age = rng.normal(-1.5, 0.7), rng.uniform(40, 75)
        setting = ("clinic", "home", "ward")[study % 3]
        for treatment in arms:
            eta, n = level + effects[treatment] + rng.normal(0, 0.2), int(rng.integers(15, 200))
            row = {"study": f"S{study}", "treatment": "ABCDEFGHIJ"[treatment]}
            if outcome == "continuous":
                sd = rng.uniform(1, 2)
                row |= {"mean": rng.normal(eta, sd / n**0.5), "sd": sd, "n": n}
            elif outcome == "binary":
                row |= {"events": rng.binomial(n, expit(eta)), "n": n}
            else:
                row |= {"events": rng.poisson(n * np.exp(eta)), "exposure": float(n)}
            rows.append(row | {"age": age, "setting": setting})
    return pd.DataFrame(rows)


def as_contrasts(arms, seed=0):
    """Continuous arms as differences from a baseline chosen at random."""
    arms = arms.sample(frac=1, random_state=seed).assign(se=lambda f: f["sd"] / f["n"] ** 0.5)
    base = arms.groupby("study")[["mean", "se"]].transform("first")
    later = arms.duplicated("study")
    return arms.assign(
        diff=(arms["mean"] - base["mean"]).where(later),
        se=np.hypot(arms["se"], base["se"]).where(later, arms["se"]),
    ).drop(columns=["mean", "sd", "n"])


def as_pairwise(arms):
    pairs = arms.merge(arms.drop(columns=["age", "setting"]), on="study", suffixes=("1", "2"))
    pairs = pairs[pairs["treatment1"] < pairs["treatment2"]]
    pairs = pairs.rename(columns={"treatment1": "treatment", "treatment2": "comparator"})
    return pairs[["study", "treatment", "comparator", "age", "setting"]].assign(
        diff=pairs["mean1"] - pairs["mean2"],
        se=(pairs["sd1"] ** 2 / pairs["n1"] + pairs["sd2"] ** 2 / pairs["n2"]) ** 0.5,
    )
