"""The recipe for the four fabricated data sets of Donegan, Dias and Welton (2019, section 3.1.2).

The examples `fabricated1` to `fabricated4` hold what `fabricated` gives by default.
"""

import numpy as np
import pandas as pd

from nmakit.arrays import Floats

SEED = 2019

_COMPARISONS = (("Artemether", "Artesunate"), ("Quinine", "Artesunate"), ("Quinine", "Artemether"))
_EFFECTS_AT_ZERO = (0.2, 0.23, 0.03)
_SLOPES = {1: (0, 0, 0), 2: (0.02, 0.02, 0), 3: (0.01, 0.04, 0), 4: (-0.04, 0.04, 0)}
_TRIALS = 10
_SE = 0.2

# The pooled slopes give way where they are least precise. With equal, narrow ranges in the two
# comparisons with artesunate, and a wide one in the third, all three end near 0.
_NARROW = (12, 13, 15, 18, 20, 22, 24, 27, 29, 30)
_WIDE = (1, 3, 6, 11, 17, 25, 31, 36, 39, 41)
_CANCELLING_AGES = np.array([_NARROW, _NARROW, _WIDE], dtype=float)


def fabricated(
    number: int, seed: int = SEED, *, noise: bool = False, masked: bool = True
) -> pd.DataFrame:
    """Thirty trials' log odds ratios and mean ages, as rows that `read` takes.

    The paper's log odds ratios lie exactly on their lines; `noise` adds sampling error. The fourth
    set has fixed ages whose pooled slopes cancel, unless `masked` is False.
    """
    generator = np.random.default_rng([seed, number])
    ages = _CANCELLING_AGES if number == 4 and masked else _random_ages(generator)
    diff = np.array(_EFFECTS_AT_ZERO)[:, None] + np.array(_SLOPES[number])[:, None] * ages
    if noise:
        diff += generator.normal(0, _SE, diff.shape)
    rows = []
    for (k, trial), age in np.ndenumerate(ages):
        study, (treatment, versus) = f"Trial {k * _TRIALS + trial + 1}", _COMPARISONS[k]
        # Against the later treatment: log ratios that are all positive would look unlogged.
        rows.append((study, treatment, np.nan, np.nan, age))
        rows.append((study, versus, round(-diff[k, trial], 6), _SE, age))
    return pd.DataFrame(rows, columns=["study", "treatment", "diff", "se", "age"])


def _random_ages(generator: np.random.Generator) -> Floats:
    """Normal(17, 10), truncated at 0."""
    ages = generator.normal(17, 10, (len(_COMPARISONS), _TRIALS))
    while (negative := ages < 0).any():
        ages[negative] = generator.normal(17, 10, negative.sum())
    return ages.round(1)
