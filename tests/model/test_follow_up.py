"""`time` is follow-up and `exposure` is person-time, whatever the numbers look like."""

import numpy as np
import pandas as pd
import pytest
from commands import nmakit
from shared_files import shared

import nmakit as nk
from validation.measures import refused_share

FIXED = {"reference": "A", "effects": "fixed"}
TIMED = pytest.mark.parametrize("measure", ["HR", "IRR"])


def trials(n, events, **columns):
    study = np.arange(len(n)) // 2
    arms = {"study": study, "treatment": ["A", "B"] * (len(n) // 2), "n": n, "events": events}
    return pd.DataFrame(arms | columns)


def person_years():
    n = np.array([100, 200, 450, 150, 300, 310])
    return trials(n, [20, 30, 80, 20, 70, 55], time=n * np.array([1.8, 1.9, 2.7, 2.8, 3.5, 3.6]))


@TIMED
def test_time_is_follow_up_even_if_the_other_reading_makes_the_arms_more_alike(measure):
    frame = trials([2000, 4000], [200, 400], time=[1.0, 2.0])
    fit = nk.fit(nk.read(frame), measure=measure, **FIXED)
    assert fit.relative_effects(exponentiate=True)["median"][0] == pytest.approx(0.5, rel=0.01)
    assert any("follow-up (1 to 2)" in str(note) for note in fit.notes)


@TIMED
def test_person_time_under_time_is_refused_and_the_named_flag_fixes_it(measure, tmp_path):
    frame, path = person_years(), tmp_path / "trials.csv"
    with pytest.raises(nk.DataError, match=r'columns=\{"exposure": "time"\}'):
        nk.fit(nk.read(frame), measure=measure, **FIXED)
    fit = nk.fit(nk.read(frame, columns={"exposure": "time"}), measure=measure, **FIXED)
    events, time = (frame[name].to_numpy().reshape(-1, 2) for name in ("events", "time"))
    weighted = (events * time[:, ::-1] / time.sum(axis=1, keepdims=True)).sum(axis=0)
    ratio = fit.relative_effects(exponentiate=True)["median"][0]
    assert ratio == pytest.approx(weighted[1] / weighted[0], rel=0.005)  # Mantel-Haenszel
    frame.to_csv(path, index=False)
    shown = nmakit("fit", path, "--measure", measure, "--column", "exposure=time").stdout
    assert "Poisson" in shown


@pytest.mark.parametrize(
    "time", [[190, 195, 880, 905, 205, 210], [200, 200, 600, 600, 400, 400]], ids=["own", "n x 2"]
)
def test_person_years_of_a_few_equal_arms_are_refused(time):
    frame = trials([100, 100, 300, 300, 200, 200], [12, 8, 45, 30, 26, 23], time=time)
    with pytest.raises(nk.DataError, match="looks like person-time"):
        nk.fit(nk.read(frame), measure="IRR", **FIXED)


@pytest.mark.parametrize("n", [[41, 40, 152, 150, 400, 403], [40, 40, 150, 150, 400, 400]])
def test_larger_trials_may_be_longer(n):
    frame = trials(n, [12, 8, 40, 30, 90, 70], time=[8, 8, 26, 26, 52, 52])
    notes = nk.fit(nk.read(frame), measure="HR", **FIXED).notes
    assert any("follow-up (8 to 52)" in str(note) for note in notes)


def test_an_exposure_beside_it_says_that_time_is_follow_up():
    frame = person_years()
    fit = nk.fit(nk.read(frame.assign(exposure=frame["time"] * frame["n"])), measure="HR", **FIXED)
    assert "log-log" in fit.bound.measure.description


@pytest.mark.parametrize("name", ["nmadb_482156", "nmadb_501236"])
def test_published_person_years_are_refused(name):
    with pytest.raises(nk.DataError, match="looks like person-time"):
        nk.fit(nk.read(shared(f"corpus/{name}.csv")), measure="HR")


@pytest.mark.parametrize("kind", ["days", "days, by size", "weeks, by size"])
@pytest.mark.parametrize("count", [3, 8])
def test_one_length_for_a_trial_is_rarely_taken_for_person_time(kind, count):
    assert refused_share(kind, count, 1, runs=200) <= 0.02


def test_person_time_is_noticed_in_equal_arms_too():
    assert refused_share("person-years", 8, 1, runs=200) > 0.85
