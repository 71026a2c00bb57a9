"""The commands that invent trials: one network, or many to find the power of the check."""

from collections.abc import Callable
from typing import Any

import click

import nmakit
from nmakit.cli import console
from nmakit.cli.analyses import CONSISTENT
from nmakit.cli.framework import as_json, command, csv_output, outputs
from nmakit.documents.blocks import Document
from nmakit.reporting.analysis import Analysis

Decorator = Callable[[Callable[..., None]], Callable[..., None]]

_SHAPE = {
    "studies": (int, "How many studies (30)."),
    "treatments": (int, "How many treatments (5)."),
    "outcome": (str, "binary (the default), rate, continuous, ordered or contrast."),
    "multi_arm": (float, "The share of studies with three or four arms (0.15)."),
    "patients": (int, "The median size of an arm (100)."),
    "categories": (int, "How many categories an ordered outcome has (3)."),
    "baseline": (float, "The typical risk, rate or mean under the reference."),
    "baseline_sd": (float, "Its SD between studies, on the link scale."),
    "baseline_slope": (float, "The change in every effect per unit of that baseline."),
}
_SPREADS = {
    "tau": (float, "The true SD of effects between studies."),
    "kappa": (float, "The true SD of inconsistency between designs."),
}
_BY_TREATMENT = {"effects": "effect", "slope": "slope"}
_BY_PAIR = {"inconsistency": "effect", "slope_inconsistency": "slope"}


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _all_of(options: list[Decorator]) -> Decorator:
    def decorate(function: Callable[..., None]) -> Callable[..., None]:
        for option in reversed(options):
            function = option(function)
        return function

    return decorate


def _single(table: dict[str, tuple[Any, str]]) -> list[Decorator]:
    return [click.option(_flag(k), type=kind, help=text) for k, (kind, text) in table.items()]


_departures = _all_of(
    _single(_SPREADS)
    + [
        click.option(
            _flag(name),
            type=(str, str, float),
            multiple=True,
            metavar="A B AMOUNT",
            help=f"Add this to the {what} of A against B, in studies with both. Repeatable.",
        )
        for name, what in _BY_PAIR.items()
    ]
)
_truths = _all_of(
    _single(_SHAPE)
    + [
        click.option(
            _flag(what),
            name,
            multiple=True,
            metavar="[TREATMENT=]VALUE",
            help=f"The true {what} of all treatments, or of one. Repeatable.",
        )
        for name, what in _BY_TREATMENT.items()
    ]
)


def _chosen(given: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in given.items() if value not in (None, ())}


def _truth(given: dict[str, Any]) -> dict[str, Any]:
    keywords = _chosen(given)
    for name in keywords.keys() & _BY_PAIR:
        keywords[name] = {(a, b): amount for a, b, amount in keywords[name]}
    for name in keywords.keys() & _BY_TREATMENT:
        split = [text.rpartition("=") for text in keywords[name]]
        values = {treatment: click.FLOAT(value) for treatment, _, value in split}
        if "" in values and len(split) > 1:
            raise click.UsageError(f"Give one {_flag(_BY_TREATMENT[name])} for all, or name each.")
        keywords[name] = values.get("", values)
    return keywords


@command(
    "read", "model.reference", "model.measure", "model.covariates", "model.seed", required=False
)
@_truths
@_departures
@csv_output
def simulate(analysis: Analysis, path: str | None, **given: Any) -> None:
    """Simulate a network of trials, as CSV.

    With FILE, its studies, arms and sizes are kept. Effects and SDs are on the link scale.
    """
    from nmakit.documents.formats.data import as_csv

    model = analysis.settings("model")
    covariate, *others = model.pop("covariates", [None])
    if others:
        raise click.UsageError("A simulation has one --covariate at most.")
    if analysis.read and not analysis.file:
        raise click.UsageError("The options for reading need a FILE.")
    like = analysis.to_network() if analysis.file else None
    net = nmakit.simulate(like, covariate=covariate, **model, **_truth(given))
    console.tell(net.notes)
    console.save_or_print(as_csv(net.to_frame()), path, analysis.inputs)


@command("read", "model", "report.jobs", "report.title", without=CONSISTENT)
@click.option(
    "--size",
    type=float,
    multiple=True,
    help="Direct less indirect, on the link scale: 0.5 for log ratios by default. Repeatable.",
)
@click.option(
    "--pair", "pairs", nargs=2, multiple=True, metavar="A B", help="Only this one. Repeatable."
)
@click.option("--slope", metavar="COVARIATE", help="Plant it in this slope, and not in the effect.")
@click.option("--simulations", type=int, metavar="N", help="How many for each row (100).")
@as_json
@outputs
def power(analysis: Analysis, as_json: bool, **given: Any) -> None:
    """Find how often the check would detect an inconsistency."""
    from nmakit.reporting import documents

    def make() -> Document:
        net, model, request = analysis.to_network(), analysis.to_model(), analysis.to_request()
        table = nmakit.power(net, model, seed=model.seed, jobs=request.jobs, **_chosen(given))
        return documents.of_power(nmakit.fit(net, model), table)

    console.present(analysis, make, as_json)


COMMANDS = (simulate, power)
