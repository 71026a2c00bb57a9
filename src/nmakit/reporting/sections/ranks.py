"""The ranking, and beside it the treatments that the data do not let us rank."""

import pandas as pd

from nmakit.documents.blocks import Block, Column, Facts, Paragraph, Table
from nmakit.fitting import FittedModel
from nmakit.reporting import columns as c
from nmakit.reporting.request import Request
from nmakit.reporting.sections.drawing import figure
from nmakit.reporting.sections.estimates import pair_labels, scale_of
from nmakit.reporting.sections.model import where
from nmakit.results.contenders import TOO_FEW
from nmakit.results.one_scale import drops_consistency, why_no
from nmakit.results.ranking import unranked
from nmakit.summaries.limits import with_limits
from nmakit.summaries.summary import uninformed

_TOTALS = {"studies": "Studies", "events": "Events", "n": "Patients", "exposure": "Person-time"}


def rank_blocks(fit: FittedModel, request: Request) -> list[Block]:
    if drops_consistency(fit.bound):
        return [Paragraph(why_no(fit.bound, "ranks"), "why_no_ranks")]
    options = request.of("better", "at", "treatments")
    frame = fit.ranks(level=request.level, **options).sort_values("mean_rank", kind="stable")
    shown = frame.dropna(subset="mean_rank")
    beside = [_unranked(fit, request)] if len(shown) < len(frame) else []
    if shown.empty:
        return [Facts({}, {"ranks": frame}), Paragraph(TOO_FEW, "why_no_ranks"), *beside]
    label = c.words("Treatment", shown["treatment"], c.flags_of(shown))
    blocks: list[Block] = [_ranks(fit, request, frame, label), *beside]
    if request.wants("rank-probabilities"):
        chances = fit.rank_probabilities(**options).loc[frame["treatment"]].rename(columns=str)
        by_rank = [c.probabilities(str(rank), chances[rank][: len(shown)]) for rank in chances]
        data = chances.reset_index().assign(flag=frame["flag"].to_numpy())
        blocks.append(
            c.table("rank_probabilities", "Probability of each rank", data, [label, *by_rank])
        )
    caption = "The probability of each rank, where 1 is the best."
    return [*blocks, figure("rankogram", caption, fit, **options)]


def _ranks(fit: FittedModel, request: Request, frame: pd.DataFrame, label: Column) -> Table:
    shown = frame.dropna(subset="mean_rank")
    ends = {end: shown[f"rank_{end}"].astype(int).tolist() for end in ("median", "lower", "upper")}
    columns = [
        label,
        c.probabilities("P(best)", shown["prob_best"]),
        c.probabilities("SUCRA", shown["sucra"]),
        c.tenths("Mean rank", shown["mean_rank"]),
        Column(
            f"Median rank ({scale_of(fit, request).credible})",
            [f"{m} ({low}, {high})" for m, low, high in zip(*ends.values(), strict=True)],
            {f"Rank: {end}": values for end, values in ends.items()},
        ),
    ]
    note = (
        f"Rank 1 is the best, where {request.better} is better. SUCRA is the share of the other "
        "treatments that a treatment is expected to beat."
    )
    if uninformed(shown["flag"]).any():
        note += " Every rank depends on the prior, since a marked treatment was named for ranking."
    among = f" among {len(shown)} of the {len(frame)} treatments" * (len(shown) < len(frame))
    return c.table("ranks", f"Ranks{among}{where(fit, request.at)}", frame, columns, note)


def _unranked(fit: FittedModel, request: Request) -> Table:
    frame = unranked(with_limits(fit), request.at, request.level)
    scale, compared = scale_of(fit, request), frame[frame["treatment"] != frame["versus"]]
    against, label = pair_labels(frame)
    shown = compared.reindex(frame.index)
    columns = [
        label,
        *(c.counts(header, frame[name]) for name, header in _TOTALS.items() if name in frame),
        c.estimates(scale, shown, f"{scale.name}{against}"),
    ]
    note = (
        "The data say too little to place these among the others, which does not mean that they "
        "are worse. Treatments that you name (--treatment) are all ranked."
    )
    return c.table("unranked", f"Not ranked{where(fit, request.at)}", frame, columns, note)
