"""The standard deviations and other hyperparameters: their nodes and their priors."""

import math
from collections import Counter

from nmakit.errors import ModelError
from nmakit.export.jags.syntax import Section, comment, number, precision
from nmakit.model import distributions as prior
from nmakit.model.bound_model import BoundModel


def hyper_nodes(bound: BoundModel) -> dict[str, str]:
    """By name. A label in brackets becomes a number, and tau is `sd`, as in NICE's code."""
    nodes, seen = {}, Counter[str]()
    for name in bound.hypers:
        root, bracket, _ = name.partition("[")
        seen[root] += 1
        variable = "sd" if root == "tau" else root.replace("_", ".")
        nodes[name] = f"{variable}[{seen[root]}]" if bracket else variable
    return nodes


def hyper_priors(bound: BoundModel) -> Section:
    nodes, lines = hyper_nodes(bound), []
    for hyper in bound.lgm.hypers:
        node = nodes[hyper.name]
        first, *rest = _statements(node, hyper.prior)
        lines += [f"{first}  {comment(f'{hyper.name}: {hyper.prior}')}", *rest]
    variables = dict.fromkeys(node.partition("[")[0] for node in nodes.values())
    return Section(lines, nodes=nodes, monitors=list(variables))


def sampled(node: str, distribution: object, value: float) -> tuple[str, float]:
    """The node that has the prior, and its value."""
    if isinstance(distribution, prior.LogT):
        return f"log.{node}", math.log(value)
    return node, value


def _statements(node: str, distribution: object) -> list[str]:
    match distribution:
        case prior.Normal(mean, sd):
            text = f"dnorm({number(mean)}, {precision(sd)})"
        case prior.Uniform(low, high):
            text = f"dunif({number(low)}, {number(high)})"
        case prior.HalfNormal(scale):
            text = f"dnorm(0, {precision(scale)}) T(0,)"
        case prior.HalfCauchy(scale):
            text = f"dt(0, {precision(scale)}, 1) T(0, {number(distribution.support[1])})"
        case prior.Exponential(rate):
            text = f"dexp({number(rate)})"
        case prior.LogNormal(mean, sd):
            text = f"dlnorm({number(mean)}, {precision(sd)})"
        case prior.LogT(location, scale, df):
            ends = ", ".join(number(math.log(end)) for end in distribution.support)
            text = f"dt({number(location)}, {precision(scale)}, {number(df)}) T({ends})"
            return [f"log.{node} ~ {text}", f"{node} <- exp(log.{node})"]
        case _:
            raise ModelError(f"The prior {distribution} has no form in the BUGS language.")
    return [f"{node} ~ {text}"]
