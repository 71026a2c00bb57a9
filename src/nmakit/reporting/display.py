"""How results show themselves in a console and in a notebook."""

import shutil
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from nmakit.documents.blocks import Document
from nmakit.documents.formats.text import PROSE_WIDTH, as_text
from nmakit.reporting import documents
from nmakit.reporting.request import Request

# By name, so that showing a fit does not import every analysis.
_DOCUMENTS: dict[str, Callable[[Any], Document]] = {
    "Fit": partial(documents.of_fit, request=Request()),
    "Check": partial(documents.of_check, request=Request()),
    "Comparison": documents.of_comparison,
    "Sensitivity": documents.of_sensitivity,
    "Verification": documents.of_verification,
}
_IN_NOTEBOOKS = _DOCUMENTS | {
    "Check": partial(documents.of_check, request=Request(), conclusion_first=True)
}


def text(result: object) -> str:
    return as_text(
        _document(result, _DOCUMENTS), shutil.get_terminal_size((PROSE_WIDTH, 24)).columns
    )


def html(result: object) -> str:
    from nmakit.documents.formats.html import as_fragment

    return as_fragment(_document(result, _IN_NOTEBOOKS))


def _document(result: object, makers: Mapping[str, Callable[[Any], Document]]) -> Document:
    name = next(kind.__name__ for kind in type(result).__mro__ if kind.__name__ in makers)
    return makers[name](result).for_reading()
