"""A covariate with stray text is numeric once the studies that have the text are gone."""

import pickle

import pytest
from data.checks import notes

import nmakit as nk


def trials(*ages, separator=","):
    rows = [("study", "treatment", "events", "n", "age")]
    for study, age in enumerate(ages):
        rows += [(f"S{study}", "A", 10 + study, 50, age), (f"S{study}", "B", 20, 50, age)]
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


@pytest.mark.parametrize(
    "edit", [lambda net: net.drop_studies("S1"), lambda net: net.drop_missing("Age")]
)
def test_dropping_the_study_leaves_numbers(edit, read_text):
    text = trials(40, "NR", 52.5, 61)
    net = pickle.loads(pickle.dumps(read_text(text)))
    assert "'NR' (S1, line 4)" in notes(net, "text-among-numbers")
    kept = edit(net)
    assert kept.attributes["age"][kept.starts].tolist() == [40, 52.5, 61]
    assert notes(kept, "text-among-numbers") == ""
    assert kept.digest == read_text(text, drop_studies=["S1"]).digest
    assert kept.digest == read_text(text, drop_missing=["age"]).digest
    assert nk.fit(kept, reference="A", covariates=["age"]).slopes()["covariate"].tolist() == ["age"]


def test_the_column_stays_text_while_a_stray_cell_remains(read_text):
    net = read_text(trials(40, "NR", "52*", 61, 70, "")).drop_studies("S1")
    assert net.attributes["age"][net.starts].tolist() == ["40", "52*", "61", "70", None]
    assert net.drop_missing("age").studies == ("S0", "S2", "S3", "S4")
    assert net.drop_studies("S2").attributes["age"].dtype == float


def test_the_file_still_decides_the_decimal_mark(read_text):
    text = trials("1.234", "NR", "2.500", "980", separator=";")
    net = read_text(text, decimal=",").drop_studies("S1")
    assert net.attributes["age"][net.starts].tolist() == [1234, 2500, 980]


def test_a_second_table_is_treated_alike(read_text, tmp_path):
    (tmp_path / "studies.csv").write_text("study,dose\nS0,5\nS1,NR\nS2,10\n")
    net = read_text(trials(1, 2, 3), covariates=tmp_path / "studies.csv", drop_missing=["dose"])
    assert net.attributes["dose"][net.starts].tolist() == [5, 10]


def test_categories_stay_categories(read_text):
    net = read_text(trials("low", "high", "1", "2", "NR")).drop_missing("age")
    assert net.drop_studies("S0", "S1", "S4").attributes["age"].tolist() == ["1", "1", "2", "2"]
    assert len(net.studies) == 5


def test_neither_stray_text_nor_remarks_are_described_as_categories(read_text):
    assert read_text(trials(40, "NR", 52.5, 61)).describe().levels.empty
    remarks = read_text(trials("check p. 4", "ask", "").replace("age", "Comments"))
    assert remarks.describe().levels.empty
    assert "ask" in set(remarks.describe(["comments"]).levels["level"])
