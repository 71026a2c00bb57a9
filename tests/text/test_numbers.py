import math

import pytest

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


def test_a_probability_is_never_rounded_to_certainty():
    assert [probability(p) for p in (0, 0.25, 0.9999)] == ["<0.001", "0.250", ">0.999"]
