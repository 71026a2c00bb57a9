"""The labels of comparisons, designs, models and covariate values."""

from collections.abc import Iterable, Mapping
from typing import Any

from nmakit.text.natural_order import natural_sort
from nmakit.text.numbers import covariate_value


def comparison_label(treatment: str, versus: str) -> str:
    """Such as "B vs A", for the effect of B against A."""
    return f"{treatment} vs {versus}"


def row_label(row: Mapping[Any, Any]) -> str:
    """The comparison in a row of results, which has a `treatment` and a `versus`."""
    return comparison_label(row["treatment"], row["versus"])


def row_labels(table: Any) -> tuple[str, list[str], str | None]:
    """The heading and labels for a frame's rows, and what they are all against, if anything.

    Rows that share one `versus` are labelled by their treatments alone.
    """
    treatments, versus = list(table["treatment"]), list(table["versus"])
    if len(set(versus)) == 1:
        return "Treatment", treatments, versus[0]
    return "Comparison", list(map(comparison_label, treatments, versus)), None


def design_label(treatments: Iterable[str]) -> str:
    """Such as "A / B / C", for a set of treatments.

    They are in natural order whatever the reference is, so that tables can be joined by design.
    """
    return " / ".join(natural_sort(treatments))


def model_label(name: str) -> str:
    """An inconsistency model in a sentence, such as "the node-split model"."""
    return "Jackson's model" if name == "jackson" else f"the {name} model"


def covariates_label(values: Mapping[str, float | str]) -> str:
    """Such as "age = 61.25, setting = home", for the centre or any other values of covariates."""
    return ", ".join(f"{name} = {covariate_value(value)}" for name, value in values.items())
