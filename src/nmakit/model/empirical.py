"""Published priors for heterogeneity, estimated from the Cochrane Database of Systematic Reviews.

`turner2015.csv` holds the figures of Turner, Jackson, Wei, Thompson and Higgins (2015, Statistics
in Medicine 34:984), as transcribed in the R package rnmamod. `rhodes` is from Rhodes, Turner and
Higgins (2015, Journal of Clinical Epidemiology 68:52). Both describe log(tau squared).
"""

import csv
import re
from dataclasses import replace
from functools import cache
from importlib.resources import files

from nmakit.errors import ModelError
from nmakit.model.distributions import LogNormal, LogT

ANY = "Any"


def turner(outcome: str = ANY, comparison: str = ANY) -> LogNormal:
    """Turner's published prior for tau, the SD between studies of log odds ratios.

    With no arguments it is the prior for a general setting. Use it as `Priors(tau=turner())`.
    Names may be in any letter case, and cut short while only one begins that way.

    Args:
        outcome: Such as "All-cause mortality" or "Adverse events".
        comparison: Such as "Pharma vs. Placebo/control" or "Non-pharma vs. Pharma".

    Returns:
        A `LogNormal` for the SD tau. The paper's figures are for log(tau squared), and so are
        twice its `mean` and `sd`.
    """
    table = _turner_table()
    outcome = _matched(outcome, [each for each, _ in table], "outcome")
    comparison = _matched(comparison, [each for _, each in table], "comparison")
    if (outcome, comparison) not in table:
        comparisons = dict.fromkeys(each for _, each in table if each != ANY)
        raise ModelError(
            "Turner's priors need both an outcome and a comparison, or neither. "
            f"The comparisons are: {'; '.join(comparisons)}."
        )
    name = "turner()" if outcome == ANY else f"turner({outcome}, {comparison})"
    return replace(LogNormal.on_variance(*table[outcome, comparison]), name=name, measures=("OR",))


def rhodes() -> LogT:
    """Rhodes's prior for tau on the standardised mean difference scale, for a general setting.

    Returns:
        A `LogT` for the SD tau. The paper's figures are for log(tau squared), and so are twice its
        `location` and `scale`.
    """
    return replace(LogT.on_variance(-3.44, 2.59, 5), name="rhodes()", measures=("SMD",))


@cache
def _turner_table() -> dict[tuple[str, str], tuple[float, float]]:
    text = files("nmakit.model").joinpath("turner2015.csv").read_text(encoding="utf-8")
    _, *rows = csv.reader(text.splitlines())
    return {(outcome, versus): (float(mean), float(sd)) for outcome, versus, mean, sd in rows}


def _matched(given: str, names: list[str], role: str) -> str:
    def letters(name: object) -> str:
        return re.sub("[^a-z]", "", str(name).lower())

    names = list(dict.fromkeys(names))
    found = [name for name in names if letters(name).startswith(letters(given))]
    if len(found) != 1:
        raise ModelError(
            f"{given!r} does not name one {role} of Turner's priors. They are: {'; '.join(names)}."
        )
    return found[0]
