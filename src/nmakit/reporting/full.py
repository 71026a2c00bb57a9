"""The full report: findings and warnings, then the evidence for them, then how to repeat it."""

from collections.abc import Sequence
from pathlib import Path

from nmakit.documents.blocks import Block, Bullets, Document, Heading, Notes, Paragraph
from nmakit.fitting import FittedModel
from nmakit.notes import Note
from nmakit.reporting import json_data
from nmakit.reporting.recipe import Recipe
from nmakit.reporting.sections import consistency, estimates, methods
from nmakit.reporting.sections.decisions import decision_blocks
from nmakit.reporting.sections.findings import findings, inconsistency_warning
from nmakit.reporting.sections.model import model_facts, title_of
from nmakit.reporting.sections.network import network_blocks, reading_blocks
from nmakit.reporting.sections.ranks import rank_blocks
from nmakit.reporting.sections.robustness import further_blocks
from nmakit.review import OutcomeResults


def full_report(results: OutcomeResults, recipe: Recipe) -> Document:
    """The report of one outcome. The `recipe` says how to make it again."""
    fit, net = results.fit, results.fit.bound.net
    notes = [*inconsistency_warning(results.check), *results.notes]
    found, methods_text = findings(results), methods.methods_text(results)
    blocks: list[Block] = [
        Heading("Findings"),
        Bullets(found),
        *_notes("Warnings", [note for note in notes if note.warning]),
        Heading("Network"),
        *network_blocks(net, results.description, results.covariates, loops=False),
        Heading("Estimates"),
        model_facts(fit),
        *estimates.estimate_blocks(results),
        *estimates.regression_figures(results),
        *decision_blocks(results),
        Heading("Ranks"),
        *rank_blocks(results),
        *_assessment(results),
        Heading("Model fit"),
        *estimates.goodness_blocks(results),
        *further_blocks(results),
        Heading("Methods"),
        Paragraph(methods_text),
        methods.priors_table(results),
        *_notes("Notes", [note for note in notes if not note.warning]),
        Heading("Reproducing this report"),
        *methods.provenance_blocks(results, recipe),
    ]
    data = {"findings": found, **json_data.of_report(results), "methods": methods_text}
    data |= json_data.provenance(results, recipe)
    return Document(_title(fit), blocks, notes, data, [*reading_blocks(net), Bullets(found)])


def _title(fit: FittedModel) -> str:
    source = Path(fit.net.source)
    is_file_name = source.suffix[1:].isalnum()
    return f"{title_of(fit)}: {source.name}" if is_file_name else title_of(fit)


def _assessment(results: OutcomeResults) -> list[Block]:
    if results.check is None:
        return []
    return [
        Heading("Consistency"),
        Paragraph(results.check.conclusion),
        *consistency.check_blocks(results, jackson_terms=True),
    ]


def _notes(heading: str, notes: Sequence[Note]) -> list[Block]:
    return [Heading(heading), Notes(notes)] if notes else []
