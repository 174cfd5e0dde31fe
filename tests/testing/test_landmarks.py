"""Faults that show only at one value, and a formula that was read otherwise than it was meant."""

import numpy as np
import pytest
from hypothesis import settings

from derivations.testing import Mismatch, assert_matches

QUICK = {"settings": settings(max_examples=5, database=None), "seed": 0, "longest": 20}


@pytest.mark.parametrize(
    ("formula", "right", "faulty"),
    [
        (r"\sum_n \mathbb{1}[p_n > 0.05]", lambda p: np.sum(p > 0.05), lambda p: np.sum(p >= 0.05)),
        (r"\lfloor p + 1/2 \rfloor", lambda p: np.floor(p + 0.5), lambda p: np.round(p)),
        (r"\sum_n \ln p_n", lambda p: np.log(p).sum(), lambda p: np.log(np.clip(p, 1e-15, 1)).sum()),
    ],
)
def test_a_fault_at_one_value_is_caught(formula, right, faulty):
    given = "0 < p_n < 1" if "p_n" in formula else ()
    assert_matches(right, formula, given, **QUICK)
    with pytest.raises(Mismatch):
        assert_matches(faulty, formula, given, **QUICK)


def test_a_capital_that_was_read_as_a_number_is_pointed_out():
    with pytest.raises(Mismatch, match="W was read as a number"):
        assert_matches(lambda W, x, b: W @ x + b, "Wx + b", **QUICK)
