"""Which priors are vague: those whose width says nothing, and so must decide nothing."""

from dataclasses import replace

import numpy as np

from nmakit.arrays import Bools, Floats
from nmakit.engine.problem import NONE, Problem
from nmakit.model.design import Design
from nmakit.model.distributions import Normal

NARROWEST = 4.0
"""The least SD of a vague prior, in units of the outcome's scale. For a log ratio, its 95% interval
runs from 1/2500 to 2500. The narrowest column of a default prior has 5."""

FLAT = 100.0
"""An SD, in the same units, that stands for no prior at all. It is the one in NICE's examples."""


def column_units(design: Design) -> Floats:
    """The size of a large effect in each column: the outcome's scale, per SD of any covariate."""
    units = np.full(len(design.problem.prior_sd), design.learnt.units.effect_scale)
    for term, span in zip(design.terms, design.spans, strict=True):
        if term.feature is not None:
            units[span] /= term.feature.covariate.sd
    return units


def row_units(design: Design, rows: Floats) -> Floats:
    """Likewise for linear functions of the parameters. It grows with distance from the studies."""
    units = column_units(design)
    return np.asarray((np.abs(rows[:, : len(units)]) * units).max(axis=1))


def vague_columns(design: Design) -> Bools:
    problem = design.problem
    wide = problem.prior_sd >= NARROWEST * column_units(design)
    return np.asarray(wide & (problem.prior_hyper == NONE))


def vague_prior(design: Design, hyper: str) -> Normal | None:
    """Only the slope and the mean of baseline risk can have one. The slope has no units."""
    prior = design.problem.hypers[design.hypers.index(hyper)].prior
    unit = 1.0 if hyper == "baseline_slope" else design.learnt.units.scale
    return prior if isinstance(prior, Normal) and prior.sd >= NARROWEST * unit else None


def flattened(design: Design) -> Problem:
    """The design's problem with its vague priors made flat; the same object if they are already."""
    problem = design.problem
    wide = np.maximum(problem.prior_sd, FLAT * column_units(design) * vague_columns(design))
    return problem if np.array_equal(wide, problem.prior_sd) else replace(problem, prior_sd=wide)
