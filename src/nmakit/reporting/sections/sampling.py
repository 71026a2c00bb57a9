"""MCMC: whether its chains converged, and whether it agrees with the deterministic fit."""

from typing import TYPE_CHECKING

import numpy as np

from nmakit.engine.posterior import Quantities
from nmakit.fitting import Fit
from nmakit.reporting import columns as c
from nmakit.reporting.blocks import Block, Facts, Paragraph
from nmakit.reporting.sections.drawing import figure
from nmakit.reporting.sections.model import METHODS
from nmakit.results.summary import summarise

if TYPE_CHECKING:
    from nmakit.analyses.verification import Verification


def diagnostic_blocks(fit: Fit) -> list[Block]:
    if fit.model.method != "mcmc":
        return []
    frame = fit.diagnostics().reset_index()
    columns = [
        *c.names(frame, "parameter"),
        c.numbers("R-hat", frame["r_hat"], "{:.3f}".format),
        c.counts("Bulk ESS", frame["ess_bulk"].round()),
        c.counts("Tail ESS", frame["ess_tail"].round()),
    ]
    note = f"ESS is the effective sample size. Divergences: {frame['divergences'].max()}."
    return [
        c.table("diagnostics", "Convergence", frame, columns, note),
        figure("trace", "Traces of the chains.", fit),
    ]


def verification_blocks(result: "Verification") -> list[Block]:
    frame, measure = result.table, result.fit.design.measure
    as_ratio = measure.ratio & ~frame["parameter"].isin(result.fit.design.hypers)
    scale = c.Scale.of(measure, 0.95)
    own, exact = (frame[k].mask(as_ratio, scale.shown(frame[k])) for k in ("approximate", "mcmc"))
    flags = _flags(result)
    columns = [
        c.words("Parameter", frame["parameter"], [flags.get(k, "") for k in frame["parameter"]]),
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
    title = f"{METHODS[result.fit.model.method].capitalize()} beside exact MCMC"
    return [
        Paragraph(result.conclusion, "verification_conclusion"),
        Facts({}, {"agrees": result.agrees}),
        c.table("verification", title, frame, columns, note, stub=2),
    ]


def _flags(result: "Verification") -> dict[str, str]:
    """By parameter, as the fit's own tables flag it."""
    from nmakit.analyses.verification import reported_rows

    fit = result.fit
    rows = {k: row for k, row in reported_rows(fit.design).items() if k not in fit.design.hypers}
    margins = fit.posterior.margins(Quantities.of(np.array(list(rows.values()))))
    flags = dict(zip(rows, summarise(margins)["flag"], strict=True))
    effects = fit.relative_effects()
    flags |= {f"d[{t}]": f for t, f in zip(effects["treatment"], effects["flag"], strict=True) if f}
    return flags | {str(name): flag for name, flag in fit.hyperparameters()["flag"].items()}
