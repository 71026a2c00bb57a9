"""Bayesian network meta-analysis and meta-regression.

Public names load on first use, so that `nmakit --help` imports no numerical library.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from nmakit import plots as plots
    from nmakit.analyses.comparison import Comparison as Comparison
    from nmakit.analyses.comparison import compare_models as compare_models
    from nmakit.analyses.consistency.check import Check as Check
    from nmakit.analyses.consistency.run import check_consistency as check_consistency
    from nmakit.analyses.sensitivity.result import Sensitivity as Sensitivity
    from nmakit.analyses.simulation.networks import simulate as simulate
    from nmakit.analyses.simulation.power import power as power
    from nmakit.analyses.verification import Verification as Verification
    from nmakit.errors import DataError as DataError
    from nmakit.errors import ModelError as ModelError
    from nmakit.errors import NmakitError as NmakitError
    from nmakit.examples import example as example
    from nmakit.export.jags.files import JagsExport as JagsExport
    from nmakit.fitting import Fit as Fit
    from nmakit.fitting import fit as fit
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
    from nmakit.notes import Note as Note
    from nmakit.readers.problems import ReadError as ReadError
    from nmakit.readers.reading import read as read
    from nmakit.reporting.api import report as report
    from nmakit.reporting.api import run as run
    from nmakit.results.league import League as League

__version__ = "0.1.0"

_EXPORTS = {
    "analyses.comparison": ("Comparison", "compare_models"),
    "analyses.consistency.check": ("Check",),
    "analyses.consistency.run": ("check_consistency",),
    "analyses.sensitivity.result": ("Sensitivity",),
    "analyses.simulation.networks": ("simulate",),
    "analyses.simulation.power": ("power",),
    "analyses.verification": ("Verification",),
    "network.description": ("Description",),
    "examples": ("example",),
    "network.network": ("Network",),
    "readers.problems": ("ReadError",),
    "readers.reading": ("read",),
    "errors": ("DataError", "ModelError", "NmakitError"),
    "export.jags.files": ("JagsExport",),
    "fitting": ("Fit", "fit"),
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
    "reporting.api": ("report", "run"),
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
