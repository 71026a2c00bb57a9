"""Analyses in TOML."""

import shlex
import shutil
from pathlib import Path

import pytest
from commands import nmakit, refusal, results, write_trials

import nmakit as nk

START = 'version = 1\n[read]\nfile = "trials.csv"\n'


@pytest.fixture
def project(tmp_path):
    return Path(shutil.copytree(Path(__file__).parent / "analyses", tmp_path / "project"))


def medians(rows):
    return [row["median"] for row in rows]


def test_a_version_1_file_runs_from_any_folder(project):
    found = nk.run(project / "version1.toml")
    response = nk.fit(
        nk.read(project / "trials.csv", columns={"events": "improved"}),
        reference="Placebo",
        covariates=["age"],
        centre={"age": 50},
        priors=nk.Priors(effect=nk.Normal(0, 100), tau=nk.Uniform(0, 2)),
    ).relative_effects(at={"age": 60}, level=0.9)
    assert [row["upper"] for row in found["response"]["relative_effects"]] == list(
        response["upper"]
    )
    withdrawal = nk.fit(
        nk.read(project / "trials.csv", columns={"events": "withdrew"}, drop_studies=["T6"]),
        reference="Placebo",
        effects="fixed",
        measure="RR",
        priors=nk.Priors(effect=nk.Normal(0, 100)),
    ).relative_effects()
    assert medians(found["withdrawal"]["relative_effects"]) == list(withdrawal["median"])
    assert found["withdrawal"]["rule"] == "baseline"
    assert {path.name for path in (project / "out").iterdir()} == {
        "response.xlsx",
        "withdrawal.xlsx",
    }


def test_one_outcome_reruns_to_the_same_bytes(project):
    written = []
    for _ in range(2):
        printed = nmakit("run", project / "version1.toml", "--outcome", "withdrawal").stdout
        written.append([path.read_bytes() for path in (project / "out").iterdir()])
    assert printed.startswith("Withdrawal for any reason")
    assert len(written[0]) == 1
    assert written[0] == written[1]


def test_flags_can_be_saved_and_run_again(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_trials(tmp_path / "trials.csv")
    flags = "--reference A --covariate age --at age=50 --split A B --effects fixed"
    saving = "-o", "report.txt", "--save-analysis", "plans/main.toml"
    first = results("report", "trials.csv", *shlex.split(flags), *saving)
    assert 'file = "../trials.csv"' in Path("plans/main.toml").read_text()
    Path("report.txt").unlink()
    second = results("run", "plans/main.toml", "--allow-outside")["main"]
    for table in ("relative_effects", "split", "models"):
        assert second[table] == first[table]
    assert Path("report.txt").exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("version = 3\nnovel = true", "version 3 file.*Upgrade"),
        ('[read]\nfile = "trials.csv"', "version = 2"),
        ("version = 1", "Name the data"),
        ("version = 1\n[read", "not an analysis file"),
        (START + "[modle]", "Did you mean 'model'"),
        (START + '[model]\nrefrence = "A"', "model.refrence. Did you mean 'reference'"),
        (START + '[model]\nbetter = "lower"', r"belongs in \[report\]"),
        (START + '[outcomes.a]\nreport.beter = "lower"', "outcomes.a.report.beter"),
        (START + '[model.priors]\ntua = "uniform(0, 5)"', "no prior called tua"),
        (START + "[model.priors]\ntau = 3", "prior"),
        (START + "[model.inconsistency]\nmodel = 'jackson'\nno = 1", "no option no"),
        (START + "[model]\npriors.tau = \"__import__('os').getcwd()\"", "is not a prior"),
        (START + 'drop_single_arm = "no"', "true or false"),
        (START + "[report]\nlevel = true", "must be a number"),
        (START + "[report]\ninclude = [[1]]", "Each entry"),
        (START + "[report]\nat.age = [1]", "at.age"),
        (START + '[report]\noutput = ["a.txt"]\n[outcomes.a]\n[outcomes.b]', "Two outputs"),
    ],
)
def test_mistakes_are_named(tmp_path, text, message):
    (tmp_path / "analysis.toml").write_text(text)
    with pytest.raises(nk.NmakitError, match=message):
        nk.run(tmp_path / "analysis.toml")


def test_nothing_is_written_unless_every_outcome_succeeds(project):
    path = project / "version1.toml"
    path.write_text(path.read_text().replace('["T6"]', '["T9"]'))
    assert "outcome withdrawal" in refusal("run", path)
    assert not (project / "out").exists()


def test_results_hold_only_the_types_of_json(tmp_path):
    def types_in(value):
        parts = value.values() if isinstance(value, dict) else value
        return {type(value)}.union(*map(types_in, parts if isinstance(value, dict | list) else []))

    path = tmp_path / "risk.toml"
    path.write_text(
        'version = 2\nread.file = "example:bcg"\nmodel.baseline_risk = true\n'
        "report.at.baseline = 0.1\n"
    )
    assert types_in(nk.run(path)) <= {dict, list, str, float, int, bool, type(None)}
