"""Networks that come with the package."""

from dataclasses import replace
from importlib.resources import as_file, files
from typing import TYPE_CHECKING, Any

from nmakit.errors import DataError
from nmakit.examples.registry import EXAMPLES, Example
from nmakit.text.words import listed

if TYPE_CHECKING:
    from nmakit.network.network import Network

__all__ = ["EXAMPLES", "Example", "example"]


def example(name: str, **options: Any) -> "Network":
    """A bundled network, with any `options` of `read`. `EXAMPLES` describes and credits each."""
    # Listing the examples needs no pandas.
    from nmakit.readers.read import read

    if not isinstance(name, str) or name not in EXAMPLES:
        raise DataError(f"There is no example {name!r}. The examples are {listed(EXAMPLES)}.")
    entry = EXAMPLES[name]
    with as_file(files(__name__) / f"{name}.csv") as path:
        net = read(path, **{**entry.read_options, **options})
    return replace(net, source=f"the {name} example ({entry.credit})")
