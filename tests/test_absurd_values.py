"""An absurd value gives an answer, or one error that names the option."""

import random

import absurd
import numpy as np
import pytest
from commands import refusal

import nmakit as nk


@pytest.fixture(autouse=True)
def net(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    absurd.prepare()
    return nk.read("trials.csv")


@pytest.mark.parametrize("kind", absurd.KINDS)
def test_a_sample_of_the_sweep_ends_in_no_traceback(kind):
    messages = [absurd.attempt(case) for _, case in random.Random(0).sample(list(kind()), 100)]
    assert 0 < messages.count("") < len(messages)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("draws --draws 10000000000000", "draws must be at most 1,000,000"),
        ("fit --draws -5", "draws must be a whole number"),
        ("export -o jags --chains 10000000000000", "chains must be at most"),
        ("fit --seed 99999999999999999999999", "seed must be at most"),
        ("fit --prior effect=normal(0,1e-300)", "For effect: The sd of the prior"),
        ("fit --prior effect=normal(1e40,1e40)", "prior for effect"),
        ("fit --prior tau=uniform(0,1e308)", "For tau: The high of the prior"),
        ("fit --prior tau=log-normal(0,1e-40)", "too narrow"),
        ("fit --reference A --covariate age --at age=1e308", "age cannot be 1e+308"),
        ("fit --level 0.9999999999999999", "level must be"),
        ("power --simulations 10000000000000", "simulations must be at most"),
        ("report --rule other", "rule must be one of"),
        ("check --rule other", "rule must be one of"),
        ("run --jobs 0", "jobs must be"),
        ("power --size nan", "size must be"),
    ],
)
def test_a_command_names_the_option(words, message):
    command, *flags = words.split()
    assert message in refusal(command, "trials.csv", *flags)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda net: nk.fit(net, seed=True), "seed must be"),
        (lambda net: nk.fit(net, chains=0), "chains must be"),
        (lambda net: nk.fit(net).ranks("lower", seed=-1), "seed must be"),
        (lambda net: nk.fit(net).relative_effects(level="0.9"), "level must be"),
        (lambda net: nk.fit(net).relative_effects(exponentiate="no"), "exponentiate must be"),
        (lambda net: nk.fit(net).draws(10**13), "n must be at most"),
        (lambda net: nk.report(net, "a.txt", beter="lower"), "Did you mean 'better'"),
        (lambda net: nk.simulate(studies=10**13), "studies must be at most"),
        (lambda net: nk.simulate(outcome="rate", effects=1e6), "too many events"),
    ],
)
def test_so_does_a_call(net, call, message):
    with pytest.raises(nk.ModelError, match=message):
        call(net)


def test_a_switch_of_the_reader_is_not_any_text():
    with pytest.raises(nk.DataError, match="drop_single_arm must be True or False"):
        nk.read("trials.csv", drop_single_arm="no")


def test_numpys_numbers_are_numbers(net):
    model = nk.fit(net, seed=np.int64(1), components=np.False_).model
    assert model == nk.Model(seed=1)
    assert type(model.seed) is int
