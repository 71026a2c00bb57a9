"""From a fit to a decision: league table, predictions and absolute effects."""

from nmakit.analyses.absolute import effects as absolute
from nmakit.analyses.absolute.nnt import in_words, limits_in_words
from nmakit.documents.blocks import Block, Column, Paragraph, Table
from nmakit.fitting import FittedModel
from nmakit.reporting import columns as c
from nmakit.reporting.request import Request
from nmakit.reporting.sections.drawing import figure
from nmakit.reporting.sections.estimates import pair_labels, scale_of
from nmakit.reporting.sections.model import where
from nmakit.results.one_scale import drops_consistency, has_partial_effects, why_no
from nmakit.summaries.limits import with_limits
from nmakit.summaries.statements import NOT_ESTIMABLE, Statement, statements
from nmakit.summaries.summary import vague_rows
from nmakit.text.effect_scale import EffectScale
from nmakit.text.words import listed


def decision_blocks(fit: FittedModel, request: Request) -> list[Block]:
    """Those that the model cannot give make way for the reason."""
    fit, blocks, absent = with_limits(fit), list[Block](), []
    by_comparison = {
        "predictions": (request.wants("prediction"), _prediction),
        "probabilities of passing a threshold": (request.threshold is not None, _exceedance),
        "absolute effects": (request.baseline is not None, _absolute),
    }
    for results, (wanted, table) in by_comparison.items():
        if wanted and has_partial_effects(fit.bound):
            absent.append(results)
        elif wanted:
            blocks.append(table(fit, request))
    if request.wants("league") and drops_consistency(fit.bound):
        absent.append("league table")
    elif request.wants("league"):
        options = request.of("at", "level", "treatments")
        caption = "Each row's treatment against each column's."
        blocks += [_league(fit, request), figure("league", caption, fit, "league_map", **options)]
    if absent:
        blocks.append(Paragraph(why_no(fit.bound, listed(absent, "or")), "why_absent"))
    return blocks


def _prediction(fit: FittedModel, request: Request) -> Table:
    frame = fit.prediction(**request.of("versus", "at", "level"))
    against, label = pair_labels(frame)
    columns = [label, *c.names(frame, "group"), c.estimates(scale_of(fit, request), frame)]
    title = f"Predicted effect in a new study{against}{where(fit, request.at)}"
    return c.table("prediction", title, frame, columns)


def _exceedance(fit: FittedModel, request: Request) -> Table:
    threshold = request.threshold
    assert threshold is not None
    frame = fit.exceedance(threshold, **request.of("versus", "at"))
    against, label = pair_labels(frame, marked=True)
    columns = [
        label,
        c.derived(f"Below {threshold:g}", frame, "prob_below"),
        c.derived(f"Above {threshold:g}", frame, "prob_above"),
    ]
    title = f"Probability that the {fit.bound.measure.title}{against} is beyond {threshold:g}"
    return c.table("exceedance", title + where(fit, request.at), frame, columns)


def _absolute(fit: FittedModel, request: Request) -> Table:
    versus = request.versus if request.versus in fit.bound.net.treatments else None
    asked = absolute.Request(versus=versus, **request.of("baseline", "at", "time"))
    frame = absolute.absolute_effects(fit, fit.net, asked, request.level)
    scale, own = EffectScale.plain(request.level), frame["treatment"] == frame["versus"]
    withheld, flags = vague_rows(frame) & ~own, frame["flag"].mask(own, "")
    differences = frame.filter(like="difference").mask(own)
    differences = differences.assign(difference_flag=flags, difference_vague=withheld)
    differences["risk_difference_vague"] = withheld
    columns = [
        *c.names(frame, "treatment"),
        *([c.words("At least", frame["threshold"])] if "threshold" in frame else []),
        c.estimates(scale, frame, frame["quantity"].iloc[0].capitalize()),
        c.estimates(scale, differences, "Difference", "difference"),
    ]
    notes = [frame.attrs["baseline"], f"Differences are from {frame['versus'].iloc[0]}."]
    if "risk" in frame:
        risks = frame.assign(risk_flag=frame["flag"], risk_vague=vague_rows(frame))
        columns.append(c.estimates(scale, risks, "Risk", "risk"))
        notes.append(
            "Events are per patient. The risk and the number to treat are for at least one event, "
            "if all patients have the same constant rate."
        )
    if "nnt_text" in frame:
        stated = statements(differences, "risk_difference" if "risk" in frame else "difference")
        needed = frame["nnt_text"].mask(withheld, [_needed(each) for each in stated])
        columns.append(c.words(f"Number to treat ({scale.credible})", needed, flags.tolist()))
    if "capped" in frame and (share := frame["capped"][~vague_rows(frame)].max()) >= 0.005:
        notes.append(
            f"Up to {share:.0%} of the draws implied a risk outside 0 to 1, and were capped."
        )
    period = "" if request.time is None else f" over a time of {request.time:g}"
    title = f"Absolute effects{period}{where(fit, request.at, absolute=True)}"
    return c.table("absolute_effects", title, frame, columns, " ".join(notes))


def _needed(difference: Statement) -> str:
    if difference.flat:
        return in_words(difference.median, difference.lower, difference.upper)
    return limits_in_words(difference.lower, difference.upper) or NOT_ESTIMABLE


def _league(fit: FittedModel, request: Request) -> Table:
    league, scale = fit.league(**request.of("at", "level", "treatments")), scale_of(fit, request)
    names, frame = league.treatments, league.by_cell()
    whole = c.estimates(scale, frame)
    by_column = {name: whole.cells[k :: len(names)] for k, name in enumerate(league.treatments)}
    columns = [c.words("Treatment", names), *(Column(k, v, {k: v}) for k, v in by_column.items())]
    data = frame[frame["median"].notna()]
    return c.table("league", "League table", data, columns, league.orientation, *whole.remarks)
