"""What is asked of a fit: the keywords of `report` that are no part of the model."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, fields
from typing import Any

from nmakit.data.labels import as_names, suggestion
from nmakit.errors import ModelError
from nmakit.files import StrPath
from nmakit.model.distributions import Normal
from nmakit.reporting.options import FIGURE_FORMATS, SECTIONS, USUAL_SECTIONS, split_pair
from nmakit.results.choices import direction
from nmakit.results.summary import tail_probabilities

_CHOICES = {
    "include": SECTIONS,
    "skip": (*USUAL_SECTIONS, "figures"),
    "figure_formats": FIGURE_FORMATS,
    "by": ("study", "comparison"),
}


@dataclass(frozen=True, kw_only=True)
class Request:
    """`options.FLAGS` says what each means."""

    better: str | None = None
    versus: str | None = None
    at: Mapping[str, Any] = field(default_factory=dict)
    level: float = 0.95
    treatments: Sequence[str] | None = None
    baseline: float | str | Normal | None = None
    time: float | None = None
    threshold: float | None = None
    include: Sequence[str] = ()
    skip: Sequence[str] = ()
    exclude: Mapping[str, Any] = field(default_factory=dict)
    other_priors: Sequence[str] = ()
    by: str | None = None
    slope: str | None = None
    jobs: int | None = None
    title: str | None = None
    output: Sequence[StrPath] = ()
    figures: StrPath | None = None
    figure_formats: Sequence[str] = FIGURE_FORMATS

    def __post_init__(self) -> None:
        for name in ("include", "skip", "figure_formats", "other_priors"):
            object.__setattr__(self, name, tuple(as_names(getattr(self, name))))
        if isinstance(self.baseline, str):
            with suppress(ValueError):  # A flag gives numbers as text.
                object.__setattr__(self, "baseline", float(self.baseline))
        for name, choices in _CHOICES.items():
            for given in set(as_names(getattr(self, name))) - set(choices):
                raise ModelError(f"{name} cannot be {given!r}. {suggestion(given, choices)}")
        tail_probabilities(self.level)
        if self.better is not None:
            direction(self.better)
        elif "thresholds" in self.include:
            raise ModelError(f"Thresholds are about the best treatment. {HOW_TO_RANK}")
        if self.time is not None and self.baseline is None:
            raise ModelError("time is the period of absolute effects, which need a baseline.")
        if not all(map(split_pair, self.other_priors)):
            raise ModelError(
                'Write each of other_priors as NAME=PRIOR, such as "tau=uniform(0,5)".'
            )

    @classmethod
    def names(cls) -> list[str]:
        return [each.name for each in fields(cls)]

    @property
    def places(self) -> list[StrPath]:
        """The files, and the folder of figures, that are to be written."""
        return [*self.output, *filter(None, [self.figures])]

    def of(self, *names: str) -> dict[str, Any]:
        """Some of the settings, as keywords."""
        return {name: getattr(self, name) for name in names}

    def wants(self, section: str) -> bool:
        implied = section == "sensitivity" and bool(self.exclude or self.other_priors)
        return (implied or section in self.include) and section not in self.skip


HOW_TO_RANK = (
    "Say whether less or more of the outcome is good, with --better lower or --better higher "
    "(better= in Python)."
)
