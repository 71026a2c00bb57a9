"""Seeded properties: any network survives any layout, and no mangling causes a crash."""

import random
from contextlib import suppress

import numpy as np
import pandas as pd
import polars as pl
import pytest
from data.checks import INPUTS
from data.writers import LAYOUTS, TRICKY_NAMES, random_arms, write_text

import nmakit as nk

VALUES = {
    "binary": ["events", "n"],
    "rate": ["events", "exposure"],
    "continuous": ["mean", "sd", "n"],
    "contrast": [],
}
DIALECTS = [
    {},
    {"sep": "\t", "encoding": "utf-16"},
    {"sep": ";", "decimal": ",", "lineterminator": "\r\n"},
    {"quoting": 1, "encoding": "utf-8-sig"},
]
DEBRIS = [
    *["", "NA", "-1", "0", "1", "0.5", "1e999", "1e-320", "1e300", "inf", "1,000", "1.000", "1_0"],
    *['"', ",", ";", "\t", "\n", "\r", "\0", " ", "#", "END", "[", "t[,9]", "é", "²", "9" * 400],
    *["ref", "1 (2 to 3)", "study", "Total", "Placebo", "Dunwold", "diff", "se", "n", "OR", "y"],
    *["lower", "time", "covariance", "t3", "id", "CI", "V", "exposure", "variance", "comparator"],
]


def assert_holds(net, arms, kind):
    got = pd.DataFrame({**net.values, "age": net.attributes["age"]})
    got.index = [np.array(net.studies)[net.study], np.array(net.treatments)[net.treatment]]
    assert (net.outcome, len(got), net.covariance) == (kind, len(arms), {})
    got = got.loc[list(zip(arms["study"], arms["treatment"], strict=True))].reset_index(drop=True)
    np.testing.assert_array_equal(got[[*VALUES[kind], "age"]], arms[[*VALUES[kind], "age"]])
    if kind == "contrast":
        shift = (got["diff"] - arms["y"]).groupby(arms["id"])
        np.testing.assert_allclose(shift.max(), shift.min(), atol=1e-9)
        variance = arms.groupby("id")["v"]
        expected = arms["v"].where(variance.transform("size") > 2, variance.transform("mean"))
        np.testing.assert_allclose(got["variance"], expected, rtol=1e-8)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("seed", range(4))
def test_every_layout_reads_back_in_any_order(layout, seed, tmp_path):
    names = [str(k) for k in range(1, 12)] if layout.startswith("BUGS") else TRICKY_NAMES
    arms = random_arms(seed, 12 + 5 * seed, names[: 4 + 2 * seed])
    writer, kind = LAYOUTS[layout]
    table = writer(arms)
    net = nk.read(write_text(table, layout, tmp_path / "a.txt", **DIALECTS[seed]))
    assert_holds(net, arms, kind)
    shuffled = table.sample(frac=1, random_state=seed)
    assert nk.read(write_text(shuffled, layout, tmp_path / "b.txt")).digest == net.digest
    assert nk.read(net.to_frame()).digest == net.digest


@pytest.mark.parametrize("layout", [name for name in LAYOUTS if not name.startswith("BUGS")])
def test_frames_and_workbooks_read_back(layout, tmp_path):
    arms = random_arms(7, 15, TRICKY_NAMES)
    writer, kind = LAYOUTS[layout]
    table = writer(arms)
    table.to_excel(tmp_path / "a.xlsx", index=False, startrow=2, startcol=1, engine="xlsxwriter")
    cells = {name: [None if pd.isna(x) else x for x in table[name]] for name in table}
    for source in (table, table.convert_dtypes(), pl.DataFrame(cells), tmp_path / "a.xlsx"):
        assert_holds(nk.read(source), arms, kind)


def mangled(content, rng):
    for _ in range(rng.randint(1, 3)):
        lines = content.split(b"\n")
        at, how = rng.randrange(len(lines)), rng.randrange(8)
        if how < 4:
            separator = max((b",", b";", b"\t", b" "), key=lines[at].count)
            at = 0 if how == 0 else at
            cells = lines[at].split(separator)
            cells[rng.randrange(len(cells))] = rng.choice(DEBRIS).encode()
            lines[at] = separator.join(cells)
        elif how == 4:
            lines[at : at + rng.randint(1, 12)] = []
        elif how == 5:
            lines.insert(rng.randrange(len(lines)), lines[at])
        else:
            cut = rng.randint(0, len(lines[at]))
            lines[at] = lines[at][:cut] + rng.randbytes(how - 6) + lines[at][cut + 1 :]
        content = b"\n".join(lines)
    return content


def read_mangled(seed, read_text):
    rng = random.Random(seed)
    content = mangled(rng.choice(sorted(INPUTS.glob("[!.]*"))).read_bytes(), rng)
    options = rng.choice(
        [
            {},
            {},
            {"measure": "OR", "correlation": 0.5, "prefer": "contrasts"},
            {"drop_single_arm": True, "keep_connected": True, "drop_unreported": True},
            {"correlation": "arm-sizes", "allow_disconnected": True},
        ]
    )
    with suppress(nk.DataError):
        return read_text(content, **options)


def assert_sound(net):
    own = ~net.is_contrast[net.study]
    needed = {**VALUES, "continuous": ["mean", "se"]}[net.outcome]
    assert np.bincount(net.study).min() >= 2
    assert all(np.isfinite(net.values[name][own]).all() for name in needed)
    assert not any(np.isinf(column).any() for column in net.values.values())
    if not own.all():
        by_variances = ~own & ~np.isin(net.study, list(net.covariance))
        assert np.isfinite(net.values["diff"][~own]).all()
        assert (net.values["variance"][by_variances] > 0).all()


def test_mangled_files_give_a_sound_network_or_a_data_error(read_text):
    accepted = [net for seed in range(600) if (net := read_mangled(seed, read_text))]
    assert 50 < len(accepted) < 400
    for net in accepted:
        assert_sound(net)
