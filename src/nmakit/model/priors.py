"""The priors that a user chose, and the defaults that fill the rest."""

from dataclasses import dataclass, field, fields

from nmakit.engine.latent_model import Hyper
from nmakit.errors import ModelError
from nmakit.model.distributions import Distribution, HalfNormal, Normal, parse
from nmakit.text.words import listed

VAGUE = 10.0
"""The default prior SD of an effect, in units of the outcome's scale."""

_NORMAL_ROLES = (
    "effect",
    "slope",
    "inconsistency",
    "slope_inconsistency",
    "baseline_slope",
    "baseline_mean",
)


@dataclass(frozen=True, kw_only=True)
class Priors:
    """Each is a distribution, or text such as "uniform(0, 5)". None keeps the default.

    Attributes:
        effect: Normal, on each treatment against the reference.
        slope: Normal, on each slope against the reference, per natural unit of the covariate.
        inconsistency, slope_inconsistency: Normal, on node-split and design-by-treatment terms.
        tau, kappa, kappa_slope, slope_sd, class_sd: On those standard deviations.
        baseline_slope, baseline_mean, baseline_sd: For regression on baseline risk.
        cut_gap: On each distance between the cut points of an ordered outcome.
    """

    effect: Distribution | str | None = None
    slope: Distribution | str | None = None
    tau: Distribution | str | None = None
    kappa: Distribution | str | None = None
    slope_sd: Distribution | str | None = None
    inconsistency: Distribution | str | None = None
    slope_inconsistency: Distribution | str | None = None
    kappa_slope: Distribution | str | None = None
    class_sd: Distribution | str | None = None
    baseline_slope: Distribution | str | None = None
    baseline_mean: Distribution | str | None = None
    baseline_sd: Distribution | str | None = None
    cut_gap: Distribution | str | None = None

    def __post_init__(self) -> None:
        for role, given in list(vars(self).items()):
            if given is None:
                continue
            try:
                prior = parse(given) if isinstance(given, str) else given
            except ModelError as error:
                raise ModelError(f"For {role}: {error}") from None
            object.__setattr__(self, role, prior)
            if role in _NORMAL_ROLES and not isinstance(prior, Normal):
                raise ModelError(f"The prior for {role} must be Normal(mean, sd), not {prior}.")
            if role not in _NORMAL_ROLES and not (
                isinstance(prior, Distribution) and prior.support[0] >= 0
            ):
                raise ModelError(
                    f"{role} cannot be negative, so it cannot have the prior {prior}. "
                    "Use, for example, HalfNormal(scale) or Uniform(0, high)."
                )

    @classmethod
    def from_dict(cls, given: dict[str, Distribution | str]) -> "Priors":
        roles = [each.name for each in fields(cls)]
        if unknown := [role for role in given if role not in roles]:
            raise ModelError(f"There is no prior called {listed(unknown)}. Use {', '.join(roles)}.")
        return cls(**given)

    def without(self, *roles: str) -> "Priors":
        """With the defaults for these."""
        return Priors(**{role: prior for role, prior in vars(self).items() if role not in roles})

    def to_dict(self) -> dict[str, str]:
        return {role: prior.name or prior.text() for role, prior in vars(self).items() if prior}


@dataclass(frozen=True)
class PriorInForce:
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
    used: dict[str, PriorInForce] = field(default_factory=dict)
    hypers: dict[str, Hyper] = field(default_factory=dict)

    def given(self, role: str) -> bool:
        return getattr(self.priors, role) is not None

    def choose(self, role: str, parameter: str, default: Distribution) -> Distribution:
        prior: Distribution = getattr(self.priors, role) or default
        if prior.measures and (self.measure not in prior.measures or role not in ("tau", "kappa")):
            raise ModelError(
                f"The prior {prior.name} describes heterogeneity in {listed(prior.measures)}, "
                f"so it cannot be used for {parameter} when the measure is {self.measure}."
            )
        self.used[parameter] = PriorInForce(parameter, prior, not self.given(role))
        return prior

    def normal(
        self, role: str, parameter: str, per: float = 1.0, like: str | None = None
    ) -> Normal:
        """The default is vague `per` that much of a covariate, or as wide as the prior `like`."""
        model = getattr(self.priors, like) if like else None
        default = Normal(0, model.sd if model else VAGUE * self.scales.effect / per)
        prior = self.choose(role, parameter, default)
        assert isinstance(prior, Normal)
        # A fit starts at the prior's mean, and from this far the data are lost in rounding.
        if abs(prior.mean) > 1e9 * self.scales.outcome / per:
            raise ModelError(f"The prior for {role}, {prior}, is centred too far from the data.")
        return prior

    def sd(
        self, role: str, name: str, per: float = 1.0, default: Distribution | None = None
    ) -> str:
        """Add a positive hyperparameter, and return its name."""
        prior = self.choose(role, name, default or HalfNormal(self.scales.outcome / per))
        low, high = prior.span
        # The axis must not depend on the scale s, which differs between layouts of the same data.
        bend = low if prior.logarithmic else min(self.scales.finest / per, high / 16)
        self.hypers[name] = Hyper(name, prior, (low, high), bend)
        return name

    def location(self, role: str, default: Normal, bend: float) -> str:
        """Add a hyperparameter of either sign, and return its name."""
        prior = self.choose(role, role, default)
        self.hypers[role] = Hyper(role, prior, prior.span, bend, sum(prior.span) / 2)
        return role
