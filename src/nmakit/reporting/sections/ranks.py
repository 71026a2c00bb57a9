"""The ranks, and beside them the treatments that the data do not let us rank."""

import pandas as pd

from nmakit.documents.blocks import Block, Column, Paragraph, Table
from nmakit.reporting import columns as c
from nmakit.reporting.sections.drawing import figure
from nmakit.reporting.sections.estimates import pair_labels
from nmakit.review import OutcomeResults
from nmakit.settings.report import HOW_TO_RANK
from nmakit.summaries.columns import uninformed

_TOTALS = {"studies": "Studies", "events": "Events", "n": "Patients", "exposure": "Person-time"}


def rank_blocks(results: OutcomeResults) -> list[Block]:
    unranked = [] if results.unranked is None else [_unranked(results, results.unranked)]
    if results.why_no_ranks:
        return [Paragraph(results.why_no_ranks), *unranked]
    if results.ranks is None:
        return [Paragraph(f"The treatments are not ranked. {HOW_TO_RANK}")]
    ranked = results.ranks.dropna(subset="mean_rank")
    label = c.words("Treatment", ranked["treatment"], c.flags_of(ranked))
    blocks: list[Block] = [_ranks(results, ranked, len(results.ranks), label), *unranked]
    if results.rank_probabilities is not None:
        chances = results.rank_probabilities.drop(columns=["treatment", "flag"])[: len(ranked)]
        by_rank = [c.probabilities(str(rank), chances[rank]) for rank in chances]
        blocks.append(c.table("rank_probabilities", "Probability of each rank", [label, *by_rank]))
    caption = "The probability of each rank, where 1 is the best."
    options = results.request.of("better", "at", "treatments")
    return [*blocks, figure("rankogram", caption, results.fit, **options)]


def _ranks(results: OutcomeResults, ranked: pd.DataFrame, offered: int, label: Column) -> Table:
    ends = {end: ranked[f"rank_{end}"].astype(int).tolist() for end in ("median", "lower", "upper")}
    columns = [
        label,
        c.probabilities("P(best)", ranked["prob_best"]),
        c.probabilities("SUCRA", ranked["sucra"]),
        c.tenths("Mean rank", ranked["mean_rank"]),
        Column(
            f"Median rank ({results.scale.credible})",
            [f"{m} ({low}, {high})" for m, low, high in zip(*ends.values(), strict=True)],
            {f"Rank: {end}": values for end, values in ends.items()},
        ),
    ]
    note = (
        f"Rank 1 is the best, where {results.request.better} is better. SUCRA is the share of the "
        "other treatments that a treatment is expected to beat."
    )
    if uninformed(ranked["flag"]).any():
        note += " Every rank depends on the prior, since a marked treatment was named for ranking."
    among = f" among {len(ranked)} of the {offered} treatments" if len(ranked) < offered else ""
    return c.table("ranks", f"Ranks{among}{results.at_text()}", columns, note)


def _unranked(results: OutcomeResults, frame: pd.DataFrame) -> Table:
    compared = frame[frame["treatment"] != frame["versus"]].reindex(frame.index)
    against, label = pair_labels(frame)
    columns = [
        label,
        *(c.counts(header, frame[name]) for name, header in _TOTALS.items() if name in frame),
        c.estimates(results.scale, compared, f"{results.scale.name}{against}"),
    ]
    note = (
        "The data say too little to place these among the others, which does not mean that they "
        "are worse. Treatments that you name (--treatment) are all ranked."
    )
    return c.table("unranked", f"Not ranked{results.at_text()}", columns, note)
