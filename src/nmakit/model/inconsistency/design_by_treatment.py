"""The fixed design-by-treatment model (Higgins et al 2012; White et al 2012).

Designs are taken in turn. An arm that links treatments not yet linked informs the consistency
parameters, and any other arm gets a term: one for each degree of freedom for inconsistency.
"""

from dataclasses import dataclass, replace

import numpy as np

from nmakit.errors import ModelError
from nmakit.model.context import BuildContext
from nmakit.model.inconsistency.base import Inconsistency, InconsistencyFactor, InconsistencyTerms
from nmakit.model.inconsistency.jackson import Jackson
from nmakit.model.terms import Term
from nmakit.network.graph import connected_components
from nmakit.network.network import Network
from nmakit.settings.signatures import documented
from nmakit.settings.types import On
from nmakit.text.labels import design_label


@documented()
@dataclass(frozen=True)
class DesignByTreatment(Inconsistency):
    """The design-by-treatment model, with a free term for each way in which designs can disagree.

    Pass it to `fit` as `inconsistency=`, and test all of its terms at once with `Fit.global_test`.
    """

    on: On = "both"
    name = "design-by-treatment"
    terms_follow_order = True
    has_global_test = True
    partial_effects_note = (
        "they come from the first designs that link the treatments, and change with the "
        "reference and the order of treatments"
    )

    def depends_on_order(self, net: Network, *, shared_slopes: bool, restricted: bool) -> bool:
        return restricted

    def terms(self, context: BuildContext) -> InconsistencyTerms:
        net, names = context.net, context.net.treatments
        if reason := why_no_loop(net):
            raise ModelError(reason)
        designs, design = context.designs()
        part = np.arange(len(names))
        term_of = np.full((len(designs), len(names)), -1)
        factors: list[InconsistencyFactor] = []
        block = []
        for position, (first, *others) in enumerate(designs):
            label = design_label(names[t] for t in (first, *others))
            for t in others:
                if part[t] != part[first]:
                    part[part == part[t]] = part[first]
                    continue
                term_of[position, t] = len(factors)
                factors.append(InconsistencyFactor(label, names[t], names[first], len(factors)))
                block.append(position)
        column = term_of[design[net.study], net.treatment]
        labels = (f"{row.design}: {row.treatment}" for row in factors)
        share = (column >= 0).astype(float)
        term = Term.of_inconsistency(labels, np.maximum(column, 0), share, np.array(block))
        return InconsistencyTerms(term, tuple(factors))


@dataclass(frozen=True)
class EveryDesign(Inconsistency):
    """A vague term for every treatment of every design, so that no order singles any out.

    It fits the data as the design-by-treatment model does, but its terms are not identified.
    """

    on: On = "both"
    name = "every-design"

    def terms(self, context: BuildContext) -> InconsistencyTerms:
        return replace(Jackson().terms(context), random=False)


def why_no_loop(net: Network) -> str | None:
    """Why there are no degrees of freedom for inconsistency, or None if there are some."""
    arms = np.array([sum(design) for design in {row.tobytes() for row in net.incidence}])
    if (arms - 1).sum() > len(net.treatments) - len(np.unique(connected_components(net))):
        return None
    shape = (
        "The only loops lie within multi-arm trials of one design, which cannot disagree with "
        "itself"
        if arms.max() > 2
        else "The network has no loop to check"
    )
    return f"{shape}, so there are 0 degrees of freedom for inconsistency."
