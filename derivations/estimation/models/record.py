"""A model, as SymPy expressions."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import sympy as sp

from derivations.estimation.notation import symbol
from derivations.estimation.printing import tex


class ModelError(ValueError):
    """The model is not one that can be estimated as it is written."""


class Range(NamedTuple):
    """An interval, or the integers in one. Whether it holds its ends matters only for integers."""

    low: sp.Expr = -sp.oo
    high: sp.Expr = sp.oo
    integer: bool = False

    def covers(self, other: Range) -> bool:
        ends = ((self.low, other.low), (other.high, self.high))
        return all(
            a == b or a == -sp.oo or b == sp.oo or (a.is_number and b.is_number and a < b) for a, b in ends
        )

    def facts(self, name: sp.Basic) -> list[str]:
        """The range in LaTeX. An end that is a parameter can be reached."""
        if self.integer and self.low != -sp.oo:
            last = [] if self.high == sp.oo else [tex(self.high)]
            rest = [] if self.high == self.low + 1 else [r"\ldots", *last]
            return [rf"{tex(name)} \in \{{{', '.join([tex(self.low), tex(self.low + 1), *rest])}\}}"]
        low, high = (r"\le" if self.integer or end.free_symbols else "<" for end in (self.low, self.high))
        facts = [rf"{tex(name)} \in \mathbb{{Z}}"] if self.integer else []
        if self.high != sp.oo:
            start = "" if self.low == -sp.oo else f"{tex(self.low)} {low} "
            return [*facts, f"{start}{tex(name)} {high} {tex(self.high)}"]
        above = ">" if low == "<" else r"\ge"
        return facts if self.low == -sp.oo else [f"{tex(name)} {above} {tex(self.low)}"]


class Family(NamedTuple):
    """A named law in its own letters, and what the model puts for each of them."""

    density: sp.Expr
    parameters: tuple[sp.Symbol, ...]
    """Those that vary smoothly, and leave the support alone."""
    values: Mapping[sp.Symbol, sp.Expr]


@dataclass(frozen=True)
class Distribution:
    """The law of `point`. Each of `conditions` is positive wherever the law is a proper one."""

    point: sp.Expr
    density: sp.Expr
    support: Range
    conditions: tuple[sp.Expr, ...] = ()
    name: str = ""
    """Empty for a density that was typed out."""
    latex: str = ""
    """A named law as it was written."""
    convention: str = ""
    family: Family | None = None

    @property
    def symbols(self) -> set[sp.Expr]:
        """The symbols and the members of families on which it depends."""
        parts = sp.Tuple(self.density, *self.support[:2])
        members: set[sp.Expr] = parts.atoms(sp.Indexed)
        return members | set(
            parts.xreplace(dict.fromkeys(members, sp.Dummy())).free_symbols & parts.free_symbols
        )


@dataclass(frozen=True)
class Model:
    """Independent observations: the law's point is the member `index` of a sample of `size`."""

    law: Distribution
    index: sp.Symbol
    size: sp.Symbol
    parameters: tuple[sp.Symbol, ...]
    """Those to estimate. Every other symbol is known."""
    ranges: Mapping[sp.Expr, Range]
    """For every parameter, known constant and covariate."""
    restricted: frozenset[sp.Symbol] = frozenset()
    """The parameters that were given a narrower range than the law needs."""
    priors: tuple[Distribution, ...] = ()
    reachable: frozenset[tuple[sp.Expr, sp.Expr]] = frozenset()
    """Each name with a bound that the givens let it equal."""

    @property
    def sample(self) -> sp.IndexedBase:
        return self.law.point.base

    @property
    def limits(self) -> tuple[sp.Expr, ...]:
        return self.index, sp.S.One, self.size

    @property
    def covariates(self) -> list[sp.Indexed]:
        return [name for name in self.ranges if name.is_Indexed]

    def without_priors(self) -> Model:
        ranges = {name: span for name, span in self.ranges.items() if name in self.law.symbols}
        return replace(self, ranges=ranges, priors=())

    def spans(self, parameter: sp.Symbol) -> list[Range]:
        """Its range, and then its prior's support if that is narrower."""
        span = self.ranges[parameter]
        supports = [prior.support for prior in self.priors if prior.point == parameter]
        return [span, *(support for support in supports if not support.covers(span))]

    def closed_ends(self) -> Iterator[tuple[sp.Symbol, sp.Expr, int]]:
        """Each end that a parameter may take, with the sign of the way out. A named prior has its ends."""
        allowed = self.reachable | {(p.point, end) for p in self.priors if p.name for end in p.support[:2]}
        for parameter in self.parameters:
            for span in self.spans(parameter):
                for end, outwards in ((span.low, -1), (span.high, 1)):
                    if (parameter, end) in allowed and not end.is_infinite:
                        yield parameter, end, outwards

    def bounds_support(self, parameter: sp.Symbol) -> bool:
        return bool(sp.Tuple(*self.law.support[:2]).has(parameter))

    def unused(self, *candidates: str, **assumptions: bool) -> sp.Symbol:
        """A symbol with the first of these names that means nothing in the model."""
        names = (self.law.point, self.index, self.size, *self.ranges)
        taken = {tex(name.base.label if name.is_Indexed else name) for name in names}
        primed = (candidates[0] + "'" * count for count in range(1, len(taken) + 2))
        return symbol(next(name for name in (*candidates, *primed) if name not in taken), **assumptions)
