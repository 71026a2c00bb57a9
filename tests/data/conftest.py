from textwrap import dedent

import pytest
from data.checks import following_suggestions

import nmakit as nk


@pytest.fixture(autouse=True)
def suggestions_lead_on(monkeypatch):
    """Every refusal in these tests also has each of its suggestions tried."""
    monkeypatch.setattr(nk, "read", following_suggestions(nk.read))


@pytest.fixture
def read_text(tmp_path):
    """Read a file with the given text or bytes."""

    def read(content, **options):
        path = tmp_path / "trials.csv"
        path.write_bytes(content if isinstance(content, bytes) else dedent(content).encode())
        return nk.read(path, **options)

    return read
