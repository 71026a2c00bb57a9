"""Node-splitting: the studies that compare one pair directly get their own effect or slope."""

from dataclasses import dataclass, replace
from typing import Annotated, Any, Self

import numpy as np

from nmakit.arrays import Ints
from nmakit.errors import ModelError
from nmakit.model.context import BuildContext
from nmakit.model.inconsistency.base import Inconsistency, InconsistencyFactor, InconsistencyTerms
from nmakit.model.terms import Term
from nmakit.network.graph import reachable, shared_studies
from nmakit.network.network import Network
from nmakit.notes import Note
from nmakit.settings.annotations import about
from nmakit.settings.signatures import documented
from nmakit.settings.types import Name, On, Rule, SeparateTau
from nmakit.text.labels import comparison_label

# The share of the difference that the later arm takes; the earlier arm takes the rest.
_SHARES = {"symmetric": 0.5, "baseline": 1.0}


@documented()
@dataclass(frozen=True)
class NodeSplit(Inconsistency):
    """The node-split model, which sets direct against indirect evidence on one comparison.

    Pass it to `fit` as `inconsistency=`, and read the result with `Fit.split`.

    Some study must compare the two treatments, and others link them indirectly. In a multi-arm
    trial the "symmetric" `rule` (White 2015) shares the difference between the two arms. The
    "baseline" rule (Donegan 2019) gives it to the later one, and so depends on their order.
    """

    a: Annotated[Name, about("One treatment of the pair.")]
    b: Annotated[Name, about("The other treatment.")]
    on: On = "both"
    rule: Rule = "symmetric"
    separate_tau: SeparateTau = False
    name = "node-split"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.a == self.b:
            raise ModelError(f"A node-split needs two different treatments, not {self.a} twice.")

    @property
    def pair(self) -> tuple[str, str]:
        return self.a, self.b

    @property
    def partial_effects_note(self) -> str:
        return f"the direct evidence on {comparison_label(self.a, self.b)} is set apart"

    @property
    def check_options(self) -> dict[str, Any]:
        return {"rule": self.rule, "separate_tau": self.separate_tau}

    def description(self, on: str) -> str:
        taus = ", separate heterogeneities" if self.separate_tau else ""
        return f"node-split of {self.a} and {self.b} on {on} ({self.rule} rule{taus})"

    def depends_on_order(self, net: Network, *, shared_slopes: bool, restricted: bool) -> bool:
        direct = net.comparing(*map(net.treatments.index, self.pair))
        return self.rule == "baseline" and bool((net.incidence[direct].sum(axis=1) > 2).any())

    def with_one_tau(self) -> Self:
        return replace(self, separate_tau=False)

    def terms(self, context: BuildContext) -> InconsistencyTerms:
        net = context.net
        earlier, later = sorted(map(context.find_treatment, self.pair), key=context.order.index)
        direct = net.comparing(earlier, later)
        if not direct.any():
            raise ModelError(
                f"No study compares {self.a} with {self.b}, so there is nothing to split."
            )
        if not _linked_indirectly(net, shared_studies(net.incidence), earlier, later):
            raise ModelError(
                f"{self.a} and {self.b} are not linked once the studies that hold both are "
                "removed. They lie on no loop, so there is no indirect evidence to check."
            )
        share = _SHARES[self.rule]
        value = share * (net.treatment == later) + (share - 1) * (net.treatment == earlier)
        treatment, versus = net.treatments[later], net.treatments[earlier]
        text = (
            f"{treatment} against {versus} is split by the {self.rule} rule for multi-arm trials. "
            "The relative effects and slopes of this model leave out that direct evidence."
        )
        groups = ("direct", "indirect"), (~direct).astype(np.intp)
        labels, column = [comparison_label(treatment, versus)], np.zeros_like(net.study)
        return InconsistencyTerms(
            Term.of_inconsistency(labels, column, value * direct[net.study]),
            (InconsistencyFactor("direct - indirect", treatment, versus, 0),),
            tau_groups=groups if self.separate_tau else None,
            notes=(Note("node-split", text),),
        )


def splittable(net: Network) -> list[tuple[str, str]]:
    """The pairs that are compared directly, and still linked without the studies that do so."""
    counts = shared_studies(net.incidence)
    pairs = zip(*np.nonzero(np.triu(counts, 1)), strict=True)
    names = net.treatments
    return [(names[a], names[b]) for a, b in pairs if _linked_indirectly(net, counts, a, b)]


def _linked_indirectly(net: Network, counts: Ints, a: int, b: int) -> bool:
    edges = counts > shared_studies(net.incidence[net.comparing(a, b)])
    return bool((edges[a] & edges[b]).any() or reachable(edges)[a, b])
