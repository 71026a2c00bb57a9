"""Analyses from files of earlier versions, restated so that they keep their meaning."""

from dataclasses import replace

from nmakit.data.problems import ReadError
from nmakit.errors import DataError, ModelError
from nmakit.reporting.analysis import Analysis

_ANSWERS = ({"direction": "first-vs-second"}, {"prefer": "arms"})


def migrated(analysis: Analysis, version: int) -> Analysis:
    return _with_natural_baselines(_with_answers(analysis)) if version < 2 else analysis


def _with_answers(analysis: Analysis) -> Analysis:
    """Version 1 had a fixed answer to two questions that a table may now raise.

    Whether it does depends on the data, so they are read here.
    """
    try:
        analysis.to_network()
    except ReadError as error:
        offered = [choice.settings for question in error.questions for choice in question.choices]
        for answer in _ANSWERS:
            if answer in offered and not answer.keys() <= analysis.read.keys():
                return _with_answers(replace(analysis, read={**analysis.read, **answer}))
    except DataError:
        pass  # It is raised again if this analysis is run.
    return analysis


def _with_natural_baselines(analysis: Analysis) -> Analysis:
    """Version 1 gave baseline risk in `centre` and `at` on the link scale.

    The link can depend on the data, so an analysis with such a value has its data read here.
    """
    from nmakit.model.baseline_risk import BASELINE
    from nmakit.model.baseline_scale import Level
    from nmakit.model.measures import choose_measure

    model = analysis.to_model()
    for group, key in (("model", "centre"), ("report", "at")) if model.baseline_risk else ():
        settings = getattr(analysis, group)
        if (given := settings.get(key, {}).get(BASELINE)) is None:
            continue
        try:
            link = float(given)
        except ValueError:
            raise ModelError(f"{key}.{BASELINE} must be a number, not {given!r}.") from None
        level = Level.from_link(choose_measure(analysis.to_network(), model.measure), link)
        analysis = replace(analysis, **{group: settings | {key: settings[key] | {BASELINE: level}}})
    return analysis
