"""Notes on what the posterior shows: results that rest on the prior, and doubtful computation."""

from itertools import compress

import numpy as np

from nmakit.model.covariates import CovariateSlope, Estimand
from nmakit.model.parameters import Role
from nmakit.notes import Note
from nmakit.results.effects import contrast_summary
from nmakit.results.poor_fit import poor_fit
from nmakit.summaries.quantities import one_sided_pairs
from nmakit.summaries.solved_model import SolvedModel
from nmakit.summaries.statements import REMEDY
from nmakit.summaries.summarise import summarise_hyper
from nmakit.text.flags import Flag
from nmakit.text.words import first_few, listed

_MOST_STUDIES = 8
_REASONS = {
    Flag.PRIOR_ONLY: "rests on the prior, since the data say too little about it",
    Flag.ONE_SIDED: "is bounded by the data on one side only, and otherwise rests on the prior",
}


def posterior_notes(solved: SolvedModel) -> list[Note]:
    bound = solved.bound
    advice = 'Check these results with method="mcmc"'
    if bound.model.method == "mcmc":
        advice = "The MCMC results may be unreliable; try more draws or firmer priors"
    notes = [
        Note("inaccurate", f"{advice}: {doubt}.", warning=True)
        for doubt in solved.posterior.warnings
    ]
    notes += poor_fit_notes(solved)
    # At another value of the covariates, the data may well inform the same effect.
    effect = "effect at the centre" if bound.slopes else "effect"
    notes += _uninformed(solved, effect, bound.point())
    for label, slope in bound.slopes.items():
        notes += _uninformed(solved, f"slope on {label}", slope)
    for name, parameter in bound.hyperparameters.items():
        if (summary := summarise_hyper(solved, name)).uninformed[0]:
            subject = parameter.description
            text = f"The data say almost nothing about {subject}: its posterior is its prior."
            if summary.statements()[0].withheld:
                text = f"The estimate of {subject} would depend on the width of a vague prior. "
                text += f"{REMEDY} for it."
            notes.append(Note("variance-from-prior", text, warning=True))
    return notes


def poor_fit_notes(solved: SolvedModel) -> list[Note]:
    """A warning if the model fits poorly, and otherwise nothing."""
    if (found := poor_fit(solved)) is None:
        return []
    advice = "Check their data"
    if solved.bound.model.effects == "fixed":
        advice = "A fixed effect ignores such differences, so its intervals are too narrow. "
        advice += "Check the data, and try random effects"
    text = (
        f"The model fits poorly: the residual deviance is {found.deviance:.1f} on "
        f"{found.data_points} data points. It is furthest from "
        f"{first_few(found.studies, _MOST_STUDIES)}. {advice}."
    )
    return [Note("poor-fit", text, warning=True)]


def _uninformed(solved: SolvedModel, quantity: str, estimand: Estimand) -> list[Note]:
    bound, pairs, notes = solved.bound, solved.bound.pairs(), []
    summary, names = contrast_summary(solved, pairs, estimand, limits=False), bound.net.treatments
    if isinstance(estimand, CovariateSlope):
        noted, prior = np.zeros(len(pairs), dtype=bool), "the slopes"
    else:
        # The bound model has its own note on what arms without events leave unbounded.
        noted, prior = one_sided_pairs(bound, pairs), "the effects"
    if bound.model.baseline_risk and summarise_hyper(solved, Role.BASELINE_SLOPE).uninformed[0]:
        prior = Role.BASELINE_SLOPE
    for flag, reason in _REASONS.items():
        if (flagged := ~noted & (summary.flag == flag)).any():
            which = listed(f"{names[t]} against {names[v]}" for t, v in compress(pairs, flagged))
            text = f"The {quantity} for {which} {reason}."
            if (flagged & summary.vague & ~summary.flat).any():
                text += f" {REMEDY} for {prior}."
            notes.append(Note("from-prior", text, warning=True))
    return notes
