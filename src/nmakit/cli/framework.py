"""Click's side of the commands: flags from `reporting.options`, grouped help, and plain errors."""

import errno
import re
from collections.abc import Callable, Iterable, Mapping
from functools import wraps
from typing import Any

import click

from nmakit.errors import NmakitError
from nmakit.reporting.analysis import EXAMPLE, Analysis
from nmakit.reporting.command import reading_flags
from nmakit.settings.arguments import choice
from nmakit.settings.options import FLAGS, GROUPS, SPELLING_INCONSISTENCY, Flag, split_pair
from nmakit.text.printable import for_console, printable

_SECTIONS = {"report": "Results", "model": "Model", "check": "Node-splits", "read": "Reading FILE"}
_KINDS: dict[str, dict[str, Any]] = {
    "switch": {"is_flag": True, "default": None},
    "integer": {"type": int},
    "number": {"type": float},
    "pair": {"nargs": 2},
    "list": {"multiple": True},
    "mapping": {"multiple": True},
    "lists": {"multiple": True},
    "optional": {"is_flag": False, "flag_value": ""},
}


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


class _Setting(click.Option):
    def __init__(self, setting: Flag) -> None:
        kind = _KINDS.get(setting.kind, {})
        super().__init__(
            [setting.flag, f"{setting.group}_{setting.name}"],
            metavar=setting.metavar or None,
            help=setting.help + " Repeatable." * kind.get("multiple", False),
            **kind,
        )
        self.setting = setting

    def plain(self, given: Any) -> Any:
        """The value as it would be in Python or TOML."""
        match self.setting.kind:
            case "mapping":
                return dict(pairs(given, self.setting.flag, self.setting.metavar))
            case "lists":
                lists: dict[str, list[str]] = {}
                for name, value in pairs(given, self.setting.flag, self.setting.metavar):
                    lists.setdefault(name, []).append(value)
                return lists
            case "list":
                return [each for each in given if each]
            case "optional":
                return given.strip() or True
        return given


def pairs(texts: Iterable[str], flag: str, form: str) -> list[tuple[str, str]]:
    found = [split_pair(text) for text in texts]
    if None in found:
        raise click.UsageError(f"Write {flag} as {form}.")
    return [pair for pair in found if pair]


class _Command(click.Command):
    allow_extra_args = True  # So that they can be refused with their usual causes.

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        # Click takes an optional value that starts with a dash for a flag, even after "=".
        for flag in (flag.flag for flag in FLAGS if flag.kind == "optional"):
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
        sections: dict[str, list[tuple[str, str]]] = {
            k: [] for k in ("Options", *_SECTIONS.values())
        }
        for option in self.get_params(ctx):
            if isinstance(option, click.Option) and (record := option.get_help_record(ctx)):
                own = isinstance(option, _Setting) and _SECTIONS[option.setting.group]
                sections[own or "Options"].append(record)
        for title, records in sections.items():
            if records:
                with formatter.section(title):
                    formatter.write_dl(records, col_max=28)


def command(
    *names: str, without: Iterable[str] = (), required: bool = True
) -> Callable[[Callable[..., None]], click.Command]:
    """A command on a FILE, with the flags of these groups or settings, given as an `Analysis`."""
    unwanted = set(without)
    settings = [
        _Setting(flag)
        for flag in FLAGS
        if (flag.group in names or f"{flag.group}.{flag.name}" in names)
        and flag.name not in unwanted
    ]

    def decorate(function: Callable[..., None]) -> click.Command:
        @wraps(function)
        def callback(file: str | None, **given: Any) -> None:
            groups: dict[str, dict[str, Any]] = {group: {} for group in GROUPS}
            for option in settings:
                if (value := given.pop(str(option.name))) not in (None, ()):
                    groups[option.setting.group][option.setting.name] = option.plain(value)
            if outputs := given.pop("outputs", ()):
                groups["report"]["output"] = list(outputs)
            groups["model"] = _with_inconsistency(groups["model"], groups["check"])
            function(Analysis(file or "", **groups), **given)

        params = [click.Argument(["file"], required=required), *settings]
        return click.command(cls=_Command, params=params)(callback)

    return decorate


def _with_inconsistency(model: Mapping[str, Any], check: dict[str, Any]) -> dict[str, Any]:
    """Gather the flags that spell an inconsistency model. `--split` alone means a node-split."""
    rest = dict(model)
    options = {name: rest.pop(name) for name in SPELLING_INCONSISTENCY if name in rest}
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
            tau = choice("--split-tau", options.pop("split_tau"), ("shared", "separate"))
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
    help="Write to a .html, .docx, .xlsx, .json or .txt file. Repeatable.",
)
csv_output = click.option(
    "-o", "--output", "path", metavar="FILE", help="Write the CSV here, and do not print it."
)
