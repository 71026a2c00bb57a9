"""The full report: findings and warnings, then the evidence for them, then how to repeat it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from nmakit.analyses.consistency.check import CheckResult
from nmakit.analyses.consistency.run import check_consistency, check_request
from nmakit.documents.blocks import FINDINGS, Block, Bullets, Document, Heading, Notes, Paragraph
from nmakit.errors import ModelError
from nmakit.fitting import FittedModel
from nmakit.model.inconsistency import NodeSplit
from nmakit.network.names import find_name
from nmakit.notes import Note
from nmakit.reporting import documents
from nmakit.reporting.request import HOW_TO_RANK, Request
from nmakit.reporting.sections import consistency, decisions, estimates, methods
from nmakit.reporting.sections.findings import findings, inconsistency_warning
from nmakit.reporting.sections.model import model_facts, title_of
from nmakit.reporting.sections.network import network_blocks
from nmakit.reporting.sections.ranks import rank_blocks
from nmakit.results.one_scale import drops_consistency
from nmakit.settings.options import USUAL_SECTIONS


def full_report(
    fit: FittedModel, request: Request, check_options: Mapping[str, Any], recipe: Sequence[Block]
) -> Document:
    """`recipe` says how to make this report again."""
    request = replace(request, include=(*request.include, *_usual_sections(fit)))
    check = _checked(fit, request, check_options) if request.wants("consistency") else None
    extras, extra_notes = documents.extra_blocks(fit, request)
    ranks = _ranks(fit, request)
    notes = [
        *inconsistency_warning(check),
        *fit.notes,
        *(check.notes if check else ()),
        *extra_notes,
    ]
    notes = list(dict.fromkeys(notes))
    concluded = [
        b.text for b in extras if isinstance(b, Paragraph) and b.key.endswith("conclusion")
    ]
    blocks: list[Block] = [
        Heading("Findings"),
        Bullets([*findings(fit, request, check), *concluded], FINDINGS),
        *_notes("Warnings", [note for note in notes if note.warning]),
        Heading("Network"),
        *network_blocks(fit.bound.net, _covariates(fit), loops=False),
        Heading("Estimates"),
        model_facts(fit),
        *estimates.estimate_blocks(fit, request),
        *documents.regression_figures(fit, request),
        *decisions.decision_blocks(fit, request),
        Heading("Ranks"),
        *ranks,
        *(_assessment(check, request) if check else []),
        Heading("Model fit"),
        *documents.goodness_blocks(fit, request),
        *extras,
        Heading("Methods"),
        *methods.methods_blocks(fit, request, check),
        *_notes("Notes", [note for note in notes if not note.warning]),
        Heading("Reproducing this report"),
        *methods.provenance_blocks(fit, recipe),
    ]
    return Document(_title(fit), blocks, notes)


def _title(fit: FittedModel) -> str:
    source = Path(fit.net.source)
    return f"{title_of(fit)}: {source.name}" if source.suffix[1:].isalnum() else title_of(fit)


def _usual_sections(fit: FittedModel) -> list[str]:
    """Those that have a meaning for this model."""
    varies = any(name.startswith(("tau", "kappa")) for name in fit.bound.hypers)
    pairwise = len(fit.bound.net.treatments) == 2
    meaningless = {"prediction": not varies, "league": pairwise, "consistency": pairwise}
    return [section for section in USUAL_SECTIONS if not meaningless.get(section)]


def _covariates(fit: FittedModel) -> list[str] | None:
    """The model's own, or else all: transitivity is judged on those left out as well."""
    own = (find_name(name, list(fit.bound.net.attributes)) for name in fit.model.covariates)
    return [name for name in own if name] or None


def _checked(fit: FittedModel, request: Request, options: Mapping[str, Any]) -> CheckResult:
    kind = fit.model.inconsistency
    if isinstance(kind, NodeSplit):
        options = {"rule": kind.rule, "separate_tau": kind.separate_tau, **options}
    model = replace(fit.model, inconsistency=None)
    try:
        check_request(
            model,
            options.get("rule", "symmetric"),
            options.get("separate_tau", False),
            request.level,
        )
        return check_consistency(
            FittedModel.of(fit.net, model), **options, **request.of("level", "jobs")
        )
    except ModelError as error:
        raise ModelError(f"{error} To report without the check, use --skip consistency.") from None


def _ranks(fit: FittedModel, request: Request) -> list[Block]:
    if request.better or drops_consistency(fit.bound):
        return rank_blocks(fit, request)
    return [Paragraph(f"The treatments are not ranked. {HOW_TO_RANK}")]


def _assessment(check: CheckResult, request: Request) -> list[Block]:
    return [
        Heading("Consistency"),
        consistency.conclusion(check.conclusion),
        *consistency.check_blocks(check, complete=True),
        *documents.regression_figures(check, request),
    ]


def _notes(heading: str, notes: Sequence[Note]) -> list[Block]:
    return [Heading(heading), Notes(notes)] if notes else []
