"""Skipped tests are named in one line of the summary, and CI allows none."""

import os
import shutil
import subprocess
import sys

import pytest
from shared_files import TESTS

LACKING = """
import pytest
from shared_files import require, shared

@pytest.mark.parametrize("name", "ab")
def test_data(name):
    shared(name)

def test_program():
    require(False, "JAGS")

def test_nothing_missing():
    require(True, "a browser")
"""


def summary(folder, *arguments, ci=""):
    tests = folder / "clone" / "tests"
    tests.mkdir(parents=True)
    for name in ("conftest.py", "shared_files.py"):
        shutil.copy(TESTS / name, tests)
    (tests / "test_lacking.py").write_text(LACKING)
    command = [sys.executable, "-m", "pytest", "-q", "--color=no", *arguments]
    environment = os.environ | {"CI": ci}
    done = subprocess.run(command, cwd=tests.parent, env=environment, capture_output=True)
    return done.stdout.decode().splitlines()


@pytest.mark.parametrize("arguments", [[], ["-n", "2"]])
def test_one_line_counts_and_names_what_is_missing(tmp_path, arguments):
    assert [line for line in summary(tmp_path, *arguments) if "lack of" in line] == [
        "3 skipped for lack of the outside data in ../shared (2), JAGS (1). See docs/testing.md."
    ]


def test_ci_fails_instead(tmp_path):
    lines = summary(tmp_path, ci="true")
    assert lines[-1].startswith("3 failed, 1 passed")
    assert not any("skipped for" in line for line in lines)
