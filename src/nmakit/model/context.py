"""What the parts of a model are built from."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from nmakit.arrays import Ints
from nmakit.errors import ModelError
from nmakit.model.covariates import BaselineRiskCovariate, Covariate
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
class OrderedNetwork:
    """The studies that are analysed, with their treatments in the model's order.

    Attributes:
        net: The user's studies, less any that are `left_out`.
    """

    net: Network
    left_out: LeftOut
    parameterisation: Parameterisation

    @cached_property
    def order(self) -> list[int]:
        """The treatments, as indices into `net.treatments`, the reference first."""
        index = {name: t for t, name in enumerate(self.net.treatments)}
        return [index[name] for name in self.parameterisation.order if name in index]

    @property
    def ordered_names(self) -> list[str]:
        """The treatments' names in that order."""
        return [self.net.treatments[t] for t in self.order]

    @property
    def reference(self) -> str:
        return self.parameterisation.order[0]

    @property
    def reference_index(self) -> int:
        return self.order[0]

    @cached_property
    def position(self) -> Ints:
        """Each treatment's position in the order."""
        return np.argsort(self.order)

    @cached_property
    def arm_positions(self) -> Ints:
        """The position of each arm's treatment in the order."""
        return self.position[self.net.treatment]

    def find_treatment(self, name: object) -> int:
        """A treatment's index in `net.treatments`."""
        return find_treatment(self.net, name, self.left_out)

    def find_pairs(self, names: Iterable[Sequence[str]]) -> list[tuple[int, int]]:
        """The same for pairs of names."""
        return [(self.find_treatment(a), self.find_treatment(b)) for a, b in names]


@dataclass(frozen=True, eq=False)
class BuildContext(OrderedNetwork):
    """All that a part of the model needs in order to build its terms."""

    resolver: PriorResolver

    def sd_of_slopes(self, role: Role, covariate: Covariate) -> Parameter:
        """An SD that belongs to a covariate, which it names only if the model has several."""
        several = len(self.parameterisation.covariates) > 1
        return Parameter(role, covariate.name if several else None)

    def designs(self) -> tuple[list[tuple[int, ...]], Ints]:
        """The sets of treatments that studies compare, each in order, and each study's set.

        Those with the reference come first, then those with fewer arms, then by the order.
        """
        positions = self.arm_positions.tolist()
        ends = [*self.net.starts.tolist(), len(positions)]
        own = [tuple(sorted(set(positions[a:b]))) for a, b in pairwise(ends)]
        distinct = sorted(set(own), key=lambda design: (design[0] > 0, len(design), design))
        number = {design: k for k, design in enumerate(distinct)}
        designs = [tuple(self.order[position] for position in design) for design in distinct]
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
