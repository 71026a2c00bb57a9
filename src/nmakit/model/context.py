"""What is learnt from the data before any column is built. Related refits keep it."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from nmakit.arrays import Ints
from nmakit.errors import ModelError
from nmakit.model.covariates import Covariate
from nmakit.model.parameters import Parameter, Role
from nmakit.model.priors import PriorResolver, Scales
from nmakit.model.selection import NOTHING, LeftOut
from nmakit.network.network import Network
from nmakit.text.words import suggestion


@dataclass(frozen=True)
class Parameterisation:
    """`order` is that of the treatments, the reference first.

    `baseline` centres baseline risk, and is the `observed_baseline_risk` unless the user moves it.
    """

    order: tuple[str, ...]
    scales: Scales
    covariates: tuple[Covariate, ...]
    baseline_risk_centre: float | None = None
    observed_baseline_risk: float = 0.0


@dataclass(frozen=True, eq=False)
class BuildContext:
    """All that a part of the model needs in order to build its terms."""

    net: Network
    parameterisation: Parameterisation
    resolver: PriorResolver
    left_out: LeftOut

    @cached_property
    def position(self) -> Ints:
        """Each treatment's place in the order."""
        place = {name: k for k, name in enumerate(self.parameterisation.order)}
        return np.array([place[name] for name in self.net.treatments])

    @property
    def reference(self) -> int:
        return int(self.position.argmin())

    def sd_of_slopes(self, role: Role, covariate: Covariate) -> Parameter:
        """An SD that belongs to a covariate, which it names only if the model has several."""
        several = len(self.parameterisation.covariates) > 1
        return Parameter(role, covariate.name if several else None)

    def designs(self) -> tuple[list[tuple[int, ...]], Ints]:
        """The sets of treatments that studies compare, each in order, and each study's set.

        Those with the reference come first, then those with fewer arms, then by the order.
        """
        net = self.net
        ranks = self.position[net.treatment].tolist()
        ends = [*net.starts.tolist(), len(ranks)]
        own = [tuple(sorted(set(ranks[a:b]))) for a, b in pairwise(ends)]
        first = int(self.position.min())
        distinct = sorted(set(own), key=lambda design: (design[0] != first, len(design), design))
        position = {design: k for k, design in enumerate(distinct)}
        treatment = {int(place): t for t, place in enumerate(self.position)}
        designs = [tuple(treatment[place] for place in design) for design in distinct]
        return designs, np.array([position[design] for design in own])


def find_treatment(net: Network, name: object, left_out: LeftOut = NOTHING) -> int:
    """A treatment's position in `net.treatments`, or a refusal that says why it has none."""
    if str(name) in net.treatments:
        return net.treatments.index(str(name))
    if str(name) in left_out.treatments:
        raise ModelError(
            f"{name} is only in studies that say nothing about contrasts. {left_out.explanation}"
        )
    hint = suggestion(str(name), net.treatments)
    raise ModelError(f"{name!r} is not one of the treatments. {hint}")
