"""Holm's method, against values worked by hand from its definition."""

import numpy as np
from numpy.testing import assert_allclose

from nmakit.analyses.holm import holm


def test_each_p_is_multiplied_by_the_tests_left_and_never_falls():
    p = np.array([0.01, 0.04, np.nan, 0.03, 0.005])
    assert_allclose(holm(p), [3 * 0.01, 2 * 0.03, np.nan, 2 * 0.03, 4 * 0.005])
    assert_allclose(holm(np.array([0.6, 0.7])), [1, 1])


def test_a_reserved_share_is_kept_until_its_test_is_rejected_or_alone():
    reserved = np.array([0.5, 0, 0])
    assert_allclose(holm(np.array([0.01, 0.02, 0.3]), reserved), [0.02, 0.04, 0.3])
    assert_allclose(holm(np.array([0.4, 0.01, 0.03]), reserved), [0.4, 0.04, 0.06])
