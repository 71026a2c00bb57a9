"""The consistency check, and the comparison of models."""

from typing import TYPE_CHECKING

import pandas as pd

from nmakit.analyses.consistency.limits import has_no_p, splits_with_limits
from nmakit.documents.blocks import Block, Column, Facts, Paragraph, Table
from nmakit.reporting import columns as c
from nmakit.reporting.sections import estimates, model
from nmakit.reporting.sections.drawing import figure
from nmakit.results.inconsistency import EFFECT, EVIDENCE
from nmakit.text.effect_scale import EffectScale
from nmakit.text.numbers import covariate_value

if TYPE_CHECKING:
    from nmakit.analyses.comparison import ComparisonResult
    from nmakit.analyses.consistency.check import CheckResult
    from nmakit.fitting import FittedModel

_STUDIES_SHOWN = 5
_DENSITIES_SHOWN = 6
_SDS = ("tau", "kappa", "slope_sd", "class_sd")
_ORDER_MARK = "*"
_ORDER_NOTE = f"{_ORDER_MARK} Depends on the order of treatments, so it is not in the conclusion."


def check_facts(check: "CheckResult") -> Facts:
    """The consistency model, with the priors of all the check's models."""
    taus = ", with separate heterogeneities" if check.separate_tau else ""
    more = {
        "Priors": model.priors_text(check.priors),
        "Order": model.order_text(check.fit),
        "Split rule": f"{check.rule}{taus}",
    }
    facts = model.model_facts(check.fit, more)
    return Facts(facts.items, {**facts.data, "priors": check.priors})


def check_blocks(check: "CheckResult", *, complete: bool) -> list[Block]:
    """Only a `complete` account has the tables that few will read."""
    fit, scale = check.fit, EffectScale.of(check.fit.bound.measure, check.level)
    setting = {"rule": check.rule, "separate_tau": check.separate_tau, "verdict": check.verdict}
    splits = splits_with_limits(check)
    first = splits[splits["on"] == ("both" if fit.model.covariates else EFFECT)]
    rest = splits.drop(first.index)
    frames = {"splits": splits, "signs": check.signs}
    blocks: list[Block] = [
        Facts({}, setting | frames | {"deviances": check.deviances.reset_index()}),
        _splits("node_splits", "Direct and indirect evidence", check, first, scale),
        _splits("partial_splits", "Splits of one quantity alone", check, rest, scale),
        _global_tests(check.global_tests),
        _evidence(check, scale),
        _scenarios(check.scenarios),
        _coverage(check.coverage),
        _models(check.models),
        _studies(check.studies if len(check.models) > 1 else check.studies[:0]),
        c.table("skipped", "Not fitted", check.skipped, c.names(check.skipped, "model", "reason")),
    ]
    if complete and check.jackson is not None:
        blocks.append(estimates.terms_table(check.jackson, scale, "jackson_terms"))
    blocks[2:2] = _split_figures(check, len(first[first["quantity"] == EFFECT]))
    if check.unrelated_means is not None:
        caption = "Each study's residual deviance, with and without the assumption of consistency."
        blocks.append(figure("deviance", caption, check))
    if check.jackson is not None:
        blocks.append(figure("jackson", "The consistency model beside Jackson's model.", check))
    return blocks


def conclusion(text: str) -> Paragraph:
    return Paragraph(text, "conclusion")


def _split_figures(check: "CheckResult", pairs: int) -> list[Block]:
    if not pairs:
        return []
    figures: list[Block] = [
        figure("forest", "Direct, indirect and network estimates.", check, "splits")
    ]
    if pairs <= _DENSITIES_SHOWN:
        caption = "Posterior densities from the direct, the indirect and all of the evidence."
        figures.append(figure("split_densities", caption, check))
    return figures


def _sides(frame: pd.DataFrame, scale: EffectScale) -> list[Column]:
    return [c.estimates(scale, frame, side.capitalize(), side) for side in EVIDENCE]


def _p_values(frame: pd.DataFrame) -> list[Column]:
    return [
        c.derived("p", frame, "p", has_no_p(frame)),
        c.probabilities("Adj. p", frame["p_adjusted"]),
    ]


def _splits(
    key: str, title: str, check: "CheckResult", frame: pd.DataFrame, scale: EffectScale
) -> Table:
    fit = check.fit
    labels = [c.comparison(frame), *([estimates.quantities(frame)] if fit.model.covariates else [])]
    detectable = c.numbers("Detectable", scale.shown(frame["detectable"]))
    notes = [
        f"Effects are {scale.title}s.",
        estimates.slope_note(fit, scale) if fit.model.covariates else "",
        estimates.difference_note(scale),
        "Adj. p allows for the other tests, by Holm's method with half the weight on the global "
        "test.",
        "Detectable is the size of difference that the split had 80% power to find.",
    ]
    columns = [*labels, *_sides(frame, scale), *_p_values(frame), detectable]
    title += model.where(fit, None)
    note = " ".join(filter(None, notes))
    return c.table(key, title, frame, columns, note, stub=len(labels), for_programs=False)


def _by_order(frame: pd.DataFrame, labels: "pd.Series[str]") -> tuple[list[str], str]:
    marks = frame["depends_on_order"].tolist()
    cells = [label + _ORDER_MARK * mark for label, mark in zip(labels, marks, strict=True)]
    return cells, _ORDER_NOTE if any(marks) else ""


def _global_tests(frame: pd.DataFrame) -> Table:
    cells, note = _by_order(frame, frame["on"].map(model.ON))
    columns = [
        c.words("Inconsistency in", cells),
        *estimates.test_columns(frame),
        _p_values(frame)[1],
    ]
    return c.table("global_tests", "Design-by-treatment test", frame, columns, note)


def _evidence(check: "CheckResult", scale: EffectScale) -> Block:
    """The tests behind the conclusion, where they are not simply those of the model asked for."""
    frame = check.evidence
    if all(note.code != "conclusion-basis" for note in check.notes):
        return Facts({}, {"evidence": frame})
    splits = frame["model"] == "node-split"
    tests = [
        f"{pair}: {quantity}" if split else name
        for name, split, pair, quantity in zip(
            frame["model"],
            splits,
            c.comparison(frame).cells,
            estimates.quantities(frame).cells,
            strict=True,
        )
    ]
    columns = [c.words("Test", tests), *_sides(frame, scale), *_p_values(frame)]
    title = "The tests behind the conclusion, under weaker assumptions than the model's"
    return c.table("evidence", title, frame, columns)


def _scenarios(frame: pd.DataFrame) -> Table:
    columns = [c.comparison(frame), *c.names(frame, "covariate", "scenario", "meaning")]
    note = "The letters are those of Figure 1 in Donegan, Dias and Welton (2019)."
    if frame["effect_possible"].any() or frame["slope_possible"].any():
        note += " A disagreement that is only possible does not change the letter."
    return c.table("scenarios", "What the evidence suggests", frame, columns, note, stub=2)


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
    return c.table("coverage", "Ranges of the covariates", frame, columns, stub=2)


def _figures_of_fit(frame: pd.DataFrame) -> list[Column]:
    sds = [name for name in frame if str(name).startswith(_SDS) and frame[name].notna().any()]
    return [
        *estimates.fit_columns(frame),
        c.tenths("DIC difference", frame["delta_DIC"]),
        *(c.numbers(str(name), frame[name]) for name in sds),
    ]


def _models(frame: pd.DataFrame) -> Table:
    cells, note = _by_order(frame, frame["label"])
    columns = [c.words("Model", cells, c.flags_of(frame)), *_figures_of_fit(frame)]
    about = (
        f"There are {frame['data_points'].iloc[0]} data points. Differences are from the "
        "consistency model; those under 3 mean little."
    )
    return c.table("models", "Fit of each model", frame, columns, about, note)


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
    return c.table("studies", title, frame, columns, *notes)


def comparison_blocks(comparison: "ComparisonResult") -> list[Block]:
    frame = comparison.table
    columns = [
        c.words("Effects", frame["effects"], c.flags_of(frame)),
        *([c.words("Slopes", frame["interaction"])] if frame["interaction"].notna().any() else []),
        *_figures_of_fit(frame),
        c.words("Chosen", ("yes" if each else "" for each in frame["chosen"])),
    ]
    priors = pd.concat([each.priors() for each in comparison.fits]).drop_duplicates()
    facts = model.model_facts(comparison.chosen, {"Priors": model.priors_text(priors)})
    note = "Differences are from the lowest DIC."
    return [
        Facts(facts.items, {**facts.data, "priors": priors}),
        c.table("models", "Fit of each model", frame, columns, note),
        conclusion(comparison.conclusion),
    ]


def power_table(fit: "FittedModel", frame: pd.DataFrame) -> Table:
    scale, quantity = EffectScale.of(fit.bound.measure), estimates.quantities(frame).cells[0]
    columns = [
        c.words("Planted in", (pair or "nothing" for pair in c.comparison(frame).cells)),
        c.numbers("Difference", scale.shown(frame["size"])),
        c.percentages("Detected", frame["power"]),
        c.percentages("Standard error", frame["se"]),
        c.percentages("Own split, unadjusted", frame["split_power"]),
        *([c.counts("Failed", frame["failed"])] if frame["failed"].any() else []),
    ]
    note = (
        f"Each row is {frame['simulations'].iloc[0]:,} networks simulated from this fit; the "
        "first counts false alarms. A verdict of possible inconsistency is not a detection. "
        f"{estimates.difference_note(scale)}"
    )
    return c.table("power", f"Detection of an inconsistent {quantity}", frame, columns, note)
