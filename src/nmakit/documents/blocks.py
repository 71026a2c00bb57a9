"""The parts of a document. All of their text is plain: each format escapes it in its own way."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar

from nmakit.notes import Note

if TYPE_CHECKING:
    import matplotlib.figure
    import pandas as pd

FINDINGS = "findings"
READ = "Read"


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Paragraph:
    """With a `key`, programs get it too."""

    text: str
    key: str = ""


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]
    key: str = ""


@dataclass(frozen=True)
class Notes:
    """Where a document shows some of its notes."""

    notes: Sequence[Note]


@dataclass(frozen=True)
class Facts:
    """Labelled lines. Programs get `data` in their place."""

    items: Mapping[str, str]
    data: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Code:
    """A line to be copied exactly."""

    text: str
    key: str = ""


@dataclass(frozen=True)
class Column:
    """`cells` are for reading. A spreadsheet gets `values` instead, under their own headers.

    `remarks` become footnotes of its table.
    """

    header: str
    cells: Sequence[str]
    values: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    remarks: Sequence[str] = ()

    @property
    def numeric(self) -> bool:
        return bool(self.values)


@dataclass(frozen=True, eq=False)
class Table:
    """
    Attributes:
        key: Its name in JSON and in a workbook.
        data: The same results for programs: unrounded, and on the link scale.
        footnotes: How to read it.
        stub: How many leading columns name the rows, and are repeated if it must be divided.
        for_programs: False where `data` is part of a frame that programs get whole.
    """

    key: str
    title: str
    columns: Sequence[Column]
    data: "pd.DataFrame"
    footnotes: Sequence[str] = ()
    stub: int = 1
    for_programs: bool = True

    @property
    def rows(self) -> list[tuple[str, ...]]:
        return list(zip(*(column.cells for column in self.columns), strict=True))


@dataclass(frozen=True)
class Figure:
    """Drawn only by formats that show it. `key` names its file."""

    key: str
    caption: str
    draw: Callable[[], "matplotlib.figure.Figure"]


Image = Callable[[str, str], bytes]
"""From a figure's key and a format, such as "svg", to its file."""

Block = Heading | Paragraph | Bullets | Notes | Facts | Code | Table | Figure
_Kind = TypeVar("_Kind")


@dataclass(frozen=True)
class Document:
    title: str
    blocks: Sequence[Block]
    notes: Sequence[Note] = ()

    def each(self, kind: type[_Kind]) -> Iterator[_Kind]:
        return (block for block in self.blocks if isinstance(block, kind))

    def opening(self) -> "Document":
        """The findings alone, if it has any, under how the data were read."""
        found = [block for block in self.each(Bullets) if block.key == FINDINGS]
        read = [Facts({READ: each.items[READ]}) for each in self.each(Facts) if READ in each.items]
        return Document(self.title, [*read[:1], *found], self.notes)

    def for_reading(self, *, notes: bool = True) -> "Document":
        """Without what is empty, and with the notes at the end unless they have a place."""
        blocks = [
            block
            for block in self.blocks
            if not (isinstance(block, Table) and block.data.empty)
            and not (isinstance(block, Facts) and not block.items)
        ]
        if notes and self.notes and not any(self.each(Notes)):
            blocks.append(Notes(self.notes))
        return Document(self.title, blocks, self.notes)


def labelled(note: Note) -> str:
    return f"{'Warning' if note.warning else 'Note'}: {note}"
