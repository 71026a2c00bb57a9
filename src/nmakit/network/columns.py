"""A network's columns: finding one by name, and comparing its values within groups of arms."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nmakit.arrays import Bools, Ints
from nmakit.errors import ModelError
from nmakit.network.arm_data import ArmData
from nmakit.network.names import find_name
from nmakit.text.words import suggestion


def column_name(net: ArmData, name: str) -> str:
    """The network's own spelling of the column that the user calls `name`."""
    if (found := find_name(name, list({**net.values, **net.attributes}))) is None:
        hint = suggestion(name, list(net.attributes)) if net.attributes else "They have none."
        raise ModelError(f"The data have no further column called {name!r}. {hint}")
    return found


def by_arm(net: ArmData, name: str) -> NDArray[Any]:
    """The values of the column that the user calls `name`."""
    return {**net.values, **net.attributes}[column_name(net, name)]


def is_missing(values: NDArray[Any]) -> Bools:
    return np.asarray(pd.isna(values))


def one_per_group(values: NDArray[Any], group: Ints) -> NDArray[Any]:
    """For each group, the last of its values that is not missing."""
    given = ~is_missing(values)
    chosen = np.full(group.max() + 1, None if values.dtype == object else np.nan, values.dtype)
    chosen[group[given]] = values[given]
    return chosen


def varies_within(values: NDArray[Any], group: Ints) -> Bools:
    """For each group, whether its entries hold more than one value, missing ones aside."""
    given = ~is_missing(values)
    differs = np.zeros(len(values), dtype=bool)
    differs[given] = values[given] != one_per_group(values, group)[group[given]]
    return np.bincount(group, differs) > 0


def is_fixed_by_treatment(values: NDArray[Any], treatment: Ints) -> bool:
    """Whether each treatment has one value, and at least one has it on several arms."""
    recurs = np.bincount(treatment[~is_missing(values)], minlength=1).max() > 1
    return bool(recurs and not varies_within(values, treatment).any())
