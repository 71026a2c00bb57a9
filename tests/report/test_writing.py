"""An output never overwrites an input, and a failure leaves nothing behind."""

from pathlib import Path

import pytest
from commands import refusal, write_trials

import nmakit as nk
from nmakit.files import write_files


def listing(folder):
    return {path.name: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("link", [None, Path.symlink_to, Path.hardlink_to])
def test_an_input_is_safe_under_any_name(tmp_path, link):
    data = output = write_trials(tmp_path / "trials.txt")
    if link:
        link(output := tmp_path / "other.txt", data)
    before = listing(tmp_path)
    for command in ("report", "draws", "simulate"):
        assert "is an input" in refusal(command, data, "-o", output)
    assert "is an input" in refusal("report", data, "--save-analysis", output)
    with pytest.raises(nk.NmakitError, match="is an input"):
        nk.report(nk.read(data), output)
    assert listing(tmp_path) == before


def test_so_is_a_table_of_covariates(tmp_path):
    data, second = write_trials(tmp_path / "trials.csv"), tmp_path / "studies.txt"
    second.write_text("study,dose\n" + "".join(f"S{k},{k}\n" for k in range(8)))
    assert "is an input" in refusal("fit", data, "--covariates-file", second, "-o", second)
    with pytest.raises(nk.NmakitError, match="is an input"):
        nk.report(nk.read(data, covariates=second), second)


def test_a_failed_analysis_leaves_the_old_report(tmp_path):
    (tmp_path / "report.html").write_text("old")
    refusal("report", "example:smoking", "--baseline", 7, "-o", tmp_path / "report.html")
    assert listing(tmp_path) == {"report.html": b"old"}


def test_a_failed_write_changes_no_file(tmp_path):
    (tmp_path / "first").write_text("old")
    with pytest.raises(nk.NmakitError, match=r"Cannot write .*second"):
        write_files({tmp_path / "first": b"new", tmp_path / "first" / "second": b"new"})
    assert listing(tmp_path) == {"first": b"old"}


def test_rewriting_keeps_a_link_and_the_permissions(tmp_path):
    target, link = tmp_path / "target", tmp_path / "link"
    target.touch(mode=0o600)
    link.symlink_to(target)
    write_files({link: b"new"})
    assert link.is_symlink()
    assert (target.read_bytes(), target.stat().st_mode & 0o777) == (b"new", 0o600)
