"""A title above the header that says what the columns below it are of."""

import pandas as pd
import pytest
from data.checks import CASES, answers, refused

import nmakit as nk

MEANS = pd.read_csv(CASES / "clean_means.csv")
TEXT = MEANS.to_csv(index=False)


@pytest.mark.parametrize(
    "above", [",,,Baseline,", ",,Baseline", ",,,Week 0,", "Table 2\n,,,Pre-treatment,", ",,,Age,"]
)
def test_means_under_a_baseline_title_are_asked_about(above, read_text, tmp_path):
    with refused("the outcome", f"'{above.split(',,')[-1].strip(',')} mean'"):
        read_text(f"{above}\n{TEXT}")
    assert nk.read(MEANS).digest in [net.digest for net in answers(tmp_path / "trials.csv")]


def test_the_title_may_share_a_row_with_the_other_headers(read_text):
    with refused("the outcome", "'Baseline Mean'"):
        read_text("Study,Treatment,N,Baseline,\n,,,Mean,SD\n" + TEXT.partition("\n")[2])


def test_a_workbooks_title_counts_too(tmp_path):
    rows = [["", "", "", "Baseline", ""], list(MEANS), *MEANS.to_numpy().tolist()]
    pd.DataFrame(rows).to_excel(tmp_path / "trials.xlsx", header=False, index=False)
    with refused("the outcome", "'Baseline mean'"):
        nk.read(tmp_path / "trials.xlsx")


@pytest.mark.parametrize(
    "above", [",,,Change from baseline,", ",,,Week 12,", "Scores in women,,,,", ",,Baseline,Final,"]
)
def test_other_titles_raise_no_question(above, read_text):
    assert read_text(f"{above}\n{TEXT}").digest == nk.read(MEANS).digest


def test_means_in_whole_numbers_are_offered_as_means(read_text, tmp_path):
    whole = MEANS.round()
    with refused("A mean: -2"):
        read_text(",,,Baseline,\n" + whole.to_csv(index=False))
    assert [net.digest for net in answers(tmp_path / "trials.csv")] == [nk.read(whole).digest]
