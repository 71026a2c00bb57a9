"""An interval's level, wherever the table gives it."""

import numpy as np
import pytest
from data.checks import refused

ROWS = "A,Velotan,Placebo,0.63,0.45,0.88{}\nB,Miradex,Placebo,0.71,0.52,0.97{}\n"
START = "study,treatment,comparator,"
Z = {0.7: 1.036433, 0.9: 1.644854, 0.95: 1.959964}


def has_levels(net, *levels):
    se = np.sqrt(np.bincount(net.study, net.values["variance"]))
    widths = np.log([0.88 / 0.45, 0.97 / 0.52])
    return se == pytest.approx(widths / [2 * Z[level] for level in levels], rel=1e-5)


@pytest.mark.parametrize(
    ("header", "level"),
    [
        ("HR,lower_0.90,upper_0.90", 0.9),
        ("HR,lower_90pct,upper_90pct", 0.9),
        ("HR,90 lower,90 upper", 0.9),
        ("HR,lowerCI90,upperCI90", 0.9),
        ("HR,5%,95%", 0.9),
        ("HR,lower 5%,upper 95%", 0.9),
        ("HR,lower 2.5%,upper 97.5%", 0.95),
        ("HR,lower 70% CI,upper 70% CI", 0.7),
        ("HR (70% CI),lower,upper", 0.7),
        ("HR at 90 days,lower,upper", 0.95),
    ],
)
def test_in_a_header(header, level, read_text):
    assert has_levels(read_text(f"{START}{header}\n{ROWS.format('', '')}"), level, level)


@pytest.mark.parametrize("form", ["With 90% confidence intervals\n{}", "{}All are 90% CIs\n"])
def test_in_a_title_or_a_footnote(form, read_text):
    text = form.format(f"{START}HR,lower,upper\n{ROWS.format('', '')}")
    with refused("ci_level=0.9"):
        read_text(text)
    assert has_levels(read_text(text, ci_level=0.9), 0.9, 0.9)
    assert has_levels(read_text(text.replace("90%", "95%")), 0.95, 0.95)


def test_in_a_remark(read_text):
    text = f"{START}HR,lower,upper,Comment\n{ROWS.format(',open label', ',only the 90% CI given')}"
    with refused("only the 90% CI given"):
        read_text(text)
    assert has_levels(read_text(text, columns={"level": "Comment"}), 0.95, 0.9)
    assert has_levels(read_text(text, columns={"level": ""}), 0.95, 0.95)


def test_an_unusual_alpha_is_asked_about(read_text):
    text = f"{START}HR,lower,upper,alpha\n{ROWS}"
    with refused("'alpha'", "B (line 3)"):
        read_text(text.format(",0.05", ",0.1"))
    assert has_levels(read_text(text.format(",0.05", ",0.05")), 0.95, 0.95)


def test_beside_a_difference_printed_with_its_interval(read_text):
    net = read_text(f"{START}MD,CI level\nA,Velotan,Placebo,-2 (-3 to -1),90\n")
    assert np.sqrt(net.values["variance"].sum()) == pytest.approx(1 / Z[0.9])
