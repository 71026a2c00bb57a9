"""Every table of `fit` and of `check_consistency` on a network: no crash, NaN or doubt."""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

import nmakit as nk
from validation.cases import Case


def all_finite(table: pd.DataFrame) -> bool:
    """But for the numbers under flat priors, which are blank in rows that do not need them."""
    numbers = table.select_dtypes("number").filter(regex="^(?!data_)")
    return bool(np.isfinite(numbers.to_numpy(float)).all())


def _fit_tables(fit: Any) -> dict[str, pd.DataFrame]:
    return {
        "relative effects": fit.relative_effects("all"),
        "heterogeneity": fit.heterogeneity(),
        "goodness of fit": fit.goodness_of_fit().to_frame(),
        "deviances": fit.deviances(),
        "ranks": fit.ranks(better="lower", treatments=fit.bound.net.treatments),
        "prediction": fit.prediction(),
        "draws": fit.draws(1000),
    }


def _faults(case: Case) -> Iterator[str]:
    fit, check = case.fit(), nk.check_consistency(case.network(), **case.keywords)
    tables = _fit_tables(fit)
    tables["models"] = check.models[["residual_deviance", "pD", "DIC"]]
    tables["splits"] = check.splits[["direct", "indirect", "difference", "p"]]
    for name, table in tables.items():
        if not all_finite(table):
            yield f"a value in {name} is not finite"
    yield from (str(note) for note in (*fit.notes, *check.notes) if note.code == "inaccurate")


def faults(case: Case) -> list[str]:
    try:
        with warnings.catch_warnings(action="error", category=RuntimeWarning):
            return list(dict.fromkeys(_faults(case)))
    except Exception as error:  # Any failure is a finding, and the sweep goes on.
        return [repr(error)]
