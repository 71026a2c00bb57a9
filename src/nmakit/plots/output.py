"""Figures as bytes, and in notebooks."""

from io import BytesIO
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure

from nmakit.errors import ModelError
from nmakit.plots.text_metrics import FAMILY
from nmakit.settings.arguments import of_type
from nmakit.settings.keywords import checked

_UNDATED: dict[str, dict[str, Any]] = {
    "svg": {"Date": None, "Creator": None, "Format": None, "Type": None},
    "pdf": {"CreationDate": None},
    "png": {},
}
# Text stays text, in the kind of embedded font that journals ask for.
_SETTINGS: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "nmakit",
    "pdf.fonttype": 42,
    "savefig.bbox": "standard",
    "text.hinting": "no_hinting",
}


@checked(figure=of_type(Figure, "a matplotlib Figure"))
def render(figure: Figure, kind: str = "svg", *, dpi: float = 300) -> bytes:
    """The figure as an "svg", "pdf" or "png" file: the same bytes on every run."""
    if kind not in _UNDATED:
        raise ModelError(f"A figure can be rendered as one of {tuple(_UNDATED)}, not {kind!r}.")
    file = BytesIO()
    with rc_context(_SETTINGS):
        figure.savefig(file, format=kind, dpi=dpi, metadata=_UNDATED[kind], facecolor="white")
    if kind != "svg":
        return file.getvalue()
    # A browser that lacks the font would otherwise fall back on a serif one.
    family = f"font-family: '{FAMILY}'".encode()
    return file.getvalue().replace(family, family + b", sans-serif")


class NotebookFigure(Figure):
    """A figure that a notebook displays although pyplot has never been imported."""

    def _repr_png_(self) -> bytes:
        return render(self, "png", dpi=130)
