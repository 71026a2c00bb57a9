"""What is asked of a fit: the keywords of `report` that are no part of the model."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, fields
from functools import partial
from typing import Any

from nmakit.errors import ModelError
from nmakit.files import StrPath
from nmakit.model.distributions import Normal
from nmakit.results.arguments import direction
from nmakit.settings.arguments import Validator, choice, path, several, text
from nmakit.settings.keywords import CHECKS, check_fields
from nmakit.settings.options import FIGURE_FORMATS, SECTIONS, USUAL_SECTIONS, split_pair
from nmakit.settings.types import FigureFormat
from nmakit.text.words import as_names, suggestion


def _some_of(choices: Sequence[str]) -> Validator:
    def check(name: str, given: object) -> tuple[str, ...]:
        for each in (chosen := tuple(as_names(several(name, given)))):
            if each not in choices:
                raise ModelError(f"{name} cannot be {each!r}. {suggestion(each, choices)}")
        return chosen

    return check


def _baseline(name: str, given: Any) -> Any:
    if isinstance(given, str):
        with suppress(ValueError):  # A flag gives numbers as text.
            given = float(given)
    return CHECKS[name](name, given)


_CHECKS: dict[str, Validator] = {
    "include": _some_of(SECTIONS),
    "skip": _some_of((*USUAL_SECTIONS, "figures")),
    "figure_formats": _some_of(FIGURE_FORMATS),
    "by": partial(choice, choices=("study", "comparison")),
    "baseline": _baseline,
    "other_priors": partial(several, each=text),
    "output": partial(several, each=path),
    "figures": path,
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
    figure_formats: Sequence[FigureFormat] = ("svg", "pdf", "png")

    def __post_init__(self) -> None:
        check_fields(self, **_CHECKS)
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

    def chosen(self) -> dict[str, Any]:
        """Whatever differs from the defaults."""
        return {name: value for name, value in vars(self).items() if value != vars(Request())[name]}

    def of(self, *names: str) -> dict[str, Any]:
        """Some of the settings, as keywords."""
        return {name: getattr(self, name) for name in names}

    @property
    def exclusions(self) -> dict[str, Any]:
        """`exclude` as `Fit.sensitivity` takes it, where None is each value in turn."""
        return {name: None if own in ("", [""]) else own for name, own in self.exclude.items()}

    def wants(self, section: str) -> bool:
        implied = section == "sensitivity" and bool(self.exclude or self.other_priors)
        return (implied or section in self.include) and section not in self.skip


HOW_TO_RANK = (
    "Say whether less or more of the outcome is good, with --better lower or --better higher "
    "(better= in Python)."
)
