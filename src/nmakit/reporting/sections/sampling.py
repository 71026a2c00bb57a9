"""MCMC: whether its chains converged, and whether it agrees with the deterministic fit."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from nmakit.documents.blocks import Block, Paragraph
from nmakit.fitting import FittedModel
from nmakit.reporting import columns as c
from nmakit.reporting.sections.drawing import figure
from nmakit.reporting.sections.model import METHODS
from nmakit.results.parameters import parameter_statements
from nmakit.text.effect_scale import EffectScale

if TYPE_CHECKING:
    from nmakit.analyses.verification import VerificationResult


def diagnostic_blocks(fit: FittedModel, frame: pd.DataFrame) -> list[Block]:
    columns = [
        *c.names(frame, "parameter"),
        c.numbers("R-hat", frame["r_hat"], "{:.3f}".format),
        c.counts("Bulk ESS", frame["ess_bulk"].round()),
        c.counts("Tail ESS", frame["ess_tail"].round()),
    ]
    note = f"ESS is the effective sample size. Divergences: {frame['divergences'].max()}."
    return [
        c.table("diagnostics", "Convergence", columns, note),
        figure("trace", "Traces of the chains.", fit),
    ]


def verification_blocks(result: "VerificationResult") -> list[Block]:
    frame, measure = result.table, result.fit.bound.measure
    as_ratio = measure.ratio & ~frame["parameter"].isin(result.fit.bound.hypers)
    scale = EffectScale.of(measure)
    by_name = parameter_statements(result.fit)
    stated = [by_name[name] for name in frame["parameter"]]
    withheld = np.array([each.withheld or each.flat for each in stated])
    own, exact = (
        frame[k].mask(as_ratio, scale.shown(frame[k])).mask(withheld)
        for k in ("approximate", "mcmc")
    )
    columns = [
        c.words("Parameter", frame["parameter"], [each.flag for each in stated]),
        *c.names(frame, "quantile"),
        c.numbers(result.fit.model.method.upper(), own),
        c.numbers("MCMC", exact),
        c.numbers("Difference (SD)", frame["difference"], "{:z.3f}".format),
        c.numbers("Monte Carlo error (SD)", frame["mc_error"], "{:.3f}".format),
        c.words("Agrees", ("yes" if each else "NO" for each in frame["agrees"])),
    ]
    note = f"Differences are in posterior SDs of the {scale.link}, or of the parameter."
    if measure.ratio:
        note = f"Effects, slopes and inconsistency terms are shown as ratios. {note}"
    if withheld.any():
        note += " Quantiles that depend on the width of a vague prior are compared, but not shown."
    title = f"{METHODS[result.fit.model.method].capitalize()} beside exact MCMC"
    return [Paragraph(result.conclusion), c.table("verification", title, columns, note, stub=2)]
