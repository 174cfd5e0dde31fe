"""Where an objective is largest: whether there is a formula for it, and whether that is a maximum."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations_with_replacement

import sympy as sp

from derivations.estimation.derivation import Derivation
from derivations.estimation.inference.edges import at_edge
from derivations.estimation.inference.likelihood import Objective, listed
from derivations.estimation.inference.stationary import Solution, Solver
from derivations.estimation.models.floats import Values, value_of
from derivations.estimation.models.record import Model
from derivations.estimation.models.trials import Trials
from derivations.estimation.notation import Partial, labelled
from derivations.estimation.rules.algebra import simplify, substitute, unfold
from derivations.estimation.rules.calculus import differentiate
from derivations.estimation.rules.equations import where_zero
from derivations.estimation.rules.sums import open_sums


@dataclass(frozen=True)
class Maximum:
    objective: Objective
    scores: Mapping[sp.Symbol, sp.Expr]
    solution: Solution
    curvatures: Mapping[Partial, sp.Expr]
    """The second derivatives. There are none unless the objective is smooth and the support fixed."""
    searchable: list[sp.Symbol]
    """The parameters with no closed form that a numerical search can find."""
    interior: bool
    """Whether the solution is complete, and a stationary point that is the maximum for any data."""


def scores(page: Derivation, model: Model, objective: Objective) -> dict[sp.Symbol, sp.Expr]:
    """The derivative by each parameter that is not an integer."""
    written = unfold(*objective).then(differentiate).because("differentiate")
    smooth = [p for p in model.parameters if not model.ranges[p].integer]
    return {p: page.work(Partial(objective.name, p), written) for p in smooth}


def maximise(
    page: Derivation,
    model: Model,
    trials: Trials,
    objective: Objective,
    slopes: Mapping[sp.Symbol, sp.Expr],
    names: Mapping[sp.Symbol, sp.Symbol],
) -> Maximum:
    """The solution is written on a draft, which is dropped if it proves to be no maximum."""
    draft, solution = Derivation(""), Solution(names)
    if counts := [p for p in model.parameters if p not in slopes]:
        page.stop(f"There is no derivative by the integer {listed(counts)}, so these rules cannot find it.")
    for parameter in filter(model.bounds_support, slopes):
        if (
            edge := at_edge(draft, model, trials, names[parameter], parameter, slopes[parameter])
        ) is not None:
            solution.values[parameter] = edge
    free = {p: slope for p, slope in slopes.items() if not model.bounds_support(p)}
    searchable = Solver(draft, model, trials, solution).solve(objective.name, free)
    second = {
        Partial(objective.name, p, q): differentiate(Partial(free[p], q))
        for p, q in combinations_with_replacement(free, 2)
    }
    formulas = solution.in_order()
    points = [] if solution.unsolved else [_at_estimates(formulas, trial) for trial in trials]
    if points and free and not _peaks(symmetric(second), list(filter(trials.admits, points))):
        page.stop("A zero score does not give a maximum here, so that lies on a boundary, if anywhere.")
        return Maximum(objective, slopes, Solution(names), {}, [], interior=False)
    page.blocks += draft.blocks
    if len(free) < len(model.parameters) or any(slope.has(sp.sign) for slope in free.values()):
        return Maximum(objective, slopes, solution, {}, searchable, interior=False)
    page.say("The second derivatives are" if len(second) > 1 else "The second derivative is")
    for derivative, value in second.items():
        page.define(derivative, value)
    interior = bool(points) and _confirm(page, model, solution, slopes, second, points)
    return Maximum(objective, slopes, solution, second, searchable, interior)


def symmetric(entries: Mapping[Partial, sp.Expr]) -> sp.ImmutableMatrix:
    """The matrix that has a value for each second derivative."""
    by_pair = {frozenset(derivative.args[1:]): value for derivative, value in entries.items()}
    order = dict.fromkeys(derivative.args[1] for derivative in entries)
    return sp.ImmutableMatrix([[by_pair[frozenset((p, q))] for q in order] for p in order])


def _at_estimates(formulas: list[tuple[sp.Symbol, sp.Expr]], trial: Values) -> Values:
    point = dict(trial)
    for parameter, formula in formulas:
        point[parameter] = value_of(formula, point)
    return point


def _peaks(hessian: sp.ImmutableMatrix, points: list[Values]) -> bool:
    """Whether the Hessian is negative definite at every point where it is defined, and there is one."""
    minors = [sp.Determinant(-hessian[:size, :size]) for size in range(1, hessian.rows + 1)]
    values = [value_of(minor, point) for point in points for minor in minors]
    return any(value > 0 for value in values) and not any(value < 0 for value in values)


def _confirm(
    page: Derivation,
    model: Model,
    solution: Solution,
    slopes: Mapping[sp.Symbol, sp.Expr],
    second: Mapping[Partial, sp.Expr],
    points: list[Values],
) -> bool:
    """Show that the stationary point is a maximum, and say whether it always lies in range."""
    hessian, hats = symmetric(second), substitute(solution.names)
    if hessian.rows == 1:
        opened = open_sums(*solution.names.values())
        stationary = opened.then(where_zero(*(opened(hats(score)) for score in slopes.values()))).then(
            simplify
        )
        if hessian[0].has(model.sample):
            page.say("At the estimate it is")
            page.define(
                labelled(model.unused("H", "C"), "MAP" if model.priors else "ML"),
                hats(hessian[0]),
                stationary.because("the score is zero"),
            )
        page.say("That is negative, and there is no other stationary point, so this is the maximum.")
    else:
        page.say(
            "Their matrix is negative definite at the estimates, the only "
            "stationary point, which is thus the maximum."
        )
    strays = [
        p
        for p in model.parameters
        if p in model.restricted
        or len(model.spans(p)) > 1
        or any(_outside(model, p, point) for point in points)
    ]
    if strays:
        page.stop(
            f"That holds where the formula puts {listed(strays)} in the range allowed. For other data the "
            "maximum lies on the boundary, and the formula does not give it."
        )
    return not strays


def _outside(model: Model, parameter: sp.Symbol, point: Values) -> bool:
    margins = [
        margin for span in model.spans(parameter) for margin in (parameter - span.low, span.high - parameter)
    ]
    margins += [condition for condition in model.law.conditions if condition.has(parameter)]
    return math.isnan(point[parameter]) or any(value_of(margin, point) < -1e-9 for margin in margins)
