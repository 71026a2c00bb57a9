"""What an inconsistency model may add to the consistency model, or replace in it."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self, get_args

from nmakit.arrays import Ints
from nmakit.errors import ModelError
from nmakit.model.context import BuildContext
from nmakit.model.parameters import Parameter, Role
from nmakit.model.terms import HALF, Term
from nmakit.network.network import Network
from nmakit.notes import Note
from nmakit.settings.declarations import check_fields
from nmakit.settings.types import InconsistencyTarget, On
from nmakit.text.labels import comparison_label

ON: tuple[On, ...] = get_args(InconsistencyTarget)


@dataclass(frozen=True)
class InconsistencyFactor:
    """A row in the table of inconsistency terms: column `plus`, less column `minus` if any."""

    design: str
    treatment: str
    versus: str
    plus: int
    minus: int | None = None

    @property
    def label(self) -> str:
        return f"{self.design}: {comparison_label(self.treatment, self.versus)}"


@dataclass(frozen=True, eq=False)
class UnrelatedComparisons:
    """Unrelated `pairs` of (treatment, versus). A baseline arm's `of_arm` is len(pairs)."""

    pairs: tuple[tuple[int, int], ...]
    labels: tuple[str, ...]
    of_arm: Ints


@dataclass(frozen=True, eq=False)
class InconsistencyTerms:
    """An inconsistency model on one network. With no arguments, the consistency model.

    Attributes:
        term: From `Term.of_inconsistency`: columns to add to the effects, the slopes or both.
            Their prior is set later.
        factors: The sums of those columns that are reported.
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
    """A model that relaxes consistency. Subclasses are frozen dataclasses of plain values.

    Attributes:
        name: Its name in flags, analysis files and tables.
        drops_consistency: Whether it has no single effect for each treatment.
        terms_follow_order: Whether the order of treatments decides which terms it reports.
        has_global_test: Whether a test that all of its terms are 0 is defined.
        on: Whether it frees the "effect", the "slope" or "both".
    """

    name: ClassVar[str]
    drops_consistency: ClassVar[bool] = True
    terms_follow_order: ClassVar[bool] = False
    has_global_test: ClassVar[bool] = False
    on: On

    def __post_init__(self) -> None:
        check_fields(self)

    def terms(self, context: BuildContext) -> InconsistencyTerms:
        """What it adds to the consistency model, or replaces in it."""
        raise NotImplementedError

    @property
    def pair(self) -> tuple[str, str] | None:
        """The treatments whose direct and indirect evidence it compares, if it splits a pair."""
        return None

    @property
    def label(self) -> str:
        """Its name in a table of models, such as "node-split B vs A"."""
        return f"{self.name} {comparison_label(*self.pair)}" if self.pair else self.name

    @property
    def partial_effects_note(self) -> str:
        """A clause on what its relative effects are made of, if they leave out some evidence."""
        return ""

    @property
    def check_options(self) -> dict[str, Any]:
        """Its choices that a consistency check of the same data should follow."""
        return {}

    def description(self, on: str) -> str:
        """The model in a phrase, given what it is `on` in words."""
        return f"{self.name} model on {on}"

    def depends_on_order(self, net: Network, *, shared_slopes: bool, restricted: bool) -> bool:
        """Whether another order of the treatments would fit differently, vague priors aside.

        Args:
            shared_slopes: Whether it frees slopes that the treatments share.
            restricted: Whether the model assumes more than consistency of what it frees.
        """
        return False

    def with_one_tau(self) -> Self:
        """The same model, less any heterogeneities of its own."""
        return self


def inconsistency_terms(
    context: BuildContext, inconsistency: InconsistencyTerms, on: str
) -> list[Term]:
    """The inconsistency model's columns on the effects and on each slope, under their priors."""
    resolver, term, random = context.resolver, inconsistency.term, inconsistency.random
    covariates = context.parameterisation.covariates
    if on == "slope" and not covariates:
        raise ModelError('on="slope" needs a covariate: without one there are no slopes.')
    if term is None:
        return []
    # Uncentred regressors add to the terms on the effects, which only vague ones can absorb.
    centred = on == "slope" or random or resolver.given(Role.INCONSISTENCY, Role.EFFECT)
    symmetric = random or not resolver.given(Role.SLOPE, Role.SLOPE_INCONSISTENCY)
    terms = []
    if on != "slope":
        if random:
            terms.append(replace(term, sd=HALF, hyper=resolver.add_sd(Parameter(Role.KAPPA))))
        else:
            prior = resolver.normal(Parameter(Role.INCONSISTENCY), like=Role.EFFECT)
            terms.append(term.under(prior))
    for covariate in covariates if on != "effect" else ():
        if random:
            hyper = resolver.add_sd(context.sd_of_slopes(Role.KAPPA_SLOPE, covariate), covariate.sd)
            sloped = replace(term, sd=HALF, hyper=hyper)
        else:
            parameter = Parameter(Role.SLOPE_INCONSISTENCY, covariate.name)
            sloped = term.under(resolver.normal(parameter, covariate.sd, like=Role.SLOPE))
        terms += sloped.as_slopes(context.net, covariate, symmetric=symmetric, centred=centred)
    return terms
