"""Node-splitting: the studies that compare one pair directly get their own effect or slope."""

from dataclasses import dataclass

import numpy as np

from nmakit.arrays import Ints
from nmakit.errors import ModelError
from nmakit.model.context import BuildContext, find_treatment
from nmakit.model.inconsistency.base import Inconsistency, InconsistencyFactor, InconsistencyTerms
from nmakit.model.terms import Term
from nmakit.network.graph import reachable, shared_studies
from nmakit.network.network import Network
from nmakit.notes import Note
from nmakit.text.labels import comparison_label

# The share of the difference that the later arm takes; the earlier arm takes the rest.
RULES = {"symmetric": 0.5, "baseline": 1.0}


@dataclass(frozen=True)
class NodeSplit(Inconsistency):
    """Direct against indirect evidence on treatments `a` and `b`.

    In a multi-arm trial, the "symmetric" `rule` (White 2015) shares the difference between the two
    arms. The "baseline" rule (Donegan 2019) gives it to the later one, and so depends on the order
    of treatments. With `separate_tau`, direct and indirect studies each have their own tau.
    """

    a: str
    b: str
    on: str = "both"
    rule: str = "symmetric"
    separate_tau: bool = False
    name = "node-split"

    def __post_init__(self) -> None:
        super().__post_init__()
        check_rule(self.rule)
        object.__setattr__(self, "a", str(self.a))
        object.__setattr__(self, "b", str(self.b))
        if self.a == self.b:
            raise ModelError(f"A node-split needs two different treatments, not {self.a} twice.")

    def terms(self, context: BuildContext) -> InconsistencyTerms:
        net = context.net
        pair = find_treatment(net, self.a), find_treatment(net, self.b)
        earlier, later = sorted(pair, key=lambda t: context.position[t])
        direct = net.incidence[:, earlier] & net.incidence[:, later]
        if not direct.any():
            raise ModelError(
                f"No study compares {self.a} with {self.b}, so there is nothing to split."
            )
        if not _linked_indirectly(net, shared_studies(net.incidence), earlier, later):
            raise ModelError(
                f"{self.a} and {self.b} are not linked once the studies that hold both are "
                "removed. They lie on no loop, so there is no indirect evidence to check."
            )
        share = RULES[self.rule]
        value = share * (net.treatment == later) + (share - 1) * (net.treatment == earlier)
        value = (value * direct[net.study])[:, None]
        treatment, versus = net.treatments[later], net.treatments[earlier]
        text = (
            f"{treatment} against {versus} is split by the {self.rule} rule for multi-arm trials. "
            "The relative effects and slopes of this model leave out that direct evidence."
        )
        groups = ("direct", "indirect"), (~direct).astype(np.intp)
        return InconsistencyTerms(
            Term(
                "inconsistency",
                (comparison_label(treatment, versus),),
                np.zeros(value.shape, np.intp),
                value,
            ),
            (InconsistencyFactor("direct - indirect", treatment, versus, 0),),
            tau_groups=groups if self.separate_tau else None,
            notes=(Note("node-split", text),),
        )


def check_rule(rule: str) -> None:
    if rule not in RULES:
        raise ModelError(f"rule must be one of {tuple(RULES)}, not {rule!r}.")


def splittable(net: Network) -> list[tuple[str, str]]:
    """The pairs that are compared directly, and still linked without the studies that do so."""
    counts = shared_studies(net.incidence)
    pairs = zip(*np.nonzero(np.triu(counts, 1)), strict=True)
    names = net.treatments
    return [(names[a], names[b]) for a, b in pairs if _linked_indirectly(net, counts, a, b)]


def _linked_indirectly(net: Network, counts: Ints, a: int, b: int) -> bool:
    edges = counts > shared_studies(net.incidence[net.incidence[:, a] & net.incidence[:, b]])
    return bool((edges[a] & edges[b]).any() or reachable(edges)[a, b])
