"""Prior distributions, as values that print as text such as "uniform(0, 5)"."""

import math
from dataclasses import dataclass, field, fields
from typing import ClassVar

import numpy as np
from scipy.special import stdtrit

from nmakit.arrays import Floats
from nmakit.errors import ModelError
from nmakit.settings.arguments import LARGEST, positive_number, real_number

# The search for a posterior starts where the prior leaves out about this much of each tail.
_TAIL = 1e-5
_NORMAL_SPAN = 4.5
# A prior's width over its distance from 0. This leaves six of a float's digits for its shape.
_NARROWEST = 1e-10


@dataclass(frozen=True)
class Distribution:
    """A prior distribution. Subclasses' positional fields are its parameters.

    Attributes:
        name, measures: A published prior's name, and the effect measures for which it holds.
        positive: The parameters that must be above 0.
        logarithmic: Whether the parameters describe the logarithm of the value.
        truncated: Whether its support is just its `span`.
    """

    name: str = field(default="", kw_only=True, repr=False)
    measures: tuple[str, ...] = field(default=(), kw_only=True, repr=False)

    positive: ClassVar[tuple[str, ...]] = ()
    logarithmic: ClassVar[bool] = False
    truncated: ClassVar[bool] = False

    def __post_init__(self) -> None:
        for parameter, value in self.parameters.items():
            check = positive_number if parameter in self.positive else real_number
            name = f"The {parameter} of the prior {type(self).__name__}"
            check(name, value)
            if self.logarithmic and parameter not in self.positive:
                real_number(name, value, -math.log(LARGEST), math.log(LARGEST))
        self._check_range(*self.span)

    def _check_range(self, low: float, high: float) -> None:
        if high - low < max(_NARROWEST * max(abs(low), abs(high)), 1 / LARGEST):
            raise ModelError(f"The prior {self.text()} is too narrow to compute with. Widen it.")

    @property
    def parameters(self) -> dict[str, float]:
        return {each.name: getattr(self, each.name) for each in fields(self) if not each.kw_only}

    @property
    def support(self) -> tuple[float, float]:
        return self.span if self.truncated else (0.0, math.inf)

    @property
    def span(self) -> tuple[float, float]:
        """Where nearly all of the prior lies."""
        raise NotImplementedError

    def log_density(self, value: Floats) -> Floats:
        """The log density up to a constant, inside the support."""
        raise NotImplementedError

    def text(self, digits: int | None = None) -> str:
        """What `parse` reads back: exactly, unless rounded to significant `digits`."""
        numbers = (float(f"{x:.{digits}g}" if digits else x) for x in self.parameters.values())
        return f"{type(self).__name__}({', '.join(repr(x).removesuffix('.0') for x in numbers)})"

    def __str__(self) -> str:
        return f"{self.text(4)} [{self.name}]" if self.name else self.text(4)


@dataclass(frozen=True)
class Normal(Distribution):
    """The normal distribution, as a prior for an effect, a slope or a mean.

    Attributes:
        mean: Its mean, on the link scale (such as the log odds ratio).
        sd: Its standard deviation, not a variance or a precision. BUGS's `dnorm(0, 0.0001)` is
            `Normal(0, 100)`.
    """

    mean: float
    sd: float
    positive = ("sd",)

    @property
    def support(self) -> tuple[float, float]:
        return -math.inf, math.inf

    @property
    def span(self) -> tuple[float, float]:
        return self.mean - _NORMAL_SPAN * self.sd, self.mean + _NORMAL_SPAN * self.sd

    def log_density(self, value: Floats) -> Floats:
        return -0.5 * ((value - self.mean) / self.sd) ** 2


@dataclass(frozen=True)
class Uniform(Distribution):
    """The uniform distribution, as a prior for a standard deviation (SD) or a cut point's gap.

    The prior is on the SD itself, such as tau, and not on a variance or a precision.

    Attributes:
        low, high: The least and the greatest value. For an SD, `low` is 0 or more.
    """

    low: float
    high: float
    truncated = True

    def _check_range(self, low: float, high: float) -> None:
        if low >= high:
            raise ModelError(f"Uniform needs low below high, not {low} and {high}.")
        super()._check_range(low, high)

    @property
    def span(self) -> tuple[float, float]:
        return self.low, self.high

    def log_density(self, value: Floats) -> Floats:
        return np.zeros_like(value)


@dataclass(frozen=True)
class HalfNormal(Distribution):
    """The positive half of a normal with mean 0, as a prior for a standard deviation (SD).

    The prior is on the SD itself, such as tau, and not on a variance or a precision.

    Attributes:
        scale: The SD of the whole normal, not its variance or precision. The prior's median is
            0.67 times this, and 95% of it lies below 1.96 times this.
    """

    scale: float
    positive = ("scale",)

    @property
    def span(self) -> tuple[float, float]:
        return 0.0, _NORMAL_SPAN * self.scale

    def log_density(self, value: Floats) -> Floats:
        return -0.5 * (value / self.scale) ** 2


@dataclass(frozen=True)
class HalfCauchy(Distribution):
    """The positive half of a Cauchy, as a heavy-tailed prior for a standard deviation (SD).

    The prior is on the SD itself, such as tau, and not on a variance or a precision.

    Attributes:
        scale: Its median. The prior is cut at 10,000 times this.
    """

    scale: float
    positive = ("scale",)
    truncated = True

    @property
    def span(self) -> tuple[float, float]:
        """The range up to where 0.006% is left. No amount of widening would exhaust this tail."""
        return 0.0, 1e4 * self.scale

    def log_density(self, value: Floats) -> Floats:
        return -np.log1p((value / self.scale) ** 2)


@dataclass(frozen=True)
class Exponential(Distribution):
    """The exponential distribution, as a prior for a standard deviation (SD).

    The prior is on the SD itself, such as tau, and not on a variance or a precision.

    Attributes:
        rate: The reciprocal of its mean.
    """

    rate: float
    positive = ("rate",)

    @classmethod
    def penalised_complexity(cls, above: float, probability: float) -> "Exponential":
        """The prior under which the SD exceeds `above` with this `probability`."""
        if real_number("above", above) <= 0 or not 0 < real_number("probability", probability) < 1:
            raise ModelError("That prior needs a limit above 0 and a probability between 0 and 1.")
        return cls(-math.log(probability) / above)

    @property
    def span(self) -> tuple[float, float]:
        return 0.0, -math.log(_TAIL) / self.rate

    def log_density(self, value: Floats) -> Floats:
        return -self.rate * value


@dataclass(frozen=True)
class LogNormal(Distribution):
    """The log-normal distribution, as a prior for a standard deviation (SD).

    Published priors are mostly for the log of the variance: give those to `on_variance`.

    Attributes:
        mean: The mean of log(SD).
        sd: The standard deviation of log(SD), not its variance or precision.
    """

    mean: float
    sd: float
    positive = ("sd",)
    logarithmic = True

    @classmethod
    def on_variance(cls, mean: float, sd: float) -> "LogNormal":
        """From the mean and sd of log(SD squared), as empirical priors are published."""
        return cls(mean / 2, sd / 2)

    @property
    def span(self) -> tuple[float, float]:
        low, high = Normal(self.mean, self.sd).span
        return math.exp(max(low, -300)), math.exp(min(high, 300))

    def log_density(self, value: Floats) -> Floats:
        log = np.log(value)
        return -0.5 * ((log - self.mean) / self.sd) ** 2 - log


@dataclass(frozen=True)
class LogT(Distribution):
    """A prior for a standard deviation (SD) whose logarithm has Student's t distribution.

    Published priors are mostly for the log of the variance: give those to `on_variance`.

    Attributes:
        location: The median of log(SD).
        scale: The scale of log(SD), which is like an SD and is not a variance or a precision.
        df: The degrees of freedom.
    """

    location: float
    scale: float
    df: float
    positive = ("scale", "df")
    logarithmic = True

    @classmethod
    def on_variance(cls, location: float, scale: float, df: float) -> "LogT":
        """From the distribution of log(SD squared), as empirical priors are published."""
        return cls(location / 2, scale / 2, df)

    truncated = True

    @property
    def span(self) -> tuple[float, float]:
        """The range within a factor of 100,000 or so of the median, as the tails never run out."""
        width = min(-float(stdtrit(self.df, _TAIL / 1000)) * self.scale, 12.0)
        return math.exp(self.location - width), math.exp(self.location + width)

    def log_density(self, value: Floats) -> Floats:
        log = np.log(value)
        square = ((log - self.location) / self.scale) ** 2
        return -(self.df + 1) / 2 * np.log1p(square / self.df) - log
