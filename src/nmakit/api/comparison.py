"""`compare_models`, and the `Comparison` that it returns."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from nmakit.analyses import comparison
from nmakit.analyses.comparison import ComparisonResult
from nmakit.api.fit import Fit
from nmakit.documents.blocks import Document
from nmakit.documents.displayed import Displayed
from nmakit.model.spec import Model, a_model, a_network
from nmakit.network.network import Network
from nmakit.settings.keywords import checked


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Displayed, ComparisonResult):
    """`table` has a row for each of the `fits`; its `delta_DIC` is against the lowest."""

    fits: tuple[Fit, ...]
    chosen: Fit

    def _document(self) -> Document:
        from nmakit.reporting import documents

        return documents.of_comparison(self)


@checked(net=a_network, model=a_model)
def compare_models(
    net: Network,
    model: Model | None = None,
    /,
    *,
    jobs: int | None = None,
    progress: bool | None = None,
    **keywords: Any,
) -> Comparison:
    """Choose the simplest model whose DIC is within 3 of the lowest (Donegan et al 2019).

    Takes the keywords of `fit`. Giving `effects` or `interaction` holds that choice still.
    """
    request = Model.from_dict(vars(model or Model()) | keywords)
    found = comparison.compare_models(
        partial(Fit.of, net), request, keywords, jobs=jobs, progress=progress
    )
    return Comparison(**vars(found))
