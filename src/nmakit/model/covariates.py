"""Study-level covariates: their centres and spreads, and their columns in the regression.

Baseline risk is one too. It is given and shown as a risk, rate or mean, and held on the link scale.
"""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from nmakit.arrays import Floats
from nmakit.errors import DataError, ModelError
from nmakit.model.measures import Measure
from nmakit.model.parameters import Role
from nmakit.network.network import Network
from nmakit.network.study_values import by_study, same_value
from nmakit.text.natural_order import natural_sort
from nmakit.text.words import listed

_NUMBER = re.compile(r"[-+]?\d+([.,]\d+)?")

_IN_RANGE = {"risk": "between 0 and 1, such as 0.15 for 15%", "rate": "above 0", "mean": "finite"}


@dataclass(frozen=True)
class Covariate:
    """A study-level covariate, as the data and the user's centre define it.

    Attributes:
        centre: Where effects are reported: a number, or the base category.
        sd: Its SD over the studies, or 1 if it is categorical.
        categories: Those of a categorical one.
        mean: A numeric one's mean over the studies, which is the centre unless the user moves it.
    """

    name: str
    centre: float | str
    sd: float
    categories: tuple[str, ...] = ()
    mean: float = 0.0

    @property
    def remoteness(self) -> float:
        """How many SDs the centre lies from the studies."""
        return 0.0 if self.categories else abs(float(self.centre) - self.mean) / self.sd

    @property
    def title(self) -> str:
        """What its values are called in text."""
        return self.name

    @property
    def slope_unit(self) -> str:
        """What its slope is per unit of."""
        return self.name

    def checked(self, value: Any) -> float | str:
        """A value that a user gave, as this covariate's type."""
        if self.categories:
            if str(value) not in self.categories:
                raise ModelError(
                    f"{self.name} has the levels {listed(self.categories)}, not {value!r}."
                )
            return str(value)
        try:
            number = float(value)
        except (TypeError, ValueError):
            number = math.nan
        if not math.isfinite(number):
            raise ModelError(f"{self.name} is numeric, so it cannot be {value!r}.")
        # Variances grow with the square of the distance, and a float has 16 digits.
        if abs(number - self.mean) > 1e6 * self.sd:
            raise ModelError(
                f"{self.name} cannot be {number:g}: that is over a million SDs from its mean in "
                f"the studies, {self.mean:g}."
            )
        return number

    def _slope_categories(self, *, with_base: bool) -> list[str | None]:
        """The category that each of its slopes is for: just None, if it is numeric."""
        return [each for each in self.categories if with_base or each != self.centre] or [None]

    def slopes(self) -> dict[str, "CovariateSlope"]:
        """Its slopes by label: one if it is numeric, or else one for each category but the base."""
        slopes = (CovariateSlope(self.name, x) for x in self._slope_categories(with_base=False))
        return {slope.label: slope for slope in slopes}

    def regressors(self, *, symmetric: bool, centred: bool) -> list["Regressor"]:
        """Its regressors. `symmetric` gives the base category one too, so that none is special."""
        return [Regressor(self, x, centred) for x in self._slope_categories(with_base=symmetric)]


@dataclass(frozen=True)
class CovariateSlope:
    """The change per unit of a covariate, or from its base category to `category`."""

    covariate: str
    category: str | None = None

    @property
    def label(self) -> str:
        """Such as "age" or "setting[home]"."""
        return self.covariate if self.category is None else f"{self.covariate}[{self.category}]"


Estimand = Mapping[str, float | str] | CovariateSlope
"""What is asked of an effect: its value at these covariates, or one of its slopes."""


@dataclass(frozen=True)
class Regressor:
    """One multiplier of slopes: a numeric covariate, or the indicator of a `category`.

    A `centred` regressor is 0 at the centre, even if it is the base category's own indicator. The
    others ignore the centre, which then changes no result: a numeric one is 0 at its mean.
    """

    covariate: Covariate
    category: str | None
    centred: bool

    @property
    def label(self) -> str:
        return CovariateSlope(self.covariate.name, self.category).label

    def at(self, values: Any) -> Floats:
        """Its value at these values of the covariate."""
        centre = self.covariate.centre
        if self.category is None:
            origin = centre if self.centred else self.covariate.mean
            return np.asarray(values - origin, dtype=float)
        indicator: Floats = np.asarray(values == self.category, dtype=float)
        return indicator - float(self.centred and self.category == centre)

    def weight(self, estimand: Estimand) -> float:
        if not isinstance(estimand, CovariateSlope):
            return float(self.at(estimand[self.covariate.name]))
        if estimand.covariate != self.covariate.name:
            return 0.0
        if self.category is None:
            return 1.0
        return float(self.at(estimand.category) - self.at(self.covariate.centre))


def define_covariate(net: Network, name: str, centre: Any) -> Covariate:
    """The covariate in a column of the data, with the user's `centre` unless that is None."""
    if name == Role.EFFECT:
        raise ModelError(
            f"Results tell an effect from a slope by the name {name!r}, so no covariate can have "
            "it: rename that column."
        )
    values = by_study(net, name)
    if same_value(values, values[0]).all():
        value = values[0] if values.dtype == object else f"{values[0]:.10g}"
        raise ModelError(
            f"{name} is {value} in every study. It does not vary, so no slope can be estimated."
        )
    if values.dtype != object:
        mean = float(values.mean())
        covariate = Covariate(name, mean, float(values.std(ddof=1)), mean=mean)
    else:
        _refuse_stray_text(net, name, values)
        categories = tuple(natural_sort(set(values)))
        covariate = Covariate(name, categories[0], 1.0, categories)
    return covariate if centre is None else replace(covariate, centre=covariate.checked(centre))


def _refuse_stray_text(net: Network, name: str, values: NDArray[Any]) -> None:
    numeric = np.array([_NUMBER.fullmatch(value) is not None for value in values])
    if numeric.mean() >= 0.5 and not numeric.all():
        cells = listed(f"{values[s]!r} in {net.studies[s]}" for s in np.flatnonzero(~numeric))
        raise DataError(f"{name} is mostly numbers, but has text: {cells}. Enter plain numbers.")


class BaselineRisk(float):
    """A risk, rate or mean that keeps its `link` value, which a risk near 1 would round away."""

    link: float

    @classmethod
    def given(cls, measure: Measure, value: Any, *, ends: bool = False) -> Self:
        """From a number that a user gave. `ends` allows a risk of 0 or 1 where the link does."""
        quantity, (low, high) = measure.quantity, measure.natural_range
        try:
            risk = cls(value)
        except (TypeError, ValueError):
            raise ModelError(f"The baseline is a {quantity}, so it cannot be {value!r}.") from None
        with np.errstate(all="ignore"):
            risk.link = float(measure.link(np.array([risk]))[0])
        at_end = ends and risk in (low, high) and math.isfinite(risk.link)
        if not (low < risk < high or at_end):
            raise ModelError(
                f"The baseline is a {quantity}, so it must be {_IN_RANGE[quantity]}, not {risk:g}."
            )
        return risk

    @classmethod
    def from_link(cls, measure: Measure, link: float) -> Self:
        with np.errstate(over="ignore"):
            risk = cls(measure.inverse_link(np.array([link]))[0])
        risk.link = link
        return risk


@dataclass(frozen=True, kw_only=True)
class BaselineRiskCovariate(Covariate):
    """Baseline risk as a covariate, whose values are `BaselineRisk`s.

    Its `mean`, its `sd` and its slope are on the link scale.

    Attributes:
        scale: The outcome's scale, which takes the place of an SD between studies.
        timed: Whether the data have follow-up times.
    """

    measure: Measure
    scale: float
    timed: bool

    @property
    def remoteness(self) -> float:
        return abs(on_link_scale(self.centre) - self.mean) / self.scale

    @property
    def title(self) -> str:
        period = " in one unit of time" if self.timed and self.measure.risk_by_time else ""
        return f"{self.name} {self.measure.quantity}{period}"

    @property
    def slope_unit(self) -> str:
        return f"{self.name} {self.measure.link_scale}"

    def checked(self, value: Any) -> BaselineRisk:
        if isinstance(value, BaselineRisk):
            return value
        if value == self.centre:
            return self.checked(self.centre)
        risk = BaselineRisk.given(self.measure, value, ends=True)
        # The limit on any covariate's distance from the studies.
        Covariate(self.name, self.mean, self.scale, mean=self.mean).checked(risk.link)
        return risk


def on_link_scale(value: float | str) -> float:
    """The linear predictor of a baseline risk, as a `BoundModel.point` holds one."""
    assert isinstance(value, BaselineRisk)
    return value.link
