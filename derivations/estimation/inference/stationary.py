"""Setting the scores to zero, and solving for as many parameters as have a closed form."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from graphlib import TopologicalSorter

import sympy as sp

from derivations.estimation.derivation import Derivation
from derivations.estimation.inference.likelihood import listed
from derivations.estimation.models.floats import value_of
from derivations.estimation.models.record import Model
from derivations.estimation.models.trials import Trials
from derivations.estimation.notation import Equation, Partial, accented
from derivations.estimation.rule import Rule
from derivations.estimation.rules.algebra import substitute
from derivations.estimation.rules.equations import (
    by_dependence,
    clear_fractions,
    on_each_side,
    roots,
    solve_for,
)
from derivations.estimation.rules.sums import centre, open_sums, split_factors

_HOPELESS = 80
"""An equation with more operations than this is not worked on, and one with half as many is long to read."""


@dataclass
class Solution:
    """`values` are in the order found. Each may mention parameters that come later, or that have none."""

    names: Mapping[sp.Symbol, sp.Symbol]
    """Each parameter's estimator."""
    values: dict[sp.Symbol, sp.Expr] = field(default_factory=dict)
    stable: dict[sp.Symbol, sp.Expr] = field(default_factory=dict)
    """Equal values that lose fewer digits, where there are any."""
    means: dict[sp.Indexed, sp.Symbol] = field(default_factory=dict)
    """The sample means that have been given names."""
    jointly: tuple[sp.Symbol, ...] = ()
    """The parameters that were found together, by inverting a matrix."""

    @property
    def unsolved(self) -> list[sp.Symbol]:
        return [parameter for parameter in self.names if parameter not in self.values]

    def averages(self, model: Model) -> dict[sp.Symbol, sp.Expr]:
        return {mean: sp.Sum(member, model.limits) / model.size for member, mean in self.means.items()}

    def in_order(self) -> list[tuple[sp.Symbol, sp.Expr]]:
        """The best formula for each parameter, after those that it needs."""
        formulas = self.values | self.stable
        needs = {p: [q for q in formulas if formula.has(q)] for p, formula in formulas.items()}
        return [(p, formulas[p]) for p in TopologicalSorter(needs).static_order()]

    def resolved(self, expression: sp.Expr, *, stably: bool = False) -> sp.Expr:
        """In terms of the data and the unsolved parameters alone."""
        while expression.has(*self.values):
            expression = expression.xreplace(self.values | self.stable if stably else self.values)
        return expression


class Solver:
    """Takes the parameters one at a time, the easiest first, as one would by hand."""

    def __init__(self, page: Derivation, model: Model, trials: Trials, solution: Solution) -> None:
        self.page, self.model, self.trials, self.solution = page, model, trials, solution
        self.means = {m: accented(m.base.label, "bar") for m in (*model.covariates, model.law.point)}

    def solve(self, function: sp.Expr, scores: Mapping[sp.Symbol, sp.Expr]) -> list[sp.Symbol]:
        """Return the parameters that the equations fix, but not in closed form."""
        self._solve_linear_system(scores)
        while pending := [p for p in scores if p not in self.solution.values]:
            options = [(p, root) for p in pending if (root := self._root(p, scores[p])) is not None]
            if not options:
                return [p for p in pending if self._give_up(Partial(function, p), scores[p])]
            parameter, (place, _) = min(options, key=lambda option: self._difficulty(option[1][1]))
            self._write(Partial(function, parameter), scores[parameter], place)
        return []

    def _earlier(self) -> Rule:
        """Put in the solutions that still hang on an unsolved parameter. The others can stay as names."""
        solution = self.solution
        open_ones = {
            p: solution.resolved(p) for p in solution.values if solution.resolved(p).has(*solution.unsolved)
        }
        return substitute(open_ones, "use the solution above")

    def _preparation(self, parameter: sp.Symbol) -> list[Rule]:
        opened = on_each_side(open_sums(parameter))
        return [clear_fractions, opened, self._earlier().then(opened), clear_fractions]

    def _prepared(self, parameter: sp.Symbol, score: sp.Expr) -> sp.Expr:
        """The side that is zero. One that earlier solutions swell past hope is left as it is."""
        equation = Equation(score, sp.S.Zero)
        if self._earlier()(score).count_ops() > _HOPELESS:
            return self._earlier()(score)
        for rule in self._preparation(parameter):
            equation = rule(equation)
        return equation.left

    def _root(self, parameter: sp.Symbol, score: sp.Expr) -> tuple[int, sp.Expr] | None:
        """The one root that can lie in the parameter's range, and its place among the roots."""
        found = list(enumerate(roots(self._prepared(parameter, score), parameter)))
        if len(found) > 1:
            found = [(place, root) for place, root in found if self._ever_admitted(parameter, root)]
        return found[0] if len(found) == 1 else None

    def _ever_admitted(self, parameter: sp.Symbol, root: sp.Expr) -> bool:
        values = ({**trial, parameter: value_of(root, trial)} for trial in self.trials)
        return any(math.isfinite(v[parameter]) and self.trials.admits(v) for v in values)

    def _difficulty(self, root: sp.Expr) -> tuple[bool, bool]:
        unsolved = self.solution.unsolved
        return root.has(*unsolved), any(total.has(*unsolved) for total in root.atoms(sp.Sum))

    def _write(self, derivative: Partial, score: sp.Expr, place: int) -> None:
        parameter, names = derivative.args[1], self.solution.names
        solve = solve_for(parameter, root=place).then(substitute(names))
        self.page.say("Set the derivative by $$ to zero:", parameter)
        value = self.page.solve(
            derivative, substitute({derivative: score}), *self._preparation(parameter), solve
        )
        plain = substitute({name: p for p, name in names.items()})
        self.solution.values[parameter] = plain(value)
        self._write_centred(parameter, value)

    def _write_centred(self, parameter: sp.Symbol, value: sp.Expr) -> None:
        """A slope is better known as a ratio of sums about the means, and loses fewer digits so."""
        centred = centre(self.means)(value)
        if (
            centred.count_ops() >= value.count_ops()
            or not centred.has(sp.Sum)
            or centred.has(*self.solution.names.values())
        ):
            return
        self.solution.means |= {member: mean for member, mean in self.means.items() if centred.has(mean)}
        averages = self.solution.averages(self.model)
        self.page.say(f"With the means {listed(Equation(*pair) for pair in averages.items())}, that is")
        self.page.define(self.solution.names[parameter], centred)
        self.solution.stable[parameter] = centred.xreplace(averages)

    def _solve_linear_system(self, scores: Mapping[sp.Symbol, sp.Expr]) -> None:
        """Elimination by hand is unreadable past two unknowns, so three or more go into a matrix."""
        block = [p for p, score in scores.items() if not score.diff(p).has(p)]
        if len(block) < 3:
            return
        _, scale = split_factors(scores[block[0]].diff(block[0]), *scores)
        scale = sp.S.One if scale.is_Add else scale
        lefts = sp.ImmutableMatrix([open_sums(*block)(scores[p] / scale) for p in block])
        matrix, column = -lefts.jacobian(block), lefts.xreplace(dict.fromkeys(block, sp.S.Zero))
        if matrix.has(*block) or not self.trials.positive(sp.Determinant(matrix)):
            return
        hats = substitute(self.solution.names)
        unknowns = hats(sp.ImmutableMatrix(block))
        self.page.say(f"Setting the derivatives by {listed(block)} to zero gives linear equations, and so")
        self.page.define(unknowns, sp.MatMul(sp.Inverse(hats(matrix)), hats(column)))
        for place, parameter in enumerate(block):
            swapped = matrix[:, :place].row_join(column).row_join(matrix[:, place + 1 :])
            self.solution.values[parameter] = sp.Determinant(swapped) / sp.Determinant(matrix)
        self.solution.jointly = tuple(block)

    def _give_up(self, derivative: Partial, score: sp.Expr) -> bool:
        """Say why there is no closed form, and return whether there is an estimate all the same."""
        parameter, earlier = derivative.args[1], self._earlier()
        prepared = self._prepared(parameter, score)
        if not any(part != 1 for part in by_dependence(prepared, parameter)):
            self.page.stop(
                "The equation for $$ does not fix it, so there is no single "
                "maximum inside its range. Name only "
                "the unknown parameters as those to estimate, and write a covariate with its index.",
                parameter,
            )
            return False
        if score.has(sp.sign):
            counts = isinstance(split_factors(score, parameter)[1], sp.Sum) and not self.model.covariates
            self.page.stop(
                "The derivative by $$ jumps, so the maximum may lie at a corner, and we find no closed form. "
                + (
                    "It changes sign with as many observations on one side as on the other: at their median."
                    if counts
                    else "Fitting searches for it numerically."
                ),
                parameter,
            )
            return True
        self.page.say("The estimate of $$ must solve", parameter)
        profile = earlier(score)
        is_nested = any(total.function.has(sp.Sum) for total in profile.atoms(sp.Sum))
        short = [] if is_nested or profile.count_ops() > _HOPELESS // 2 else [earlier]
        self.page.solve(derivative, substitute({derivative: score}), *short)
        self.page.stop(
            "We find no closed form for $$ from this equation. Fitting solves it numerically.", parameter
        )
        return True
