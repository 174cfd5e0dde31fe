"""Where an objective is largest: at a stationary point, or on the edge of what the data allow."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations_with_replacement

import sympy as sp

from derivations.estimation.derivation import Derivation
from derivations.estimation.inference.likelihood import Objective, listed
from derivations.estimation.inference.stationary import Solution, Solver
from derivations.estimation.models.floats import Values, value_of
from derivations.estimation.models.record import Model
from derivations.estimation.models.trials import Trials
from derivations.estimation.notation import Largest, Partial, Smallest
from derivations.estimation.rules.algebra import simplify, substitute, unfold
from derivations.estimation.rules.calculus import differentiate
from derivations.estimation.rules.equations import roots, where_zero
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


def maximise(
    page: Derivation,
    model: Model,
    trials: Trials,
    objective: Objective,
    names: Mapping[sp.Symbol, sp.Symbol],
    headings: tuple[str, str],
) -> Maximum:
    page.section(headings[0])
    written = unfold(*objective).then(differentiate).because("differentiate")
    smooth = [p for p in model.parameters if not model.ranges[p].integer]
    scores = {p: page.work(Partial(objective.name, p), written) for p in smooth}

    page.section(headings[1])
    solution, start = Solution(names), len(page.blocks)
    if counts := [p for p in model.parameters if p not in smooth]:
        page.stop(
            f"There is no derivative by the integer {listed(counts)}, so these rules cannot estimate it."
        )
    for parameter in filter(model.bounds_support, smooth):
        _at_edge(page, model, trials, solution, parameter, scores[parameter])
    free = {p: score for p, score in scores.items() if not model.bounds_support(p)}
    searchable = Solver(page, model, trials, solution).solve(objective.name, free)

    second = {
        Partial(objective.name, p, q): differentiate(Partial(free[p], q))
        for p, q in combinations_with_replacement(free, 2)
    }
    complete = not solution.unsolved
    points = [_at_estimates(solution, trial) for trial in trials] if complete else []
    inside = [point for point in points if trials.admits(point)]
    if complete and free and not _peaks(symmetric(second), inside):
        del page.blocks[start:]
        page.stop(
            "Setting the score to zero does not lead to a maximum, so that must lie on a boundary, if anywhere."
        )
        solution, complete = Solution(names), False
    regular = len(free) == len(model.parameters) and not any(score.has(sp.sign) for score in free.values())
    if regular:
        page.say("The second derivatives are" if len(second) > 1 else "The second derivative is")
        for derivative, value in second.items():
            page.define(derivative, value)
    interior = complete and regular and _confirm(page, model, solution, scores, second, points)
    return Maximum(objective, scores, solution, second if regular else {}, searchable, interior)


def symmetric(entries: Mapping[Partial, sp.Expr]) -> sp.ImmutableMatrix:
    """The matrix that has a value for each second derivative."""
    by_pair = {frozenset(derivative.args[1:]): value for derivative, value in entries.items()}
    order = dict.fromkeys(derivative.args[1] for derivative in entries)
    return sp.ImmutableMatrix([[by_pair[frozenset((p, q))] for q in order] for p in order])


def _at_estimates(solution: Solution, trial: Values) -> Values:
    point = dict(trial)
    for _ in solution.values:
        point |= {parameter: value_of(value, point) for parameter, value in solution.values.items()}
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
    scores: Mapping[sp.Symbol, sp.Expr],
    second: Mapping[Partial, sp.Expr],
    points: list[Values],
) -> bool:
    """Show that the stationary point is a maximum, and say whether it always lies in range."""
    hessian, hats = symmetric(second), substitute(solution.names)
    if hessian.rows == 1:
        opened = open_sums(*solution.names.values())
        stationary = opened.then(where_zero(*(opened(hats(score)) for score in scores.values()))).then(
            simplify
        )
        if hessian[0].has(model.sample):
            page.say("At the estimate it is")
            page.define(model.unused("H", "C"), hats(hessian[0]), stationary.because("the score is zero"))
        page.say("That is negative, and there is no other stationary point, so this is the maximum.")
    else:
        page.say(
            "Their matrix is negative definite at the estimates, the only stationary point, which is thus the maximum."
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
    return any(value_of(margin, point) < -1e-9 for margin in margins)


def _at_edge(
    page: Derivation, model: Model, trials: Trials, solution: Solution, parameter: sp.Symbol, score: sp.Expr
) -> None:
    """A likelihood that is monotone in an end of the support is largest where that end meets the data."""
    law, slope = model.law, trials.sign(score)
    margins = [law.point - law.support.low, law.support.high - law.point]
    closing = [m for m in margins if m.has(parameter) and trials.sign(m.diff(parameter)) == -slope]
    limits = [root for margin in closing for root in roots(margin, parameter)]
    if len(limits) == 2 and limits[0] == -limits[1] and slope < 0:
        closing, limits = closing[:1], [sp.Abs(limits[0])]
    if (
        not slope
        or len(closing) != 1
        or len(limits) != 1
        or limits[0].has(*model.parameters)
        or parameter in model.restricted
    ):
        page.stop(
            "The support depends on $$, so the maximum may lie on a boundary, where no derivative is zero. "
            "These rules do not find it.",
            parameter,
        )
        return
    page.say(
        f"The derivative by $$ is never zero: the objective {'rises' if slope > 0 else 'falls'} as $$ grows. "
        "But every observation must stay in the support, so the maximum lies on the boundary:",
        parameter,
        parameter,
    )
    extreme = (Smallest if slope > 0 else Largest)(limits[0], model.limits)
    solution.values[parameter] = page.define(solution.names[parameter], extreme)
