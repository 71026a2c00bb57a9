"""The settings of a simulated network, and of a study of the consistency check's power."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from msgspec import Meta

from nmakit.settings.annotations import about, as_data, checked_by
from nmakit.settings.arguments import anything, of_type, real_number, refusal, several
from nmakit.settings.declarations import Options
from nmakit.settings.model import ChosenMeasure, Reference
from nmakit.settings.types import Seed


def _pair(name: str, value: object) -> tuple[Any, ...]:
    if len(pair := several(name, value)) != 2:
        raise refusal(name, 'a pair of treatments, such as ("A", "B")', value)
    return pair


def _by_pair(name: str, value: Any) -> Mapping[tuple[Any, ...], float]:
    """Flags and JSON have no pairs as keys, so they give a list of (a, b, amount)."""
    if isinstance(value, list) and all(isinstance(row, tuple | list) and row for row in value):
        value = {_pair(name, row[:-1]): row[-1] for row in value}
    if not isinstance(value, Mapping):
        raise refusal(name, 'a mapping such as {("A", "B"): 0.5}', value)
    return {_pair(f"Each key of {name}", k): real_number(name, v) for k, v in value.items()}


SimulatedOutcome = Literal["binary", "rate", "continuous", "ordered", "contrast"]
ByTreatment = float | Sequence[float] | Mapping[str, float]
ByPair = Mapping[tuple[str, str], float]
# The check needs the number of treatments, so `simulate` makes it.
_TrueValues = Annotated[ByTreatment | None, checked_by(anything)]
_BY_TREATMENT = "[TREATMENT=]VALUE"
_Amounts = Annotated[
    ByPair | None, checked_by(_by_pair), as_data(Sequence[tuple[str, str, float]] | None)
]
_Sd = Annotated[float, Meta(ge=0)]
# A random network is drawn from a table of studies by treatments, which these keep to 400 MB.
_StudyCount = Annotated[int, Meta(ge=1, le=100_000)]
_TreatmentCount = Annotated[int, Meta(ge=2, le=500)]
_Share = Annotated[float, Meta(ge=0, le=1)]
_ArmSize = Annotated[int, Meta(ge=2, le=10**9)]
_CategoryCount = Annotated[int, Meta(ge=2, le=100)]

RANDOM_NETWORK: dict[str, Any] = {
    "studies": 30,
    "treatments": 5,
    "outcome": "binary",
    "multi_arm": 0.15,
    "patients": 100,
    "categories": 3,
}
"""The shape of a network that is not copied from another, unless the keywords say otherwise."""


def _shape(name: str, what: str) -> Meta:
    return about(f"{what}, in a random network. Default: {RANDOM_NETWORK[name]}.")


@dataclass(frozen=True, kw_only=True)
class SimulationOptions(Options):
    """The keywords of `simulate`. None leaves a value to the network or fit that is copied."""

    studies: Annotated[_StudyCount | None, _shape("studies", "How many studies")] = None
    treatments: Annotated[_TreatmentCount | None, _shape("treatments", "How many treatments")] = (
        None
    )
    outcome: Annotated[SimulatedOutcome | None, _shape("outcome", "The kind of data")] = None
    multi_arm: Annotated[_Share | None, _shape("multi_arm", "The share with 3 or 4 arms")] = None
    patients: Annotated[_ArmSize | None, _shape("patients", "The median size of an arm")] = None
    categories: Annotated[_CategoryCount | None, _shape("categories", "Ordered categories")] = None
    measure: ChosenMeasure = None
    reference: Reference = None
    effects: Annotated[
        _TrueValues,
        about("The true effects (evenly from 0 to -0.5 units).", _BY_TREATMENT, flag="effect"),
    ] = None
    tau: Annotated[_Sd | None, about("The true SD of effects between studies (0.2 units).")] = None
    covariate: Annotated[
        str | bool | None,
        checked_by(of_type(str | bool, "a column's name, or True")),
        about('A numeric column, or a new standard normal one ("x" for True).', "COLUMN"),
    ] = None
    slope: Annotated[
        _TrueValues,
        about("The change in effects per unit of the covariate, from its mean.", _BY_TREATMENT),
    ] = None
    baseline: Annotated[float | None, about("The reference's typical risk, rate or mean.")] = None
    baseline_sd: Annotated[_Sd | None, about("That baseline's SD between studies.")] = None
    baseline_slope: Annotated[
        float | None, about("The change in every effect per unit of that baseline.")
    ] = None
    kappa: Annotated[_Sd, about("The true SD of inconsistency between designs.")] = 0.0
    inconsistency: Annotated[
        _Amounts,
        about("Add this to the effect of A against B, in studies with both.", "A B AMOUNT"),
    ] = None
    slope_inconsistency: Annotated[
        _Amounts, about("Add this to the slope of A against B, in studies with both.", "A B AMOUNT")
    ] = None
    seed: Seed = 0


@dataclass(frozen=True, kw_only=True)
class PowerOptions(Options):
    """The keywords of `power` that say what to plant."""

    size: Annotated[
        Sequence[float] | None,
        about(
            "Direct less indirect, on the link scale. By default half the outcome's scale (0.5 for "
            "log ratios), and for a slope that much per SD of the covariate."
        ),
    ] = None
    pairs: Annotated[
        Sequence[Annotated[tuple[str, str], checked_by(_pair)]] | None,
        about(
            "The comparisons to make inconsistent; by default all on a loop.", "A B", flag="pair"
        ),
    ] = None
    slope: Annotated[
        str | None, about("Plant it in this slope, and not in the effect.", "COVARIATE")
    ] = None
    simulations: Annotated[
        int,
        Meta(ge=1, le=100_000),  # Power then has an error of 0.002 at most.
        about("How many simulations for each row."),
    ] = 100
