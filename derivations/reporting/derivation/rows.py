"""The layout that every format shares: a chain as rows aligned on their signs."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import NamedTuple

from derivations.estimation.derivation import Chain
from derivations.estimation.notation import Equation
from derivations.estimation.printing import tex


class Row(NamedTuple):
    """`left = right` in LaTeX. `left` is empty where the row goes on from the one above."""

    left: str
    right: str
    reason: str
    number: str

    @property
    def note(self) -> str:
        return " ".join(filter(None, (self.reason, self.number)))


def rows(chain: Chain) -> list[Row]:
    first, *rest = chain.steps
    if isinstance(first.expression, Equation):
        steps, sides = chain.steps, [step.expression.args for step in chain.steps]
        lefts = [
            (r"\Rightarrow \quad " if place else "") + tex(left) for place, (left, _) in enumerate(sides)
        ]
        rights = [tex(right) for _, right in sides]
    else:
        steps = tuple(rest) or (first,)
        lefts = [tex(first.expression)] + [""] * (len(steps) - 1)
        rights = [tex(step.expression) for step in steps]
    numbers = [""] * (len(steps) - 1) + [f"({chain.number})" if chain.number else ""]
    return list(map(Row, lefts, rights, (step.reason for step in steps), numbers))


def render_prose(text: str, words: Callable[[str], str], formula: Callable[[str], str]) -> str:
    """Render the words and the formulas between dollars, each in their own way."""
    parts = re.split(r"\$([^$]*)\$", text)
    return "".join(formula(part) if place % 2 else words(part) for place, part in enumerate(parts))
