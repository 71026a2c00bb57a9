"""The manual's commands run, as far as they need no file of the reader's and no extra."""

import re
import shlex
from pathlib import Path

import pytest
from commands import nmakit

ROOT = Path(__file__).parents[2]
NEEDING_AN_EXTRA = {"verify", "mcmc"}


def commands(page):
    """In order, those that start from an example or from a file that an earlier one wrote."""
    blocks = re.findall(r"^```sh\n(.*?)^```", page.read_text("utf-8"), re.S | re.M)
    found, written = [], set()
    for line in "".join(blocks).replace("\\\n", " ").splitlines():
        if match := re.fullmatch(r"(?:uv run )?nmakit (.+)", line):
            words = shlex.split(match[1], comments=True)
            source = "".join(words[1:2])
            bundled = words[0] == "examples" or source.startswith("example:")
            if (bundled or source in written) and not NEEDING_AN_EXTRA & set(words):
                found.append(words)
                written.update(outputs(words))
    return found


def outputs(words):
    return [words[k + 1] for k, word in enumerate(words) if word in ("-o", "--save-analysis")]


PAGES = [page for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))) if commands(page)]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for words in commands(page):
        assert nmakit(*words).output
        assert [name for name in outputs(words) if not Path(name).exists()] == []


def test_every_command_of_the_tutorial_is_run():
    page = ROOT / "docs" / "tutorial.md"
    assert len(commands(page)) == page.read_text("utf-8").count("\nnmakit ") > 0
