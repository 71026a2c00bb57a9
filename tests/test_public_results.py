"""Every call hands back the public kind of result, which is immutable and can be pickled."""

import pickle
import subprocess
import sys
from dataclasses import FrozenInstanceError

import pytest

import nmakit as nk


@pytest.fixture(scope="module")
def results():
    net = nk.example("smoking")
    fit = nk.fit(net, effects="fixed")
    return {
        nk.Fit: fit,
        nk.Check: nk.check_consistency(net, effects="fixed"),
        nk.Comparison: nk.compare_models(net),
        nk.Sensitivity: fit.sensitivity(studies=False),
        nk.Verification: fit.verify(draws=400),
    }


@pytest.mark.parametrize("name", ["Fit", "Check", "Comparison", "Sensitivity", "Verification"])
def test_results_are_immutable_and_survive_pickling(results, name):
    result = results[getattr(nk, name)]
    restored = pickle.loads(pickle.dumps(result))
    assert type(restored) is getattr(nk, name)
    assert repr(restored) == repr(result)
    with pytest.raises(FrozenInstanceError):
        result.notes = ()


def test_the_fits_within_results_are_public_fits(results):
    fit, check, comparison, sensitivity, verification = results.values()
    fits = [fit.refit(), fit.refit(measure="RR"), sensitivity.fit, comparison.chosen]
    fits += [*comparison.fits, verification.fit, verification.mcmc]
    fits += [check.fit, check.jackson, check.unrelated_means]
    fits += [check.split_fit(*check.splits.loc[0, ["treatment", "versus"]])]
    assert {type(each) for each in fits} == {nk.Fit}


def modules_after(code):
    script = f"import sys\n{code}\nprint(*sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    return done.stdout.split()


def test_a_plain_fit_loads_no_presentation_and_no_further_analysis():
    loaded = modules_after("import nmakit as nk; nk.fit(nk.example('smoking')).relative_effects()")
    heavy = ["reporting", "review", "plots", "export", "analyses.consistency", "analyses.batch"]
    assert [name for name in heavy if f"nmakit.{name}" in loaded] == []


def test_a_star_import_loads_no_plots():
    assert "matplotlib" not in modules_after("from nmakit import *; fit, Check, report")
