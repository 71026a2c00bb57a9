"""Where the tests' published data are, and what happens when something optional is missing."""

import os
from pathlib import Path

import pytest

TESTS = Path(__file__).resolve().parent
SHARED = TESTS.parents[1] / "shared"
TRIALS = TESTS / "references" / "trials"
INPUTS = TESTS / "data" / "inputs"


def require(available, what):
    """Skip for lack of something optional, except in CI, which must have it all."""
    if not available:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


def shared(path):
    """A file of other people's material, which is kept beside the checkout and not in it."""
    require(SHARED.is_dir(), "the outside data in ../shared")
    return SHARED / path
