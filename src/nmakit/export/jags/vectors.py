"""Each term of the model as a vector of parameters with its prior."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nmakit.arrays import Floats, Ints
from nmakit.export.jags.hypers import hyper_nodes
from nmakit.export.jags.syntax import Program, comment, loop, number, numbered, paragraph, precision
from nmakit.model.bound_model import BoundModel
from nmakit.model.terms import Term

_ZERO = -1
"""Stands for the column of a unit that takes none, and so is fixed at 0."""


@dataclass(frozen=True, eq=False)
class ParameterVector:
    """One term's parameters as a vector in the BUGS model.

    A term's units are treatments or comparisons. Unit 1 is the reference, or no comparison.
    """

    bound: BoundModel
    term: Term
    name: str

    @cached_property
    def _loading(self) -> Floats | None:
        """(units, columns), in the order of the units' numbers."""
        loading = self.term.loading
        if loading is None:
            return None
        return np.roll(loading, 1, axis=0) if self.term.by_comparison else loading[self.bound.order]

    @cached_property
    def _picks(self) -> Ints | None:
        """Each unit's column or _ZERO, if no unit takes more than one."""
        loading = self._loading
        if loading is None or not np.isin(loading, (0, 1)).all():
            return None
        taken = loading.sum(axis=1)
        if taken.max() > 1 or taken[0] > taken.min() or not loading.any(axis=0).all():
            return None
        return np.where(taken, loading.argmax(axis=1), _ZERO)

    @cached_property
    def _columns(self) -> list[int]:
        """The column at each place in the vector."""
        if self._picks is None:
            return list(range(len(self.term.labels)))
        return list(dict.fromkeys(self._picks.tolist()))

    @property
    def _shifted(self) -> bool:
        """Whether the vector is written as differences from its first entry.

        The data see only those. Sampling the entries themselves would leave their common mean to
        wander slowly under a vague prior.
        """
        return self._picks is not None and self._picks[0] != _ZERO and self.term.hyper is None

    @property
    def _anchored(self) -> bool:
        return self._shifted or self._columns[0] == _ZERO

    @property
    def scalar(self) -> bool:
        """Whether one parameter serves every unit but the first."""
        picks = self._picks
        return picks is not None and picks[0] == _ZERO and not picks[1:].any()

    @property
    def _one_each(self) -> bool:
        return self._picks is not None and len(self._columns) == len(self._picks)

    @property
    def plain(self) -> bool:
        """Whether the vector holds just what the term adds to each unit."""
        return self._loading is None or (self._one_each and self._anchored and not self.scalar)

    def at(self, unit: str) -> str:
        """What the term gives a unit, before any comparison with another."""
        if self.scalar:
            return f"{self.name} * step({unit} - 2)"
        if self._loading is None or self._one_each:
            return f"{self.name}[{unit}]"
        if self._picks is None:
            return f"inprod({self.name}.count[{unit},], {self.name}[])"
        return f"{self.name}[{self.name}.of[{unit}]]"

    def relative(self) -> list[tuple[float, str]]:
        """What it gives unit k, from 2 up, less what it gives unit 1: weights and expressions."""
        if self.scalar:
            return [(1, self.name)]
        if self._loading is None or self._anchored or not self._loading[0].any():
            return [(1, self.at("k"))]
        return [(1, self.at("k")), (-1, self.at("1"))]

    def write(self, out: Program) -> None:
        """Add its prior and, unless it has one entry for each unit, what its entries are."""
        out.lines += self._prior()
        if self._loading is None or (self._one_each and not self.scalar):
            return
        out.monitors.append(self.name)
        if self.scalar:
            return
        labels = ("(fixed at 0)" if c == _ZERO else self.term.labels[c] for c in self._columns)
        out.key += numbered(f"Entries of {self.name}[]", labels)
        if self._picks is None:
            out.data[f"{self.name}.count"] = self._loading
        else:
            out.data[f"{self.name}.of"] = [self._columns.index(c) + 1 for c in self._picks]

    def _prior(self) -> list[str]:
        term, name = self.term, self.name
        mean, spread = number(term.mean), precision(term.sd)
        text = f"normal, with mean {term.mean:.4g} and SD {term.sd:.4g}"
        if term.hyper is not None:
            node = hyper_nodes(self.bound)[term.hyper]
            spread = f"{spread} / pow({node}, 2)"
            text = f"normal, with SD {node}" + ("" if term.sd == 1 else f" * {term.sd:.4g}")
        subject = f"{name} ({term.role} by {term.regressor.label})" if term.regressor else name
        lines = [comment(f"{subject}: {text}")]
        if self.scalar:
            return [*lines, f"{name} ~ dnorm({mean}, {spread})"]
        if self._shifted:
            lines = paragraph(
                f"{subject}: differences from the first of independent normals with SD "
                f"{term.sd:.4g}, so that every pair has the same prior, with SD "
                f"{term.sd * 2**0.5:.4g}"
            )
            lines.append(f"{name}.shift ~ dnorm(0, {spread})")
            mean = f"{name}.shift"
        if self._anchored:
            lines.append(f"{name}[1] <- 0")
        prior = f"{name}[k] ~ dnorm({mean}, {spread})"
        return lines + loop("k", 1 + self._anchored, len(self._columns), [prior])

    def values(self, theta: Floats) -> dict[str, Floats | float]:
        """The random nodes' values, given the term's columns."""
        if self.scalar:
            return {self.name: float(theta[0])}
        vector, values = theta[self._columns], {}
        if self._shifted:
            values[f"{self.name}.shift"] = float(self.term.mean - vector[0])
            vector = vector - vector[0]
        if self._anchored:
            vector[0] = np.nan
        return {**values, self.name: vector}
