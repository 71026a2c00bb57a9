"""The words that several figures share."""

from collections.abc import Mapping
from typing import Any

from nmakit.model.bound_model import BoundModel
from nmakit.plots.lettering import capitalised
from nmakit.results.inconsistency import EFFECT
from nmakit.results.one_scale import partial_effects_note

ABOUT_P = "p compares direct with indirect evidence, without adjustment for multiple tests."


def against(treatment: str, versus: str) -> str:
    return f"{treatment} vs {versus}"


def quantity_label(bound: BoundModel, quantity: str = EFFECT) -> str:
    """What an axis shows: the effect measure, or its slope on the covariate `quantity`."""
    if quantity == EFFECT:
        return capitalised(bound.measure.title)
    if bound.slopes[quantity].level is not None:
        return f"{change_label(bound)} for {quantity}"
    return f"{change_label(bound)} per unit of {bound.covariates[quantity].regressor}"


def change_label(bound: BoundModel) -> str:
    title = bound.measure.title
    return f"Ratio of {title}s" if bound.measure.ratio else f"Change in {title}"


def point_note(bound: BoundModel, at: Mapping[str, Any] | None = None, but: str = "") -> str:
    """Where the covariates are held, if there are any."""
    held = bound.point_label(at, but)
    return f"Effects are at {held}." if held else ""


def selection_note(shown: int, total: int, things: str, criterion: str) -> str:
    if shown >= total:
        return ""
    return f"Showing {shown} of {total} {things}: {criterion}."


def observed_note(bound: BoundModel) -> str:
    """How the studies' own estimates depart from their raw data."""
    net, bounds = bound.net, bound.measure.bounds
    if bound.lgm.likelihood is None or bounds is None:
        return ""
    if net.outcome == "ordered":
        return "For drawing only, each study's outcome is cut above its lowest category."
    if all(bounded.all() for bounded in bounds(net.subset(~net.is_contrast))):
        return ""
    return (
        "For drawing only, a count of zero is taken as a fraction of one, and a pair of arms that "
        "both have it is left out."
    )


def model_note(bound: BoundModel) -> str:
    """A warning for estimates that are not the consistency model's."""
    kind = bound.model.inconsistency
    relaxed = f"From the {kind.name} model, which relaxes consistency." if kind else ""
    return f"{relaxed} {partial_effects_note(bound)}".strip()


def parameter_label(bound: BoundModel, name: str) -> str:
    """The scale of a parameter that is named as in the draws."""
    if name in bound.hypers:
        return "Value"
    return quantity_label(bound) if name.startswith("d[") else change_label(bound)
