"""A fit's own tables: effects, slopes, variances, inconsistency terms and goodness of fit."""

import pandas as pd

from nmakit.analyses.consistency.between_designs import global_test
from nmakit.documents.blocks import Block, Column, Facts, Table
from nmakit.fitting import FittedModel
from nmakit.model.baseline_risk import BASELINE
from nmakit.model.inconsistency import DesignByTreatment, NodeSplit, UnrelatedMeans
from nmakit.reporting import columns as c
from nmakit.reporting.request import Request
from nmakit.reporting.sections.drawing import figure
from nmakit.reporting.sections.model import inconsistency_phrase, where
from nmakit.results.inconsistency import EFFECT
from nmakit.results.one_scale import partial_effects_note
from nmakit.summaries.limits import with_limits
from nmakit.text.effect_scale import EffectScale


def scale_of(fit: FittedModel, request: Request) -> EffectScale:
    return EffectScale.of(fit.bound.measure, request.level)


def estimate_blocks(fit: FittedModel, request: Request) -> list[Block]:
    fit, scale = with_limits(fit), scale_of(fit, request)
    caption = f"{scale.title.capitalize()}s{where(fit, request.at)}, with {scale.credible}s."
    blocks: list[Block] = [
        shown_at(fit, request),
        effects_table(fit, request),
        figure("forest", caption, fit, **request.of("versus", "at", "level")),
    ]
    if fit.bound.slopes:
        blocks.append(_slopes(fit, request))
    if fit.bound.shares_effects:
        blocks.append(_groups(fit, scale))
    if fit.bound.hypers:
        blocks.append(_variances(fit, scale))
    return blocks + _departures(fit, request)


def shown_at(fit: FittedModel, request: Request) -> Facts:
    """For programs, what the tables' titles and headers tell readers."""
    return Facts({}, {"level": request.level, "at": fit.bound.point(request.at)})


def pair_labels(frame: pd.DataFrame, *, marked: bool = False) -> tuple[str, Column]:
    """How a title names what the rows are compared with, and the column that names the rows."""
    flags = c.flags_of(frame) if marked else None
    if frame["versus"].nunique() > 1:
        return "", c.comparison(frame, flags)
    return f" against {frame['versus'].iloc[0]}", c.words("Treatment", frame["treatment"], flags)


def effects_table(fit: FittedModel, request: Request) -> Table:
    frame, scale = (
        fit.relative_effects(**request.of("versus", "at", "level")),
        scale_of(fit, request),
    )
    against, label = pair_labels(frame)
    title = f"{scale.title.capitalize()}s{against}{where(fit, request.at)}"
    note = partial_effects_note(fit.bound)
    title += ", from part of the evidence" * bool(note)
    return c.table("relative_effects", title, frame, [label, c.estimates(scale, frame)], note)


def _slopes(fit: FittedModel, request: Request) -> Table:
    frame, scale = fit.slopes(request.versus, level=request.level), scale_of(fit, request)
    shown = _shared_slopes_once(fit, frame)
    against, label = pair_labels(shown)
    columns = [*c.names(shown, "covariate"), label, c.estimates(scale, shown, "Slope")]
    notes = slope_note(fit, scale), partial_effects_note(fit.bound)
    return c.table("slopes", f"Slopes{against}", frame, columns, *notes, stub=2)


def _shared_slopes_once(fit: FittedModel, frame: pd.DataFrame) -> pd.DataFrame:
    """A common slope is one estimate, which a row for each treatment would pass off as many."""
    once = frame.drop_duplicates("covariate")
    alike = frame[["covariate", "versus", "lower", "upper", "flag"]].round(10).drop_duplicates()
    if fit.model.interaction == "common" and len(alike) == len(once) < len(frame):
        return once.assign(treatment="All others")
    return frame


def slope_note(fit: FittedModel, scale: EffectScale) -> str:
    change = "the factor that multiplies" if scale.ratio else "the amount added to"
    step = "for each unit of the covariate"
    if any(slope.level is not None for slope in fit.bound.slopes.values()):
        step += ", or on moving from the base level to the level in brackets"
    if fit.model.baseline_risk:
        latent = fit.bound.covariates[BASELINE].regressor
        step = f"{step}, or of {latent}" if fit.model.covariates else f"for each unit of {latent}"
    return f"A slope is {change} the {scale.title} {step}."


def _groups(fit: FittedModel, scale: EffectScale) -> Table:
    frame = fit.group_effects(level=scale.level)
    title = "Effects of components"
    if not fit.model.components:
        title = f"Effects of classes, against the class of {fit.reference}"
    columns = [*c.names(frame, "component", "class"), c.estimates(scale, frame)]
    return c.table("group_effects", title + where(fit, None), frame, columns)


def _variances(fit: FittedModel, scale: EffectScale) -> Table:
    frame = fit.hyperparameters(level=scale.level).reset_index()
    only_sds = len(frame) == len(fit.heterogeneity())
    title = "Standard deviations" if only_sds else "Standard deviations and other parameters"
    columns = [*c.names(frame, "parameter"), c.estimates(EffectScale.plain(scale.level), frame)]
    return c.table("heterogeneity", f"{title}, on the scale of the {scale.link}", frame, columns)


def quantities(frame: pd.DataFrame) -> Column:
    labels = (name if name == EFFECT else f"slope on {name}" for name in frame["quantity"])
    return c.words("Quantity", labels)


def _departures(fit: FittedModel, request: Request) -> list[Block]:
    kind, scale = fit.model.inconsistency, scale_of(fit, request)
    if kind is None or isinstance(kind, UnrelatedMeans):
        return []
    if isinstance(kind, NodeSplit):
        frame = fit.split(request.at, level=scale.level)
        title = f"{c.comparison(frame).cells[0]}: direct and indirect evidence"
        columns = [
            quantities(frame),
            *c.names(frame, "evidence"),
            c.estimates(scale, frame, "Estimate"),
            c.derived("p", frame, "p"),
        ]
        note = difference_note(scale)
        return [c.table("split", title + where(fit, request.at), frame, columns, note, stub=2)]
    blocks: list[Block] = [terms_table(fit, scale)]
    if isinstance(kind, DesignByTreatment):
        test = pd.DataFrame([global_test(fit).to_dict()])
        title = "Test that every inconsistency term is zero"
        blocks.append(c.table("global_test", title, test, test_columns(test)))
    return blocks


def difference_note(scale: EffectScale) -> str:
    if scale.ratio:
        return "The difference is shown as the ratio of direct to indirect: 1 is agreement."
    return "The difference is direct minus indirect: 0 is agreement."


def test_columns(frame: pd.DataFrame) -> list[Column]:
    return [
        c.hundredths("Chi-square", frame["statistic"]),
        c.counts("df", frame["df"]),
        c.probabilities("p", frame["p"]),
    ]


def terms_table(fit: FittedModel, scale: EffectScale, key: str = "inconsistency") -> Table:
    frame = with_limits(fit).inconsistency(level=scale.level)
    columns = [
        *c.names(frame, "design"),
        c.comparison(frame),
        *([quantities(frame)] if fit.model.covariates else []),
        c.estimates(scale, frame, "Term"),
        c.derived("p", frame, "p"),
    ]
    note = f"Each term is a {scale.contrast}: {scale.no_effect} is consistency."
    return c.table(
        key, f"Terms of the {inconsistency_phrase(fit.model)}", frame, columns, note, stub=2
    )


def fit_columns(frame: pd.DataFrame) -> list[Column]:
    return [
        c.tenths("Residual deviance", frame["residual_deviance"]),
        c.tenths("pD", frame["pD"]),
        c.tenths("DIC", frame["DIC"]),
    ]


def goodness_table(fit: FittedModel) -> Table:
    frame = pd.DataFrame([fit.goodness_of_fit().to_dict()]).astype({"data_points": int})
    columns = [
        c.counts("Data points", frame["data_points"]),
        *fit_columns(frame),
        c.tenths("WAIC", frame["WAIC"]),
    ]
    return c.table("goodness_of_fit", "Goodness of fit", frame, columns)


def deviance_table(fit: FittedModel) -> Table:
    frame = fit.deviances()
    columns = [
        *c.names(frame, "study"),
        c.counts("Data points", frame["data_points"]),
        c.hundredths("Residual deviance", frame["residual_deviance"]),
        c.hundredths("Leverage", frame["leverage"]),
    ]
    note = "A study that fits well has a residual deviance near its number of data points."
    return c.table("study_deviances", "Fit of each study", frame, columns, note)
