"""Notes on what the posterior shows: results that rest on the prior, and doubtful computation."""

from itertools import compress

import numpy as np

from nmakit.model.covariates import Estimand, Slope
from nmakit.notes import Note
from nmakit.results.effects import contrast_summary
from nmakit.results.poor_fit import poor_fit
from nmakit.summaries.estimate import Estimate
from nmakit.summaries.quantities import one_sided_pairs
from nmakit.summaries.statements import REMEDY
from nmakit.summaries.summarise import summarise_hyper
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
_REASONS = {
    Flag.PRIOR_ONLY: "rests on the prior, since the data say too little about it",
    Flag.ONE_SIDED: "is bounded by the data on one side only, and otherwise rests on the prior",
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
    # At another value of the covariates, the data may well inform the same effect.
    effect = "effect at the centre" if bound.slopes else "effect"
    notes += _uninformed(estimate, effect, bound.point())
    for label, slope in bound.slopes.items():
        notes += _uninformed(estimate, f"slope on {label}", slope)
    for name in bound.hypers:
        if (summary := summarise_hyper(estimate, name)).uninformed[0]:
            meaning = _MEANINGS.get(name.partition("[")[0])
            subject = f"{meaning} ({name})" if meaning else name
            text = f"The data say almost nothing about {subject}: its posterior is its prior."
            if summary.statements()[0].withheld:
                text = f"The estimate of {subject} would depend on the width of a vague prior. "
                text += f"{REMEDY} for it."
            notes.append(Note("variance-from-prior", text, warning=True))
    return notes


def _poor_fit(estimate: Estimate) -> list[Note]:
    if (found := poor_fit(estimate)) is None:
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
    bound, pairs, notes = estimate.bound, estimate.bound.pairs(), []
    summary, names = contrast_summary(estimate, pairs, estimand), bound.net.treatments
    if isinstance(estimand, Slope):
        noted, prior = np.zeros(len(pairs), dtype=bool), "the slopes"
    else:
        # The bound model has its own note on what arms without events leave unbounded.
        noted, prior = one_sided_pairs(bound, pairs), "the effects"
    if bound.model.baseline_risk and summarise_hyper(estimate, "baseline_slope").uninformed[0]:
        prior = "baseline_slope"
    for flag, reason in _REASONS.items():
        if (flagged := ~noted & (summary.flag == flag)).any():
            which = listed(f"{names[t]} against {names[v]}" for t, v in compress(pairs, flagged))
            text = f"The {quantity} for {which} {reason}."
            if (flagged & summary.vague & ~summary.flat).any():
                text += f" {REMEDY} for {prior}."
            notes.append(Note("from-prior", text, warning=True))
    return notes
