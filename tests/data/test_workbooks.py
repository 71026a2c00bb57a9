"""What a sheet holds beside its values: hidden rows, and formulas."""

import openpyxl
import pandas as pd
import pytest
import xlsxwriter
from data.checks import CASES, notes, refused, warnings

import nmakit as nk

ROWS = [
    ["study", "treatment", "events", "n"],
    ["Ash", "Placebo", 30, 100],
    ["Ash", "Drug", 16, 102],
    ["Elm", "Placebo", 45, 150],
    ["Elm", "Drug", 33, 148],
]
CLEAN = pd.DataFrame(ROWS[1:], columns=ROWS[0])


def written(path, change):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(ROWS):
            sheet.write_row(number, 0, row)
        change(sheet)
    return path


@pytest.mark.parametrize("suffix", ["xlsx", "xls", "ods"])
def test_hidden_rows_are_read_and_named(suffix, tmp_path):
    def hide(sheet):
        for row in (3, 4):
            sheet.set_row(row, options={"hidden": True})

    own = suffix == "xlsx"
    net = nk.read(written(tmp_path / "a.xlsx", hide) if own else CASES / f"hidden_rows.{suffix}")
    assert net.digest == nk.read(CLEAN).digest
    assert "hidden or filtered out" in warnings(net) and "rows 4 and 5" in warnings(net)


def test_a_formula_that_was_never_calculated_is_refused(tmp_path):
    book = openpyxl.Workbook()
    for row in ROWS:
        book.active.append(row)
    book.active["D3"] = "=100+2"
    book.save(tmp_path / "empty.xlsx")
    zero = written(tmp_path / "zero.xlsx", lambda sheet: sheet.write_formula("D3", "=100+2"))
    for path in (tmp_path / "empty.xlsx", zero, CASES / "uncalculated.ods"):
        with refused("Row 3, column 'n'", "=100+2", "never calculated"):
            nk.read(path)


def test_a_calculated_formula_is_its_value(tmp_path):
    path = written(
        tmp_path / "a.xlsx", lambda sheet: sheet.write_formula("D3", "=100+2", value=102)
    )
    assert nk.read(path).digest == nk.read(CLEAN).digest
    assert not notes(nk.read(path))
