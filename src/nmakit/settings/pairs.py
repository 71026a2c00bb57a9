"""NAME=VALUE, as flags and `other_priors` spell an entry of a mapping."""

import re

_PAIR = re.compile(r"(.+?)(?<!\\)=(.*)", re.DOTALL)


def pair_text(name: str, value: object) -> str:
    escaped = name.replace("=", "\\=")
    if name.endswith("\\"):
        escaped += " "  # Or the name would escape the sign that ends it.
    return f"{escaped}={value}"


def split_pair(text: str) -> tuple[str, str] | None:
    """The name and the value, or None if the text has no equals sign to part them."""
    match = _PAIR.fullmatch(text)
    return (match[1].replace("\\=", "=").strip(), match[2].strip()) if match else None
