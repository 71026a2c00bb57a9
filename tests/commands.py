"""Running the `nmakit` command in this process, and small files to run it on."""

import json

from click.testing import CliRunner

from nmakit.cli import program

AWKWARD_NAMES = ["<b>x</b>", "=1+1", "$x$", "[red]"]


def nmakit(*words, status=0):
    result = CliRunner(env={"COLUMNS": None}).invoke(
        program, [str(word) for word in words], catch_exceptions=False
    )
    assert result.exit_code == status, result.output
    return result


def parameters(name):
    """A command's arguments and options, which are made only when it is chosen."""
    return program.commands[name].make_context(name, [], resilient_parsing=True).command.params


def strict_json(text):
    def refuse(constant):
        raise AssertionError(f"{constant} is not JSON")

    return json.loads(text, parse_constant=refuse)


def results(*words):
    return strict_json(nmakit(*words, "--json").stdout)


def refusal(*words, status=1):
    result = nmakit(*words, status=status)
    assert result.stdout == ""
    return result.stderr


def flowed(text):
    """Without its line breaks and padding."""
    return " ".join(text.split())


def write_trials(path, names=("A", "B", "C", "D"), events=(10, 20, 15, 30)):
    """Two trials on each side of a square of treatments."""
    lines = ["study,treatment,events,n,age,rob"]
    for study in range(8):
        for arm in (study % 4, (study + 1) % 4):
            count = events[arm] and events[arm] + (study * arm) % 5
            rob = "high" if study == 2 else "low"
            lines.append(f'S{study},"{names[arm]}",{count},100,{40 + study**2},{rob}')
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return path
