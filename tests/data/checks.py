from contextlib import contextmanager
from pathlib import Path

import pytest

import nmakit as nk
from nmakit import ReadError, read

INPUTS = Path(__file__).parent / "inputs"
CASES = Path(__file__).parent / "cases"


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


def suggested(error):
    """The keywords that a message prints, as a user would paste them."""
    lines = [line for line in str(error).splitlines() if line.startswith(" " * 6)]
    return [eval(f"dict({line})") for line in lines]


def answers(source, keywords=None, depth=4):
    """Every network that the choices for each refusal's first problem lead to."""
    keywords = keywords or {}
    try:
        yield read(source, **keywords)
    except ReadError as error:
        for choice in (*error.questions, *error.faults)[0].choices if depth else ():
            yield from answers(source, choice.added_to(keywords), depth - 1)
    except nk.DataError:
        return


def following_suggestions(read):
    """`read`, checking that each choice of a refusal clears the problem that offered it."""

    def problems(source, keywords):
        try:
            read(source, **keywords)
        except ReadError as error:
            return {each.text for each in (*error.faults, *error.questions)}
        except nk.DataError as error:
            return {str(error)}
        return set()

    def checked(source, **keywords):
        try:
            return read(source, **keywords)
        except ReadError as error:
            before = problems(source, keywords)
            for pasted in suggested(error):
                assert before - problems(source, keywords | pasted), (
                    f"{pasted} is no help:\n{error}"
                )
            for question in error.questions:
                for choice in question.choices:
                    after = problems(source, choice.added_to(keywords))
                    assert question.text not in after, f"{choice} is no answer:\n{error}"
            raise

    return checked
