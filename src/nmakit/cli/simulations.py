"""The commands that invent trials: one network, or many to find the power of the check."""

from typing import TYPE_CHECKING, Any

import click

import nmakit
from nmakit.cli import console
from nmakit.cli.framework import command, csv_output, document_command

if TYPE_CHECKING:
    from nmakit.documents.blocks import Document
    from nmakit.reporting.analysis import Analysis


# These four are taken as the model's, so that an example's suggestions apply to them.
@command(
    *("read", "simulate", "model.reference", "model.measure", "model.covariates", "model.seed"),
    without=["simulate.reference", "simulate.measure", "simulate.covariate", "simulate.seed"],
    required=False,
)
@csv_output
def simulate(analysis: "Analysis", path: str | None, **given: Any) -> None:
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
    net = nmakit.simulate(like, covariate=covariate, **model, **given)
    console.tell(net.notes)
    console.save_or_print(as_csv(net.to_frame()), path, analysis.inputs)


@document_command(
    "read", "model", "power", "report.jobs", "report.title", without=["inconsistency"]
)
def power(analysis: "Analysis", **given: Any) -> "Document":
    """Find how often the check would detect an inconsistency."""
    from nmakit.reporting import documents

    net, model, request = analysis.to_network(), analysis.to_model(), analysis.to_request()
    table = nmakit.power(net, model, seed=model.seed, jobs=request.jobs, **given)
    return documents.of_power(nmakit.fit(net, model), table)
