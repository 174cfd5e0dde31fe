"""The layout that every format shares: a chain as rows aligned on their signs."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from itertools import groupby
from typing import NamedTuple, TypeAlias

from derivations.estimation.derivation import Chain, Derivation, Figure, Given, Prose, Step
from derivations.estimation.notation import Equation, Partial
from derivations.estimation.printing import tex


class Row(NamedTuple):
    """`left = right` in LaTeX. `left` is empty where the row goes on from the one above."""

    left: str
    right: str
    reason: str
    number: str = ""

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
        found = _equations(chain.steps)
    else:
        found = [Row("", tex(step.expression), step.reason) for step in rest or [first]]
        found[0] = found[0]._replace(left=tex(first.expression))
    found[-1] = found[-1]._replace(number=f"({chain.number})" if chain.number else "")
    return found


def _equations(steps: Sequence[Step]) -> list[Row]:
    """A derivative that is set to zero and then written out takes one row: `derivative = value = 0`."""
    first, *rest = (Row(tex(s.expression.left), tex(s.expression.right), s.reason) for s in steps)
    if rest and isinstance(steps[0].expression.left, Partial) and rest[0].right == first.right:
        first = first._replace(left=f"{first.left} = {rest.pop(0).left}")
    return [first, *(row._replace(left=rf"\Rightarrow \quad {row.left}") for row in rest)]


def render_prose(text: str, words: Callable[[str], str], formula: Callable[[str], str]) -> str:
    """Render the words and the formulas between dollars, each in their own way."""
    parts = re.split(r"\$([^$]*)\$", text)
    return "".join(formula(part) if place % 2 else words(part) for place, part in enumerate(parts))
