"""The `nmakit` command. Numerical libraries load only once a command has work for them."""

import gc
import io
import sys

from nmakit.cli import commands  # noqa: F401 (it adds them to the program)
from nmakit.cli.framework import program


def main() -> None:
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    # Much of a short run goes on searching the libraries' own objects for garbage, as they load
    # and again at exit.
    gc.set_threshold(50_000)
    try:
        program(prog_name="nmakit")
    finally:
        gc.freeze()
