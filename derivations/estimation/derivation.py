"""The record of a derivation, and the methods that write one by applying rules."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeAlias

import sympy as sp

from derivations.estimation.compiling import compile_expression, python_name
from derivations.estimation.notation import Equation, Partial
from derivations.estimation.printing import tex
from derivations.estimation.rule import Rule

if TYPE_CHECKING:
    from derivations.kernels.kernel import Kernel


class Step(NamedTuple):
    """An expression, and the rule that led to it from the one before."""

    expression: sp.Basic
    rule: str = ""
    reason: str = ""


@dataclass(frozen=True)
class Chain:
    """Expressions that are all equal, or equations of which each follows from the one before."""

    steps: tuple[Step, ...]
    number: str = ""
    """The book's number for the last line."""


@dataclass(frozen=True)
class Prose:
    """Words, with LaTeX between dollars. A `stop` says why the derivation goes no further."""

    text: str
    role: Literal["paragraph", "heading", "stop"] = "paragraph"


@dataclass(frozen=True)
class Given:
    """A fact in LaTeX, which the prose states for readers and this block for the checker."""

    latex: str


class Series(NamedTuple):
    """A `band` lies between `y` and `upper`."""

    label: str
    style: Literal["line", "reference", "points", "band"]
    x: Iterable[float]
    y: Iterable[float]
    upper: Iterable[float] = ()


class Panel(NamedTuple):
    title: str
    x_label: str
    y_label: str
    y_range: tuple[float, float]
    series: Sequence[Series]


@dataclass(frozen=True)
class Figure:
    """The numbers behind a figure are computed only if it is drawn."""

    caption: str
    panels: Callable[[], Sequence[Panel]]


Block: TypeAlias = Chain | Prose | Given | Figure


class Derivation:
    """A page of prose and of chains of steps, with named results."""

    def __init__(self, title: str, given: Iterable[str] = ()) -> None:
        self.title = title
        self.blocks: list[Block] = []
        self.results: dict[str, sp.Basic] = {}
        self._kernels: dict[sp.Basic, Kernel] = {}
        self.assume(*given)

    @property
    def steps(self) -> list[Step]:
        return [step for block in self.blocks if isinstance(block, Chain) for step in block.steps]

    @property
    def stops(self) -> list[str]:
        """What could not be derived, and why."""
        return [block.text for block in self.blocks if isinstance(block, Prose) and block.role == "stop"]

    def assume(self, *facts: str) -> None:
        self.blocks += [Given(fact) for fact in facts if Given(fact) not in self.blocks]

    def section(self, heading: str) -> None:
        self.blocks.append(Prose(heading, "heading"))

    def say(self, text: str, *formulas: sp.Basic) -> None:
        """Add a paragraph. Each `$$` in it stands for the next of `formulas`."""
        self.blocks.append(Prose(_fill(text, formulas)))

    def stop(self, reason: str, *formulas: sp.Basic) -> None:
        self.blocks.append(Prose(_fill(reason, formulas), "stop"))

    def figure(self, caption: str, panels: Callable[[], Sequence[Panel]]) -> None:
        self.blocks.append(Figure(caption, panels))

    def work(self, start: sp.Basic, *rules: Rule, number: str = "") -> sp.Basic:
        """Apply the rules in turn to an expression or an `Equation`, and return the last line."""
        return self._record([Step(start)], rules, number)

    def define(self, name: sp.Basic, value: sp.Basic, *rules: Rule, number: str = "") -> sp.Basic:
        """Write `name = value`, work on the value, and return the last line."""
        return self._record([Step(name), Step(value, "definition")], rules, number)

    def solve(self, left: sp.Expr, *rules: Rule, number: str = "") -> sp.Expr:
        """Set `left` to zero, work on that equation, and return the last right side."""
        by_vector = isinstance(left, Partial) and left.args[1].is_Matrix
        zero = sp.ZeroMatrix(*left.args[1].shape) if by_vector else sp.S.Zero
        return self.work(Equation(left, zero), *rules, number=number).right

    def keep(self, pattern: str, values: Iterable[tuple[sp.Basic, sp.Basic]]) -> None:
        """Add a result for each parameter, whose Python name fills the pattern."""
        self.results |= {pattern.format(python_name(p).rstrip("_")): value for p, value in values}

    def kernel(self, result: str | sp.Basic) -> Kernel:
        """A result, by name or as an expression, as a NumPy function."""
        if isinstance(result, str) and result not in self.results:
            raise ValueError(f"there is no result {result!r}: choose from {', '.join(self.results)}")
        expression = self.results[result] if isinstance(result, str) else result
        if expression not in self._kernels:
            self._kernels[expression] = compile_expression(expression)
        return self._kernels[expression]

    def _record(self, steps: list[Step], rules: Iterable[Rule], number: str) -> sp.Basic:
        current = steps[-1].expression
        for rule in rules:
            before, current = current, rule(current)
            if current != before and tex(current) != tex(before):
                steps.append(Step(current, rule.name, rule.reason))
        self.blocks.append(Chain(tuple(steps), number))
        return current


def _fill(text: str, formulas: Sequence[sp.Basic]) -> str:
    first, *rest = text.split("$$")
    return first + "".join(f"${tex(f)}${after}" for f, after in zip(formulas, rest, strict=True))
