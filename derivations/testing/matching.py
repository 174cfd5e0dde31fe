"""`assert_matches`: one line that tests a function against a formula."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import hypothesis
import numpy as np
from numpy.typing import DTypeLike

from derivations.testing.allowance import Precision, Standard
from derivations.testing.diagnosis import diagnose
from derivations.testing.errors import CannotTest, Unstable, WrongFormula
from derivations.testing.intent import Formula, intended
from derivations.testing.messages import describe
from derivations.testing.reference import Reference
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
    relative: bool = False,
    longest: int = 5003,
    settings: hypothesis.settings | None = None,
    seed: int | None = None,
) -> int:
    """Test that `function` computes `formula` wherever `given` holds, and return how many inputs were tried.

    Raises `WrongFormula` for a miss on benign input, and `Unstable` for one on hard input alone.

    `names` maps the formula's Python names to the function's own, as in {"lambda_": "rate"}. `dtype` is
    the precision that the function works in, if not that of its result. `relative` asks for leading digits
    even in a vanishing result, such as a far tail. `longest` is the length of the longest array to try.
    `settings` and `seed` are Hypothesis's.
    """
    __tracebackhide__ = True
    if dtype is not None and np.dtype(dtype).kind != "f":
        raise CannotTest(f"dtype={dtype!r} is not a floating-point type, such as numpy.float32")
    if longest < 1:
        raise CannotTest(f"longest={longest!r} is not a length")
    subject = Subject(function, names or {})
    reference = Reference(intended(formula, given, subject.takes))
    subject.fit(reference.signature)
    standard = Standard(None if dtype is None else Precision.of(np.dtype(dtype)), relative)
    search = Search(subject, Sampler(reference), standard, settings or hypothesis.settings(), seed, longest)
    failure = search.failure()
    if failure is None:
        return len(search.trials)
    wrong = search.is_wrong(failure)
    message = describe(
        subject, failure, wrong=wrong, diagnosis=diagnose(failure, search.panel) if wrong else ""
    )
    arguments = subject.arguments(reference.named(failure.example.point))
    raise (WrongFormula if wrong else Unstable)(message, arguments) from failure.outcome.error
