"""Draws for a spreadsheet, where no flag travels with them."""

from collections.abc import Iterable
from dataclasses import replace

import pandas as pd

from nmakit.analyses.absolute import effects as absolute
from nmakit.fitting import FittedModel
from nmakit.notes import Note
from nmakit.results.draws import draws as posterior_draws
from nmakit.results.parameters import parameter_statements
from nmakit.settings.report import ReportOptions
from nmakit.summaries.solved_model import SolvedModel, under_flat_priors
from nmakit.summaries.statements import NOT_ESTIMABLE, Statement, statements
from nmakit.text.flags import Flag
from nmakit.text.words import first_few, listed

_MOST_NAMED = 8


def spreadsheet_draws(
    fit: FittedModel, request: ReportOptions, n: int
) -> tuple[pd.DataFrame, list[Note]]:
    """Draws that agree with the printed tables, and notes on any that are flagged.

    A row is a joint draw, so if one column needs flat priors then all come from them. A column
    that is not estimable gets words, which no formula takes for 0.
    """
    options, seed = request.of("at", "time"), fit.model.seed
    if request.baseline is None:
        by_name = parameter_statements(fit, request.at)
        draws = posterior_draws(_to_draw_from(fit, by_name.values()), n=n, seed=seed, at=request.at)
        stated = [by_name[str(name)] for name in draws]
    else:
        asked = absolute.AbsoluteRequest(request.baseline, **options, limits=False)
        stated = statements(absolute.absolute_effects(fit, fit.net, asked))
        draws = absolute.absolute_draws(
            _to_draw_from(fit, stated), fit.net, replace(asked, n=n, seed=seed)
        )
    notes = []
    if len(flat := draws.columns[[each.flat for each in stated]]):
        text = (
            "All the draws are computed under flat priors, because the vague prior's width would "
            f"have moved those of {listed(flat)}."
        )
        notes.append(Note("draws-flat", text))
    if len(withheld := draws.columns[[each.withheld for each in stated]]):
        text = (
            f"The draws of {listed(withheld)} would depend on the width of a vague prior, so they "
            f'are written as "{NOT_ESTIMABLE}". An informative prior, such as --prior '
            '"effect=normal(0, 2)", gives draws.'
        )
        notes.append(Note("draws-withheld", text, warning=True))
    for flag in Flag.PRIOR_ONLY, Flag.ONE_SIDED, Flag.EXTRAPOLATED:
        flagged = draws.columns[[each.flag == flag and not each.withheld for each in stated]]
        if len(flagged):
            text = f"For {first_few(list(flagged), _MOST_NAMED)}, {flag.meaning}."
            notes.append(Note("draws-flagged", text, warning=True))
    return draws.assign(**dict.fromkeys(withheld, NOT_ESTIMABLE)), notes


def _to_draw_from(fit: FittedModel, stated: Iterable[Statement]) -> SolvedModel:
    return under_flat_priors(fit) if any(each.flat for each in stated) else fit
