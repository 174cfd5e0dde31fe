"""The layout that every format shares: a chain as rows aligned on their signs."""

from __future__ import annotations

import re
from collections.abc import Callable
from itertools import groupby
from typing import NamedTuple, TypeAlias

from derivations.estimation.derivation import Chain, Derivation, Figure, Given, Prose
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


Part: TypeAlias = Prose | Given | Figure | list[Row]


def parts(derivation: Derivation) -> list[Part]:
    """The blocks, with each chain as its rows. One-line formulas in a run share a display."""
    found: list[Part] = []
    for is_short, run in groupby(derivation.blocks, lambda b: isinstance(b, Chain) and len(b.steps) == 2):
        laid = [_rows(block) if isinstance(block, Chain) else block for block in run]
        found += [[row for part in laid if isinstance(part, list) for row in part]] if is_short else laid
    return found


def _rows(chain: Chain) -> list[Row]:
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
