"""The draws of an MCMC fit chain by chain, and whether the chains have converged."""

import numpy as np
import pandas as pd

from nmakit.arrays import Floats
from nmakit.engine.mcmc import convergence
from nmakit.engine.mcmc.sample import Sample
from nmakit.errors import ModelError
from nmakit.results.parameters import hyper_rows, parameter_rows
from nmakit.settings.types import At
from nmakit.summaries.solved_model import SolvedModel


def sample_of(solved: SolvedModel) -> Sample:
    """The posterior of an MCMC fit. Any other is refused."""
    if not isinstance(solved.posterior, Sample):
        raise ModelError(
            f'This fit has no chains, since method="{solved.bound.model.method}" does not '
            'simulate. Fit with method="mcmc", or use verify() to compare the two.'
        )
    return solved.posterior


def _by_parameter(solved: SolvedModel, at: At) -> tuple[list[str], Floats]:
    rows = parameter_rows(solved.bound, at) | hyper_rows(solved.bound)
    return list(rows), sample_of(solved).chains(np.array(list(rows.values())))


def chains(solved: SolvedModel, at: At) -> pd.DataFrame:
    names, draws = _by_parameter(solved, at)
    chain, draw = np.indices(draws.shape[1:]).reshape(2, -1) + 1
    by_name = dict(zip(names, draws.reshape(len(names), -1), strict=True))
    return pd.DataFrame({"chain": chain, "draw": draw} | by_name)


def diagnostics(solved: SolvedModel) -> pd.DataFrame:
    names, draws = _by_parameter(solved, None)
    varies = np.ptp(draws, axis=(1, 2)) > 0
    draws = draws[varies]
    columns = {
        "r_hat": convergence.r_hat(draws),
        "ess_bulk": convergence.bulk_size(draws),
        "ess_tail": convergence.tail_size(draws),
        "divergences": sample_of(solved).divergences,
    }
    return pd.DataFrame(columns, pd.Index(names, name="parameter")[varies])
