"""The commands that hand a fit, or an example, to other programs."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

import nmakit
from nmakit.cli import console
from nmakit.cli.analyses import FITTING, fitted
from nmakit.cli.framework import command, csv_output, program
from nmakit.notes import Note

if TYPE_CHECKING:
    from nmakit.reporting.analysis import Analysis

_WHOLE = click.IntRange(min=1)


def _reading(fit: "nmakit.Fit") -> Note:
    return Note("reading", f"Read {fit.net.as_read}")


@command(*FITTING, without=["method", "draws"])
@click.option("-o", "--output", "folder", required=True, metavar="FOLDER", help="Where to write.")
@click.option("--burn-in", type=_WHOLE, metavar="N", help="Iterations to discard in each chain.")
@click.option("--iterations", type=_WHOLE, metavar="N", help="Iterations after those.")
@click.option("--thin", type=_WHOLE, metavar="N", help="Keep one in every N.")
def export(analysis: "Analysis", folder: str, **run: int | None) -> None:
    """Write the model as JAGS code, with data and initial values."""
    fit = fitted(analysis)
    settings = {name: value for name, value in run.items() if value is not None}
    files = fit.to_jags(chains=fit.model.chains, **settings).files()
    console.tell([_reading(fit), *fit.notes])
    console.save({Path(folder, k): text.encode() for k, text in files.items()}, analysis.inputs)


@command(*FITTING, "report.at", "report.baseline", "report.time")
@csv_output
def draws(analysis: "Analysis", path: str | None) -> None:
    """Write joint posterior draws as CSV, for an economic model.

    They are on the link scale. With --baseline they are each treatment's risk, rate or mean.
    Here --draws is 10,000 by default.
    """
    from nmakit.analyses.spreadsheet_draws import spreadsheet_draws
    from nmakit.documents.formats.data import as_csv
    from nmakit.reporting.sections.model import priors_text
    from nmakit.review import OutcomeResults

    fit, request = fitted(analysis), analysis.to_request()
    results = OutcomeResults(fit, request)
    if request.baseline is None:
        what = f"Effects are {results.scale.link}s against {fit.reference}"
    else:
        what = f"The baseline under {fit.reference} is {request.baseline}"
    point = results.at_text(absolute=request.baseline is not None)
    about = f"{what}{point}. The priors are {priors_text(fit.priors())}."
    count = analysis.model.get("draws", 10_000)
    frame, notes = spreadsheet_draws(fit, request, count, fit.model.seed)
    console.tell([_reading(fit), Note("draws", about), *notes, *fit.notes])
    console.save_or_print(as_csv(frame), path, analysis.inputs)


@program.command()
@click.argument("name", required=False)
@csv_output
def examples(name: str | None, path: str | None) -> None:
    """List the bundled examples, or write one as CSV."""
    if name is None:
        if path is not None:
            raise click.UsageError("Name the example to write.")
        return _list_examples()
    from nmakit.documents.formats.data import as_csv
    from nmakit.examples import EXAMPLE

    net = nmakit.example(name.removeprefix(EXAMPLE))
    console.tell([Note("credit", f"These data are {net.source}.")])
    console.save_or_print(as_csv(net.to_frame()), path, [])


def _list_examples() -> None:
    from nmakit.documents.blocks import Document, Facts
    from nmakit.examples import EXAMPLE, EXAMPLES
    from nmakit.reporting.analysis import Analysis
    from nmakit.reporting.command import flags

    blocks = []
    for name, entry in EXAMPLES.items():
        about = {"Example": f"{EXAMPLE}{name} ({entry.title})", "Source": entry.credit}
        blocks.append(Facts(about | {"Defaults": flags(Analysis(EXAMPLE + name))}))
    console.show(Document("Examples", blocks))
