"""Faults, questions and notes gathered while reading, so that one error can list them all."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NoReturn

from nmakit.network.read_error import Cell, Choice, Fault, Question, ReadError
from nmakit.notes import Note


@dataclass
class ReadIssues:
    """The faults, questions and notes found so far in reading `source`.

    `took_logs` says whether any ratios were converted to logs.
    """

    source: str
    faults: list[Fault] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    questions: list[Question] = field(default_factory=list)
    took_logs: bool = False

    def fault(
        self,
        text: str,
        remedy: str,
        study: str | None = None,
        cells: Iterable[Cell] = (),
        choices: Iterable[Choice] = (),
    ) -> None:
        self.faults.append(Fault(text, remedy, study, tuple(cells), tuple(choices)))

    def ask(
        self, text: str, choices: Iterable[Choice], cells: Iterable[Cell] = (), remedy: str = ""
    ) -> None:
        """Add a question, or a fault if there is nothing to choose from."""
        if choices := tuple(choices):
            self.questions.append(Question(text, choices, tuple(dict.fromkeys(cells)), remedy))
        else:
            self.fault(text, remedy, cells=cells)

    def note(self, code: str, text: str) -> None:
        self.notes.append(Note(code, text))

    def warn(self, code: str, text: str) -> None:
        self.notes.append(Note(code, text, warning=True))

    def stop(self) -> NoReturn:
        """Raise the `ReadError` that lists every fault and question."""
        faults, questions = dict.fromkeys(self.faults), dict.fromkeys(self.questions)
        raise ReadError(self.source, [*faults], [*questions])

    def refuse(self, text: str, remedy: str, *cells: Cell) -> NoReturn:
        """Stop at a fault that leaves nothing more to read."""
        self.fault(text, remedy, cells=cells)
        self.stop()

    def stop_if_asked(self) -> None:
        """Stop if there is a question, for steps that depend on the answers."""
        if self.questions:
            self.stop()

    def stop_if_any(self) -> None:
        if self.faults or self.questions:
            self.stop()
