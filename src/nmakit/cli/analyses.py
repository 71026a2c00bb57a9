"""The commands that describe, fit and question a network."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

import nmakit
from nmakit.cli import console
from nmakit.cli.framework import as_json, command, document_command, program
from nmakit.notes import Note

if TYPE_CHECKING:
    from nmakit.documents.blocks import Document
    from nmakit.reporting.analysis import Analysis
    from nmakit.settings.report import SectionName

FITTING = ("read", "model", "check")


def _report_settings(*names: str) -> list[str]:
    """These settings of a report, with those that every document with figures has."""
    return [f"report.{name}" for name in (*names, "title", "figures", "figure_formats")]


_SHOWING = _report_settings("versus", "at", "level")


def fitted(analysis: "Analysis") -> "nmakit.Fit":
    _require_split_for_its_flags(analysis)
    return nmakit.fit(analysis.to_network(), analysis.to_model())


def _require_split_for_its_flags(analysis: "Analysis") -> None:
    if analysis.check and not isinstance(analysis.to_model().inconsistency, nmakit.NodeSplit):
        raise click.UsageError("--rule and --separate-tau belong to a node-split: add --split A B.")


@document_command("read", "model.covariates", "model.measure", *_report_settings())
def describe(analysis: "Analysis") -> "Document":
    """Tabulate the studies, designs, loops and covariates."""
    from nmakit.reporting import documents

    return documents.of_network(analysis.to_network(), analysis.model.get("covariates"))


@document_command(*FITTING, "report", without=["skip"])
def fit(analysis: "Analysis") -> "Document":
    """Fit a network meta-analysis or meta-regression."""
    from nmakit.reporting import documents
    from nmakit.review import OutcomeResults

    request = analysis.to_request()
    if request.wants("consistency"):
        raise click.UsageError("For the consistency assessment, use nmakit check or nmakit report.")
    return documents.of_fit(OutcomeResults(fitted(analysis), request))


@document_command(*FITTING, *_SHOWING, "report.jobs", without=["inconsistency"])
def check(analysis: "Analysis") -> "Document":
    """Compare direct and indirect effects and slopes."""
    from nmakit.reporting import documents
    from nmakit.review import OutcomeResults

    request = analysis.to_request()
    options = {**analysis.check, **request.of("level", "jobs")}
    result = nmakit.check_consistency(analysis.to_network(), analysis.to_model(), **options)
    return documents.of_check(OutcomeResults.of_check(result, request))


@command(*FITTING, "report", "output")
@as_json
@click.option("--save-analysis", metavar="FILE", help="Also save these settings for `nmakit run`.")
def report(analysis: "Analysis", as_json: bool, save_analysis: str | None) -> None:
    """Write the full report, as a web page, Word or Excel."""
    from nmakit.api import reports
    from nmakit.reporting import analysis_file

    more = {}
    if save_analysis:
        more[Path(save_analysis)] = analysis_file.dump(analysis, save_analysis)
    console.present(analysis, reports.report_of, as_json, more)
    if save_analysis and analysis_file.outside(save_analysis, analysis.to_request().places):
        text = f"{save_analysis} has outputs outside its folder, so run it with --allow-outside."
        console.tell([Note("outside", text)])


@program.command()
@click.argument("file")
@click.option("--outcome", "outcomes", multiple=True, metavar="NAME", help="Only this. Repeatable.")
@click.option("--jobs", type=int, default=1, metavar="N", help="How many outcomes to run at once.")
@click.option("--allow-outside", is_flag=True, help="Let FILE write outside its own folder.")
@as_json
def run(
    file: str, outcomes: tuple[str, ...], jobs: int, allow_outside: bool, as_json: bool
) -> None:
    """Run the analyses in a TOML file, and write their reports."""
    from nmakit.api import reports
    from nmakit.documents.formats import data

    done = reports.run_file(file, outcomes, jobs, allow_outside)
    if as_json:
        click.echo(data.as_json({name: each.data for name, each in done.items()}))
    for place, each in enumerate(done.values()):
        if not as_json:
            if place:
                click.echo()
            console.show(each.summary)
        console.tell(each.summary.notes)
        console.announce(each.files)


@document_command(*FITTING, "report.jobs", "report.title")
def compare(analysis: "Analysis") -> "Document":
    """Choose fixed or random effects, and the slopes, by DIC.

    Giving --effects or --interaction holds that choice still.
    """
    from nmakit.reporting import documents

    _require_split_for_its_flags(analysis)
    options = analysis.settings("model") | analysis.to_request().of("jobs")
    return documents.of_comparison(nmakit.compare_models(analysis.to_network(), **options))


def _further(analysis: "Analysis", *sections: "SectionName") -> "Document":
    """The document that has only these sections of a report."""
    from nmakit.reporting import documents
    from nmakit.review import OutcomeResults

    request = replace(analysis.to_request(), include=sections)
    return documents.of_further_analyses(OutcomeResults(fitted(analysis), request))


@document_command(
    *FITTING, *_SHOWING, *_report_settings("better", "exclude", "other_priors", "jobs")
)
def sensitivity(analysis: "Analysis") -> "Document":
    """Vary the model, priors and studies; find outliers."""
    return _further(analysis, "sensitivity", "leave-one-out")


@document_command(*FITTING, *_report_settings("versus", "at", "by", "slope"))
def contributions(analysis: "Analysis") -> "Document":
    """Show what each study or comparison adds to each estimate."""
    return _further(analysis, "contributions")


@document_command(*FITTING, *_report_settings("better", "at", "level", "treatments", "by", "jobs"))
def thresholds(analysis: "Analysis") -> "Document":
    """Find what would change the best treatment."""
    return _further(analysis, "thresholds")


@document_command(*FITTING, "report.level", "report.title", without=["chains"])
def verify(analysis: "Analysis") -> "Document":
    """Run exact MCMC, and show both answers side by side.

    Here --draws is 12,000 by default.
    """
    return _further(analysis, "verify")
