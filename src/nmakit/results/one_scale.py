"""Results that need one effect for each treatment, and the models that have none to give."""

from nmakit.errors import ModelError
from nmakit.model.design import Design
from nmakit.model.inconsistency import NodeSplit


def drops_consistency(design: Design) -> bool:
    """Jackson's model does not: its designs vary at random about one set of effects."""
    return design.model.inconsistency is not None and not design.departure.random


def has_partial_effects(design: Design) -> bool:
    """Whether its relative effects leave some evidence to the inconsistency terms.

    Unrelated means do not: each is the estimate from that comparison's own studies.
    """
    return drops_consistency(design) and design.departure.comparisons is None


def partial_effects_note(design: Design) -> str:
    """What such effects are made of, or "" for any other model."""
    kind = design.model.inconsistency
    if not has_partial_effects(design):
        return ""
    if isinstance(kind, NodeSplit):
        return (
            f"These are not the network's estimates: the direct evidence on {kind.a} vs {kind.b} "
            "is set apart."
        )
    return (
        "These are not the network's estimates: they come from the first designs that link the "
        "treatments, and change with the reference and the order of treatments."
    )


def why_no(design: Design, results: str) -> str:
    """Why a model that drops consistency has no such `results`, and what to use."""
    assert design.model.inconsistency is not None
    return (
        f"The {design.model.inconsistency.name} model drops consistency, so it has no single "
        f"effect for each treatment, and gives no {results}. The answer would depend on which "
        "evidence is set apart, and often on the reference. Use the consistency model, or "
        "Jackson's (--inconsistency jackson), which allows for inconsistency."
    )


def require_one_scale(design: Design, results: str) -> None:
    if drops_consistency(design):
        raise ModelError(why_no(design, results))


def require_whole_effects(design: Design, results: str) -> None:
    """For results that are made from one comparison at a time."""
    if has_partial_effects(design):
        raise ModelError(why_no(design, results))
