"""The treatment with the best posterior mean, and its lead over each of the others."""

from dataclasses import dataclass

from nmakit.arrays import Bools, Floats, Ints
from nmakit.model.covariates import Estimand
from nmakit.summaries.solved_model import SolvedModel


@dataclass(frozen=True, eq=False)
class Decision:
    """The `best` treatments, their `rivals`, and the (rivals, parameters) `leads` over those."""

    best: Ints
    rivals: Ints
    leads: Floats


def decide(solved: SolvedModel, point: Estimand, treatments: Ints, sign: int) -> Decision:
    """The best of `treatments`. Any that the model makes equal are best together."""
    own = solved.bound.treatment_rows(point)[treatments]
    top = own[(sign * solved.posterior.moments(own - own[0])[0]).argmax()]
    tied: Bools = (own == top).all(axis=1)
    return Decision(treatments[tied], treatments[~tied], sign * (top - own[~tied]))
