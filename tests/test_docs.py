"""The manual's examples run, and its links lead somewhere."""

import inspect
import re
from pathlib import Path

import pytest

import nmakit as nk

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.S | re.M)


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.name)
def test_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for block in blocks(page, "python"):
        exec(compile(block, page.name, "exec"), names)
    assert names["nk"] is nk


@pytest.mark.parametrize("page", PAGES, ids=lambda p: p.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_api_page_has_every_public_name():
    page = (ROOT / "docs" / "api.md").read_text("utf-8")
    methods = [name for name, _ in inspect.getmembers(nk.Fit, inspect.isfunction) if name[0] != "_"]
    missing = [name for name in nk.__all__ if f"nk.{name}" not in page]
    assert missing + [name for name in methods if f"fit.{name}" not in page] == []


def public_objects(page):
    """Each public function and class, and each method that the reference page lists."""
    yield from ((f"nk.{name}", getattr(nk, name)) for name in nk.__all__)
    yield from ((f"nk.plots.{name}", getattr(nk.plots, name)) for name in nk.plots.__all__)
    for kind in nk.Fit, nk.Network, nk.Model, nk.Check, nk.League, nk.JagsExport:
        for name, method in inspect.getmembers(kind, inspect.isroutine):
            if name[0] != "_" and re.search(rf"[`.]{name}\(", page):
                yield f"nk.{kind.__name__}.{name}", method


def listed_members(kind, page):
    """The words that the page gives for a class. Its other fields are internal."""
    if prefix := {nk.Fit: "fit", nk.Network: "net"}.get(kind):
        rows = "".join(line for line in page.splitlines() if line.startswith("|"))
        return set(re.findall(rf"`{prefix}\.(\w+)", rows))
    rows = re.findall(rf"^\|[^|]*`nk\.{kind.__name__}\b.*", page, re.MULTILINE)
    return set(re.findall(r"\w+", " ".join(re.findall("`.*?`", "".join(rows)))))


def missing_from_docstring(public, page):
    text = inspect.cleandoc(public.__doc__ or "")
    # A dataclass without a docstring gets its signature as one.
    if not re.match(r"[A-Z`].*\.$", text, re.MULTILINE):
        yield "a first line that is a sentence"
    if inspect.isclass(public) and issubclass(public, Exception):
        return
    names = set(inspect.signature(public).parameters) - {"self"}
    if inspect.isclass(public):
        names &= listed_members(public, page)
    elif "\nReturns:\n" not in text:
        yield "Returns"
    described = " ".join(re.findall(r"^    \**([\w, *]+):", text, re.MULTILINE))
    yield from sorted(names - set(re.findall(r"\w+", described)))


def test_every_public_name_says_what_it_is_takes_and_returns():
    page = (ROOT / "docs" / "api.md").read_text("utf-8")
    missing = {name: list(missing_from_docstring(x, page)) for name, x in public_objects(page)}
    assert {name: gaps for name, gaps in missing.items() if gaps} == {}
