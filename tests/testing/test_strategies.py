import numpy as np
import pytest
from hypothesis import find, given, settings

from derivations.testing import inputs

QUICK = settings(max_examples=12, derandomize=True, deadline=None)


@pytest.mark.parametrize("regime", ["typical", "edge", "hard"])
@pytest.mark.parametrize(
    ("formula", "givens", "holds"),
    [
        (r"\mathbf X \mathbf w - \mathbf t", [], lambda X, w, t: X.shape == (len(t), len(w))),
        (r"\sum_k p_k^2", ["p_k > 0", r"\sum_k p_k = 1"], lambda p: p.min() > 0 and np.isclose(p.sum(), 1)),
        (
            r"\det \mathbf S",
            [r"\mathbf S \succ 0"],
            lambda S: (S == S.T).all() and np.linalg.eigvalsh(S)[0] > 0,
        ),
        (r"\sum_n \binom{m_n}{k_n}", [r"0 \le k_n \le m_n"], lambda m, k: k.dtype == int and (k <= m).all()),
        (r"\sum_n t_n", [r"t_n \in \{-1, 1\}"], lambda t: set(t) <= {-1, 1}),
        (r"\mathbf u^T \mathbf x", [r"\|\mathbf u\| = 1"], lambda u, x: np.isclose(u @ u, 1)),
        (r"\sum_n \ln x_n", [], lambda x: x.min() > 0),
    ],
)
def test_inputs_meet_the_givens(formula, givens, holds, regime):
    @QUICK
    @given(inputs(formula, givens, regime=regime))
    def check(arguments):
        assert holds(**arguments)

    check()


def test_inputs_shrink_to_short_arrays_of_round_numbers():
    x = find(inputs(r"\sum_n x_n"), lambda arguments: len(arguments["x"]) > 2, settings=QUICK)["x"]
    assert len(x) == 3 and np.array_equal(x, np.round(x))
