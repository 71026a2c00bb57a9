"""What only a real process shows: its imports, its streams and its exit."""

import codecs
import io
import json
import os
import subprocess
import sys

import pandas as pd
import pytest
from commands import nmakit, write_trials

COMMAND = [sys.executable, "-m", "nmakit"]


def loaded(stderr):
    lines = (line for line in stderr.splitlines() if line.startswith("import time:"))
    return {line.rpartition("|")[2].strip() for line in lines}


@pytest.mark.parametrize(
    ("words", "unused"), [([], {"msgspec", "nmakit.settings"}), (["fit"], set())]
)
def test_help_loads_no_numerical_library(words, unused):
    environment = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    done = subprocess.run(
        [*COMMAND, *words, "--help"], capture_output=True, text=True, env=environment
    )
    assert "Usage: nmakit" in done.stdout
    assert "click" in loaded(done.stderr)
    assert not loaded(done.stderr) & {"numpy", "pandas", "scipy", "matplotlib", "rich", *unused}


def test_a_fit_is_light_and_survives_an_ascii_terminal(tmp_path):
    path = write_trials(tmp_path / "trials.csv", ["A", "β-blocker", "針灸", "D"])
    environment = os.environ | {"PYTHONPROFILEIMPORTTIME": "1", "PYTHONIOENCODING": "cp1252"}
    done = subprocess.run([*COMMAND, "fit", path], capture_output=True, text=True, env=environment)
    assert done.returncode == 0
    assert "\\u03b2-blocker" in done.stdout
    assert "\\u91dd\\u7078" in done.stdout
    heavy = {"matplotlib", "rich", "jinja2", "docx", "xlsxwriter", "joblib", "scipy.stats"}
    heavy |= {f"nmakit.analyses.{name}" for name in ("absolute.effects", "batch", "thresholds")}
    assert "pandas" in loaded(done.stderr)
    assert not loaded(done.stderr) & heavy


def test_redirected_csv_and_json_keep_names_under_a_windows_code_page(tmp_path):
    names = ["Café", "β-blocker", "針灸", "漢方"]
    path = write_trials(tmp_path / "trials.csv", names)

    def redirected(*words):
        environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
        return subprocess.check_output([*COMMAND, *words], env=environment)

    content = redirected("simulate", path)
    assert content.startswith(codecs.BOM_UTF8)
    frame = pd.read_csv(io.BytesIO(content))
    assert (frame.columns[0], set(frame["treatment"])) == ("study", set(names))
    nmakit("simulate", path, "-o", tmp_path / "saved.csv")
    assert (tmp_path / "saved.csv").read_bytes() == content
    found = json.loads(redirected("fit", path, "--json").decode("ascii"))
    assert set(found["model"]["order"]) == set(names)


def test_ascii_csv_has_no_byte_order_mark():
    assert nmakit("examples", "smoking").stdout_bytes.startswith(b"study,")


def test_a_closed_pipe_ends_quietly():
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([*COMMAND, "examples"], stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert done.stderr == b""
