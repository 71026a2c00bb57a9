"""Notes on what the posterior shows: results that rest on the prior, and doubtful computation."""

from nmakit.model.covariates import View
from nmakit.notes import Note, listed
from nmakit.results.effects import contrast_columns, hyper_columns
from nmakit.results.estimate import Estimate
from nmakit.results.summary import ONE_SIDED, PRIOR

_MEANINGS = {
    "tau": "heterogeneity",
    "kappa": "inconsistency",
    "kappa_slope": "inconsistency of the slopes",
    "slope_sd": "the spread of the slopes",
    "class_sd": "the spread within classes",
}


def posterior_notes(estimate: Estimate) -> list[Note]:
    design = estimate.design
    advice = 'Check these results with method="mcmc"'
    if design.model.method == "mcmc":
        advice = "The MCMC results may be unreliable; try more draws or firmer priors"
    notes = [
        Note("inaccurate", f"{advice}: {doubt}.", warning=True)
        for doubt in estimate.posterior.doubts
    ]
    notes += _uninformed(estimate, "effect", design.point())
    for label, slope in design.slopes.items():
        notes += _uninformed(estimate, f"slope on {label}", slope)
    for name in design.hypers:
        if hyper_columns(estimate, name)["flag"][0]:
            meaning = _MEANINGS.get(name.partition("[")[0])
            subject = f"{meaning} ({name})" if meaning else name
            text = f"The data say almost nothing about {subject}: its posterior is its prior."
            notes.append(Note("variance-from-prior", text, warning=True))
    return notes


def _uninformed(estimate: Estimate, quantity: str, view: View) -> list[Note]:
    design = estimate.design
    columns = contrast_columns(estimate, design.pairs(), view)
    names = columns["treatment"] + " against " + columns["versus"]
    reasons = {PRIOR: "rests on the prior, since the data say little or nothing about it"}
    if design.bounded_group is None or quantity != "effect":
        reasons[ONE_SIDED] = (
            "is bounded by the data on one side only, and otherwise rests on the prior"
        )
    return [
        Note("from-prior", f"The {quantity} for {listed(names[flagged])} {reason}.", warning=True)
        for flag, reason in reasons.items()
        if (flagged := columns["flag"] == flag).any()
    ]
