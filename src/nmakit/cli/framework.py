"""The frame of every command: its settings as flags, grouped help, and errors as messages."""

import errno
import re
from collections.abc import Callable, Collection, Mapping
from functools import partial, wraps
from typing import Any

import click

from nmakit.cli import console
from nmakit.cli.options import SettingOption
from nmakit.documents.blocks import Document
from nmakit.errors import NmakitError
from nmakit.examples import EXAMPLE
from nmakit.reporting.analysis import Analysis
from nmakit.reporting.command import reading_flags
from nmakit.settings.annotations import validator
from nmakit.settings.declarations import settings_of
from nmakit.settings.flags import FLAGS, GROUPS, INCONSISTENCY_ARGUMENTS, SIMULATION_FLAGS
from nmakit.text.printable import for_console, printable

_SECTIONS = {"report": "Results", "model": "Model", "check": "Node-splits", "read": "Reading FILE"}
# The commands share these, since making them afresh for each would slow the start.
_OPTIONS = {f"{each.group}.{each.name}": SettingOption(each) for each in FLAGS + SIMULATION_FLAGS}


class Program(click.Group):
    """Turns every failure that a user can cause into a message."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except NmakitError as error:
            raise click.ClickException(for_console(error.spelt(reading_flags))) from None
        except MemoryError:
            raise click.ClickException("There is not enough memory for that.") from None
        except OSError as error:
            if error.errno == errno.EPIPE:  # Click ends quietly when a pipe closes.
                raise
            raise click.ClickException(printable(error)) from None

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        if not ctx.resilient_parsing and args[0] not in self.commands and _is_data(args[0]):
            ctx.fail(f'A command comes first, as in: nmakit fit "{printable(args[0])}"')
        return super().resolve_command(ctx, args)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


def _is_data(word: str) -> bool:
    return word.startswith(EXAMPLE) or "." in word


class _Command(click.Command):
    allow_extra_args = True  # So that they can be refused with their usual causes.

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        # Click takes an optional value that starts with a dash for a flag, even after "=".
        for option in self.params:
            if isinstance(option, SettingOption) and option.spec.value_is_optional:
                flag = option.spec.flag
                args = [re.sub(f"^{flag}=-", f"{flag}= -", word) for word in args]
        extra = super().parse_args(ctx, args)
        if extra and not ctx.resilient_parsing:
            ctx.fail(
                f"Nothing takes '{printable(' '.join(extra))}'. Put quotes round a name that has "
                'spaces, as in "No contact"; join a name to its value, as in age=60; and repeat a '
                "flag for each of its values."
            )
        return extra

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        titles = ("Options", *_SECTIONS.values())
        sections: dict[str, list[tuple[str, str]]] = {title: [] for title in titles}
        for option in self.get_params(ctx):
            if isinstance(option, click.Option) and (record := option.get_help_record(ctx)):
                own = isinstance(option, SettingOption) and _SECTIONS.get(option.spec.group)
                sections[own or "Options"].append(record)
        for title, records in sections.items():
            if records:
                with formatter.section(title):
                    formatter.write_dl(records, col_max=28)


def command(
    *names: str, without: Collection[str] = (), required: bool = True
) -> Callable[[Callable[..., None]], click.Command]:
    """Make a command on a FILE, whose function takes the file and its flags as an `Analysis`.

    Args:
        names: The groups, such as "model", and single settings, such as "report.jobs", that it
            has flags for. Those of "simulate" and "power" reach the function as keywords.
        without: Settings to leave out, by name or likewise by group and name.
        required: Whether FILE must be given.
    """
    settings = [
        option
        for key, option in _OPTIONS.items()
        if (key in names or option.spec.group in names)
        and not (key in without or option.spec.name in without)
    ]

    def decorate(function: Callable[..., None]) -> click.Command:
        @wraps(function)
        def callback(file: str | None, **given: Any) -> None:
            groups: dict[str, dict[str, Any]] = {group: {} for group in GROUPS}
            for option in settings:
                if (value := given.pop(str(option.name))) not in (None, ()):
                    groups.get(option.spec.group, given)[option.spec.name] = option.plain(value)
            if outputs := given.pop("outputs", ()):
                groups["report"]["output"] = list(outputs)
            groups["model"] = _with_inconsistency(groups["model"], groups["check"])
            function(Analysis(file or "", **groups), **given)

        params = [click.Argument(["file"], required=required), *settings]
        return click.command(cls=_Command, params=params)(callback)

    return decorate


def document_command(
    *names: str, without: Collection[str] = ()
) -> Callable[[Callable[..., Document]], click.Command]:
    """Make a `command` whose function returns a document, which is then printed or written."""

    def decorate(make: Callable[..., Document]) -> click.Command:
        @wraps(make)
        def present(analysis: Analysis, as_json: bool, **given: Any) -> None:
            console.present(analysis, partial(make, analysis, **given), as_json)

        return command(*names, without=without)(as_json(outputs(present)))

    return decorate


def _with_inconsistency(model: Mapping[str, Any], check: dict[str, Any]) -> dict[str, Any]:
    """Gather the flags that spell an inconsistency model. `--split` alone means a node-split."""
    rest = dict(model)
    options = {name: rest.pop(name) for name in INCONSISTENCY_ARGUMENTS if name in rest}
    kind = rest.pop("inconsistency", "node-split" if "split" in options else None)
    if kind != "node-split" and options.keys() & {"split_rule", "split_tau"}:
        raise click.UsageError("--split-rule and --split-tau need --split A B.")
    if kind is None:
        if options:
            raise click.UsageError(f"--{next(iter(options))} needs --inconsistency.")
        return rest
    if (kind == "node-split") != ("split" in options):
        raise click.UsageError("--inconsistency node-split and --split A B go together.")
    if kind == "node-split":
        options |= dict(zip("ab", options.pop("split"), strict=True)) | dict(check)
        if "split_rule" in options:
            options["rule"] = options.pop("split_rule")
            check.setdefault("rule", "symmetric")
        if "split_tau" in options:
            check_tau = validator(INCONSISTENCY_ARGUMENTS["split_tau"].annotation)
            tau = check_tau("--split-tau", options.pop("split_tau"))
            options["separate_tau"] = tau == "separate"
            check.setdefault("separate_tau", False)
    return rest | {"inconsistency": {"model": kind, **options}}


as_json = click.option("--json", "as_json", is_flag=True, help="Print the tables as JSON.")
outputs = click.option(
    "-o",
    "--output",
    "outputs",
    multiple=True,
    metavar="FILE",
    help=f"{settings_of(GROUPS['report'])['output'].help} Repeatable.",
)
csv_output = click.option(
    "-o", "--output", "path", metavar="FILE", help="Write the CSV here, and do not print it."
)
