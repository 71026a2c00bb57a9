"""A text file's cells, held as codes so that a million small strings never exist at once."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nmakit.arrays import Ints
from nmakit.readers.cells.raw_table import RawColumn

# Few enough cells to stay in the processor's cache.
BATCH = 20_000


class Pool:
    """Cells in the order they were added; position -1 is a blank.

    Extend `pending`, and call `pack` when it passes `BATCH`; `close` before reading.
    """

    def __init__(self) -> None:
        self.pending: list[str] = []
        self._codes: list[Ints] = []
        self._texts: list[NDArray[np.object_]] = []
        self._count = 0

    def pack(self) -> None:
        codes, texts = pd.factorize(np.fromiter(self.pending, object, len(self.pending)))
        self._codes.append(codes + self._count)
        self._texts.append(np.asarray(texts))
        self._count += len(texts)
        self.pending.clear()

    def close(self) -> None:
        self.pending.append("")
        self.pack()
        self._codes, self._texts = [np.concatenate(self._codes)], [np.concatenate(self._texts)]

    def texts(self, positions: Ints | slice) -> list[str]:
        return list(self._texts[0][self._codes[0][positions]])

    def column(self, positions: Ints) -> RawColumn:
        codes, distinct = pd.factorize(self._codes[0][positions])
        return RawColumn.of_texts(_side_by_side(self._texts[0][distinct])).take(codes)


def _side_by_side(texts: NDArray[np.object_]) -> NDArray[np.object_]:
    """Copies that lie together in memory, where a file's cells lie row by row.

    Otherwise every pass down a long column of distinct numbers misses the cache at each cell.
    """
    copies = "\0".join(texts.tolist()).split("\0")
    return np.fromiter(copies, object, len(copies)) if len(copies) == len(texts) else texts
