"""Results that need one effect for each treatment, and the models that have none to give."""

from nmakit.errors import ModelError
from nmakit.model.bound_model import BoundModel
from nmakit.model.inconsistency import NodeSplit
from nmakit.text.labels import comparison_label


def drops_consistency(bound: BoundModel) -> bool:
    """Jackson's model does not: its designs vary at random about one set of effects."""
    return bound.model.inconsistency is not None and not bound.inconsistency.random


def has_partial_effects(bound: BoundModel) -> bool:
    """Whether its relative effects leave some evidence to the inconsistency terms.

    Unrelated means do not: each is the estimate from that comparison's own studies.
    """
    return drops_consistency(bound) and bound.inconsistency.comparisons is None


def partial_effects_note(bound: BoundModel) -> str:
    """What such effects are made of, or "" for any other model."""
    kind = bound.model.inconsistency
    if not has_partial_effects(bound):
        return ""
    if isinstance(kind, NodeSplit):
        pair = comparison_label(kind.a, kind.b)
        return f"These are not the network's estimates: the direct evidence on {pair} is set apart."
    return (
        "These are not the network's estimates: they come from the first designs that link the "
        "treatments, and change with the reference and the order of treatments."
    )


def why_no(bound: BoundModel, results: str) -> str:
    """Why a model that drops consistency has no such `results`, and what to use."""
    assert bound.model.inconsistency is not None
    return (
        f"The {bound.model.inconsistency.name} model drops consistency, so it has no single "
        f"effect for each treatment, and gives no {results}. The answer would depend on which "
        "evidence is set apart, and often on the reference. Use the consistency model, or "
        "Jackson's (--inconsistency jackson), which allows for inconsistency."
    )


def require_one_scale(bound: BoundModel, results: str) -> None:
    if drops_consistency(bound):
        raise ModelError(why_no(bound, results))


def require_whole_effects(bound: BoundModel, results: str) -> None:
    """For results that are made from one comparison at a time."""
    if has_partial_effects(bound):
        raise ModelError(why_no(bound, results))
