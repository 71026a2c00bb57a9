"""The `nmakit` command. Numerical libraries load only once a command has work for them."""

import gc
import io
import sys

import click

from nmakit import __version__
from nmakit.cli import analyses, exports, simulations
from nmakit.cli.framework import Program


@click.group(
    cls=Program, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(__version__, prog_name="nmakit")
def program() -> None:
    """Bayesian network meta-analysis and meta-regression.

    \b
    FILE is a table of trials (CSV, TSV, a workbook or BUGS text), or example:NAME.
      nmakit fit example:smoking
      nmakit check trials.csv --reference Placebo --covariate age
      nmakit report trials.xlsx --better lower -o report.html
    """


for _command in (*analyses.COMMANDS, *exports.COMMANDS, *simulations.COMMANDS):
    program.add_command(_command)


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
