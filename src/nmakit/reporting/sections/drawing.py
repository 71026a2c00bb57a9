"""The block for a figure, which names its plot so that matplotlib loads only when it is drawn."""

from typing import Any

from nmakit.documents.blocks import Figure


def figure(plot: str, caption: str, subject: object, /, key: str = "", **options: Any) -> Figure:
    """A block that draws `nmakit.plots.<plot>(subject, **options)`."""

    def draw() -> Any:
        from nmakit import plots

        return getattr(plots, plot)(subject, **options)

    return Figure(key or plot, caption, draw)
