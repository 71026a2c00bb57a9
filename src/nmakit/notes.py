"""What was dropped, assumed or is doubtful, in sentences for the user."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Note:
    """Something that was dropped, assumed or found doubtful, in reading or in an analysis.

    Attributes:
        code: A stable name for its kind, such as "studies-dropped", for programs to test.
        text: The note in full sentences.
        warning: Whether it casts doubt on a result. Any other note only says what was done.
    """

    code: str
    text: str
    warning: bool = False

    def __str__(self) -> str:
        return self.text
