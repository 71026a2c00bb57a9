"""What the parts of a model are built from."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from nmakit.arrays import Ints
from nmakit.errors import ModelError
from nmakit.model.baseline_risk_scale import BaselineRiskCovariate
from nmakit.model.covariates import Covariate
from nmakit.model.parameters import Parameter, Role
from nmakit.model.priors import PriorResolver, Scales
from nmakit.model.selection import NOTHING, LeftOut
from nmakit.network.network import Network
from nmakit.text.words import suggestion


@dataclass(frozen=True)
class Parameterisation:
    """The choices that are made from the data before any column is built. Related refits keep them.

    Attributes:
        order: The treatments, the reference first.
        scales: Those that default priors follow.
        covariates: The data's columns that are regressed on, with their centres.
        baseline_risk: The same for baseline risk, if the model has it.
    """

    order: tuple[str, ...]
    scales: Scales
    covariates: tuple[Covariate, ...]
    baseline_risk: BaselineRiskCovariate | None = None


@dataclass(frozen=True, eq=False)
class BuildContext:
    """All that a part of the model needs in order to build its terms."""

    net: Network
    parameterisation: Parameterisation
    resolver: PriorResolver
    left_out: LeftOut

    @cached_property
    def position(self) -> Ints:
        """Each treatment's position in the order."""
        position = {name: k for k, name in enumerate(self.parameterisation.order)}
        return np.array([position[name] for name in self.net.treatments])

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
        positions = self.position[net.treatment].tolist()
        ends = [*net.starts.tolist(), len(positions)]
        own = [tuple(sorted(set(positions[a:b]))) for a, b in pairwise(ends)]
        first = int(self.position.min())
        distinct = sorted(set(own), key=lambda design: (design[0] != first, len(design), design))
        number = {design: k for k, design in enumerate(distinct)}
        treatment = {int(position): t for t, position in enumerate(self.position)}
        designs = [tuple(treatment[position] for position in design) for design in distinct]
        return designs, np.array([number[design] for design in own])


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
