"""Notes on what the posterior shows: results that rest on the prior, and doubtful computation."""

import numpy as np

from nmakit.model.covariates import Estimand
from nmakit.notes import Note
from nmakit.results.effects import contrast_columns, hyper_columns, one_sided
from nmakit.results.misfit import misfit
from nmakit.summaries.estimate import Estimate
from nmakit.summaries.limits import with_limits
from nmakit.summaries.statements import REMEDY, statements
from nmakit.summaries.summary import uninformed
from nmakit.text.flags import Flag
from nmakit.text.words import first_few, listed

POOR_FIT = "poor-fit"

_MOST_STUDIES = 8
_MEANINGS = {
    "tau": "heterogeneity",
    "kappa": "inconsistency",
    "kappa_slope": "inconsistency of the slopes",
    "slope_sd": "the spread of the slopes",
    "class_sd": "the spread within classes",
}


def posterior_notes(estimate: Estimate) -> list[Note]:
    bound = estimate.bound
    advice = 'Check these results with method="mcmc"'
    if bound.model.method == "mcmc":
        advice = "The MCMC results may be unreliable; try more draws or firmer priors"
    notes = [
        Note("inaccurate", f"{advice}: {doubt}.", warning=True)
        for doubt in estimate.posterior.warnings
    ]
    notes += _poor_fit(estimate)
    notes += _uninformed(estimate, "effect", bound.point())
    for label, slope in bound.slopes.items():
        notes += _uninformed(estimate, f"slope on {label}", slope)
    for name in bound.hypers:
        if uninformed((columns := hyper_columns(estimate, name))["flag"][0]):
            meaning = _MEANINGS.get(name.partition("[")[0])
            subject = f"{meaning} ({name})" if meaning else name
            text = f"The data say almost nothing about {subject}: its posterior is its prior."
            if statements(columns)[0].withheld:
                text = f"The estimate of {subject} would depend on the width of a vague prior. "
                text += f"{REMEDY} for it."
            notes.append(Note("variance-from-prior", text, warning=True))
    return notes


def _poor_fit(estimate: Estimate) -> list[Note]:
    if (found := misfit(estimate)) is None:
        return []
    advice = "Check their data"
    if estimate.bound.model.effects == "fixed":
        advice = "A fixed effect ignores such differences, so its intervals are too narrow. "
        advice += "Check the data, and try random effects"
    text = (
        f"The model fits poorly: the residual deviance is {found.deviance:.1f} on "
        f"{found.data_points} data points. It is furthest from "
        f"{first_few(found.studies, _MOST_STUDIES)}. {advice}."
    )
    return [Note(POOR_FIT, text, warning=True)]


def _uninformed(estimate: Estimate, quantity: str, estimand: Estimand) -> list[Note]:
    bound = estimate.bound
    columns = contrast_columns(with_limits(estimate, False), bound.pairs(), estimand)
    names = columns["treatment"] + " against " + columns["versus"]
    reasons = {Flag.PRIOR_ONLY: "rests on the prior, since the data say too little about it"}
    reasons[Flag.ONE_SIDED] = (
        "is bounded by the data on one side only, and otherwise rests on the prior"
    )
    # The design has its own note on what arms without events leave unbounded.
    noted = one_sided(bound, bound.pairs()) if quantity == "effect" else None
    new = np.ones(len(names), dtype=bool) if noted is None else ~noted
    withheld = np.array([each.withheld for each in statements(columns)], dtype=bool)
    remedy = f" {REMEDY} for the {'effects' if quantity == 'effect' else 'slopes'}."
    if bound.model.baseline_risk and uninformed(hyper_columns(estimate, "baseline_slope")["flag"]):
        remedy = f" {REMEDY} for baseline_slope."
    # At another value of the covariates, the data may well inform the same effect.
    if quantity == "effect" and bound.slopes:
        quantity = "effect at the centre"
    notes = []
    for flag, reason in reasons.items():
        if (flagged := new & (columns["flag"] == flag)).any():
            text = f"The {quantity} for {listed(names[flagged])} {reason}."
            notes.append(Note("from-prior", text + remedy * any(withheld[flagged]), warning=True))
    return notes
