"""The labels of comparisons, designs and covariate values."""

from collections.abc import Iterable, Mapping

from nmakit.text.natural_order import natural_sort
from nmakit.text.numbers import covariate_value


def comparison_label(treatment: str, versus: str) -> str:
    """Such as "B vs A", for the effect of B against A."""
    return f"{treatment} vs {versus}"


def design_label(treatments: Iterable[str]) -> str:
    """Such as "A / B / C", for a set of treatments.

    They are in natural order whatever the reference is, so that tables can be joined by design.
    """
    return " / ".join(natural_sort(treatments))


def covariates_label(values: Mapping[str, float | str]) -> str:
    """Such as "age = 61.25, setting = home", for the centre or any other values of covariates."""
    return ", ".join(f"{name} = {covariate_value(value)}" for name, value in values.items())
