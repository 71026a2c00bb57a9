"""The priors that a user chose, and the defaults that fill the rest."""

from dataclasses import dataclass, field, fields
from typing import Annotated

from nmakit.engine.latent_model import Hyper
from nmakit.errors import ModelError
from nmakit.model.distributions import Distribution, HalfNormal, Normal
from nmakit.model.parameters import Parameter, Role
from nmakit.model.prior_text import parse
from nmakit.settings.annotations import about, as_data
from nmakit.settings.signatures import documented
from nmakit.text.words import listed

VAGUE_SD = 10.0
"""The default prior SD of an effect, in units of the outcome's scale."""


_Prior = Annotated[Distribution | str | None, as_data(str | None)]


@documented()
@dataclass(frozen=True, kw_only=True)
class Priors:
    """The prior for each kind of parameter, on the link scale (such as the log odds ratio).

    Each is a distribution, or text such as "uniform(0, 5)"; None keeps the default. Normal priors
    take a mean and a standard deviation (SD), not a variance or a precision as BUGS and JAGS do.
    Likewise the prior for `tau` or any other spread is on the SD itself, not on its square.
    Those on inconsistency are for node-split and design-by-treatment terms.
    """

    effect: Annotated[_Prior, about("Normal, on each treatment against the reference.")] = None
    slope: Annotated[_Prior, about("Normal, on each slope per natural unit of its covariate.")] = (
        None
    )
    tau: Annotated[_Prior, about("On the SD of effects between studies.")] = None
    kappa: Annotated[_Prior, about("On the SD of effects between Jackson's designs.")] = None
    slope_sd: Annotated[_Prior, about("On the SD of exchangeable slopes.")] = None
    inconsistency: Annotated[_Prior, about("Normal, on fixed inconsistency in effects.")] = None
    slope_inconsistency: Annotated[_Prior, about("Normal, on fixed inconsistency in slopes.")] = (
        None
    )
    kappa_slope: Annotated[_Prior, about("On the SD of slopes between designs.")] = None
    class_sd: Annotated[_Prior, about("On the SD of effects within a class.")] = None
    baseline_slope: Annotated[_Prior, about("Normal, on the slope on baseline risk.")] = None
    baseline_mean: Annotated[_Prior, about("Normal, on the studies' mean baseline.")] = None
    baseline_sd: Annotated[_Prior, about("On the SD of the baseline between studies.")] = None
    cut_gap: Annotated[_Prior, about("On each gap between an ordered outcome's cut points.")] = None

    def __post_init__(self) -> None:
        for role, given in list(vars(self).items()):
            if given is None:
                continue
            try:
                prior = parse(given) if isinstance(given, str) else given
            except ModelError as error:
                raise ModelError(f"For {role}: {error}") from None
            object.__setattr__(self, role, prior)
            positive = Role(role).is_positive
            if not positive and not isinstance(prior, Normal):
                raise ModelError(f"The prior for {role} must be Normal(mean, sd), not {prior}.")
            if positive and not (isinstance(prior, Distribution) and prior.support[0] >= 0):
                raise ModelError(
                    f"{role} cannot be negative, so it cannot have the prior {prior}. "
                    "Use, for example, HalfNormal(scale) or Uniform(0, high)."
                )

    @classmethod
    def from_dict(cls, given: dict[str, Distribution | str]) -> "Priors":
        """From distributions or their text, by the name of the parameter."""
        roles = [each.name for each in fields(cls)]
        if unknown := [role for role in given if role not in roles]:
            raise ModelError(f"There is no prior called {listed(unknown)}. Use {', '.join(roles)}.")
        return cls(**given)

    def without(self, *roles: str) -> "Priors":
        """With the defaults for these."""
        return Priors(**{role: prior for role, prior in vars(self).items() if role not in roles})

    def to_dict(self) -> dict[str, str]:
        """The priors that were given, as text that `from_dict` reads back."""
        return {role: prior.name or prior.text() for role, prior in vars(self).items() if prior}


@dataclass(frozen=True)
class PriorInForce:
    """A prior that a model uses, under the label of its `parameter`."""

    role: Role
    parameter: str
    prior: Distribution
    default: bool


@dataclass(frozen=True)
class Scales:
    """The sizes that default priors and grids follow, in the outcome's units.

    Attributes:
        outcome: The outcome's scale s.
        effect: That of the vague priors: s, or more where one effect dwarfs the rest.
        finest: The smallest SD that the data could notice.
    """

    outcome: float
    effect: float
    finest: float


@dataclass
class PriorResolver:
    """Hands out the priors as a model is built, and records those that it used."""

    priors: Priors
    scales: Scales
    measure: str
    used: dict[Parameter, PriorInForce] = field(default_factory=dict)
    hypers: dict[Parameter, Hyper] = field(default_factory=dict)

    def given(self, *roles: Role) -> bool:
        """Whether the user gave a prior for any of these."""
        return any(getattr(self.priors, role) for role in roles)

    def normal(self, parameter: Parameter, per: float = 1.0, like: Role | None = None) -> Normal:
        """The prior of an effect or, `per` that much of a covariate, of a slope.

        The default is vague, or else as wide as a prior that the user gave for the role `like`.
        """
        given = getattr(self.priors, like) if like else None
        default = Normal(0, given.sd if given else VAGUE_SD * self.scales.effect / per)
        prior = self._choose(parameter, default)
        assert isinstance(prior, Normal)
        # A fit starts at the prior's mean, and from this far the data are lost in rounding.
        if abs(prior.mean) > 1e9 * self.scales.outcome / per:
            raise ModelError(
                f"The prior for {parameter.role}, {prior}, is centred too far from the data."
            )
        return prior

    def add_positive(
        self, parameter: Parameter, per: float = 1.0, default: Distribution | None = None
    ) -> int:
        """Add an SD or another positive hyperparameter, and return its position among them."""
        prior = self._choose(parameter, default or HalfNormal(self.scales.outcome / per))
        low, high = prior.span
        # The axis must not depend on the scale s, which differs between layouts of the same data.
        scale = low if prior.logarithmic else min(self.scales.finest / per, high / 16)
        self.hypers[parameter] = Hyper(parameter.label, prior, prior.span, scale)
        return len(self.hypers) - 1

    def add_sd(self, parameter: Parameter, per: float = 1.0) -> str:
        """Add the SD of a term's columns, and return its label for `Term.hyper`."""
        self.add_positive(parameter, per)
        return parameter.label

    def add_real(self, parameter: Parameter, default: Normal, scale: float) -> int:
        """Add a hyperparameter of either sign and of about this `scale`; return its position."""
        prior = self._choose(parameter, default)
        centre = sum(prior.span) / 2
        self.hypers[parameter] = Hyper(parameter.label, prior, prior.span, scale, centre)
        return len(self.hypers) - 1

    def _choose(self, parameter: Parameter, default: Distribution) -> Distribution:
        role, label = parameter.role, parameter.prior_label
        prior: Distribution = getattr(self.priors, role) or default
        suitable = self.measure in prior.measures and role in (Role.TAU, Role.KAPPA)
        if prior.measures and not suitable:
            raise ModelError(
                f"The prior {prior.name} describes heterogeneity in {listed(prior.measures)}, "
                f"so it cannot be used for {label} when the measure is {self.measure}."
            )
        self.used[parameter] = PriorInForce(role, label, prior, not self.given(role))
        return prior
