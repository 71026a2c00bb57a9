"""What an effect measure must provide, and what the count likelihoods have in common."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import ClassVar, Self

import numpy as np
from scipy.special import xlogy

from nmakit.arrays import Bools, Floats, Ints
from nmakit.engine.latent_model import Likelihood
from nmakit.model.measures.bugs import ArmCode
from nmakit.network.network import Network
from nmakit.notes import Note


@dataclass(frozen=True, eq=False)
class ArmEstimates:
    """Arm results on the link scale: normal observations, or a first guess for a `likelihood`.

    `patient_variance` gives the outcome's own spread, where effects are in its units.
    `covariance` has an (arms, arms) matrix, by position, for each study whose errors no arm
    variances describe.
    """

    y: Floats
    variance: Floats
    likelihood: Likelihood | None = None
    patient_variance: Floats | None = None
    notes: tuple[Note, ...] = ()
    covariance: Mapping[int, Floats] = field(default_factory=dict)


def normal_code(arms: ArmEstimates) -> ArmCode:
    lines = (
        "y[i,k] ~ dnorm(eta[i,k], pow(se[i,k], -2))",
        "dev[i,k] <- pow((y[i,k] - eta[i,k]) / se[i,k], 2)",
    )
    return ArmCode(lines, {"y": arms.y, "se": np.sqrt(arms.variance)})


Bounds = Callable[[Network], tuple[Bools, Bools]]


@dataclass(frozen=True)
class Measure:
    """
    Attributes:
        outcome: The kind of arm data that it applies to.
        description: The likelihood and link, in words.
        ratio: Whether effects are logs of ratios.
        unitless: Whether the scale s of the default priors is 1.
        observe: The arms of a network that has arm-level studies only.
        bugs: The likelihood of those arms in the BUGS language.
        inverse_link: From a linear predictor to a risk, rate or mean.
        bounds: For each arm, whether its data bound its linear predictor from below, and from
            above. None where they always do.
    """

    name: str
    title: str
    outcome: str
    description: str
    ratio: bool
    unitless: bool
    observe: Callable[[Network], ArmEstimates]
    bugs: Callable[[ArmEstimates], ArmCode]
    link: Callable[[Floats], Floats]
    inverse_link: Callable[[Floats], Floats]
    bounds: Bounds | None = None


@dataclass(frozen=True, eq=False)
class Counts:
    """A likelihood for `events` out of `size`: patients, or person-time."""

    events: Floats
    size: Floats

    ceiling: ClassVar[float] = np.inf
    uses_hypers: ClassVar[bool] = False

    def __len__(self) -> int:
        return len(self.events)

    def take(self, rows: Ints) -> Self:
        return type(self)(*(getattr(self, each.name)[rows] for each in fields(self)))


@dataclass(frozen=True, eq=False)
class Binomial(Counts):
    """Fitted values are risks."""

    @cached_property
    def saturated(self) -> Floats:
        return self._at(self.events / self.size)

    def _at(self, risk: Floats) -> Floats:
        return np.asarray(xlogy(self.events, risk) + xlogy(self.size - self.events, 1 - risk))

    def deviance(self, fitted: Floats) -> Floats:
        return 2 * (self.saturated - self._at(np.clip(fitted, 1e-300, 1 - 1e-16)))

    @property
    def smoothed_risk(self) -> Floats:
        """Never 0 or 1. It only starts the iteration, and is no continuity correction."""
        return np.clip(self.events, 0.4, self.size - 0.4) / self.size


def binomial_bounds(net: Network) -> tuple[Bools, Bools]:
    return net.values["events"] != 0, net.values["events"] != net.values["n"]


def event_bounds(net: Network) -> tuple[Bools, Bools]:
    return net.values["events"] != 0, np.ones(len(net.study), dtype=bool)
