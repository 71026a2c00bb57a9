"""What each public keyword may be. It means the same wherever it appears, so it has one check.

Whether a value suits the data, as a treatment's name must, is for the function that uses it to say.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import MISSING, fields
from functools import partial, wraps
from inspect import isfunction, signature
from numbers import Integral, Real
from typing import Any, ParamSpec, TypeVar

from nmakit.errors import ModelError, NmakitError
from nmakit.settings.arguments import (
    Validator,
    is_number,
    label,
    mapping,
    of_type,
    positive_number,
    real_number,
    refusal,
    several,
    switch,
    text,
    whole_number,
)

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")

# A probability then has a Monte Carlo error of 0.0005 at most, and a parameter's draws take 8 MB.
_MOST_DRAWS = 1_000_000
# JAGS counts iterations in 32 bits.
_MOST_ITERATIONS = 2**31 - 1
# Further out, a quantile lies beyond the range over which posteriors are tabulated.
_HIGHEST_LEVEL = 0.999999


def _level(name: str, value: Any) -> float:
    if not (is_number(value) and 0 < value < 1):
        raise refusal(name, "a probability such as 0.95", value)
    return real_number(name, value, 1 - _HIGHEST_LEVEL, _HIGHEST_LEVEL)


def _jobs(name: str, value: object) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or value == 0:
        raise refusal(name, "a number of workers, or -1 for all cores", value)
    return int(value)


def _quantity(name: str, value: object) -> object:
    """A number, which a flag gives as text, or else whatever the function makes of it."""
    try:
        number = float(value) if isinstance(value, str) else value
    except ValueError:
        return value
    if is_number(number):
        real_number(name, number)
    return label(name, value)


def _covariate_value(name: str, value: object) -> object:
    """A level may be called anything, even "nan"."""
    return _quantity(name, value) if is_number(value) else label(name, value)


def _pair(name: str, value: object) -> tuple[Any, ...]:
    if len(pair := tuple(several(name, value))) != 2:
        raise refusal(name, 'a pair of treatments, such as ("A", "B")', value)
    return pair


def _by_pair(name: str, value: object) -> dict[tuple[Any, ...], float]:
    if not isinstance(value, Mapping):
        raise refusal(name, 'a mapping such as {("A", "B"): 0.5}', value)
    return {_pair(f"Each key of {name}", k): real_number(name, v) for k, v in value.items()}


def _comparisons(name: str, value: object) -> object:
    return value if isinstance(value, str) else several(name, value, _anything)


def _table(name: str, value: object) -> object:
    if not hasattr(value, "columns"):
        raise refusal(name, "the frame that the fit's method of this name returns", value)
    return value


def _exclusions(name: str, value: object) -> dict[str, Any]:
    """Each column's values, a function that picks them, or None for each in turn."""

    def wanted(name: str, given: object) -> object:
        if given is None or callable(given):
            return given
        if not (values := several(name, given, of_type(str | Real, "text or a number"))):
            raise refusal(name, "one or more values", given)
        return [each if isinstance(each, str) else real_number(name, each) for each in values]

    named = value if isinstance(value, Mapping) else dict.fromkeys(several(name, value, text))
    return mapping(name, named, wanted)


def _priors(name: str, value: object) -> object:
    return value if isinstance(value, Mapping) else several(name, value, _anything)


def _anything(_: str, value: object) -> object:
    return value


def between(least: int, most: int) -> Validator:
    return partial(whole_number, least=least, most=most)


def _all(check: Validator, names: str) -> dict[str, Validator]:
    return dict.fromkeys(names.split(), check)


CHECKS: Mapping[str, Validator] = {
    "level": _level,
    "jobs": _jobs,
    "seed": partial(whole_number, least=0),
    "chains": between(1, 100),
    "threshold": real_number,
    "time": positive_number,
    "baseline": _quantity,
    **_all(between(1, _MOST_DRAWS), "n draws"),
    **_all(between(1, _MOST_ITERATIONS), "burn_in iterations thin"),
    **_all(switch, "exponentiate progress new_study refit studies separate_tau"),
    **_all(switch, "components baseline_risk cumulative allow_outside"),
    **_all(text, "better by on rule method ties parameter title measure kind"),
    **_all(text, "classes heterogeneity_by designs"),
    **_all(label, "versus reference slope"),
    "covariate": text,
    **_all(several, "treatments covariates order outcomes parameters"),
    "comparisons": _comparisons,
    "table": _table,
    "exclude": _exclusions,
    "priors": _priors,
    **_all(partial(mapping, each=_covariate_value), "at centre"),
    "most": partial(whole_number, least=1),
    "dpi": partial(real_number, least=10, most=1200),  # Journals ask for 1,200 at most.
}

# The words that one function has for itself, or uses in a sense of its own.
READING: Mapping[str, Validator] = {
    **_all(mapping, "columns rename"),
    **_all(label, "sheet covariates_sheet correlation ci_level keep_connected"),
    "where": partial(mapping, each=several),
    **_all(text, "encoding decimal prefer direction"),
    **_all(several, "ordered drop_studies drop_missing"),
    **_all(switch, "reconcile drop_unreported drop_single_arm allow_disconnected"),
    "covariates": _anything,
}
SIMULATION: Mapping[str, Validator] = {
    # A random network is drawn from a table of studies by treatments, which these keep to 400 MB.
    "studies": between(1, 100_000),
    "treatments": between(2, 500),
    "patients": between(2, 10**9),
    "categories": between(2, 100),
    "outcome": text,
    "multi_arm": partial(real_number, least=0, most=1),
    "covariate": of_type(str | bool, "a column's name, or True"),
    "slope": _anything,
    **_all(real_number, "baseline baseline_slope"),
    **_all(_by_pair, "inconsistency slope_inconsistency"),
}
POWER: Mapping[str, Validator] = {
    "size": partial(several, each=real_number),
    "pairs": partial(several, each=_pair),
    "simulations": between(1, 100_000),  # Power then has an error of 0.002 at most.
}


def check_fields(settings: Any, **own: Validator) -> None:
    """Check a frozen dataclass's fields by name, and make them plain. None asks for the default."""
    for each in fields(settings):
        name, value = each.name, getattr(settings, each.name)
        if value is each.default:
            continue
        if value is None and each.default_factory is not MISSING:
            value = each.default_factory()
        elif value is None and each.default is not MISSING:
            value = each.default
        elif check := own.get(name) or CHECKS.get(name):
            value = check(name, value)
        object.__setattr__(settings, name, value)


def checked(
    error: type[NmakitError] = ModelError, /, **own: Validator
) -> Callable[[Callable[_Parameters, _Result]], Callable[_Parameters, _Result]]:
    """Check a public function's arguments by name. `own` is for words that it uses otherwise."""

    def decorate(function: Callable[_Parameters, _Result]) -> Callable[_Parameters, _Result]:
        parameters, known = signature(function).parameters, {**CHECKS, **own}
        names: Sequence[str] = list(parameters)

        def plain(name: str, value: Any) -> Any:
            wanted = name in known and name in parameters and value is not parameters[name].default
            try:
                return known[name](name, value) if wanted else value
            except ModelError as refused:
                raise error(*refused.args) from None

        @wraps(function)
        def front(*given: Any, **keywords: Any) -> _Result:
            given = (*map(plain, names, given), *given[len(names) :])
            return function(*given, **{name: plain(name, v) for name, v in keywords.items()})

        return front

    return decorate


def checked_methods(kind: type[_Result]) -> type[_Result]:
    """Check the arguments of each of a class's public methods."""
    for name, member in list(vars(kind).items()):
        if isfunction(member) and not name.startswith("_"):
            setattr(kind, name, checked()(member))
    return kind
