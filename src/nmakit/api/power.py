"""`power`: how often the consistency check finds a planted inconsistency."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from nmakit.analyses.simulation import power as simulation
from nmakit.api.fit import fit
from nmakit.errors import ModelError
from nmakit.model.spec import Model, a_model, a_network
from nmakit.network.network import Network
from nmakit.settings.keywords import POWER, checked


@checked(net=a_network, model=a_model, **POWER)
def power(
    net: Network,
    model: Model | None = None,
    /,
    *,
    size: float | Sequence[float] | None = None,
    pairs: Sequence[tuple[str, str]] | None = None,
    slope: str | None = None,
    simulations: int = 100,
    seed: int = 0,
    jobs: int | None = None,
    progress: bool | None = None,
    **keywords: Any,
) -> pd.DataFrame:
    """How often `check_consistency` finds an inconsistency that is planted in this network.

    The fitted consistency model is the truth, and takes the keywords of `fit`. `power` is the share
    of checks that conclude against consistency, and `split_power` the share in which that pair's
    own unadjusted test does. The first row plants nothing, and so counts false alarms.

    Args:
        size: Direct less indirect, on the link scale. By default half the outcome's scale (0.5 for
            log ratios), and for a slope that much per SD of the covariate.
        pairs: The comparisons to make inconsistent, one at a time. By default all on a loop.
        slope: A numeric covariate, to plant the inconsistency in its slope and not in the effect.
    """
    if "inconsistency" in keywords:
        raise ModelError("power plants the inconsistency itself: give its amount as size=.")
    return simulation.power(
        fit(net, model, **keywords),
        size=size,
        pairs=pairs,
        slope=slope,
        count=simulations,
        seed=seed,
        jobs=jobs,
        progress=progress,
    )
