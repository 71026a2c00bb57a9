"""Published data and reference results, which live beside the checkout and not in it."""

import os
from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"


def require(available, what):
    """Skip for lack of something optional, except in CI, which must have it all."""
    if not available:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


def shared(path):
    require(SHARED.is_dir(), "the published data in ../shared")
    return SHARED / path
