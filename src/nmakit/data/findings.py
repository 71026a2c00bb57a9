"""Problems and notes gathered while reading, so that one error can list them all."""

from collections.abc import Collection
from dataclasses import dataclass, field

from nmakit.data.labels import counted
from nmakit.errors import DataError
from nmakit.notes import Note

_SHOWN_PER_KIND = 200


@dataclass(frozen=True)
class Problem:
    """A fault with its place, what to do about it, and the study it belongs to, if any."""

    text: str
    remedy: str
    study: str | None = None


@dataclass
class Findings:
    """What one reading of `source` has turned up so far."""

    source: str
    problems: list[Problem] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)

    def problem(self, text: str, remedy: str, study: str | None = None) -> None:
        self.problems.append(Problem(text, remedy, study))

    def note(self, code: str, text: str, *, warning: bool = False) -> None:
        self.notes.append(Note(code, text, warning))

    def forgive(self, studies: Collection[str]) -> None:
        """Forget the problems of studies that have been dropped."""
        dropped = set(studies)
        self.problems = [problem for problem in self.problems if problem.study not in dropped]

    def raise_problems(self) -> None:
        """Raise one error with every problem, each kind followed by its remedy."""
        if not self.problems:
            return
        kinds: dict[str, list[str]] = {}
        distinct = dict.fromkeys(self.problems)
        for problem in distinct:
            kinds.setdefault(problem.remedy, []).append(problem.text)
        lines = [f"{self.source} has {counted(len(distinct), 'problem')}."]
        for remedy, texts in kinds.items():
            lines += ["", *(f"- {text}" for text in texts[:_SHOWN_PER_KIND])]
            if len(texts) > _SHOWN_PER_KIND:
                lines.append(f"- and {len(texts) - _SHOWN_PER_KIND:,} more of this kind.")
            lines.append(f"  {remedy}")
        raise DataError("\n".join(lines))
