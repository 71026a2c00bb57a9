"""Bayesian network meta-analysis and meta-regression.

Public names load on first use, so that `nmakit --help` imports no numerical library.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from nmakit.version import __version__ as __version__

if TYPE_CHECKING:
    from nmakit import plots as plots
    from nmakit.analyses.simulation.networks import simulate as simulate
    from nmakit.api.comparison import Comparison as Comparison
    from nmakit.api.comparison import compare_models as compare_models
    from nmakit.api.consistency import Check as Check
    from nmakit.api.consistency import check_consistency as check_consistency
    from nmakit.api.fit import Fit as Fit
    from nmakit.api.fit import fit as fit
    from nmakit.api.power import power as power
    from nmakit.api.reports import report as report
    from nmakit.api.reports import run as run
    from nmakit.api.robustness import Sensitivity as Sensitivity
    from nmakit.api.robustness import Verification as Verification
    from nmakit.errors import DataError as DataError
    from nmakit.errors import ModelError as ModelError
    from nmakit.errors import NmakitError as NmakitError
    from nmakit.examples import example as example
    from nmakit.export.jags.files import JagsExport as JagsExport
    from nmakit.model.distributions import Exponential as Exponential
    from nmakit.model.distributions import HalfCauchy as HalfCauchy
    from nmakit.model.distributions import HalfNormal as HalfNormal
    from nmakit.model.distributions import LogNormal as LogNormal
    from nmakit.model.distributions import LogT as LogT
    from nmakit.model.distributions import Normal as Normal
    from nmakit.model.distributions import Uniform as Uniform
    from nmakit.model.empirical import rhodes as rhodes
    from nmakit.model.empirical import turner as turner
    from nmakit.model.inconsistency import DesignByTreatment as DesignByTreatment
    from nmakit.model.inconsistency import Jackson as Jackson
    from nmakit.model.inconsistency import NodeSplit as NodeSplit
    from nmakit.model.inconsistency import UnrelatedMeans as UnrelatedMeans
    from nmakit.model.priors import Priors as Priors
    from nmakit.model.spec import Model as Model
    from nmakit.network.description import Description as Description
    from nmakit.network.network import Network as Network
    from nmakit.network.read_error import ReadError as ReadError
    from nmakit.notes import Note as Note
    from nmakit.readers.reading import read as read
    from nmakit.results.league import League as League

_EXPORTS = {
    "api.comparison": ("Comparison", "compare_models"),
    "api.consistency": (
        "Check",
        "check_consistency",
    ),
    "api.robustness": ("Sensitivity", "Verification"),
    "analyses.simulation.networks": ("simulate",),
    "api.power": ("power",),
    "network.description": ("Description",),
    "examples": ("example",),
    "network.network": ("Network",),
    "network.read_error": ("ReadError",),
    "readers.reading": ("read",),
    "errors": ("DataError", "ModelError", "NmakitError"),
    "export.jags.files": ("JagsExport",),
    "api.fit": ("Fit", "fit"),
    "model.distributions": (
        "Exponential",
        "HalfCauchy",
        "HalfNormal",
        "LogNormal",
        "LogT",
        "Normal",
        "Uniform",
    ),
    "model.empirical": ("rhodes", "turner"),
    "model.inconsistency": ("DesignByTreatment", "Jackson", "NodeSplit", "UnrelatedMeans"),
    "model.priors": ("Priors",),
    "model.spec": ("Model",),
    "notes": ("Note",),
    "api.reports": ("report", "run"),
    "results.league": ("League",),
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name == "plots":  # Not in __all__, since a star import should not load matplotlib.
        return import_module("nmakit.plots")
    if name not in _HOMES:
        raise AttributeError(f"module 'nmakit' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"nmakit.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return [*__all__, "plots"]
