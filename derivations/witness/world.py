"""One world: a value for every symbol, made when it is first asked for."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial

from derivations.context.problem import Setting
from derivations.formula.budget import Budget
from derivations.formula.tree import Expr
from derivations.witness import nodes, probability
from derivations.witness.compiler import evaluate, free_names
from derivations.witness.probability import joint
from derivations.witness.sampling.ranges import Range, range_of
from derivations.witness.sampling.sampler import Key, Role, Sampler, Weather
from derivations.witness.scope import Family, Indices, Member, Name
from derivations.witness.values import (
    UndefinedError,
    Value,
    cholesky,
    entries,
    integer,
    same_value,
    shape,
    transpose,
)

__all__ = ["World", "nodes", "probability"]


class World(Sampler):
    def __init__(
        self, setting: Setting, budget: Budget, weather: Weather, assigned: Mapping[Name, Expr]
    ) -> None:
        super().__init__(setting, budget, weather)
        self.assigned = assigned
        """The symbols that a constraint gives outright."""

    def pinned(self, changes: Mapping[Key, Value]) -> World:
        """The same world but for some cells, with nothing evaluated yet."""
        self.budget.spend(10)
        other = World(self.setting, self.budget, self.weather, self.assigned)
        other.pins, other.drawn, other.variables = {**self.pins, **changes}, self.drawn, self.variables
        return other

    def nudged(self, changes: Mapping[Key, Value]) -> World:
        """Like `pinned` for a change of real cells, but quicker: it keeps the other values, and no record."""
        other, moved = self.pinned(changes), {key[0] for key in changes}
        other.update(
            (name, value)
            for name, value in self.items()
            if name not in moved and name not in self.assigned and name not in self.random
        )
        return other

    def __missing__(self, name: Name) -> Value:
        if name in self.assigned:
            value = self._assigned_value(name)
        elif arity := len(self.variable(name).axes):
            value = Family(arity, partial(self._make, name))
        else:
            value = self._make(name, ())
        self[name] = value
        return value

    def _assigned_value(self, name: Name) -> Value:
        variable, value = self.variable(name), evaluate(self.assigned[name], self)
        span = range_of(variable.domain)
        inside = all(map(span.holds, entries(value))) and not (variable.is_size and value < 1)
        if not inside or shape(value) != self.layout(variable):
            raise UndefinedError(self.assigned[name], pole=True)
        if variable.domain.structure and not same_value(value, transpose(value)):
            raise UndefinedError(pole=True)
        if variable.domain.structure.startswith("positive"):
            cholesky(value)
        return integer(value) if span.integer and shape(value) == (1, 1) else value

    def _make(self, name: Name, indices: Indices) -> Value:
        member, variable, known = Member(name, indices), self.variable(name), self.random.get(name)
        if known is not None and known.law is None and known.cross is None:
            points = joint.table_of(self, member).points
            return points[self.cell((*member, "outcome"), Range(0, len(points) - 1, integer=True), "hidden")]
        span = range_of(variable.domain)
        role: Role = "scalar"
        if known is not None and known.law is not None:
            with joint.as_member(self, member):
                low, high = evaluate(known.law.low, self), evaluate(known.law.high, self)
            span = span.between(low, high, open_ends=not known.law.discrete)
            span = span._replace(integer=span.integer or known.law.discrete)
        elif variable.runs_over is not None:
            low, high = (evaluate(end, self) for end in variable.runs_over)
            span, role = span.between(low, high)._replace(integer=True), "index"
        elif variable.is_size:
            role = "dimension" if self._is_dimension(name) else "count"
        return self.sample(member, self.steered(name, span), role)

    def _is_dimension(self, name: Name) -> bool:
        return any(
            name in free_names(size)
            for variable in self.setting.variables.values()
            for size in variable.shape
        )
