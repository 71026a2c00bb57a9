"""Files of earlier versions keep their meaning. Version 0.1.0 wrote the version1 files."""

import shlex
import shutil
from pathlib import Path

import pytest
from commands import results
from scipy.special import expit

import nmakit as nk
from nmakit.reporting.analysis_file import dump, load
from nmakit.reporting.command import flags

# What that version printed for the file, whose baseline of 0.25 is in log odds.
RELEASED = [-0.208, 0.115]


@pytest.fixture
def file(tmp_path):
    folder = shutil.copytree(Path(__file__).parent / "analyses", tmp_path / "project")
    return folder / "version1_baseline.toml"


def medians(found):
    return [row["median"] for row in found["relative_effects"]]


def test_baselines_of_version_1_are_on_the_link_scale(file):
    before, found = file.read_bytes(), nk.run(file)[file.stem]
    assert medians(found) == pytest.approx(RELEASED, abs=0.01)
    assert found["at"] == {"baseline": pytest.approx(expit(0.25))}
    assert found["model"]["centre"] == {"baseline": pytest.approx(expit(-1.5))}
    assert file.read_bytes() == before


def test_a_migrated_analysis_is_saved_and_printed_in_todays_terms(file):
    (analysis,), saved = load(file).values(), file.with_name("saved.toml")
    saved.write_bytes(dump(analysis, saved))
    assert saved.read_text().startswith("version = 2")
    expected = pytest.approx(medians(nk.run(file)[file.stem]))
    assert medians(nk.run(saved)["saved"]) == expected
    assert medians(results("report", analysis.file, *shlex.split(flags(analysis)))) == expected


def test_each_outcome_migrates_by_its_own_link(file):
    outcomes = '[outcomes.odds]\n[outcomes.difference]\nmodel.measure = "RD"\n'
    file.write_text(file.read_text() + outcomes)
    at = {name: each.report["at"]["baseline"] for name, each in load(file).items()}
    assert at == pytest.approx({"odds": expit(0.25), "difference": 0.25})


def test_an_effect_with_the_second_arms_number_stays_against_the_first(file):
    file.with_name("pairs.csv").write_text("study,t1,t2,diff2,se2\nA,Placebo,Velotan,-0.5,0.2\n")
    found = nk.run(file.with_name("version1_pairs.toml"))["version1_pairs"]
    assert medians(found) == pytest.approx([-0.5], abs=0.005)


@pytest.mark.parametrize(
    ("header", "outcome"), [("PY", "binary"), ("E", "binary"), ("Person-years", "rate")]
)
def test_a_column_that_was_a_covariate_does_not_become_person_time(file, header, outcome):
    rows = "A,Placebo,30,100,251.5\nA,Velotan,20,150,380.5\n"
    file.with_name("pairs.csv").write_text(f"study,treatment,events,n,{header}\n{rows}")
    analysis = load(file.with_name("version1_pairs.toml"))["version1_pairs"]
    assert analysis.to_network().outcome == outcome


def test_a_column_called_baseline_is_left_alone(file):
    file.write_text(file.read_text().replace("baseline_risk = true", 'covariates = ["baseline"]'))
    assert load(file)[file.stem].report["at"] == {"baseline": "0.25"}


@pytest.mark.parametrize(
    ("name", "flag", "released"),
    [("pairs", "--direction first-vs-second", [0.190, 0.354]), ("both", "--prefer arms", [-0.833])],
)
def test_what_version_1_took_for_granted_is_stated(file, name, flag, released):
    old = file.with_name(f"version1_{name}.toml")
    found = nk.run(old)[old.stem]
    assert medians(found) == pytest.approx(released, abs=0.005) and flag in found["command"]
    old.write_text(old.read_text().replace("version = 1", "version = 2"))
    with pytest.raises(nk.DataError, match="open question"):
        nk.run(old)
