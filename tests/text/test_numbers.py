import math

import pytest

from nmakit.summaries.statements import Statement
from nmakit.text.numbers import interval, number, probability


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (0, "0"),
        (0.5, "0.500"),
        (-12.345, "-12.3"),
        (9.9996, "10.0"),
        (12345.6, "12346"),
        (0.000123456, "0.000123"),
        (1.234e-7, "1.23e-7"),
        (4.56e12, "4.56e12"),
        (math.inf, "∞"),
        (math.nan, ""),
    ],
)
def test_number(value, text):
    assert number(value) == text


@pytest.mark.parametrize(
    ("values", "text"),
    [
        ((0.523, 0.311, 0.884), "0.52 (0.31, 0.88)"),
        ((1.0123, 1.0018, 1.0247), "1.012 (1.002, 1.025)"),
        ((-0.3, -0.6, 0.0012), "-0.30 (-0.60, 0.0012)"),
        ((2e-6, 1e-6, 3e-6), "2.00e-6 (1.00e-6, 3.00e-6)"),
        ((1.00002, 1.00001, 1.00003), "1.000020 (1.000010, 1.000030)"),
        ((12.3, 0.004, 2500.4), "12 (0.0040, 2500)"),
        ((1, 1, 1), "1.00"),
        ((math.nan,) * 3, ""),
    ],
)
def test_interval(values, text):
    assert interval(*values) == text


@pytest.mark.parametrize(
    ("ratios", "text"),
    [
        ((math.nan, math.nan, 1.02), "below 1.02"),
        ((math.nan, 0.996, math.nan), "above 0.996"),
        ((math.nan, math.nan, 0.854), "below 0.85"),
        ((0.7, 0.5, 1.003), "0.70 (0.50, 1.003)"),
        ((5, 0.997, 25), "5.0 (0.997, 25.0)"),
        ((12, 1.04, 150), "12 (1.04, 150)"),
        ((1.002, 0.5, 2), "1.00 (0.50, 2.00)"),
        ((2, 1, 4), "2.00 (1.00, 4.00)"),
    ],
)
def test_a_ratios_limit_keeps_the_digits_that_tell_it_from_1(ratios, text):
    stated = Statement(*map(math.log, ratios), withheld=math.isnan(ratios[0]))
    assert stated.shown(True).text == text


@pytest.mark.parametrize("ratio", [False, True])
@pytest.mark.parametrize("width", [math.nan, 1e-5, 0.01, 0.5, 3, 6, 20])
def test_a_limit_stays_on_its_side_of_no_effect(ratio, width):
    for near in (sign * 4 * 10.0**-power for sign in (1, -1) for power in range(1, 12)):
        for end, ends in (-2, (near, near + width)), (-1, (near - width, near)):
            text = Statement(sum(ends) / 2, *ends, withheld=math.isnan(width)).shown(ratio).text
            written = float(text.split()[-1 if math.isnan(width) else end].strip("(,)"))
            assert (written - ratio) * near > 0, text


def test_a_probability_is_never_rounded_to_certainty():
    assert [probability(p) for p in (0, 0.25, 0.9999)] == ["<0.001", "0.250", ">0.999"]
