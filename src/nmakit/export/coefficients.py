"""The coefficients of the regression, `d`, `beta` and `omega`, as sums of the design's terms.

The loop over studies needs only what a fit reports: effects at the centre, slopes, and departures
from both. However the terms and their priors are arranged, those are sums of them.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from nmakit.export.blocks import Block
from nmakit.export.layout import Layout
from nmakit.export.syntax import Section, comment, loop, number, numbered
from nmakit.model.covariates import Covariate, Slope, View, by_study
from nmakit.model.design import Design
from nmakit.model.inconsistency import NodeSplit
from nmakit.model.terms import Term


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
    view: View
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
    design = layout.design
    slopes = [(c, *item) for c in design.learnt.covariates for item in c.slopes().items()]
    views: list[tuple[str, str, View, str]] = [("d", "", design.point(), "")]
    covariates = Section()
    for place, (covariate, label, slope) in enumerate(slopes, 1):
        suffix = str(place) if len(slopes) > 1 else ""
        multiplier, section = _covariate(layout, covariate, slope, suffix)
        views.append((f"beta{suffix}", label, slope, multiplier))
        covariates += section
    coefficients = []
    for inconsistency in (False, True):
        for name, label, view, multiplier in views:
            parts = {
                k: term.weight(view)
                for k, term in enumerate(design.terms)
                if term.weight(view) and (term.loading is None) == inconsistency
            }
            if parts:
                name = f"omega.{name}".removesuffix(".d") if inconsistency else name
                unrelated = any(design.terms[k].by_comparison for k in parts)
                coefficients.append(
                    Coefficient(name, label, view, parts, multiplier, inconsistency, unrelated)
                )
    return Regression(tuple(coefficients), _blocks(design, coefficients), covariates)


def _covariate(layout: Layout, covariate: Covariate, slope: Slope, n: str) -> tuple[str, Section]:
    values = by_study(layout.design.net, covariate.name)[layout.studies]
    if slope.level is None:
        key = f"x{n}[i] is {covariate.name}, and mx{n} its centre; beta{n} is the slope per unit"
        data = {f"x{n}": values, f"mx{n}": covariate.centre}
        return f"(x{n}[i] - mx{n})", Section(data=data, key=["#", comment(key)])
    key = (
        f"x{n}[i] is 1 where {covariate.name} is {slope.level}; "
        f"beta{n} is the change from {covariate.centre}"
    )
    return f"x{n}[i]", Section(data={f"x{n}": values == slope.level}, key=["#", comment(key)])


def _blocks(design: Design, coefficients: list[Coefficient]) -> tuple[Block, ...]:
    """A block that is a coefficient by itself takes its name. The rest are named by kind."""
    blocks = [Block(design, term, _kind(design, term)) for term in design.terms]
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


def _kind(design: Design, term: Term) -> str:
    if term.loading is None:
        return "departure"
    if term.hyper is not None:
        return f"{term.role}.deviation"
    return "B" if term.role == "slope" and Block(design, term, "").scalar else term.role


def definitions(design: Design, model: Regression) -> Section:
    """The priors, and the coefficients that follow from them."""
    section = sum((block.section() for block in model.blocks), model.covariates)
    for coefficient in model.coefficients:
        section += Section(monitors=[coefficient.name])
        if all(block.name != coefficient.name for block in model.blocks):
            section += _summed(design, coefficient, model.blocks)
        if coefficient.inconsistency:
            section += _departures(design, coefficient)
        else:
            section += _named(design, coefficient) + _mean_slope(coefficient, model.blocks)
    return section


def _total(parts: Iterable[tuple[float, str]]) -> str:
    text = " ".join(
        f"{'-' if weight < 0 else '+'} {'' if abs(weight) == 1 else f'{number(abs(weight))} * '}{x}"
        for weight, x in sorted(parts, key=lambda part: part[0] < 0)
    )
    return text.removeprefix("+ ")


def _summed(design: Design, coefficient: Coefficient, blocks: tuple[Block, ...]) -> Section:
    parts, data, name = [], {}, coefficient.name
    comparisons = design.departure.comparisons if coefficient.by_comparison else None
    for k, weight in coefficient.parts.items():
        block = blocks[k]
        if comparisons is None or block.term.by_comparison:
            parts += [(weight * sign, text) for sign, text in block.relative()]
        else:
            parts += [(weight, block.at("later[k]")), (-weight, block.at("earlier[k]"))]
            pairs = np.vstack([[1, 1], Layout(design).number[np.array(comparisons.pairs)]])
            data = {"later": pairs[:, 0], "earlier": pairs[:, 1]}
    body = [f"{name}[k] <- {_total(parts)}"]
    if coefficient.inconsistency:
        assert design.departure.term is not None
        return Section(loop("k", 1, len(design.departure.term.labels), body))
    last = len(design.order) if comparisons is None else len(comparisons.pairs) + 1
    return Section([f"{name}[1] <- 0", *loop("k", 2, last, body)], data)


def _named(design: Design, coefficient: Coefficient) -> Section:
    """Which of the fit's effects or slopes the coefficient's entries are."""
    name, comparisons = coefficient.name, design.departure.comparisons
    prefix = f"beta[{coefficient.label}, " if coefficient.label else "d["
    if comparisons is None:
        labels = [design.net.treatments[t] for t in design.order[1:]]
        return Section(nodes={f"{prefix}{x}]": f"{name}[{k}]" for k, x in enumerate(labels, 2)})
    lines, monitors = [], []
    if not coefficient.by_comparison:
        pairs = Layout(design).number[np.array(comparisons.pairs)]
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


def _departures(design: Design, coefficient: Coefficient) -> Section:
    """The inconsistency terms as the fit reports them."""
    name, reported = coefficient.name, design.departure.reported
    labels = [f"{row.design}: {row.treatment} vs {row.versus}" for row in reported]
    nodes = [f"{name}[{row.plus + 1}]" for row in reported]
    section = Section()
    if any(row.minus is not None for row in reported):
        lines = [
            f"{name}.diff[{k}] <- {node}"
            + ("" if row.minus is None else f" - {name}[{row.minus + 1}]")
            for k, (row, node) in enumerate(zip(reported, nodes, strict=True), 1)
        ]
        nodes = [f"{name}.diff[{k}]" for k in range(1, len(nodes) + 1)]
        key = numbered(f"Entries of {name}.diff[]", labels)
        section = Section(lines, key=key, monitors=[f"{name}.diff"])
    if isinstance(design.model.inconsistency, NodeSplit):
        section += _split(design, name)
    prefix = f"{coefficient.label}, " if coefficient.label else ""
    names = (f"omega[{prefix}{label}]" for label in labels)
    return section + Section(nodes=dict(zip(names, nodes, strict=True)))


def _split(design: Design, omega: str) -> Section:
    (row,), suffix = design.departure.reported, omega.removeprefix("omega")
    t, v = (
        design.order.index(design.net.treatments.index(x)) + 1 for x in (row.treatment, row.versus)
    )
    own = suffix.removeprefix(".") or "d"
    lines = [
        f"indirect{suffix} <- {own}[{t}] - {own}[{v}]",
        f"direct{suffix} <- indirect{suffix} + {omega}[1]",
        f"exceeds{suffix} <- step({omega}[1])  # with mean P; the p-value is 2 * min(P, 1 - P)",
    ]
    return Section(lines, monitors=[f"{x}{suffix}" for x in ("direct", "indirect", "exceeds")])
