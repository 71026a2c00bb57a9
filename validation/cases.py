"""The networks and models that are validated. No case is chosen by its result."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import combinations
from pathlib import Path
from typing import Any

import pandas as pd

import nmakit as nk

SHARED = Path(__file__).resolve().parents[2] / "shared"
RANDOM_EFFECTS = "random effects"

_MEASURES = {
    "odds ratio": "OR",
    "risk ratio": "RR",
    "risk difference": "RD",
    "rate ratio": "IRR",
    "mean difference": "MD",
    "standardized mean difference": "SMD",
}
_DATA_MEASURES = {"riskratio": "RR", "incident_diabetes": "HR", "atrial_fibrillation": "OR"}
_CATEGORIES = {"hta_psoriasis": ["below", "pasi50", "pasi75", "pasi90"]}
_FAULTY = {
    "nmadb_479808": "n == 0",
    "nmadb_501408": "se <= 0",
    "linde2015_all_outcomes": "events.isna()",
}
# Beside n, these have each arm's person-years in a column called time.
_PERSON_TIME = ("nmadb_482156", "nmadb_501236")
_EVERY = 9


@dataclass(frozen=True)
class Case:
    """`derive` gives keywords that depend on the network."""

    family: str
    path: Path
    keywords: dict[str, Any] = field(default_factory=dict)
    variant: str = ""
    derive: Callable[[Any], dict[str, Any]] | None = None

    @property
    def name(self) -> str:
        return f"{self.path.stem}: {self.family} {self.variant}".strip()

    def network(self) -> Any:
        ordered = _CATEGORIES.get(self.path.stem)
        source = _without_faults(self.path) if self.path.stem in _FAULTY else self.path
        if self.path.stem in _PERSON_TIME:
            source = pd.read_csv(self.path).rename(columns={"time": "exposure"})
        direction = "first-vs-second" if self.path.stem.endswith("_pairwise") else None
        net = nk.read(source, ordered=ordered, direction=direction)
        covariates = self.keywords.get("covariates")
        return net.drop_missing(*covariates) if covariates else net

    def fit(self) -> Any:
        net = self.network()
        return nk.fit(net, **self.keywords, **(self.derive(net) if self.derive else {}))


def _without_faults(path: Path) -> pd.DataFrame:
    """`read` rightly refuses these files, so the studies at fault are taken out."""
    frame = pd.read_csv(path)
    return frame[~frame["study"].isin(frame.query(_FAULTY[path.stem])["study"])]


@cache
def networks() -> list[Case]:
    """The default model for each file, on the scale that it was published on."""
    found = []
    for row in pd.read_csv(SHARED / "corpus/index.csv").itertuples():
        # Contrasts are already on their scale.
        measure = None if row.outcome_type == "contrast" else _MEASURES[row.measure]
        path = SHARED / "corpus" / row.file
        if measure == "IRR" and "time" not in pd.read_csv(path, nrows=0):
            measure = "OR"
        found.append(Case(RANDOM_EFFECTS, path, {"measure": measure}))
    for path in sorted((SHARED / "data").glob("*.csv")):
        found.append(Case(RANDOM_EFFECTS, path, {"measure": _DATA_MEASURES.get(path.stem)}))
    return found


def _anchor(net: Any) -> dict[str, Any]:
    return {"reference": net.treatments[net.incidence.sum(axis=0).argmax()]}


def _first_split(net: Any) -> dict[str, Any]:
    for a, b in combinations(net.treatments, 2):
        try:
            nk.fit(net, effects="fixed", inconsistency=nk.NodeSplit(a, b))
        except nk.ModelError:
            continue
        return {"inconsistency": nk.NodeSplit(a, b)}
    raise nk.ModelError("No comparison can be split.")


def _spread() -> Iterator[Case]:
    """Every ninth network of the corpus, which is listed by size, from different starts."""
    corpus = [case for case in networks() if case.path.parent.name == "corpus"]
    dated = [case for case in corpus if "year" in pd.read_csv(case.path, nrows=0)]
    for case in corpus[4::_EVERY]:
        yield Case("Jackson", case.path, case.keywords | {"inconsistency": nk.Jackson()})
    for case in corpus[3 :: _EVERY - 3]:
        yield Case("node-split", case.path, case.keywords, derive=_first_split)
    for case in corpus[1::_EVERY]:
        yield Case("fixed effects", case.path, case.keywords | {"effects": "fixed"})
    for k, case in enumerate(dated[5 :: _EVERY - 2]):
        interaction = ("common", "exchangeable", "independent")[k % 3]
        keywords = case.keywords | {"covariates": ["year"], "interaction": interaction}
        yield Case("regression", case.path, keywords, interaction, derive=_anchor)


def _named() -> Iterator[Case]:
    def case(family: str, file: str, variant: str = "", **keywords: Any) -> Case:
        return Case(family, SHARED / f"data/{file}.csv", keywords, variant, derive=_anchor)

    for file in ("smoking", "stroke", "senn_diabetes"):
        yield case("Jackson", file, inconsistency=nk.Jackson())
    age = {"covariates": ["age"]}
    split = nk.NodeSplit("Artemether", "Quinine")
    yield case("node-split", "malaria_arms", inconsistency=split, interaction="independent", **age)
    for kind in (nk.UnrelatedMeans(), nk.DesignByTreatment()):
        for file in ("smoking", "thrombolytics"):
            yield case("other inconsistency", file, kind.name, inconsistency=kind)
    yield case("regression", "bcg", covariates=["latitude"])
    yield case("regression", "statins", covariates=["prevention"])
    yield case("regression", "certolizumab", covariates=["duration"])
    yield case("regression", "malaria_arms", interaction="exchangeable", **age)
    for names in (["age", "males"], ["age", "males", "followup"]):
        variant = f"exchangeable on {len(names)}"
        yield case("regression", "stroke", variant, covariates=names, interaction="exchangeable")
    for measure in ("probit", "OR"):
        for effects in ("random", "fixed"):
            variant = f"{measure} {effects}"
            yield case("ordered", "hta_psoriasis", variant, measure=measure, effects=effects)
    for file in ("certolizumab", "smoking", "blocker", "stowe2010"):
        yield case("baseline risk", file, baseline_risk=True)
    yield case("baseline risk", "certolizumab", "fixed", baseline_risk=True, effects="fixed")
    for file, measure in (("social_anxiety", None), ("atrial_fibrillation", "OR")):
        for effects in ("exchangeable", "common"):
            keywords = {"classes": "class", "class_effects": effects, "measure": measure}
            yield case("classes", file, effects, **keywords)
    by_class = {"classes": "class", "class_effects": "independent", "interaction": "class"}
    yield case(
        "classes", "atrial_fibrillation", "slopes", covariates=["stroke"], measure="OR", **by_class
    )
    yield case("components", "linde2016", components=True, inactive="Placebo")
    for file in ("smoking", "senn_diabetes", "baker2009"):
        yield case("heterogeneity by group", file, heterogeneity_by="comparator")
    yield case("heterogeneity by group", "statins", heterogeneity_by="prevention")


def cases() -> list[Case]:
    """Risk ratios and small networks come first, since they test the engine hardest."""

    def ease(case: Case) -> tuple[bool, int]:
        return case.keywords["measure"] != "RR", case.path.stat().st_size

    return [*sorted(networks(), key=ease), *sorted(_spread(), key=ease), *_named()]
