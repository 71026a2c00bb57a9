"""What an inconsistency model may add to the consistency model, or replace in it."""

from dataclasses import dataclass, replace
from typing import ClassVar

from nmakit.arrays import Ints
from nmakit.errors import ModelError
from nmakit.model.context import BuildContext
from nmakit.model.terms import HALF, Term
from nmakit.notes import Note
from nmakit.settings.keywords import check_fields

ON = ("both", "effect", "slope")


@dataclass(frozen=True)
class InconsistencyFactor:
    """A row in the table of inconsistency terms: column `plus`, less column `minus` if any."""

    design: str
    treatment: str
    versus: str
    plus: int
    minus: int | None = None


@dataclass(frozen=True, eq=False)
class UnrelatedComparisons:
    """Unrelated `pairs` of (treatment, versus). A baseline arm's `of_arm` is len(pairs)."""

    pairs: tuple[tuple[int, int], ...]
    labels: tuple[str, ...]
    of_arm: Ints


@dataclass(frozen=True, eq=False)
class InconsistencyTerms:
    """
    Attributes:
        term: Columns to add to the effects, the slopes or both. Their prior is set later.
        random: Whether they have an SD to be estimated, in place of a fixed prior.
        comparisons: Units that take the place of treatments.
        tau_groups: Names of groups of studies with their own tau, and each study's group.
    """

    term: Term | None = None
    factors: tuple[InconsistencyFactor, ...] = ()
    random: bool = False
    comparisons: UnrelatedComparisons | None = None
    tau_groups: tuple[tuple[str, ...], Ints] | None = None
    notes: tuple[Note, ...] = ()


class Inconsistency:
    """Subclasses are frozen dataclasses of plain values."""

    name: ClassVar[str]
    on: str

    def __post_init__(self) -> None:
        check_fields(self)
        if self.on not in ON:
            raise ModelError(f"on must be one of {ON}, not {self.on!r}.")

    def terms(self, context: BuildContext) -> InconsistencyTerms:
        raise NotImplementedError


def inconsistency_terms(
    context: BuildContext, inconsistency: InconsistencyTerms, on: str
) -> list[Term]:
    """The departure's columns on the effects and on each slope, under their priors."""
    resolver, covariates, term = (
        context.resolver,
        context.parameterisation.covariates,
        inconsistency.term,
    )
    if on == "slope" and not covariates:
        raise ModelError('on="slope" needs a covariate: without one there are no slopes.')
    if term is None:
        return []
    terms = []
    if on != "slope":
        if inconsistency.random:
            terms.append(replace(term, sd=HALF, hyper=resolver.sd("kappa", "kappa")))
        else:
            terms.append(
                term.under(resolver.normal("inconsistency", "inconsistency", like="effect"))
            )
    for covariate in covariates if on != "effect" else ():
        if inconsistency.random:
            hyper = resolver.sd(
                "kappa_slope", context.named("kappa_slope", covariate), covariate.sd
            )
            sloped = replace(term, sd=HALF, hyper=hyper)
        else:
            parameter = f"slope_inconsistency[{covariate.name}]"
            sloped = term.under(
                resolver.normal("slope_inconsistency", parameter, covariate.sd, "slope")
            )
        explicit = not inconsistency.random and (
            resolver.given("slope") or resolver.given("slope_inconsistency")
        )
        narrow = inconsistency.random or resolver.given("inconsistency") or resolver.given("effect")
        centred = on == "slope" or narrow
        terms += sloped.as_slopes(context.net, covariate, symmetric=not explicit, centred=centred)
    return terms
