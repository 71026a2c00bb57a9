from importlib.util import find_spec

import joblib
import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm
from shared_files import require

import nmakit as nk
from nmakit.analyses.batch import run_all

TRIANGLE = [(f"{a}{b}{k}", a, b, 0.0, 0.2) for a, b in ("BA", "CA", "CB") for k in range(2)]


@pytest.mark.parametrize(
    ("outcome", "measure"),
    [
        ("binary", "OR"),
        ("binary", "HR"),
        ("rate", "IRR"),
        ("continuous", "SMD"),
        ("ordered", "probit"),
        ("contrast", "MD"),
    ],
)
def test_a_fit_recovers_the_truth(outcome, measure):
    truth = {"effects": [0, 0.3, -0.4], "tau": 0.3, "slope": 0.2}
    net = nk.simulate(studies=150, treatments=3, outcome=outcome, measure=measure, **truth)
    fit = nk.fit(net, measure=measure, reference="T1", covariates="x")
    table = pd.concat([fit.relative_effects(), fit.slopes().head(1), fit.heterogeneity()])
    assert (abs(table["mean"] - [0.3, -0.4, 0.2, 0.3]) < 3.5 * table.sd).all()
    assert nk.read(net.to_frame(), ordered=net.categories or None).digest == net.digest


def test_planted_inconsistency_is_what_a_node_split_estimates():
    planted = {"inconsistency": {("T2", "T1"): 0.5}, "slope_inconsistency": {("T2", "T1"): -0.3}}
    net = nk.simulate(studies=300, treatments=3, outcome="continuous", tau=0, **planted)
    model = {"covariates": "x", "interaction": "independent", "effects": "fixed"}
    fit = nk.fit(net, reference="T1", inconsistency=nk.NodeSplit("T1", "T2"), **model)
    assert fit.inconsistency()["mean"].tolist() == pytest.approx([0.5, -0.3], abs=0.07)


def test_a_copy_keeps_the_skeleton_and_follows_its_seed():
    net = nk.example("smoking")
    for like in net, nk.fit(net):
        copy = nk.simulate(like, seed=1)
        assert copy.to_frame().drop(columns="events").equals(net.to_frame().drop(columns="events"))
        assert nk.simulate(like, seed=1).digest == copy.digest != nk.simulate(like).digest


@pytest.mark.parametrize(
    "bad", [{"studies": 2}, {"tau": -1}, {"outcome": "x"}, {"effects": [1]}, {"baseline": 2}]
)
def test_impossible_requests(bad):
    with pytest.raises(nk.ModelError):
        nk.simulate(**bad)


def baseline_slopes(seed):
    """With no true slope: those on the latent baseline and on the observed control log odds."""
    design = {"studies": 40, "treatments": 2, "patients": 40, "baseline": 0.3}
    net = nk.simulate(**design, baseline_slope=0, seed=seed)
    control = net.to_frame().query("treatment == 'T1'").set_index("study")
    observed = np.log((control.events + 0.5) / (control.n - control.events + 0.5))
    naive = nk.read(net.to_frame().join(observed.rename("control"), on="study"))
    fits = (
        nk.fit(net, reference="T1", baseline_risk=True),
        nk.fit(naive, reference="T1", covariates="control"),
    )
    return [fit.slopes().loc[0, ["lower", "median", "upper"]].tolist() for fit in fits]


def test_baseline_risk_recovers_a_zero_slope_where_the_observed_rate_does_not():
    latent, observed = np.array([baseline_slopes(seed) for seed in range(12)])[..., 1].T
    assert abs(latent.mean()) < 2.5 * latent.std(ddof=1) / 12**0.5
    assert observed.mean() < -5 * observed.std(ddof=1) / 12**0.5


def test_power_on_a_triangle_has_its_closed_form():
    columns = ["study", "treatment", "comparator", "diff", "se"]
    net = nk.read(pd.DataFrame(TRIANGLE, columns=columns))
    table = nk.power(net, effects="fixed", size=0.6, pairs=[("B", "A")], simulations=60)
    expected = norm.sf(1.96 - 0.6 / (3 * 0.02) ** 0.5)
    assert table.power[0] < 0.05 + 3 * (0.05 * 0.95 / 60) ** 0.5
    assert table.power[1] == pytest.approx(expected, abs=3 * table.se[1])
    assert table.split_power[1] == pytest.approx(expected, abs=3 * table.se[1])


def test_workers_give_the_serial_numbers():
    fit = nk.fit(nk.simulate(studies=8, treatments=3))
    pd.testing.assert_frame_equal(fit.leave_one_out(jobs=2), fit.leave_one_out(), rtol=1e-12)


def test_progress_goes_to_standard_error(capsys):
    assert run_all(abs, [-1, -2], progress=True, label="[bold]") == [1, 2]
    out, err = capsys.readouterr()
    assert not out
    assert "[bold]" in err


def test_an_outer_dask_back_end_takes_the_work():
    require(find_spec("distributed"), "distributed")
    from distributed import Client, LocalCluster, get_worker

    fit = nk.fit(nk.simulate(studies=8, treatments=3))
    local = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=1, threads_per_worker=2, processes=False, **local) as cluster,
        Client(cluster),
        joblib.parallel_config(backend="dask"),
    ):
        addresses = run_all(lambda _: get_worker().address, range(3), jobs=-1)
        table = fit.leave_one_out(jobs=-1)
    assert all(address.startswith("tcp://127.0.0.1") for address in addresses)
    pd.testing.assert_frame_equal(table, fit.leave_one_out(), rtol=1e-12)
