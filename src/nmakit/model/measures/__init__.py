"""Effect measures. Each file owns a likelihood; the first listed for an outcome is its default."""

from dataclasses import replace

from nmakit.errors import ModelError
from nmakit.model.measures import ordered
from nmakit.model.measures.base import Measure as Measure
from nmakit.model.measures.hazard_ratio import FROM_PERSON_TIME, HAZARD_RATIO
from nmakit.model.measures.mean_difference import MEAN_DIFFERENCE
from nmakit.model.measures.odds_ratio import ODDS_RATIO
from nmakit.model.measures.rate_ratio import RATE_RATIO
from nmakit.model.measures.risk_difference import RISK_DIFFERENCE
from nmakit.model.measures.risk_ratio import RISK_RATIO
from nmakit.model.measures.standardised_difference import STANDARDISED_DIFFERENCE
from nmakit.network.network import Network

MEASURES = (
    ODDS_RATIO,
    RISK_RATIO,
    HAZARD_RATIO,
    RISK_DIFFERENCE,
    RATE_RATIO,
    MEAN_DIFFERENCE,
    STANDARDISED_DIFFERENCE,
    ordered.PROBIT,
    ordered.PROPORTIONAL_ODDS,
)


def choose_measure(net: Network, name: str | None) -> Measure:
    """The measure of this `name` for these data, or else the one they declare, or their default."""
    if name and net.measure and name != net.measure:
        raise ModelError(
            f"The data were read as {net.measure}, so they cannot be fitted as {name}."
        )
    name = name or net.measure
    if net.outcome == "contrast":
        measure = next(each for each in MEASURES if each.name == (name or "MD"))
        return replace(measure, description="normal likelihood on the studies' contrasts")
    if name == "HR" and net.outcome == "rate" and not {"n", "time"} <= net.values.keys():
        return FROM_PERSON_TIME
    outcomes, n = [net.outcome], net.values.get("n")
    if net.outcome == "binary":
        outcomes.append("rate")
    elif net.outcome == "rate" and n is not None and (net.values["events"] <= n).all():
        outcomes.append("binary")
    suitable = [each for outcome in outcomes for each in MEASURES if each.outcome == outcome]
    for measure in suitable:
        if name in (None, measure.name):
            return measure
    names = ", ".join(each.name for each in suitable)
    raise ModelError(f"{name} is not a measure for {net.outcome} data. Use one of {names}.")
