"""Figures by name, so that matplotlib loads only when one is drawn."""

from importlib import import_module
from typing import Any

from nmakit.documents.blocks import Figure


def figure(plot: str, caption: str, subject: object, /, key: str = "", **options: Any) -> Figure:
    """`nmakit.plots.<plot>(subject, **options)`."""
    return Figure(
        key or plot,
        caption,
        lambda: getattr(import_module("nmakit.plots"), plot)(subject, **options),
    )
