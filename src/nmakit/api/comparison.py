"""`compare_models`, and the `Comparison` that it returns."""

from dataclasses import dataclass
from functools import partial
from typing import Unpack

from nmakit.analyses import comparison
from nmakit.analyses.comparison import ComparisonResult
from nmakit.api.fit import Fit
from nmakit.documents.blocks import Document
from nmakit.documents.displayed import Displayed
from nmakit.model.spec import GivenModel, GivenNetwork, ModelKeywords, merged
from nmakit.settings.model import ModelOptions
from nmakit.settings.signatures import checked
from nmakit.settings.types import Jobs


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Displayed, ComparisonResult):
    """Models compared by DIC, which `compare_models` returns.

    Attributes:
        table: A row for each model, with its measures of fit. `delta_DIC` is against the lowest.
        fits: The fit for each row of `table`.
        chosen: The simplest fit whose DIC is within 3 of the lowest.
        conclusion: Which model was chosen and why, and whether the choice matters.
        priors: The priors in force in any of the models.
        notes: The notes of the chosen fit.
    """

    fits: tuple[Fit, ...]
    chosen: Fit

    def _document(self) -> Document:
        from nmakit.reporting import documents

        return documents.of_comparison(self)


@checked(ModelOptions)
def compare_models(
    net: GivenNetwork,
    model: GivenModel = None,
    /,
    *,
    jobs: Jobs = None,
    progress: bool | None = None,
    **keywords: Unpack[ModelKeywords],
) -> Comparison:
    """Fit fixed and random effects under each assumption on the slopes, and choose by DIC.

    The choice is the simplest model whose DIC is within 3 of the lowest (Donegan et al 2019).
    Giving `effects` or `interaction` holds that choice still, as a keyword or in `model`. A `Model`
    cannot tell a default from a choice, so hold "random" or "common" with the keyword.

    Args:
        net: The trials, from `read` or `example`.
        model: A `Model`, which any keyword that is given too overrides.
        jobs: How many processes share the fits; -1 uses every core.
        progress: Whether to show a progress bar. By default, only when the work is slow.

    Returns:
        A `Comparison`, with a `table` of the models and the `chosen` fit.
    """
    request = merged(model, keywords)
    held = {*keywords, *request.changes()}
    found = comparison.compare_models(
        partial(Fit.of, net), request, held, jobs=jobs, progress=progress
    )
    return Comparison(**vars(found))
