"""What was fitted: the lines that head every output."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from nmakit.documents.blocks import Facts
from nmakit.fitting import FittedModel
from nmakit.model.baseline_risk import BASELINE
from nmakit.model.inconsistency import DesignByTreatment, NodeSplit, UnrelatedMeans
from nmakit.model.spec import Model
from nmakit.reporting.sections.network import reading_facts
from nmakit.text.words import counted, listed

At = Mapping[str, Any] | None

METHODS = {
    "ep": "expectation propagation",
    "inla": "integrated nested Laplace approximation",
    "mcmc": "Markov chain Monte Carlo (NUTS)",
}
ON = {"both": "effects and slopes", "effect": "effects", "slope": "slopes"}


def model_facts(fit: FittedModel, more: Mapping[str, str] | None = None) -> Facts:
    bound, model, net = fit.bound, fit.model, fit.bound.net
    size = f"{counted(len(net.studies), 'study', 'studies')} of {len(net.treatments)} treatments"
    reading = reading_facts(net)
    items = {
        "Data": f"{size} from {net.source}" if net.source else size,
        **reading.items,
        "Model": "; ".join(model_phrases(fit)),
        "Measure": f"{bound.measure.title} ({bound.measure.description})",
        "Reference": fit.reference,
    }
    if fit.centre:
        items["Centre"] = fit.bound.point_label()
    if depends_on_order(model):
        items["Order"] = order_text(fit)
    items["Priors"] = priors_text(fit.priors())
    items["Method"] = METHODS[model.method]
    if model.method == "mcmc":
        items["Method"] += f", {model.draws:,} draws in {model.chains} chains, seed {model.seed}"
    in_force = {
        "reference": fit.reference,
        "measure": bound.measure.name,
        "effects": model.effects,
        "method": model.method,
        "centre": fit.centre,
        "order": [net.treatments[t] for t in bound.order],
    }
    data = {
        "data": {"source": net.source, "studies": len(net.studies), "sha256": fit.net.digest},
        **reading.data,
        "model": model.to_dict() | in_force,
        "scale": f"log {bound.measure.name}" if bound.measure.ratio else bound.measure.name,
        "priors": fit.priors(),
    }
    return Facts(items | dict(more or {}), data)


def title_of(fit: FittedModel) -> str:
    network = "Network meta" if len(fit.bound.net.treatments) > 2 else "Meta"
    return f"{network}-{'regression' if fit.centre else 'analysis'}"


def model_phrases(fit: FittedModel) -> list[str]:
    model = fit.model
    phrases = ["random effects" if model.effects == "random" else "fixed effect"]
    if model.heterogeneity_by:
        phrases.append(f"heterogeneity by {model.heterogeneity_by}")
    if model.covariates:
        shared = "class-wide" if model.interaction == "class" else model.interaction
        phrases.append(f"{shared} slopes on {listed(model.covariates)}")
    if model.baseline_risk:
        phrases.append("regression on baseline risk")
    if model.classes:
        phrases.append(f"{model.class_effects} effects within classes (column {model.classes})")
    if model.components:
        phrases.append("additive components")
    pairwise = len(fit.bound.net.treatments) == 2 and model.inconsistency is None
    return phrases if pairwise else [*phrases, inconsistency_phrase(model)]


def inconsistency_phrase(model: Model) -> str:
    kind = model.inconsistency
    if kind is None:
        return "consistency assumed"
    on = ON[kind.on if model.covariates else "effect"]
    if isinstance(kind, NodeSplit):
        taus = ", separate heterogeneities" if kind.separate_tau else ""
        return f"node-split of {kind.a} and {kind.b} on {on} ({kind.rule} rule{taus})"
    if designs := getattr(kind, "designs", None):
        on += f" (designs from column {designs})"
    return f"{kind.name.replace('jackson', 'Jackson')} model on {on}"


def depends_on_order(model: Model) -> bool:
    kind = model.inconsistency
    by_baseline = isinstance(kind, NodeSplit) and kind.rule == "baseline"
    return by_baseline or isinstance(kind, UnrelatedMeans | DesignByTreatment)


def order_text(fit: FittedModel) -> str:
    return ", ".join(fit.bound.net.treatments[t] for t in fit.bound.order)


def priors_text(priors: pd.DataFrame) -> str:
    rows = zip(priors["parameter"], priors["prior"], priors["default"], strict=True)
    if priors["default"].all():
        return "; ".join(f"{name} ~ {prior}" for name, prior, _ in rows) + " (all defaults)"
    return "; ".join(f"{name} ~ {prior}{' (default)' * default}" for name, prior, default in rows)


def where(fit: FittedModel, at: At, *, absolute: bool = False) -> str:
    """To end a title with: " at age = 60", or nothing if there are no covariates.

    `absolute` effects follow their own baseline, not the centre for baseline risk.
    """
    point = fit.bound.point_label(at, BASELINE if absolute and fit.model.baseline_risk else None)
    return f" at {point}" if point else ""
