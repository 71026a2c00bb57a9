"""Baseline risk is given and shown as a risk, rate or mean. Models hold it on the link scale."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from nmakit.errors import ModelError
from nmakit.model.covariates import Covariate
from nmakit.model.measures import Measure

_IN_RANGE = {"risk": "between 0 and 1, such as 0.15 for 15%", "rate": "above 0", "mean": "finite"}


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
