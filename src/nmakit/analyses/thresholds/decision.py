"""The treatment with the best posterior mean, and its lead over each of the others."""

from dataclasses import dataclass

from nmakit.arrays import Bools, Floats, Ints
from nmakit.model.covariates import Estimand
from nmakit.results.effects import contrast_summary
from nmakit.summaries.columns import Flags
from nmakit.summaries.solved_model import SolvedModel


@dataclass(frozen=True, eq=False)
class Decision:
    """The `best` treatments, their `rivals`, and the (rivals, parameters) `leads` over those."""

    best: Ints
    rivals: Ints
    leads: Floats

    def flags(self, solved: SolvedModel, point: Estimand) -> Flags:
        """The flag of each lead."""
        pairs = [(int(self.best[0]), rival) for rival in self.rivals.tolist()]
        return contrast_summary(solved, pairs, point).flag


def decide(solved: SolvedModel, point: Estimand, treatments: Ints, sign: int) -> Decision:
    """The best of `treatments`. Any that the model makes equal are best together."""
    own = solved.bound.treatment_rows(point)[treatments]
    top = own[(sign * solved.posterior.moments(own - own[0])[0]).argmax()]
    tied: Bools = (own == top).all(axis=1)
    return Decision(treatments[tied], treatments[~tied], sign * (top - own[~tied]))
