"""Analyses from files of earlier versions, restated so that they keep their meaning."""

import re
from dataclasses import replace

from nmakit.errors import DataError, ModelError
from nmakit.headers.meaning import EFFECT_ROLES, folded, meaning, numbered
from nmakit.network.read_error import ReadError
from nmakit.reporting.analysis import Analysis
from nmakit.settings.reading import DIRECTIONS

_PERSON_TIME = re.compile(r"(?:exposure|persontime|personyears|patientyears|pyears)(?:arm)?[0-9]*")
_NO_EXPOSURE = {"exposure": ""}


def migrated(analysis: Analysis, version: int) -> Analysis:
    """The analysis that means today what this one meant in a file of that `version`."""
    if version < 2:
        analysis = _with_natural_baselines(_with_answers(_with_counts_of_patients(analysis)))
    return analysis


def _with_counts_of_patients(analysis: Analysis) -> Analysis:
    """Beside n, version 1 knew person-time by fewer names. Any other column was a covariate."""
    columns = analysis.read.get("columns", {})
    if any(role.startswith("exposure") for role in columns):
        return analysis
    try:
        roles = analysis.to_network().reading.to_numpy().tolist()
        headers = [name for role, name in roles if role.startswith("exposure")]
        if not any(numbered(role)[0] == "n" for role, _ in roles):
            return analysis
    except ReadError as error:
        asked = [q for q in error.questions if q.choices[-1].settings == {"columns": _NO_EXPOSURE}]
        headers = [cell.column or "" for question in asked for cell in question.cells]
    except DataError:
        return analysis
    if not headers or any(
        _PERSON_TIME.fullmatch(folded(name.partition("(")[0])) for name in headers
    ):
        return analysis
    return replace(analysis, read={**analysis.read, "columns": {**columns, **_NO_EXPOSURE}})


def _with_answers(analysis: Analysis) -> Analysis:
    """Version 1 had a fixed answer to two questions that a table may now raise.

    Whether it does depends on the data, so they are read here. A pair was first against
    second, but an effect with the second arm's number, such as HR2, was against the first.
    """
    try:
        analysis.to_network()
    except ReadError as error:
        offered = [choice.settings for question in error.questions for choice in question.choices]
        headers = [cell.column or "" for question in error.questions for cell in question.cells]
        by_arm = any(
            meaning(name).role in EFFECT_ROLES and meaning(name).arm == 2 for name in headers
        )
        for answer in ({"direction": DIRECTIONS[by_arm]}, {"prefer": "arms"}):
            if answer in offered and not answer.keys() <= analysis.read.keys():
                return _with_answers(replace(analysis, read={**analysis.read, **answer}))
    except DataError:
        pass  # It is raised again if this analysis is run.
    return analysis


def _with_natural_baselines(analysis: Analysis) -> Analysis:
    """Version 1 gave baseline risk in `centre` and `at` on the link scale.

    The link can depend on the data, so an analysis with such a value has its data read here.
    """
    from nmakit.model.baseline_risk import BASELINE_RISK
    from nmakit.model.covariates import BaselineRisk
    from nmakit.model.measures import choose_measure

    model = analysis.to_model()
    for group, key in (("model", "centre"), ("report", "at")) if model.baseline_risk else ():
        settings = getattr(analysis, group)
        if (given := settings.get(key, {}).get(BASELINE_RISK)) is None:
            continue
        try:
            link = float(given)
        except ValueError:
            raise ModelError(f"{key}.{BASELINE_RISK} must be a number, not {given!r}.") from None
        level = BaselineRisk.from_link(choose_measure(analysis.to_network(), model.measure), link)
        analysis = replace(
            analysis, **{group: settings | {key: settings[key] | {BASELINE_RISK: level}}}
        )
    return analysis
