"""What only a real process shows: its imports, its streams and its exit."""

import os
import subprocess
import sys

from commands import write_trials

COMMAND = [sys.executable, "-m", "nmakit"]


def loaded(stderr):
    lines = (line for line in stderr.splitlines() if line.startswith("import time:"))
    return {line.rpartition("|")[2].strip() for line in lines}


def test_help_loads_no_numerical_library():
    environment = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    done = subprocess.run([*COMMAND, "--help"], capture_output=True, text=True, env=environment)
    assert "Usage: nmakit" in done.stdout
    assert "click" in loaded(done.stderr)
    assert not loaded(done.stderr) & {"numpy", "pandas", "scipy", "matplotlib", "rich"}


def test_a_fit_is_light_and_survives_an_ascii_terminal(tmp_path):
    path = write_trials(tmp_path / "trials.csv", ["A", "β-blocker", "針灸", "D"])
    environment = os.environ | {"PYTHONPROFILEIMPORTTIME": "1", "PYTHONIOENCODING": "cp1252"}
    done = subprocess.run([*COMMAND, "fit", path], capture_output=True, text=True, env=environment)
    assert done.returncode == 0
    assert "\\u03b2-blocker" in done.stdout
    heavy = {"matplotlib", "rich", "jinja2", "docx", "xlsxwriter", "joblib", "scipy.stats"}
    assert "pandas" in loaded(done.stderr)
    assert not loaded(done.stderr) & heavy


def test_a_closed_pipe_ends_quietly():
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([*COMMAND, "examples"], stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert done.stderr == b""
