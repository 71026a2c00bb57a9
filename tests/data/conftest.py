from textwrap import dedent

import pytest

import nmakit as nk


@pytest.fixture
def read_text(tmp_path):
    """Read a file with the given text or bytes."""

    def read(content, **options):
        path = tmp_path / "trials.csv"
        path.write_bytes(content if isinstance(content, bytes) else dedent(content).encode())
        return nk.read(path, **options)

    return read
