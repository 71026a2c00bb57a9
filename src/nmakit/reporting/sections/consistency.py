"""The consistency check, and the comparison of models."""

from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING

import pandas as pd

from nmakit.documents.blocks import Block, Column, Facts, Table
from nmakit.fitting import FittedModel
from nmakit.reporting import columns as c
from nmakit.reporting.sections import estimates, model
from nmakit.results.inconsistency import EFFECT, EVIDENCE
from nmakit.review import OutcomeResults
from nmakit.text.effect_scale import EffectScale
from nmakit.text.numbers import covariate_value

if TYPE_CHECKING:
    from nmakit.analyses.comparison import ComparisonResult
    from nmakit.analyses.consistency.check import CheckResult

_STUDIES_SHOWN = 5
_DENSITIES_SHOWN = 6
_ORDER_MARK = "*"
_ORDER_NOTE = f"{_ORDER_MARK} Depends on the order of treatments, so it is not in the conclusion."


def check_facts(check: "CheckResult") -> Facts:
    """The lines on the consistency model, with the priors of all the check's models."""
    taus = ", with separate heterogeneities" if check.separate_tau else ""
    priors, order = model.priors_text(check.priors), model.order_text(check.fit)
    more = {"Priors": priors, "Order": order, "Split rule": f"{check.rule}{taus}"}
    return model.model_facts(check.fit, **more)


def check_blocks(results: OutcomeResults, *, jackson_terms: bool) -> Iterator[Block]:
    """The check's tables and figures. Few readers want the table of `jackson_terms`."""
    check, splits, studies = results.check, results.splits, results.studies_by_gain
    assert check is not None and splits is not None and studies is not None
    scale = results.scale
    whole = splits[splits["on"] == ("both" if check.fit.model.covariates else EFFECT)]
    partial = splits.drop(whole.index)
    yield _splits("node_splits", "Direct and indirect evidence", check.fit, whole, scale)
    if pairs := (whole["quantity"] == EFFECT).sum():
        yield c.figure("forest", "Direct, indirect and network estimates.", check, "splits")
    if 0 < pairs <= _DENSITIES_SHOWN:
        caption = "Posterior densities from the direct, the indirect and all of the evidence."
        yield c.figure("split_densities", caption, check)
    yield _splits("partial_splits", "Splits of one quantity alone", check.fit, partial, scale)
    yield _global_tests(check.global_tests)
    # Otherwise the tests behind the conclusion are those in the tables above.
    if check.dropped_assumptions:
        yield _evidence(check, scale)
    yield _scenarios(check.scenarios)
    yield _coverage(check.coverage)
    yield _models(check.models, check.sds)
    yield _studies(studies)
    yield c.table("skipped", "Not fitted", c.names(check.skipped, "model", "reason"))
    if jackson_terms and check.jackson and results.jackson_terms is not None:
        yield estimates.terms_table("jackson_terms", check.jackson, results.jackson_terms, scale)
    if check.unrelated_means:
        caption = "Each study's residual deviance, with and without the assumption of consistency."
        yield c.figure("deviance", caption, check)
    if check.jackson:
        yield c.figure("jackson", "The consistency model beside Jackson's model.", check)
    if len(splits):
        yield from estimates.regression_figures(results, split=True)


def _split_columns(frame: pd.DataFrame, scale: EffectScale) -> list[Column]:
    """The direct and the indirect estimate, their difference, and its p."""
    from nmakit.analyses.consistency.check import has_no_p

    return [
        *(c.estimates(scale, frame, side.capitalize(), side) for side in EVIDENCE),
        c.derived("p", frame, "p", has_no_p(frame)),
        c.probabilities("Adj. p", frame["p_adjusted"]),
    ]


def _splits(
    key: str, title: str, fit: FittedModel, frame: pd.DataFrame, scale: EffectScale
) -> Table:
    labels = [c.comparison(frame), *([estimates.quantities(frame)] if fit.model.covariates else [])]
    detectable = c.limits("Detectable", scale.shown(frame["detectable"]), scale.ratio)
    notes = [
        f"Effects are {scale.title}s.",
        estimates.slope_note(fit, scale) if fit.model.covariates else "",
        estimates.difference_note(scale),
        "Adj. p allows for the other tests, by Holm's method with half the weight on the global "
        "test.",
        "Detectable is the size of difference that the split had 80% power to find.",
    ]
    columns = [*labels, *_split_columns(frame, scale), detectable]
    note = " ".join(filter(None, notes))
    return c.table(key, title + model.at_centre_text(fit), columns, note, stub=len(labels))


def _marked_by_order(frame: pd.DataFrame, labels: "pd.Series[str]") -> tuple[list[str], str]:
    """The labels, marked where a model depends on the order of treatments, and the footnote."""
    marks = frame["depends_on_order"].tolist()
    cells = [text + _ORDER_MARK if mark else text for text, mark in zip(labels, marks, strict=True)]
    return cells, _ORDER_NOTE if any(marks) else ""


def _global_tests(frame: pd.DataFrame) -> Table:
    cells, note = _marked_by_order(frame, frame["on"].map(model.ON))
    columns = [
        c.words("Inconsistency in", cells),
        *estimates.test_columns(frame),
        c.probabilities("Adj. p", frame["p_adjusted"]),
    ]
    return c.table("global_tests", "Design-by-treatment test", columns, note)


def _evidence(check: "CheckResult", scale: EffectScale) -> Table:
    from nmakit.analyses.consistency.check import evidence_with_limits

    frame = evidence_with_limits(check)
    pairs, quantities = c.comparison(frame).cells, estimates.quantities(frame).cells
    tests = [
        f"{pair}: {quantity}" if name == "node-split" else name
        for name, pair, quantity in zip(frame["model"], pairs, quantities, strict=True)
    ]
    columns = [c.words("Test", tests), *_split_columns(frame, scale)]
    title = "The tests behind the conclusion, under weaker assumptions than the model's"
    return c.table("evidence", title, columns)


def _scenarios(frame: pd.DataFrame) -> Table:
    columns = [c.comparison(frame), *c.names(frame, "covariate", "scenario", "meaning")]
    note = "The letters are those of Figure 1 in Donegan, Dias and Welton (2019)."
    if frame["effect_possible"].any() or frame["slope_possible"].any():
        note += " A disagreement that is only possible does not change the letter."
    return c.table("scenarios", "What the evidence suggests", columns, note, stub=2)


def _coverage(frame: pd.DataFrame) -> Table:
    def span(side: str) -> Column:
        ends = zip(frame[f"{side}_min"], frame[f"{side}_max"], strict=True)
        cells = (
            f"{covariate_value(low)} to {covariate_value(high)}" if pd.notna(low) else ""
            for low, high in ends
        )
        return c.words(f"{side.capitalize()} studies", cells)

    columns = [
        c.comparison(frame),
        *c.names(frame, "covariate"),
        span("direct"),
        span("indirect"),
        c.percentages("Overlap", frame["overlap"]),
    ]
    return c.table("coverage", "Ranges of the covariates", columns, stub=2)


def _fit_columns(frame: pd.DataFrame, sds: Collection[str]) -> list[Column]:
    shown = [name for name in frame if name in sds and frame[name].notna().any()]
    return [
        *estimates.fit_columns(frame),
        c.tenths("DIC difference", frame["delta_DIC"]),
        *(c.numbers(str(name), frame[name]) for name in shown),
    ]


def _models(frame: pd.DataFrame, sds: Collection[str]) -> Table:
    cells, note = _marked_by_order(frame, frame["label"])
    columns = [c.words("Model", cells, c.flags_of(frame)), *_fit_columns(frame, sds)]
    about = (
        f"There are {frame['data_points'].iloc[0]} data points. Differences are from the "
        "consistency model; those under 3 mean little."
    )
    return c.table("models", "Fit of each model", columns, about, note)


def _studies(frame: pd.DataFrame) -> Table:
    top = frame[:_STUDIES_SHOWN]
    columns = [
        *c.names(top, "study"),
        c.counts("Data points", top["data_points"]),
        c.hundredths("Deviance with consistency", top["consistency"]),
        c.hundredths("Deviance without", top["inconsistency"]),
        c.hundredths("Fall", top["fall"]),
    ]
    notes = (f"The model without consistency is {name}." for name in top["model"][:1])
    title = "Studies that gain most when consistency is relaxed"
    return c.table("studies", title, columns, *notes)


def comparison_table(comparison: "ComparisonResult") -> Table:
    frame, sds = comparison.table, {sd for fit in comparison.fits for sd in fit.bound.sds}
    columns = [
        c.words("Effects", frame["effects"], c.flags_of(frame)),
        c.words("Slopes", frame["interaction"]) if frame["interaction"].notna().any() else None,
        *_fit_columns(frame, sds),
        c.words("Chosen", ("yes" if each else "" for each in frame["chosen"])),
    ]
    note = "Differences are from the lowest DIC."
    return c.table("models", "Fit of each model", columns, note)


def power_table(fit: FittedModel, frame: pd.DataFrame) -> Table:
    scale, quantity = fit.bound.measure.scale(), estimates.quantities(frame).cells[0]
    columns = [
        c.words("Planted in", (pair or "nothing" for pair in c.comparison(frame).cells)),
        c.limits("Difference", scale.shown(frame["size"]), scale.ratio),
        c.percentages("Detected", frame["power"]),
        c.percentages("Standard error", frame["se"]),
        c.percentages("Own split, unadjusted", frame["split_power"]),
        c.counts("Failed", frame["failed"]) if frame["failed"].any() else None,
    ]
    note = (
        f"Each row is {frame['simulations'].iloc[0]:,} networks simulated from this fit; the "
        "first counts false alarms. A verdict of possible inconsistency is not a detection. "
        f"{estimates.difference_note(scale)}"
    )
    return c.table("power", f"Detection of an inconsistent {quantity}", columns, note)
