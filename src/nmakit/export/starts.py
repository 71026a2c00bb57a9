"""Scattered initial values. They come from the data alone, so JAGS owes nothing to the fit."""

from collections.abc import Sequence

import numpy as np

from nmakit.arrays import Floats
from nmakit.engine.problem import NONE
from nmakit.export.blocks import Block
from nmakit.export.hypers import hyper_nodes, sampled
from nmakit.export.layout import Layout
from nmakit.model import rows
from nmakit.model.design import Design
from nmakit.model.terms import Term

Values = dict[str, Floats | float]

# How far each parameter moves the linear predictor, in units of the outcome's scale.
_SCATTER = 0.5


def initial_values(layout: Layout, blocks: Sequence[Block], rng: np.random.Generator) -> Values:
    design = layout.design
    values: Values = {}
    predictor = np.zeros(len(design.terms[0].column))
    for block in blocks:
        term = block.term
        reach = min(_SCATTER * _unit(design, term), np.inf if term.hyper else term.sd)
        theta = rng.uniform(-reach, reach, len(term.labels))
        values |= block.values(theta)
        predictor += (term.value * theta[term.column]).sum(axis=1)
    hypers = _hypers(design, rng)
    values |= _as_variables(design, hypers)
    by_arm = layout.table(predictor)
    return values | _studies(layout, by_arm - by_arm[:, :1], hypers, rng)


def _unit(design: Design, term: Term) -> float:
    """The size of a parameter that moves some arm by the outcome's scale."""
    return design.learnt.units.scale / (float(np.abs(term.value).max()) or 1.0)


def _hypers(design: Design, rng: np.random.Generator) -> list[float]:
    scale, values = design.learnt.units.scale, []
    units = {term.hyper: _unit(design, term) for term in design.terms}
    for hyper in design.problem.hypers:
        low, high = hyper.span
        top = min(max(units.get(hyper.name, scale), 2 * low), high)
        values.append(low + rng.uniform(0.2, 0.9) * (top - low))
    if (baseline := design.problem.baseline) is not None:
        values[baseline.slope] = rng.uniform(-0.5, 0.5)
        values[baseline.mean] = baseline.centre + _SCATTER * scale * rng.uniform(-1, 1)
    return values


def _as_variables(design: Design, hypers: list[float]) -> Values:
    values: Values = {}
    nodes = hyper_nodes(design)
    for hyper, given in zip(design.problem.hypers, hypers, strict=True):
        node, value = sampled(nodes[hyper.name], hyper.prior, given)
        variable, bracket, _ = node.partition("[")
        values[variable] = np.append(values.get(variable, []), value) if bracket else value
    return values


def _studies(
    layout: Layout, delta: Floats, hypers: list[float], rng: np.random.Generator
) -> Values:
    """No arm starts above the study's highest result, where a risk could reach 1."""
    design, baseline = layout.design, layout.design.problem.baseline
    observed = layout.table(rows.observe(design.net, design.measure).y)
    reach = _SCATTER * design.learnt.units.scale
    slope, centre = (hypers[baseline.slope], baseline.centre) if baseline else (0.0, 0.0)
    mu = np.nanmean(observed - delta, axis=1) + rng.uniform(-reach, reach, len(delta))
    highest = np.nanmax(observed, axis=1)
    others = (highest - np.nanmax(delta[:, 1:], axis=1) + slope * centre) / (1 + slope)
    mu = np.minimum(mu, np.minimum(highest, others))
    values: Values = {"mu": mu[layout.has_level]} if layout.has_level.any() else {}
    if (design.problem.row_hyper != NONE).any():
        values["delta"] = random = delta + slope * (mu - centre)[:, None]
        random[:, 0] = np.nan
    return values
