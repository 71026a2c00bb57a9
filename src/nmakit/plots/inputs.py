"""The arguments of figures: their types, and the results that they select."""

from collections.abc import Sequence
from typing import Annotated, Literal, TypeVar

import pandas as pd

from nmakit.analyses.consistency.check import CheckResult, splits_with_limits
from nmakit.errors import ModelError
from nmakit.fitting import FittedModel
from nmakit.model.bound_model import BoundModel, Pair
from nmakit.network.network import Network
from nmakit.plots.captions import selection_note
from nmakit.results import effects
from nmakit.results.inconsistency import EFFECT
from nmakit.settings.annotations import checked_by
from nmakit.settings.arguments import anything, refusal, several
from nmakit.settings.types import At, Versus
from nmakit.summaries.columns import frame, uninformed
from nmakit.text.labels import comparison_label
from nmakit.text.words import listed, suggestion

_Kind = TypeVar("_Kind")


def _comparisons(name: str, given: object) -> object:
    return given if isinstance(given, str) else several(name, given, anything)


def _table(name: str, given: object) -> object:
    if not hasattr(given, "columns"):
        raise refusal(name, "the frame that the fit's method of this name returns", given)
    return given


GivenTable = Annotated[pd.DataFrame | None, checked_by(_table)]
ComparisonChoice = Annotated[
    Sequence[tuple[str, str]] | Literal["all"] | None, checked_by(_comparisons)
]
"""Pairs of treatments, every pair that the figure can show, or None for its default."""


def require(given: object, kind: type[_Kind], what: str) -> _Kind:
    """A figure's subject, if it is of the `kind` that `what` describes."""
    if not isinstance(given, kind):
        raise ModelError(f"This figure needs {what}, not a {type(given).__name__}.")
    return given


def fit_of(given: object) -> FittedModel:
    """A fit, or a check's consistency model."""
    fit = given.fit if isinstance(given, CheckResult) else given
    return require(fit, FittedModel, "the result of nmakit.fit")


def _network(_name: str, given: object) -> Network:
    """A network, or that which a fit or check analysed."""
    net = fit_of(given).bound.net if isinstance(given, FittedModel | CheckResult) else given
    return require(net, Network, "a network from nmakit.read")


def _check(_name: str, given: object) -> CheckResult:
    return require(given, CheckResult, "the result of nmakit.check_consistency")


FitSubject = Annotated[FittedModel, checked_by(lambda _, given: fit_of(given))]
NetworkSubject = Annotated[Network, checked_by(_network)]
CheckSubject = Annotated[CheckResult, checked_by(_check)]


def require_known(names: Sequence[str], known: Sequence[str], complaint: str) -> None:
    """Refuse an empty list, or a name that is not `known`. `complaint` has a field for the name."""
    for name in names or [""]:
        if name not in known:
            raise ModelError(f"{complaint.format(repr(name))} {suggestion(name, known)}")


def quantity_of(bound: BoundModel, slope: str | bool | None, at: At) -> str:
    """The label of the chosen slope, or EFFECT, as in a table's `quantity` column."""
    estimand = bound.chosen_estimand(slope, at)
    return next((label for label, own in bound.slopes.items() if own == estimand), EFFECT)


def estimates_of(
    fit: FittedModel, quantity: str, versus: Versus, at: At, level: float
) -> pd.DataFrame:
    """The summaries of the effects, or of one slope, with any limits that the data set."""
    estimand = fit.bound.slopes.get(quantity) or fit.bound.point(at)
    return frame(effects.contrast_columns(fit, fit.bound.pairs(versus), estimand, level))


def named_pairs(bound: BoundModel, comparisons: Sequence[Sequence[str]]) -> list[Pair]:
    """The positions of pairs of treatments that are given by name."""
    pairs = all(isinstance(each, tuple | list) and len(each) == 2 for each in comparisons)
    if not comparisons or not pairs or any(str(a) == str(b) for a, b in comparisons):
        raise ModelError(
            f'comparisons must be "all" or a list of pairs such as [("B", "A")], not {comparisons}.'
        )
    return bound.find_pairs(comparisons)


def of_treatments(table: pd.DataFrame, treatments: Sequence[str] | None) -> pd.DataFrame:
    """The rows whose `treatment` is one of these; by default, all."""
    if treatments is None:
        return table
    known = list(table["treatment"].unique())
    require_known(treatments, known, "There is no estimate for {} here.")
    return table[table["treatment"].isin(treatments)]


def splits_on(check: CheckResult, on: str | None) -> pd.DataFrame:
    """The rows of one kind of node-split: by default, that which splits everything."""
    kinds = list(dict.fromkeys(check.splits["on"]))
    if not kinds:
        raise ModelError(f"No comparison was split. {check.skip_reasons.get('node-split', '')}")
    if on is None or (on == "both" and not check.fit.model.covariates):
        on = kinds[0]
    if on not in kinds:
        raise ModelError(f"The splits are on {listed(kinds)}, not on {on!r}.")
    splits = splits_with_limits(check)
    return splits[splits["on"] == on]


def chosen_splits(
    check: CheckResult, splits: pd.DataFrame, comparisons: ComparisonChoice, most: int
) -> tuple[pd.DataFrame, str]:
    """The rows of the chosen comparisons, and a footnote if that is not all of them."""
    if comparisons == "all":
        return splits, ""
    pairs = list(map(frozenset, splits[["treatment", "versus"]].to_numpy()))
    if comparisons is None:
        by_p = splits["p"].mask(uninformed(splits["flag"])).to_numpy().argsort(kind="stable")
        wanted = list(dict.fromkeys(pairs[k] for k in by_p))[:most]
        note = selection_note(len(wanted), len(set(pairs)), "split comparisons", "the smallest p")
    else:
        bound, note = check.fit.bound, ""
        names = bound.net.treatments
        wanted = [frozenset((names[a], names[b])) for a, b in named_pairs(bound, comparisons)]
        if absent := [comparison_label(*sorted(pair)) for pair in wanted if pair not in pairs]:
            raise ModelError(f"The check has no node-split of {listed(absent)}.")
    return splits[[pair in wanted for pair in pairs]], note
