"""A row's last arm, under headers that are not numbered like the others'."""

import pytest
from data.checks import answers, refused

NUMBERED = "treatment1,events1,n1,treatment2,events2,n2"
ROWS = "Ash,Placebo,30,100,Velotan,16,102,,,\nBirch,Placebo,52,160,Velotan,43,158,Miradex,37,161\n"


def table(*headers):
    return f"study,{','.join(headers)}\n{ROWS}"


@pytest.mark.parametrize(
    "headers",
    [
        (NUMBERED, "third arm,third events,third n"),
        (NUMBERED, "Treatment (3rd),Events (3rd arm),N (3rd arm)"),
        (NUMBERED, "ThirdArm,third_events,n3"),
        [f"{k} arm,{k} events,{k} n" for k in ("first", "second", "third")],
    ],
)
def test_an_ordinal_is_an_arms_number(headers, read_text):
    clean = read_text(table(NUMBERED, "treatment3,events3,n3"))
    assert read_text(table(*headers)).digest == clean.digest


@pytest.mark.parametrize(
    "headers",
    [
        (NUMBERED, "extra arm,extra events,extra n"),
        (NUMBERED, "Arm III,Events III,N III"),
        ("treatment,events.e,n.e,comparator,events.c,n.c", "third arm,third events,third n"),
    ],
)
def test_an_arm_under_any_other_word_is_asked_about(headers, read_text, tmp_path):
    clean = read_text(table(NUMBERED, "treatment3,events3,n3"))
    with refused("Miradex under", "another arm"):
        read_text(table(*headers))
    with_it, without = answers(tmp_path / "trials.csv")
    assert with_it.digest == clean.digest
    assert set(without.treatments) == {"Placebo", "Velotan"}


def test_other_ordinals_are_no_arms(read_text):
    text = table(NUMBERED, "third-line treatment,second events,third quartile")
    assert len(read_text(text.replace("study", "First author")).study) == 4
