"""Users' text made safe to print in a terminal, a notebook or a document."""

import re

# Controls, line separators, overrides of text direction, and what XML cannot hold.
UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: object) -> str:
    """The text, with any character that a terminal or a document would act on spelt out."""
    return UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], str(text))


def for_console(text: str) -> str:
    """Printable, line by line."""
    return "\n".join(map(printable, text.split("\n")))


def for_notebook(html: str) -> str:
    """Keep MathJax from reading a name such as $x$ as mathematics."""
    return f'<div class="tex2jax_ignore mathjax_ignore">{html}</div>'
