"""The description of a model: everything that the user chose, and nothing from the data."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import partial
from typing import Any

from nmakit.errors import ModelError
from nmakit.model.inconsistency import KINDS, Inconsistency
from nmakit.model.measures import MEASURES
from nmakit.model.priors import Priors
from nmakit.network.network import Network
from nmakit.settings.arguments import Validator, choice, label, of_type, refusal, several
from nmakit.settings.keywords import check_fields
from nmakit.text.words import listed, suggestion

CHOICES = {
    "effects": ("random", "fixed"),
    "interaction": ("common", "exchangeable", "independent", "class"),
    "class_effects": ("exchangeable", "common", "independent"),
    "method": ("ep", "inla", "mcmc"),
}


@dataclass(frozen=True, kw_only=True)
class Model:
    """The keywords of `fit`.

    Attributes:
        reference: The treatment that others are compared with. It anchors common and exchangeable
            slopes, so those need it. Otherwise the most studied treatment serves.
        effects: "random" or "fixed".
        measure: "OR", "RR", "HR", "RD", "IRR", "MD", "SMD" or, for ordered outcomes, "probit".
        covariates: Study-level columns to regress on, numeric or categorical.
        centre: Where effects are reported and compared: a value or a base level, by covariate.
            Baseline risk is "baseline", as a risk, rate or mean.
        interaction: Whether slopes against the reference are "common", "exchangeable",
            "independent", or shared within each "class".
        inconsistency: None, `Jackson`, `NodeSplit`, `UnrelatedMeans` or `DesignByTreatment`.
        priors: `Priors`.
        order: The order of treatments, for models that depend on one. The reference comes first,
            then these, then the rest in natural order.
        classes: A column that gives each treatment's class.
        class_effects: Within a class, effects are "exchangeable", "common" or "independent".
        components: Whether a treatment such as "A + B" has the sum of its components' effects.
        inactive: A component with no effect, such as placebo.
        heterogeneity_by: A study-level column whose groups each have their own tau, or
            "comparator" for studies with and without the reference.
        baseline_risk: Whether to regress on the reference arm's latent linear predictor.
        method: "ep", "inla" or "mcmc".
        seed, draws, chains: For "mcmc". `draws` counts all chains.
    """

    reference: str | None = None
    effects: str = "random"
    measure: str | None = None
    covariates: Sequence[str] = ()
    centre: Mapping[str, float | str] = field(default_factory=dict)
    interaction: str = "common"
    inconsistency: Inconsistency | None = None
    priors: Priors = field(default_factory=Priors)
    order: Sequence[str] = ()
    classes: str | None = None
    class_effects: str = "exchangeable"
    components: bool = False
    inactive: str | None = None
    heterogeneity_by: str | None = None
    baseline_risk: bool = False
    method: str = "ep"
    seed: int = 0
    draws: int = 8000
    chains: int = 4

    def __post_init__(self) -> None:
        check_fields(self, **_CHECKS)
        if self.interaction == "class" and self.classes is None:
            raise ModelError('interaction="class" needs classes=, the column that gives them.')
        if self.components and self.classes is not None:
            raise ModelError("Classes and components both set the treatments' effects: use one.")
        if self.inactive is not None and not self.components:
            raise ModelError("inactive names a component, so it needs components=True.")

    @property
    def shares_slopes(self) -> bool:
        return bool(self.covariates) and self.interaction != "independent"

    @property
    def groups_effects(self) -> bool:
        """Whether classes tie the treatments' effects together."""
        return self.classes is not None and self.class_effects != "independent"

    def restricts(self, on: str) -> bool:
        """Whether it assumes more than consistency of what inconsistency terms `on` modify."""
        on_shared_slopes = self.shares_slopes and on != "effect"
        return on_shared_slopes or self.groups_effects or self.components or self.baseline_risk

    @classmethod
    def from_dict(cls, keywords: Mapping[str, Any]) -> "Model":
        """From the keywords of `fit`, or the plain data of `to_dict`."""
        refuse_unknown(keywords, field_names(cls), "A model")
        return cls(**keywords)

    def to_dict(self) -> dict[str, Any]:
        """Whatever differs from the defaults, as plain data that JSON and TOML can hold."""
        default = Model()
        plain = {name: value for name, value in vars(self).items() if value != vars(default)[name]}
        if "priors" in plain:
            plain["priors"] = self.priors.to_dict()
        if kind := self.inconsistency:
            options = {name: value for name, value in vars(kind).items() if value is not None}
            plain["inconsistency"] = {"model": kind.name, **options}
        return {name: list(v) if isinstance(v, tuple) else v for name, v in plain.items()}


a_model = of_type(Model, "a Model, unless its options are given as keywords")
a_network = of_type(Network, "a network from nmakit.read")


def _name(name: str, given: object) -> str:
    return str(label(name, given))


def _names(name: str, given: object) -> tuple[str, ...]:
    return tuple(dict.fromkeys(several(name, given, _name)))


def a_measure(name: str, given: object) -> str:
    spelt = {each.lower(): each for each in MEASURES}
    return choice(name, spelt.get(str(given).lower(), given), MEASURES)


def _priors(name: str, given: object) -> Priors:
    if isinstance(given, Mapping):
        return Priors.from_dict(dict(given))
    if not isinstance(given, Priors):
        raise refusal(name, "Priors(tau=...) or the like", given)
    return given


def _inconsistency(name: str, given: object) -> Inconsistency:
    if isinstance(given, Inconsistency):
        return given
    if not isinstance(given, str | Mapping):
        raise refusal(name, "a model such as Jackson() or NodeSplit(a, b)", given)
    options = {"model": given} if isinstance(given, str) else dict(given)
    kind = KINDS.get(str(options.pop("model", "")))
    if kind is None:
        raise ModelError(f"The inconsistency model must be one of {tuple(KINDS)}, not {given!r}.")
    refuse_unknown(options, field_names(kind), f"The {kind.name} model")
    try:
        return kind(**options)
    except TypeError:
        raise ModelError(f"The {kind.name} model needs its two treatments, a and b.") from None


_CHECKS: dict[str, Validator] = {
    **{name: partial(choice, choices=choices) for name, choices in CHOICES.items()},
    "reference": _name,
    "inactive": _name,
    "covariates": _names,
    "order": _names,
    "measure": a_measure,
    "priors": _priors,
    "inconsistency": _inconsistency,
}


def field_names(kind: Any) -> list[str]:
    return [each.name for each in fields(kind)]


def refuse_unknown(given: Iterable[str], known: Sequence[str], subject: str) -> None:
    if unknown := [name for name in given if name not in known]:
        hint = suggestion(str(unknown[0]), known)
        raise ModelError(f"{subject} has no option {listed(unknown)}. {hint}")
