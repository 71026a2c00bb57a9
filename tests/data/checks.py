from contextlib import contextmanager
from pathlib import Path

import pytest

import nmakit as nk

INPUTS = Path(__file__).parent / "inputs"


def sample(name):
    """A sample by its number or the start of its name."""
    (path,) = INPUTS.glob(name if "." in name else f"{name}*")
    return path


def notes(value, code=None):
    return " ".join(str(note) for note in value.notes if code in (None, note.code))


def warnings(value):
    return " ".join(str(note) for note in value.notes if note.warning)


@contextmanager
def refused(*fragments, error=nk.DataError):
    with pytest.raises(error) as caught:
        yield
    message = str(caught.value).casefold()
    assert [text for text in fragments if text.casefold() not in message] == [], message
