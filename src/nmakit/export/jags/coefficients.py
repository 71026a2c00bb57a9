"""The coefficients of the regression, `d`, `beta` and `omega`, as sums of the design's terms.

The loop over studies needs only what a fit reports: effects at the centre, slopes, and departures
from both. However the terms and their priors are arranged, those are sums of them.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from nmakit.export.jags.blocks import Block
from nmakit.export.jags.layout import Layout
from nmakit.export.jags.syntax import Section, comment, loop, number, numbered
from nmakit.model.bound_model import BoundModel
from nmakit.model.covariates import Covariate, Estimand, Slope
from nmakit.model.inconsistency import NodeSplit
from nmakit.model.terms import Term
from nmakit.network.study_values import by_study
from nmakit.text.labels import comparison_label


@dataclass(frozen=True, eq=False)
class Coefficient:
    """
    Attributes:
        label: The slope's, or "" for the effects.
        parts: Weights, by the positions of the terms.
        multiplier: The expression for its covariate, or "".
    """

    name: str
    label: str
    estimand: Estimand
    parts: dict[int, float]
    multiplier: str
    inconsistency: bool
    by_comparison: bool


@dataclass(frozen=True, eq=False)
class Regression:
    coefficients: tuple[Coefficient, ...]
    blocks: tuple[Block, ...]
    covariates: Section


def regression(layout: Layout) -> Regression:
    bound = layout.bound
    slopes = [(c, *item) for c in bound.parameterisation.covariates for item in c.slopes().items()]
    estimands: list[tuple[str, str, Estimand, str]] = [("d", "", bound.point(), "")]
    covariates = Section()
    for place, (covariate, label, slope) in enumerate(slopes, 1):
        suffix = str(place) if len(slopes) > 1 else ""
        multiplier, section = _covariate(layout, covariate, slope, suffix)
        estimands.append((f"beta{suffix}", label, slope, multiplier))
        covariates += section
    coefficients = []
    for inconsistency in (False, True):
        for name, label, estimand, multiplier in estimands:
            parts = {
                k: term.weight(estimand)
                for k, term in enumerate(bound.terms)
                if term.weight(estimand) and (term.loading is None) == inconsistency
            }
            if parts:
                name = f"omega.{name}".removesuffix(".d") if inconsistency else name
                unrelated = any(bound.terms[k].by_comparison for k in parts)
                coefficients.append(
                    Coefficient(name, label, estimand, parts, multiplier, inconsistency, unrelated)
                )
    return Regression(tuple(coefficients), _blocks(bound, coefficients), covariates)


def _covariate(layout: Layout, covariate: Covariate, slope: Slope, n: str) -> tuple[str, Section]:
    values = by_study(layout.bound.net, covariate.name)[layout.studies]
    if slope.level is None:
        key = f"x{n}[i] is {covariate.name}, and mx{n} its centre; beta{n} is the slope per unit"
        data = {f"x{n}": values, f"mx{n}": covariate.centre}
        return f"(x{n}[i] - mx{n})", Section(data=data, key=["#", comment(key)])
    key = (
        f"x{n}[i] is 1 where {covariate.name} is {slope.level}; "
        f"beta{n} is the change from {covariate.centre}"
    )
    return f"x{n}[i]", Section(data={f"x{n}": values == slope.level}, key=["#", comment(key)])


def _blocks(bound: BoundModel, coefficients: list[Coefficient]) -> tuple[Block, ...]:
    """A block that is a coefficient by itself takes its name. The rest are named by kind."""
    blocks = [Block(bound, term, _kind(bound, term)) for term in bound.terms]
    for k, block in enumerate(blocks):
        users = [each for each in coefficients if k in each.parts]
        if block.plain and len(users) == 1 and users[0].parts == {k: 1}:
            blocks[k] = replace(block, name=users[0].name)
    total, seen = Counter(block.name for block in blocks), Counter[str]()
    for k, block in enumerate(blocks):
        if total[block.name] > 1:
            seen[block.name] += 1
            blocks[k] = replace(block, name=f"{block.name}{seen[block.name]}")
    return tuple(blocks)


def _kind(bound: BoundModel, term: Term) -> str:
    if term.loading is None:
        return "departure"
    if term.hyper is not None:
        return f"{term.role}.deviation"
    return "B" if term.role == "slope" and Block(bound, term, "").scalar else term.role


def definitions(bound: BoundModel, model: Regression) -> Section:
    """The priors, and the coefficients that follow from them."""
    section = sum((block.section() for block in model.blocks), model.covariates)
    for coefficient in model.coefficients:
        section += Section(monitors=[coefficient.name])
        if all(block.name != coefficient.name for block in model.blocks):
            section += _summed(bound, coefficient, model.blocks)
        if coefficient.inconsistency:
            section += _departures(bound, coefficient)
        else:
            section += _named(bound, coefficient) + _mean_slope(coefficient, model.blocks)
    return section


def _total(parts: Iterable[tuple[float, str]]) -> str:
    text = " ".join(
        f"{'-' if weight < 0 else '+'} {'' if abs(weight) == 1 else f'{number(abs(weight))} * '}{x}"
        for weight, x in sorted(parts, key=lambda part: part[0] < 0)
    )
    return text.removeprefix("+ ")


def _summed(bound: BoundModel, coefficient: Coefficient, blocks: tuple[Block, ...]) -> Section:
    parts, data, name = [], {}, coefficient.name
    comparisons = bound.inconsistency.comparisons if coefficient.by_comparison else None
    for k, weight in coefficient.parts.items():
        block = blocks[k]
        if comparisons is None or block.term.by_comparison:
            parts += [(weight * sign, text) for sign, text in block.relative()]
        else:
            parts += [(weight, block.at("later[k]")), (-weight, block.at("earlier[k]"))]
            pairs = np.vstack([[1, 1], Layout(bound).number[np.array(comparisons.pairs)]])
            data = {"later": pairs[:, 0], "earlier": pairs[:, 1]}
    body = [f"{name}[k] <- {_total(parts)}"]
    if coefficient.inconsistency:
        assert bound.inconsistency.term is not None
        return Section(loop("k", 1, len(bound.inconsistency.term.labels), body))
    last = len(bound.order) if comparisons is None else len(comparisons.pairs) + 1
    return Section([f"{name}[1] <- 0", *loop("k", 2, last, body)], data)


def _named(bound: BoundModel, coefficient: Coefficient) -> Section:
    """Which of the fit's effects or slopes the coefficient's entries are."""
    name, comparisons = coefficient.name, bound.inconsistency.comparisons
    prefix = f"beta[{coefficient.label}, " if coefficient.label else "d["
    if comparisons is None:
        labels = [bound.net.treatments[t] for t in bound.order[1:]]
        return Section(nodes={f"{prefix}{x}]": f"{name}[{k}]" for k, x in enumerate(labels, 2)})
    lines, monitors = [], []
    if not coefficient.by_comparison:
        pairs = Layout(bound).number[np.array(comparisons.pairs)]
        own, name = name, f"{name}.pair"
        lines = [f"{name}[1] <- 0"]
        lines += [f"{name}[{k}] <- {own}[{t}] - {own}[{v}]" for k, (t, v) in enumerate(pairs, 2)]
        monitors = [name]
    nodes = {f"{prefix}{x}]": f"{name}[{k}]" for k, x in enumerate(comparisons.labels, 2)}
    return Section(lines, nodes=nodes, monitors=monitors)


def _mean_slope(coefficient: Coefficient, blocks: tuple[Block, ...]) -> Section:
    means = [
        (weight, blocks[k].name if blocks[k].scalar else f"{blocks[k].name}[2]")
        for k, weight in coefficient.parts.items()
        if coefficient.label and blocks[k].term.labels == ("mean",)
    ]
    if not means:
        return Section()
    node = f"{coefficient.name}.mean"
    nodes = {f"beta_mean[{coefficient.label}]": node}
    return Section([f"{node} <- {_total(means)}"], nodes=nodes, monitors=[node])


def _departures(bound: BoundModel, coefficient: Coefficient) -> Section:
    """The inconsistency terms as the fit reports them."""
    name, factors = coefficient.name, bound.inconsistency.factors
    labels = [f"{row.design}: {comparison_label(row.treatment, row.versus)}" for row in factors]
    nodes = [f"{name}[{row.plus + 1}]" for row in factors]
    section = Section()
    if any(row.minus is not None for row in factors):
        lines = [
            f"{name}.diff[{k}] <- {node}"
            + ("" if row.minus is None else f" - {name}[{row.minus + 1}]")
            for k, (row, node) in enumerate(zip(factors, nodes, strict=True), 1)
        ]
        nodes = [f"{name}.diff[{k}]" for k in range(1, len(nodes) + 1)]
        key = numbered(f"Entries of {name}.diff[]", labels)
        section = Section(lines, key=key, monitors=[f"{name}.diff"])
    if isinstance(bound.model.inconsistency, NodeSplit):
        section += _split(bound, name)
    prefix = f"{coefficient.label}, " if coefficient.label else ""
    names = (f"omega[{prefix}{label}]" for label in labels)
    return section + Section(nodes=dict(zip(names, nodes, strict=True)))


def _split(bound: BoundModel, omega: str) -> Section:
    (row,), suffix = bound.inconsistency.factors, omega.removeprefix("omega")
    t, v = (
        bound.order.index(bound.net.treatments.index(x)) + 1 for x in (row.treatment, row.versus)
    )
    own = suffix.removeprefix(".") or "d"
    lines = [
        f"indirect{suffix} <- {own}[{t}] - {own}[{v}]",
        f"direct{suffix} <- indirect{suffix} + {omega}[1]",
        f"exceeds{suffix} <- step({omega}[1])  # with mean P; the p-value is 2 * min(P, 1 - P)",
    ]
    return Section(lines, monitors=[f"{x}{suffix}" for x in ("direct", "indirect", "exceeds")])
