"""From a fit to a decision: league table, predictions, ranks and absolute effects."""

import numpy as np
import pandas as pd

from nmakit.fitting import Fit
from nmakit.reporting import columns as c
from nmakit.reporting.blocks import Block, Column, Table
from nmakit.reporting.columns import Scale
from nmakit.reporting.request import Request
from nmakit.reporting.sections.drawing import figure
from nmakit.reporting.sections.estimates import pair_labels, scale_of
from nmakit.reporting.sections.model import where


def decision_blocks(fit: Fit, request: Request) -> list[Block]:
    blocks: list[Block] = []
    if request.wants("prediction"):
        blocks.append(_prediction(fit, request))
    if request.threshold is not None:
        blocks.append(_exceedance(fit, request, request.threshold))
    if request.baseline is not None:
        blocks.append(_absolute(fit, request))
    if request.wants("league"):
        options = request.of("at", "level", "treatments")
        caption = "Each row's treatment against each column's."
        blocks += [_league(fit, request), figure("league", caption, fit, "league_map", **options)]
    return blocks


def _prediction(fit: Fit, request: Request) -> Table:
    frame = fit.prediction(**request.of("versus", "at", "level"))
    against, label = pair_labels(frame)
    columns = [label, *c.names(frame, "group"), scale_of(fit, request).estimates(frame)]
    title = f"Predicted effect in a new study{against}{where(fit, request.at)}"
    return c.table("prediction", title, frame, columns)


def _exceedance(fit: Fit, request: Request, threshold: float) -> Table:
    frame = fit.exceedance(threshold, **request.of("versus", "at"))
    against, label = pair_labels(frame, marked=True)
    columns = [
        label,
        c.probabilities(f"Below {threshold:g}", frame["prob_below"]),
        c.probabilities(f"Above {threshold:g}", frame["prob_above"]),
    ]
    title = f"Probability that the {fit.design.measure.title}{against} is beyond {threshold:g}"
    return c.table("exceedance", title + where(fit, request.at), frame, columns)


def _absolute(fit: Fit, request: Request) -> Table:
    versus = request.versus if request.versus in fit.design.net.treatments else None
    frame = fit.absolute_effects(versus=versus, **request.of("baseline", "at", "time", "level"))
    scale, own = Scale.plain(request.level), frame["treatment"] == frame["versus"]
    differences = frame.filter(like="difference").mask(own)
    differences["difference_flag"] = frame["flag"].mask(own, "")
    columns = [
        *c.names(frame, "treatment"),
        *([c.words("At least", frame["threshold"])] if "threshold" in frame else []),
        scale.estimates(frame, frame["quantity"].iloc[0].capitalize()),
        scale.estimates(differences, "Difference", "difference"),
    ]
    notes = [frame.attrs["baseline"], f"Differences are from {frame['versus'].iloc[0]}."]
    if "nnt_text" in frame:
        flags = c.flags_of(differences, "difference_flag")
        columns.append(c.words(f"Number to treat ({scale.credible})", frame["nnt_text"], flags))
    if "capped" in frame and (share := frame["capped"].max()) >= 0.005:
        notes.append(
            f"Up to {share:.0%} of the draws implied a risk outside 0 to 1, and were capped."
        )
    period = "" if request.time is None else f" over a time of {request.time:g}"
    title = f"Absolute effects{period}{where(fit, request.at, absolute=True)}"
    return c.table("absolute_effects", title, frame, columns, " ".join(notes))


def _league(fit: Fit, request: Request) -> Table:
    league, scale = fit.league(**request.of("at", "level", "treatments")), scale_of(fit, request)
    names = np.array(league.treatments, dtype=object)
    parts = {
        part: getattr(league, part).to_numpy() for part in ("lower", "median", "upper", "flag")
    }
    frame = pd.DataFrame(
        {"treatment": names.repeat(len(names)), "versus": np.tile(names, len(names))}
        | {part: square.ravel() for part, square in parts.items()}
    )
    cells = scale.estimates(frame).cells
    by_column = {name: cells[k :: len(names)] for k, name in enumerate(league.treatments)}
    columns = [c.words("Treatment", names), *(Column(k, v, {k: v}) for k, v in by_column.items())]
    data = frame[frame["median"].notna()]
    return c.table("league", "League table", data, columns, league.orientation)


def rank_blocks(fit: Fit, request: Request) -> list[Block]:
    options = request.of("better", "at", "treatments")
    frame = fit.ranks(level=request.level, **options).sort_values("mean_rank", kind="stable")
    label, credible = (
        c.words("Treatment", frame["treatment"], c.flags_of(frame)),
        scale_of(fit, request).credible,
    )
    ends = {end: frame[f"rank_{end}"].tolist() for end in ("median", "lower", "upper")}
    columns = [
        label,
        c.probabilities("P(best)", frame["prob_best"]),
        c.probabilities("SUCRA", frame["sucra"]),
        c.tenths("Mean rank", frame["mean_rank"]),
        Column(
            f"Median rank ({credible})",
            [f"{m} ({low}, {high})" for m, low, high in zip(*ends.values(), strict=True)],
            {f"Rank: {end}": values for end, values in ends.items()},
        ),
    ]
    note = (
        f"Rank 1 is the best, where {request.better} is better. SUCRA is the share of the other "
        "treatments that a treatment is expected to beat."
    )
    blocks: list[Block] = [c.table("ranks", f"Ranks{where(fit, request.at)}", frame, columns, note)]
    if request.wants("rank-probabilities"):
        chances = fit.rank_probabilities(**options).loc[frame["treatment"]].rename(columns=str)
        by_rank = [c.probabilities(str(rank), chances[rank]) for rank in chances]
        data = chances.reset_index().assign(flag=frame["flag"].to_numpy())
        blocks.append(
            c.table("rank_probabilities", "Probability of each rank", data, [label, *by_rank])
        )
    caption = "The probability of each rank, where 1 is the best."
    return [*blocks, figure("rankogram", caption, fit, **options)]
