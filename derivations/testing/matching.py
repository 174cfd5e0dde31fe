"""`assert_matches`: one line that tests a function against a formula."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import hypothesis
import numpy as np
from numpy.typing import DTypeLike

from derivations.formula.names import python_name
from derivations.testing.allowance import Precision
from derivations.testing.diagnosis import diagnose
from derivations.testing.errors import CannotTest, Unstable, WrongFormula
from derivations.testing.messages import describe
from derivations.testing.reference import Formula, Reference
from derivations.testing.sampling import Sampler
from derivations.testing.search import Search
from derivations.testing.subject import Subject


def assert_matches(
    function: Callable[..., Any],
    formula: Formula,
    given: Sequence[str] = (),
    *,
    names: Mapping[str, str] | None = None,
    dtype: DTypeLike | None = None,
    longest: int = 5003,
    settings: hypothesis.settings | None = None,
    seed: int | None = None,
) -> int:
    """Test that `function` computes `formula` wherever `given` holds, and return how many inputs were tried.

    Raises `WrongFormula` for a miss on benign input, and `Unstable` for one on hard input alone.

    `names` maps the formula's Python names to the function's own, as in {"lambda_": "rate"}. `dtype` is
    the precision that the function works in, if not that of its result. `longest` is the length of the
    longest array to try. `settings` and `seed` are Hypothesis's.
    """
    __tracebackhide__ = True
    if dtype is not None and np.dtype(dtype).kind != "f":
        raise CannotTest(f"dtype={dtype!r} is not a floating-point type, such as numpy.float32")
    if longest < 1:
        raise CannotTest(f"longest={longest!r} is not a length")
    reference = Reference.of(formula, given)
    needed = [parameter.name for parameter in reference.signature.parameters]
    subject = Subject(
        function, needed, [python_name(size) for size in reference.signature.sizes], names or {}
    )
    precision = None if dtype is None else Precision.of(np.dtype(dtype))
    search = Search(subject, Sampler(reference), settings or hypothesis.settings(), seed, precision, longest)
    failure = search.failure()
    if failure is None:
        return len(search.trials)
    wrong = search.is_wrong(failure)
    message = describe(
        subject, failure, wrong=wrong, diagnosis=diagnose(failure, search.panel) if wrong else ""
    )
    arguments = subject.arguments(reference.named(failure.example.point))
    raise (WrongFormula if wrong else Unstable)(message, arguments) from failure.outcome.error
