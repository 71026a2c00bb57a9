"""The words that several figures share."""

from collections.abc import Mapping
from typing import Any

from nmakit.model.design import Design
from nmakit.plots.lettering import capitalised
from nmakit.results.formatting import setting
from nmakit.results.inconsistency import EFFECT
from nmakit.results.one_scale import partial_effects_note

ABOUT_P = "p compares direct with indirect evidence, without adjustment for multiple tests."


def against(treatment: str, versus: str) -> str:
    return f"{treatment} vs {versus}"


def quantity_label(design: Design, quantity: str = EFFECT) -> str:
    """What an axis shows: the effect measure, or its slope on the covariate `quantity`."""
    if quantity == EFFECT:
        return capitalised(design.measure.title)
    if design.slopes[quantity].level is not None:
        return f"{change_label(design)} for {quantity}"
    return f"{change_label(design)} per unit of {design.covariates[quantity].regressor}"


def change_label(design: Design) -> str:
    title = design.measure.title
    return f"Ratio of {title}s" if design.measure.ratio else f"Change in {title}"


def point_note(design: Design, at: Mapping[str, Any] | None = None, but: str = "") -> str:
    """Where the covariates are held, if there are any."""
    held = [
        setting(design.covariates[name].title, value)
        for name, value in design.point(at).items()
        if name != but
    ]
    return f"Effects are at {', '.join(held)}." if held else ""


def selection_note(shown: int, total: int, things: str, criterion: str) -> str:
    if shown >= total:
        return ""
    return f"Showing {shown} of {total} {things}: {criterion}."


def observed_note(design: Design) -> str:
    """How the studies' own estimates depart from their raw data."""
    net, bounds = design.net, design.measure.bounds
    if design.problem.likelihood is None or bounds is None:
        return ""
    if net.outcome == "ordered":
        return "For drawing only, each study's outcome is cut above its lowest category."
    if all(bounded.all() for bounded in bounds(net.subset(~net.is_contrast))):
        return ""
    return (
        "For drawing only, a count of zero is taken as a fraction of one, and a pair of arms that "
        "both have it is left out."
    )


def model_note(design: Design) -> str:
    """A warning for estimates that are not the consistency model's."""
    kind = design.model.inconsistency
    relaxed = f"From the {kind.name} model, which relaxes consistency." if kind else ""
    return f"{relaxed} {partial_effects_note(design)}".strip()


def parameter_label(design: Design, name: str) -> str:
    """The scale of a parameter that is named as in the draws."""
    if name in design.hypers:
        return "Value"
    return quantity_label(design) if name.startswith("d[") else change_label(design)
