"""What was dropped, assumed or is doubtful, in sentences for the user."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Note:
    """A full sentence, with a stable `code` for programs.

    A `warning` casts doubt on a result; any other note only says what was done.
    """

    code: str
    text: str
    warning: bool = False

    def __str__(self) -> str:
        return self.text
