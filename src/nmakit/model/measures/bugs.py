"""How a likelihood is written in the BUGS language, for export."""

from collections.abc import Mapping
from dataclasses import dataclass

from nmakit.arrays import Floats


@dataclass(frozen=True, eq=False)
class ArmCode:
    """
    Attributes:
        lines: They tie the data of arm `k` in study `i` to its linear predictor `eta[i,k]`, and
            define its residual deviance `dev[i,k]`.
        data: By name, with arms on the first axis.
        once: Lines that stand outside the loops.
    """

    lines: tuple[str, ...]
    data: Mapping[str, Floats]
    once: tuple[str, ...] = ()


def binomial_code(link: str, events: Floats, size: Floats, **more: Floats) -> ArmCode:
    """`link` is the line that defines the risk `p[i,k]`."""
    lines = (
        "r[i,k] ~ dbin(p[i,k], n[i,k])",
        link,
        "rhat[i,k] <- n[i,k] * p[i,k]",
        "dev[i,k] <- 2 * r[i,k] * (log(r[i,k]) - log(rhat[i,k]))",
        "  + 2 * (n[i,k] - r[i,k]) * (log(n[i,k] - r[i,k]) - log(n[i,k] - rhat[i,k]))",
    )
    return ArmCode(lines, {"r": events, "n": size, **more})
