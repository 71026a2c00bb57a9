"""The commands that describe, fit and question a network."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

import nmakit
from nmakit.cli import console
from nmakit.cli.framework import as_json, command, outputs
from nmakit.documents.blocks import Document
from nmakit.notes import Note
from nmakit.reporting.analysis import Analysis
from nmakit.settings.flags import INCONSISTENCY_ARGUMENTS
from nmakit.settings.report import ReportOptions, Section

if TYPE_CHECKING:
    from nmakit.api.fit import Fit
    from nmakit.review import OutcomeResults

FITTING = ("read", "model", "check")
CONSISTENT = ("inconsistency", *INCONSISTENCY_ARGUMENTS)
"""The flags to leave out where the model must assume consistency."""


def _report_settings(*names: str) -> list[str]:
    """These settings of a report, with those that every document with figures has."""
    return [f"report.{name}" for name in (*names, "title", "figures", "figure_formats")]


_SHOWING = _report_settings("versus", "at", "level")


def fitted(analysis: Analysis) -> "Fit":
    _require_split_for_its_flags(analysis)
    return nmakit.fit(analysis.to_network(), analysis.to_model())


def _results_of(analysis: Analysis, request: ReportOptions) -> "OutcomeResults":
    from nmakit.review import OutcomeResults

    return OutcomeResults(fitted(analysis), request)


def _require_split_for_its_flags(analysis: Analysis) -> None:
    if analysis.check and not isinstance(analysis.to_model().inconsistency, nmakit.NodeSplit):
        raise click.UsageError("--rule and --separate-tau belong to a node-split: add --split A B.")


@command("read", "model.covariates", "model.measure", *_report_settings())
@as_json
@outputs
def describe(analysis: Analysis, as_json: bool) -> None:
    """Tabulate the studies, designs, loops and covariates."""
    from nmakit.reporting import documents

    chosen = analysis.model.get("covariates")
    console.present(analysis, lambda: documents.of_network(analysis.to_network(), chosen), as_json)


@command(*FITTING, "report", without=["skip"])
@as_json
@outputs
def fit(analysis: Analysis, as_json: bool) -> None:
    """Fit a network meta-analysis or meta-regression."""
    from nmakit.reporting import documents

    request = analysis.to_request()
    if request.wants("consistency"):
        raise click.UsageError("For the consistency assessment, use nmakit check or nmakit report.")
    console.present(analysis, lambda: documents.of_fit(_results_of(analysis, request)), as_json)


@command(*FITTING, *_SHOWING, "report.jobs", without=CONSISTENT)
@as_json
@outputs
def check(analysis: Analysis, as_json: bool) -> None:
    """Compare direct and indirect effects and slopes."""
    from nmakit.reporting import documents
    from nmakit.review import OutcomeResults

    def make() -> Document:
        request = analysis.to_request()
        options = {**analysis.check, **request.of("level", "jobs")}
        result = nmakit.check_consistency(analysis.to_network(), analysis.to_model(), **options)
        return documents.of_check(OutcomeResults.of_check(result, request))

    console.present(analysis, make, as_json)


@command(*FITTING, "report")
@as_json
@outputs
@click.option("--save-analysis", metavar="FILE", help="Also save these settings for `nmakit run`.")
def report(analysis: Analysis, as_json: bool, save_analysis: str | None) -> None:
    """Write the full report, as a web page, Word or Excel."""
    from nmakit.api import reports
    from nmakit.reporting import analysis_file

    more = (
        {Path(save_analysis): analysis_file.dump(analysis, save_analysis)} if save_analysis else {}
    )
    console.present(analysis, lambda: reports.report_of(analysis), as_json, more)
    if save_analysis and analysis_file.outside(save_analysis, analysis.to_request().places):
        text = f"{save_analysis} has outputs outside its folder, so run it with --allow-outside."
        console.tell([Note("outside", text)])


@click.command()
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


@command(*FITTING, "report.jobs", "report.title")
@as_json
@outputs
def compare(analysis: Analysis, as_json: bool) -> None:
    """Choose fixed or random effects, and the slopes, by DIC.

    Giving --effects or --interaction holds that choice still.
    """
    from nmakit.reporting import documents

    def make() -> Document:
        _require_split_for_its_flags(analysis)
        options = analysis.settings("model") | analysis.to_request().of("jobs")
        return documents.of_comparison(nmakit.compare_models(analysis.to_network(), **options))

    console.present(analysis, make, as_json)


def _further(analysis: Analysis, as_json: bool, *sections: Section) -> None:
    from nmakit.reporting import documents

    request = replace(analysis.to_request(), include=sections)
    console.present(
        analysis, lambda: documents.of_further_analyses(_results_of(analysis, request)), as_json
    )


@command(*FITTING, *_SHOWING, *_report_settings("better", "exclude", "other_priors", "jobs"))
@as_json
@outputs
def sensitivity(analysis: Analysis, as_json: bool) -> None:
    """Vary the model, priors and studies; find outliers."""
    _further(analysis, as_json, "sensitivity", "leave-one-out")


@command(*FITTING, *_report_settings("versus", "at", "by", "slope"))
@as_json
@outputs
def contributions(analysis: Analysis, as_json: bool) -> None:
    """Show what each study or comparison adds to each estimate."""
    _further(analysis, as_json, "contributions")


@command(*FITTING, *_report_settings("better", "at", "level", "treatments", "by", "jobs"))
@as_json
@outputs
def thresholds(analysis: Analysis, as_json: bool) -> None:
    """Find what would change the best treatment."""
    _further(analysis, as_json, "thresholds")


@command(*FITTING, "report.level", "report.title", without=["chains"])
@as_json
@outputs
def verify(analysis: Analysis, as_json: bool) -> None:
    """Run exact MCMC, and show both answers side by side.

    Here --draws is 12,000 by default.
    """
    _further(analysis, as_json, "verify")


COMMANDS = (
    describe,
    fit,
    check,
    report,
    run,
    compare,
    sensitivity,
    contributions,
    thresholds,
    verify,
)
