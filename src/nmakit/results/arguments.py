"""The arguments `better`, `treatments`, `slope` and `at`, in the model's own terms."""

from nmakit.errors import ModelError
from nmakit.model.bound_model import BoundModel
from nmakit.model.covariates import Estimand
from nmakit.settings.types import At, Treatments
from nmakit.text.words import as_names, suggestion


def direction(better: str) -> int:
    """+1 where higher values are better, and -1 where lower ones are."""
    return {"lower": -1, "higher": 1}[better]


def chosen_treatments(bound: BoundModel, treatments: Treatments) -> list[int]:
    """The positions of the named treatments, as listed; by default all, the reference first."""
    if treatments is None:
        return bound.order
    names = dict.fromkeys(as_names(treatments))
    positions = [bound.find_treatment(name) for name in names]
    if len(positions) < 2:
        raise ModelError("treatments must name at least two different treatments.")
    return positions


def chosen_estimand(bound: BoundModel, slope: str | bool | None, at: At) -> Estimand:
    """The effects `at` some covariates, or the `slope` of that label; True is the only slope."""
    if not slope:
        return bound.point(at)
    if at:
        raise ModelError("A slope is the same at every value of the covariates: leave out at=.")
    known = list(bound.slopes)
    label = known[0] if slope is True and len(known) == 1 else str(slope)
    if label not in known:
        hint = suggestion(label, known) if known else "It has no covariates."
        raise ModelError(f"The model has no slope called {slope!r}. {hint}")
    return bound.slopes[label]
