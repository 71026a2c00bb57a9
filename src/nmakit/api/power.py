"""`power`: how often the consistency check finds a planted inconsistency."""

from collections.abc import Sequence
from typing import Unpack

import pandas as pd

from nmakit.analyses.simulation import power as simulation
from nmakit.api.fit import fit
from nmakit.errors import ModelError
from nmakit.model.spec import ConsistencyKeywords, GivenModel, GivenNetwork
from nmakit.settings.annotations import validator
from nmakit.settings.model import ModelOptions
from nmakit.settings.signatures import checked
from nmakit.settings.simulation import PowerOptions
from nmakit.settings.types import Jobs, Seed


@checked(PowerOptions, ModelOptions)
def power(
    net: GivenNetwork,
    model: GivenModel = None,
    /,
    *,
    size: float | Sequence[float] | None = None,
    pairs: Sequence[tuple[str, str]] | None = None,
    slope: str | None = None,
    simulations: int = 100,
    jobs: Jobs = None,
    progress: bool | None = None,
    **keywords: Unpack[ConsistencyKeywords],
) -> pd.DataFrame:
    """Find how often `check_consistency` detects an inconsistency that is planted in a network.

    The fitted consistency model is the truth. The keyword `seed` is that of the simulations.

    Args:
        net: The trials, from `read` or `example`.
        model: A `Model`, which any keyword that is given too overrides.
        jobs: How many processes share the fits; -1 uses every core.
        progress: Whether to show a progress bar. By default, only when the work is slow.

    Returns:
        A row for each pair and size. `power` is the share of checks that conclude against
        consistency, and `split_power` the share in which that pair's own unadjusted test does.
        The first row plants nothing, and so counts false alarms.
    """
    seed = validator(Seed)("seed", keywords.pop("seed", 0))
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
