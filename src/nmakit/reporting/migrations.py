"""Analyses from files of earlier versions, restated so that they keep their meaning."""

from dataclasses import replace

from nmakit.errors import ModelError
from nmakit.reporting.analysis import Analysis


def migrated(analysis: Analysis, version: int) -> Analysis:
    return _with_natural_baselines(analysis) if version < 2 else analysis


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
