"""Seeded small networks with the features that strain an approximation, and a model for each."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

import nmakit as nk

REFERENCE = "P"
CATEGORIES = ["c0", "c1", "c2"]

_TREATMENTS = (REFERENCE, "A", "B", "A + B", "C")
_DATA = ("OR", "OR", "RR", "RR", "HR", "RD", "IRR", "MD", "SMD", "contrast", "ordered")
# The range of log10 of an arm's size.
_SIZES = {"tiny": (0.3, 1.1), "ordinary": (1.3, 2.6), "huge": (5, 7.3), "mixed": (0.3, 6)}
# The mean and SD of the studies' levels, on the logit scale.
_LEVELS = {"rare": (-4.5, 1.0), "usual": (-1, 0.8), "alike": (-1, 0.0), "nearly all": (3.5, 1.0)}
_MODELS = (
    *["plain"] * 6,
    *["baseline risk"] * 2,
    "regression",
    "regression",
    "Jackson",
    "node-split",
    "unrelated means",
    "design-by-treatment",
    "grouped tau",
    "classes",
    "components",
)


@dataclass(frozen=True)
class Awkward:
    """`data` is the kind of outcome, or the measure; `model` names what `keywords` ask for."""

    seed: int
    data: str
    model: str
    frame: pd.DataFrame
    keywords: dict[str, Any]

    def network(self) -> Any:
        return nk.read(self.frame, **({"ordered": CATEGORIES} if self.data == "ordered" else {}))

    def __str__(self) -> str:
        return f"{self.seed} ({self.data}, {self.model}, {self.keywords['effects']})"


def awkward(seed: int) -> Awkward:
    rng = np.random.default_rng([12, seed])
    data, model = str(rng.choice(_DATA)), str(rng.choice(_MODELS))
    if model == "baseline risk" and data in ("SMD", "contrast"):
        data = "OR"
    simple = model in ("plain", "baseline risk", "regression", "grouped tau")
    treatments = int(rng.choice([2, 2, 2, 3, 4, 5] if simple else [3, 4, 5]))
    studies = max(int(rng.integers(1, 9)), treatments - 1 if model == "plain" else treatments + 1)
    arms = _arms(rng, treatments, studies, star=model == "baseline risk")
    frame = _with_outcome(rng, arms, data).drop(columns=["eta", "size"])
    measure = {"contrast": "MD", "ordered": str(rng.choice(["probit", "OR"]))}.get(data, data)
    fixed = model != "grouped tau" and rng.random() < 0.45
    keywords = {
        "reference": REFERENCE,
        "measure": measure,
        "effects": "fixed" if fixed else "random",
    }
    return Awkward(seed, data, model, frame, keywords | _model_keywords(rng, model))


def _arms(rng: np.random.Generator, treatments: int, studies: int, *, star: bool) -> pd.DataFrame:
    """The first studies form a ring, or a `star` about the reference, so all are connected."""
    effects = np.append(0, rng.normal(0, rng.choice([0.3, 1, 2.5]), treatments - 1))
    tau, unit = rng.choice([0, 0.3, 1.2]), 10.0 ** rng.choice([-4, 0, 0, 4])
    sizes = _SIZES[rng.choice(["tiny", "tiny", "ordinary", "ordinary", "huge", "mixed"])]
    levels, groups = _LEVELS[rng.choice(list(_LEVELS))], rng.integers(2, 6)
    rows = []
    for study in range(studies):
        own = {0, 1 + study % (treatments - 1)}
        if not star or study > treatments:
            own = {study % treatments, (study + 1) % treatments}
        if rng.random() < 0.25:
            own.add(int(rng.integers(treatments)))
        level, size, x = rng.normal(*levels), 10 ** rng.uniform(*sizes), rng.normal(3, 1) * unit
        rows += [
            {
                "study": f"S{study}",
                "treatment": _TREATMENTS[t],
                "eta": level + effects[t] + rng.normal(0, tau / 2**0.5),
                "size": max(2, round(size * rng.uniform(0.5, 1.5))),
                "x": x,
                "group": f"G{study % groups}",
                "class": ("none", "one", "two", "one", "two")[t],
            }
            for t in sorted(own)
        ]
    return pd.DataFrame(rows)


def _with_outcome(rng: np.random.Generator, arms: pd.DataFrame, data: str) -> pd.DataFrame:
    eta, n = arms["eta"].to_numpy(), arms["size"].to_numpy()
    if data == "IRR":
        return arms.assign(events=rng.poisson(n * np.exp(np.minimum(eta, 3))), exposure=1.0 * n)
    if data == "ordered":
        reach = expit(eta[:, None] - [-np.inf, 0, rng.uniform(0.3, 2), np.inf])
        return arms.assign(**dict(zip(CATEGORIES, rng.multinomial(n, -np.diff(reach)).T)))  # noqa: B905
    if data not in ("MD", "SMD", "contrast"):
        return arms.assign(events=rng.binomial(n, expit(eta)), n=n)
    unit, sd = 10.0 ** rng.choice([-6, 0, 0, 5]), rng.uniform(0.7, 1.5, len(n))
    mean = rng.normal(eta, sd / n**0.5) * unit
    # Some studies claim far more precision than they have, as when an SE is typed as the SD.
    claimed = 10.0 ** rng.choice([0, 0, 0, -1, -3, -7], arms["study"].nunique())
    sd *= unit * (claimed[arms["study"].factorize()[0]] if data != "SMD" else 1)
    if data != "contrast":
        return arms.assign(mean=mean, sd=sd, n=n)
    own = arms.assign(mean=mean, se=sd / n**0.5)
    base, later = own.groupby("study")[["mean", "se"]].transform("first"), own.duplicated("study")
    return arms.assign(
        diff=(own["mean"] - base["mean"]).where(later),
        se=np.hypot(own["se"], base["se"]).where(later, own["se"]),
    )


def _model_keywords(rng: np.random.Generator, model: str) -> dict[str, Any]:
    interaction = str(rng.choice(["common", "exchangeable", "independent"]))
    options: dict[str, dict[str, Any]] = {
        "plain": {},
        "baseline risk": {"baseline_risk": True},
        "regression": {"covariates": ["x"], "interaction": interaction},
        "Jackson": {"inconsistency": nk.Jackson()},
        "node-split": {"inconsistency": nk.NodeSplit(REFERENCE, "A")},
        "unrelated means": {"inconsistency": nk.UnrelatedMeans()},
        "design-by-treatment": {"inconsistency": nk.DesignByTreatment()},
        "grouped tau": {"heterogeneity_by": "group"},
        "classes": {"classes": "class"},
        "components": {"components": True, "inactive": REFERENCE},
    }
    return options[model]
