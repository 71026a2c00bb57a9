"""A model's inconsistency terms, the two sides of a node-split, and the global test."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from nmakit.arrays import Floats
from nmakit.engine.posterior import Quantities
from nmakit.errors import ModelError
from nmakit.model.baseline_risk import BASELINE
from nmakit.model.covariates import View
from nmakit.model.design import Design
from nmakit.model.inconsistency import DesignByTreatment, NodeSplit
from nmakit.results.effects import contrast_columns
from nmakit.results.estimate import Estimate
from nmakit.results.summary import Columns, as_ratios, frame, labels, stack, summarise, two_sided_p

EFFECT = "effect"
EVIDENCE = ("direct", "indirect", "difference")


def views(design: Design, at: Mapping[str, Any] | None = None) -> dict[str, View]:
    """The quantities whose consistency the model relaxes, by label."""
    kind = design.model.inconsistency
    if kind is None:
        raise ModelError("This is the consistency model, which has no inconsistency terms.")
    effect: dict[str, View] = {} if kind.on == "slope" else {EFFECT: design.point(at)}
    slopes = {} if kind.on == "effect" else design.slopes
    return effect | {label: slope for label, slope in slopes.items() if label != BASELINE}


def terms(estimate: Estimate, level: float, exponentiate: bool) -> pd.DataFrame:
    design, parts = estimate.design, []
    for label, view in views(design).items():
        if comparisons := design.departure.comparisons:
            columns = contrast_columns(estimate, comparisons.pairs, view, level)
        else:
            margins = estimate.posterior.margins(Quantities.of(design.inconsistency_rows(view)))
            reported = design.departure.reported
            columns = {
                name: labels([getattr(row, name) for row in reported])
                for name in ("design", "treatment", "versus")
            }
            columns |= summarise(margins, level) | {"p": two_sided_p(margins)}
        parts.append({"quantity": labels([label] * len(columns["mean"]))} | columns)
    columns = stack(parts)
    return frame(as_ratios(columns, design.measure) if exponentiate else columns)


def split_rows(design: Design, view: View) -> Floats:
    """(3, parameters): a node-split's direct and indirect estimates, and their difference."""
    if not isinstance(design.model.inconsistency, NodeSplit):
        raise ModelError("Only a node-split model has direct and indirect estimates.")
    (split,), names = design.departure.reported, design.net.treatments
    pair = names.index(split.treatment), names.index(split.versus)
    indirect, difference = design.contrasts([pair], view).rows, design.inconsistency_rows(view)
    return np.vstack([indirect + difference, indirect, difference])


def split_columns(
    estimate: Estimate, at: Mapping[str, Any] | None = None, level: float = 0.95
) -> Columns:
    """Three rows for each quantity that was split, in the order of EVIDENCE."""
    design = estimate.design
    chosen = views(design, at)
    rows = np.vstack([split_rows(design, view) for view in chosen.values()])
    margins = estimate.posterior.margins(Quantities.of(rows))
    (split,) = design.departure.reported
    evidence = labels(EVIDENCE * len(chosen))
    return {
        "treatment": labels([split.treatment] * len(rows)),
        "versus": labels([split.versus] * len(rows)),
        "quantity": labels(list(chosen)).repeat(len(EVIDENCE)),
        "evidence": evidence,
        **summarise(margins, level),
        "p": np.where(evidence == "difference", two_sided_p(margins), np.nan),
    }


def global_test(estimate: Estimate) -> "pd.Series[float]":
    """Wald's test that all design-by-treatment terms are 0.

    Each direction in the terms' space counts as a degree of freedom only if the data inform it.
    """
    design = estimate.design
    if not isinstance(design.model.inconsistency, DesignByTreatment):
        raise ModelError("The global test belongs to the design-by-treatment model.")
    rows = np.vstack([design.inconsistency_rows(view) for view in views(design).values()])
    mean, covariance = estimate.posterior.moments(rows)
    on_theta = rows[:, : len(design.problem.prior_sd)] * design.problem.prior_sd
    to_unit_prior = np.linalg.inv(np.linalg.cholesky(on_theta @ on_theta.T))
    left, directions = np.linalg.eigh(to_unit_prior @ covariance @ to_unit_prior.T)
    informed = left < 0.3
    scores = directions.T[informed] @ to_unit_prior @ mean
    statistic, df = float(scores**2 @ (1 / left[informed])), int(informed.sum())
    p = float(chdtrc(df, statistic)) if df else np.nan
    return pd.Series({"statistic": statistic, "df": df, "p": p, "terms": len(rows)})
