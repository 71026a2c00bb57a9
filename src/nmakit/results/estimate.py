"""A design with its posterior: what every table is computed from."""

from dataclasses import dataclass

from nmakit.engine.posterior import Posterior
from nmakit.model.design import Design


@dataclass(frozen=True, eq=False)
class Estimate:
    design: Design
    posterior: Posterior
