"""Seconds and peak megabytes for every feature, through Python and through the command."""

import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import nmakit as nk
from benchmarks.networks import published, simulated
from benchmarks.timing import NMAKIT, megabytes, process, seconds
from nmakit.model.inconsistency.node_split import splittable


def _annotated(net):
    """With treatment classes, and with names that are sums of components."""
    names = {name: f"c{k % 6} + d{k // 6}" for k, name in enumerate(net.treatments)}
    classes = replace(net, attributes={**net.attributes, "class": 1.0 * (net.treatment % 4)})
    return classes, net.rename_treatments(names)


def models(make):
    """Each model and likelihood, with its network. `make` gives one for an outcome."""
    net = make("binary")
    regression = {"reference": net.treatments[0], "covariates": ["x"]}
    classes, components = _annotated(net)
    return {
        "fixed": (net, {"effects": "fixed"}),
        "random": (net, {}),
        "inla": (net, {"method": "inla"}),
        **{measure: (net, {"measure": measure}) for measure in ("RR", "HR", "RD")},
        "IRR": (make("rate"), {}),
        "MD": (make("continuous"), {}),
        "SMD": (make("continuous"), {"measure": "SMD"}),
        "ordered": (make("ordered"), {}),
        **{
            f"{interaction} slopes": (net, regression | {"interaction": interaction})
            for interaction in ("common", "exchangeable", "independent")
        },
        "node-split": (net, {"inconsistency": nk.NodeSplit(*splittable(net)[0])}),
        "unrelated means": (net, {"inconsistency": nk.UnrelatedMeans()}),
        "design-by-treatment": (net, {"inconsistency": nk.DesignByTreatment()}),
        "Jackson": (net, {"inconsistency": nk.Jackson()}),
        "classes": (classes, {"classes": "class"}),
        "components": (components, {"components": True}),
        "grouped heterogeneity": (net, {"heterogeneity_by": "comparator"}),
        "baseline risk": (net, {"reference": net.treatments[0], "baseline_risk": True}),
    }


def _fit_table(net, model):
    return nk.fit(net, **model).relative_effects()


def _drawn(figure, *arguments, **keywords):
    return lambda: nk.plots.render(getattr(nk.plots, figure)(*arguments, **keywords), "svg")


def calls(net, path, folder, many_fits):
    fit = nk.fit(net)
    actions = {
        "read": partial(nk.read, path),
        "describe": net.describe,
        "fit and table": partial(_fit_table, net, {}),
        "all pairs": lambda: fit.relative_effects(versus="all"),
        "league": fit.league,
        "ranks": lambda: fit.ranks(better="lower"),
        "draws": fit.draws,
        "prediction": fit.prediction,
        "absolute effects": lambda: fit.absolute_effects(baseline=0.2),
        "contributions": fit.contributions,
        "export to JAGS": fit.to_jags,
        **{f"figure: {name}": _drawn(name, net) for name in ("network", "covariates")},
        **{
            f"figure: {name}": _drawn(name, fit)
            for name in (
                "forest",
                "league",
                "prior_posterior",
                "leverage",
                "funnel",
                "contributions",
            )
        },
        "figure: rankogram": _drawn("rankogram", fit, better="lower"),
    }
    if not many_fits:
        return actions
    covariate = next(iter(net.attributes))
    model = {"reference": fit.reference, "covariates": [covariate]}
    check = nk.check_consistency(net, progress=False, **model)
    return actions | {
        "check": lambda: nk.check_consistency(net, progress=False),
        "sensitivity": lambda: fit.sensitivity(better="lower"),
        "leave-one-out": fit.leave_one_out,
        "thresholds": lambda: fit.thresholds(better="lower"),
        **{
            f"figure: {n}": _drawn(n, check)
            for n in ("deviance", "split_densities", "regression", "jackson")
        },
        **{
            f"report: {kind}": partial(nk.report, fit, folder / f"report.{kind}", better="lower")
            for kind in ("html", "docx", "xlsx")
        },
    }


def commands(path, folder, many_fits):
    words = {"describe": [], "fit": ["--better", "lower"], "draws": ["-o", folder / "draws.csv"]}
    if many_fits:
        words |= {
            "check": [],
            "sensitivity": ["--better", "lower"],
            "report": ["-o", folder / "r.html"],
        }
    return {name: (*NMAKIT, name, path, *rest) for name, rest in words.items()}


def measure():
    corpus = published("nmadb_501256")
    year = np.nan_to_num(corpus.attributes["year"], nan=2000)
    nets = {
        "corpus": replace(corpus, attributes={"year": year}),
        "500 x 25": simulated(500, 25),
        "5,000 x 200": simulated(5000, 200),
    }
    rows = []
    for size, net in nets.items():
        with tempfile.TemporaryDirectory() as name:
            folder, many_fits = Path(name), len(net.studies) < 1000
            net.to_frame().to_csv(path := folder / "trials.csv", index=False)
            for feature, action in calls(net, path, folder, many_fits).items():
                rows.append((feature, size, seconds(action, 0.05), megabytes(action)))
            for feature, command in commands(path, folder, many_fits).items():
                rows.append((f"nmakit {feature}", size, *process(*command, repeats=1)))
    for size, shape in {"corpus": (50, 8), "500 x 25": (500, 25)}.items():
        for name, (net, model) in models(partial(simulated, *shape)).items():
            action = partial(_fit_table, net, model)
            rows.append((f"model: {name}", size, seconds(action, 0.05), megabytes(action)))
    table = pd.DataFrame(rows, columns=["feature", "size", "seconds", "MB"])
    wide = table.pivot_table(index="feature", columns="size", sort=False)
    return wide.set_axis([f"{size} {unit}" for unit, size in wide.columns], axis=1).reset_index()
