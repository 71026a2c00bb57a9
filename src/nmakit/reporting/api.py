"""`report` and `run`, and what they share with the commands of the same names."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from nmakit import fitting
from nmakit.analyses.batch import run_all
from nmakit.data.examples import EXAMPLES
from nmakit.data.network import Network
from nmakit.errors import ModelError, NmakitError
from nmakit.files import StrPath, check_outputs, write_files
from nmakit.fitting import Fit
from nmakit.model.build import build
from nmakit.model.distributions import Normal
from nmakit.notes import listed
from nmakit.reporting import analysis_file, output
from nmakit.reporting.analysis import EXAMPLE, Analysis
from nmakit.reporting.blocks import Block, Code, Document, Paragraph
from nmakit.reporting.formats.data import as_data
from nmakit.reporting.full import full_report
from nmakit.reporting.options import FLAGS
from nmakit.reporting.request import Request


@dataclass(frozen=True)
class Outcome:
    """One analysis of a file: its report's tables as plain `data`, and the `files` to write."""

    data: Mapping[str, Any]
    files: Mapping[Path, bytes]
    summary: Document


def report(
    subject: Network | Fit, path: StrPath | Sequence[StrPath], /, **keywords: Any
) -> list[Path]:
    """Write the full report of a network or a fit, and return the files that were written.

    Args:
        path: One or more files that end in .html, .docx, .xlsx, .json or .txt.
        keywords: Those of `fit`; `rule` and `separate_tau` for the consistency check; and
            `better, versus, at, level, treatments, baseline, time, threshold, include, skip,
            exclude, other_priors, by, slope, jobs, title, figures, figure_formats`.
    """
    check = {
        f.name: keywords.pop(f.name) for f in FLAGS if f.group == "check" and f.name in keywords
    }
    asked: dict[str, Any] = {
        name: keywords.pop(name) for name in Request.names() if name in keywords
    }
    paths = [path] if isinstance(path, str | PathLike) else list(path)
    request = replace(Request(**asked), output=paths)
    fit = _fitted(subject, keywords)
    inputs = fit.net.files
    output.check_request(request, inputs)
    document = full_report(fit, request, check, _recipe_for(fit, check, asked, request))
    files, _ = output.contents(document, request)
    write_files(files, inputs)
    return list(files)


def run(
    path: StrPath,
    *,
    outcomes: Sequence[str] = (),
    jobs: int | None = None,
    allow_outside: bool = False,
) -> dict[str, Mapping[str, Any]]:
    """Run an analysis file, write its outputs, and return each outcome's results as in JSON.

    The outputs must lie in the file's own folder or below it, unless `allow_outside`.
    """
    return {name: each.data for name, each in run_file(path, outcomes, jobs, allow_outside).items()}


def run_file(
    path: StrPath, outcomes: Sequence[str], jobs: int | None, allow_outside: bool
) -> dict[str, Outcome]:
    """Nothing is written unless every outcome succeeds."""

    def confine(outputs: Iterable[StrPath]) -> None:
        if not allow_outside and (strays := analysis_file.outside(path, outputs)):
            raise NmakitError(
                f"{path} would write outside its own folder, to {listed(map(str, strays))}. If "
                "you want that, add --allow-outside (allow_outside=True in Python)."
            )

    analyses = analysis_file.load(path)
    inputs = [path, *(name for each in analyses.values() for name in each.inputs)]
    analyses = analysis_file.chosen(analyses, outcomes)
    requests = [each.to_request() for each in analyses.values()]
    confine(place for request in requests for place in request.places)
    for request in requests:
        output.check_request(request, inputs)
    check_outputs([name for request in requests for name in request.output], inputs)
    done = run_all(partial(_outcome, fspath(path)), analyses.items(), jobs=jobs, label="Outcomes")
    written = [name for each in done for name in each.files]
    confine(written)  # A figure's own name may be a link.
    check_outputs(written, inputs)
    write_files({name: text for each in done for name, text in each.files.items()}, inputs)
    return dict(zip(analyses, done, strict=True))


def report_of(analysis: Analysis) -> Document:
    request = analysis.to_request()
    fit = fitting.fit(analysis.to_network(), analysis.to_model())
    return full_report(fit, request, analysis.check, _recipe(analysis, request))


def _outcome(path: str, named: tuple[str, Analysis]) -> Outcome:
    name, analysis = named
    try:
        files, document = output.contents(report_of(analysis), analysis.to_request())
    except NmakitError as error:
        raise type(error)(f"{path}, outcome {name}: {error}") from None
    return Outcome(as_data(document), files, document.opening())


def _recipe(analysis: Analysis, request: Request) -> list[Block]:
    ending = [word for path in request.output for word in ("-o", fspath(path))]
    command = Code(analysis.command("report", *ending), "command")
    return [Paragraph("This command makes the report again:"), command]


def _fitted(subject: Network | Fit, keywords: Mapping[str, Any]) -> Fit:
    if not isinstance(subject, Network | Fit):
        raise ModelError(
            f"report needs a network or a fit, not a {type(subject).__name__}. It makes the "
            "consistency check itself."
        )
    if isinstance(subject, Network):
        return fitting.fit(subject, **keywords)
    if keywords:
        return fitting.fit(subject.net, subject.model, **keywords)
    if build(subject.net, subject.model).learnt != subject.design.learnt:
        raise ModelError(
            "This refit keeps the centre or the priors' scale of another network, so no command "
            "could reproduce it. Fit its network afresh with nmakit.fit, and report that."
        )
    return subject


def _recipe_for(
    fit: Fit, check: Mapping[str, Any], asked: Mapping[str, Any], request: Request
) -> list[Block]:
    """A network does not record how it was read, so a source is named only if it is proved."""
    net, model = fit.net, fit.model.to_dict() | {"measure": fit.design.measure.name}
    asked = {k: v.text() if isinstance(v, Normal) else v for k, v in asked.items()}
    # The empty values keep an example's suggestions out.
    settings = {"reference": "", "covariates": []} | model, check, {"better": ""} | asked
    examples = [EXAMPLE + name for name in EXAMPLES if net.source.startswith(f"the {name} example")]
    read = {"ordered": list(net.categories)}
    for analysis in (Analysis(source, read, *settings) for source in (*examples, net.source)):
        if _gives(analysis, net):
            return _recipe(analysis, request)
    # Under a plain name such as trials.csv, the copy could replace the user's own file.
    copy = f"trials-{net.digest[:8]}.csv"
    return [
        Paragraph("The data were prepared in Python. First save them:"),
        Code(f'net.to_frame().to_csv("{copy}", index=False)', "save_data"),
        *_recipe(Analysis(copy, read, *settings), request),
    ]


def _gives(analysis: Analysis, net: Network) -> bool:
    try:
        readable = analysis.example is not None or Path(analysis.file).is_file()
        return readable and analysis.to_network().digest == net.digest
    except (NmakitError, OSError):
        return False
