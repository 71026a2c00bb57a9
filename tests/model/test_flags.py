"""Results that look like estimates, but that only a prior informs."""

import pandas as pd
from networks import trials

import nmakit as nk

EXCHANGEABLE = {"reference": "A", "covariates": "age", "interaction": "exchangeable"}


def star(ages):
    """Trials against A, at these ages for each treatment."""
    rows = [
        (f"{treatment}{age}", arm, float(arm != "A"), 0.1, age)
        for treatment, own in ages.items()
        for age in own
        for arm in ("A", treatment)
    ]
    return nk.read(pd.DataFrame(rows, columns=["study", "treatment", "mean", "se", "age"]))


def flagged(table):
    return list(table.query("flag == 'prior only'")["treatment"])


def test_one_trials_slope_is_flagged_if_nothing_shows_how_much_slopes_vary():
    fit = nk.fit(star({"B": [40, 45, 50], "C": [41]}), effects="fixed", **EXCHANGEABLE)
    assert flagged(fit.slopes()) == ["C"]
    assert flagged(fit.relative_effects(at={"age": 50})) == ["C"]
    assert flagged(fit.ranks("lower", at={"age": 50})) == ["C"]
    assert flagged(fit.relative_effects(at={"age": 41})) == []


def test_one_trials_slope_may_borrow_from_several_others():
    ages = dict.fromkeys("BDEF", (40, 45, 50)) | {"C": [41]}
    assert flagged(nk.fit(star(ages), effects="fixed", **EXCHANGEABLE).slopes()) == []


def test_jacksons_terms_are_flagged_without_a_loop():
    fit = nk.fit(star({"B": [40, 45, 50], "C": [41, 42]}), inconsistency=nk.Jackson())
    assert flagged(fit.inconsistency()) == ["B", "C"]


def test_classes_that_leave_the_effects_unrelated_keep_the_one_sided_flag():
    never = {"study": "None", "treatment": ["A", "Never"], "events": [9, 0], "n": 50}
    frame = pd.concat([trials(0, "binary"), pd.DataFrame(never)])
    net = nk.read(frame.assign(family=frame["treatment"].str[0]))
    priors = nk.Priors(effect=nk.Normal(0, 2))
    fit = nk.fit(net, reference="A", classes="family", class_effects="independent", priors=priors)
    assert list(fit.relative_effects().query("flag == 'one-sided'")["treatment"]) == ["Never"]
