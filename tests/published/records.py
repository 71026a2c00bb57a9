"""The records of published.json: the model that each describes, and our value for each number."""

import json
import re
from functools import cache

import numpy as np
import pandas as pd
from shared_files import shared

import nmakit as nk

NUMBER = r"(-?[\d.]*\d)"
MEASURES = {
    "logit link": "OR",
    "complementary log-log": "HR",
    "Poisson": "IRR",
    "binomial likelihood, log link": "RR",
    "probit": "probit",
    "standardised": "SMD",
    "normal likelihood": "MD",
}
REGRESSIONS = {
    "interaction with secondary": {"covariates": ["secondary"], "centre": {"secondary": 0}},
    "interaction with latitude": {"covariates": ["latitude"]},
    "interaction with age": {"covariates": ["age"]},
    "interaction with stroke": {
        "covariates": ["stroke"],
        "centre": {"stroke": 0.27},
        "classes": "class",
        "class_effects": "independent",
        "interaction": "class",
    },
    "one common effect per class": {"classes": "class", "class_effects": "common"},
}
# Inconsistency models are tested with the consistency check. Classes with several SDs, under a
# truncated normal prior, are not a model that we have.
ELSEWHERE = ("node splitting", "unrelated mean", "exchangeable class effects")


@cache
def records():
    every = json.loads(shared("reference/published.json").read_text())
    every = every if isinstance(every, list) else every["records"]
    return [each for each in every if not any(text in each["model"] for text in ELSEWHERE)]


@cache
def network(dataset):
    ordered = ["below", "pasi50", "pasi75", "pasi90"] if dataset == "hta_psoriasis" else None
    return nk.read(shared(f"data/{dataset}.csv"), ordered=ordered)


def largest_effect(net, measure):
    """The scale of gemtc's default priors, from arms with 0.5 added to each cell."""
    events, n = net.values["events"], net.values.get("n")
    risk = None if n is None else (events + 0.5) / (n + 1)
    arms = {
        "OR": lambda: np.log(risk / (1 - risk)),
        "RR": lambda: np.log(risk),
        "HR": lambda: np.log(-np.log1p(-risk)),
        "IRR": lambda: np.log((events + 0.5) / net.values["exposure"]),
    }[measure]()
    return (np.maximum.reduceat(arms, net.starts) - np.minimum.reduceat(arms, net.starts)).max()


def stated_priors(model, net, measure):
    if "gemtc" in model:
        given = re.search(rf"\({NUMBER} here\)", model)
        s = float(given[1]) if given else largest_effect(net, measure)
        return {"effect": nk.Normal(0, 15 * s), "tau": nk.Uniform(0, s)}
    sd = 10 if "effects N(0, sd 10)" in model else 1e5**0.5 if "100000" in model else 100
    priors = {"effect": nk.Normal(0, sd), "slope": nk.Normal(0, sd)}
    if scale := re.search(rf"tau half-normal\(scale {NUMBER}\)", model):
        priors["tau"] = nk.HalfNormal(float(scale[1]))
    if log := re.search(rf"meanlog {NUMBER}, sdlog {NUMBER}", model):
        priors["tau"] = nk.LogNormal.on_variance(float(log[1]), float(log[2]))
    return priors


@cache
def fit(dataset, model, effects, kind):
    """Records give the prior for tau that multinma uses. The printed tables had Uniform(0, 5)."""
    net = network(dataset)
    measure = next(name for text, name in MEASURES.items() if text in model)
    priors = stated_priors(model, net, measure)
    if kind == "published" and "half-normal" in model:
        priors["tau"] = nk.Uniform(0, 5)
    against = (
        each.get("versus")
        for each in records()
        if each["model"] == model and each["dataset"] == dataset
    )
    return nk.fit(
        net,
        reference=next(filter(None, against), None),
        measure=measure,
        effects=effects,
        priors=priors,
        **next((options for text, options in REGRESSIONS.items() if text in model), {}),
    )


def fit_for(record):
    return fit(record["dataset"], record["model"], record["effects"], record["kind"])


def summary(record, level=0.95):
    """Our summary of the record's quantity."""
    quantity, fitted = record["quantity"], fit_for(record)
    if quantity.startswith("tau"):
        tau = fitted.heterogeneity(level=level).loc["tau"].drop("flag")
        return tau if quantity == "tau" else tau[["lower", "median", "upper"]] ** 2
    if quantity == "interaction":
        slopes, net = fitted.slopes(level=level).set_index("treatment"), fitted.net
        if "class" not in record:
            return slopes.iloc[0]
        member = net.treatment[net.attributes["class"] == record["class"]][0]
        return slopes.loc[net.treatments[member]]
    if quantity == "absolute effect":
        table = _absolute(fitted, record["baseline"], level)
        if "threshold" in record:
            table = table[table["threshold"] == record["threshold"].lower()]
        return table.set_index("treatment").loc[record["treatment"]]
    method = {"relative effect": "relative_effects", "predictive relative effect": "prediction"}
    treatment, versus = record["treatment"], record["versus"]
    if "TSD sign" in record["model"]:
        treatment, versus = versus, treatment
    return _effects(fitted, method[quantity], versus, level).loc[treatment]


@cache
def _effects(fitted, method, versus, level):
    return getattr(fitted, method)(versus, level=level).set_index("treatment")


@cache
def _absolute(fitted, baseline, level):
    mean, precision = map(
        float, re.search(rf"N\({NUMBER}, precision {NUMBER}\)", baseline).groups()
    )
    normal = nk.Normal(mean, precision**-0.5)
    if "log rate" not in baseline:
        time = 3 if "at 3 years" in baseline else None
        return fitted.absolute_effects(normal, time=time, level=level)
    # The printed dietary fat "rates" are inverse logits of the log rate. Even for the control arm,
    # where no data enter, the 97.5% point is 0.217 by exp, and the printed 0.18 by inverse logit.
    rates = fitted.absolute_draws(normal)
    printed = rates / (1 + rates)
    lower, median, upper = printed.quantile([(1 - level) / 2, 0.5, (1 + level) / 2]).to_numpy()
    table = pd.DataFrame({"mean": printed.mean(), "sd": printed.std()})
    return table.assign(lower=lower, median=median, upper=upper).reset_index(names="treatment")
