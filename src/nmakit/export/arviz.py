"""Joint draws as ArviZ's container: `InferenceData` before version 1, and a `DataTree` after."""

from importlib import import_module
from typing import Any

from nmakit.errors import ModelError
from nmakit.results import diagnostics
from nmakit.results.draws import draws as posterior_draws
from nmakit.summaries.estimate import Estimate

_DIMENSIONS = {"d": "treatment"}


def to_arviz(estimate: Estimate, *, n: int, seed: int) -> Any:
    """Columns such as d[A] and d[B] become one variable `d`."""
    try:
        arviz = import_module("arviz")
    except ImportError:
        raise ModelError(
            'This needs ArviZ. In the project\'s folder, run: pip install ".[arviz]"'
        ) from None
    chains = estimate.bound.model.chains
    if estimate.bound.model.method == "mcmc":
        draws = diagnostics.chains(estimate, None).drop(columns=["chain", "draw"])
    else:
        draws = posterior_draws(estimate, n=n * chains, seed=seed, at=None)
    columns: dict[str, list[str]] = {}
    for name in draws.columns:
        columns.setdefault(name.partition("[")[0], []).append(name)
    posterior, coords, dims = {}, {}, {}
    for variable, names in columns.items():
        values = draws[names].to_numpy().reshape(chains, -1, len(names))
        if names == [variable]:
            posterior[variable] = values[:, :, 0]
            continue
        dimension = _DIMENSIONS.get(variable, f"{variable}_term")
        posterior[variable], dims[variable] = values, [dimension]
        coords[dimension] = [name[len(variable) + 1 : -1] for name in names]
    grouped = posterior if arviz.__version__.startswith("0.") else {"posterior": posterior}
    return arviz.from_dict(grouped, coords=coords, dims=dims)
