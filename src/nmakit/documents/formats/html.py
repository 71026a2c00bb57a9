"""A document as one self-contained page, or as a fragment for a notebook."""

import re
from base64 import b64encode
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from nmakit.documents.blocks import Document, Figure, FigureRenderer, Heading, note_label
from nmakit.text.printable import printable

_SVG_WIDTH = re.compile(rb'<svg[^>]*? width="([\d.]+)pt"')
_PIXELS_PER_POINT = 4 / 3


def as_page(document: Document, image: FigureRenderer) -> str:
    def picture(figure: Figure) -> dict[str, Any]:
        # As images, figures cannot run scripts, and their ids and styles cannot clash.
        svg = image(figure.key, "svg")
        width = _SVG_WIDTH.search(svg)
        assert width is not None
        return {"base64": b64encode(svg).decode(), "width": float(width[1]) * _PIXELS_PER_POINT}

    page, headings = _templates().get_template("page.html"), list(document.each(Heading))
    return page.render(document=document, headings=headings, picture=picture)


def as_fragment(document: Document) -> str:
    return _templates().get_template("fragment.html").render(document=document)


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: value if isinstance(value, Markup) else printable(value),
    )
    templates.filters.update(kind=lambda block: type(block).__name__, label=note_label)
    return templates
