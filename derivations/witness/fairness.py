"""Whether what went wrong in a world may be held against the claim."""

from __future__ import annotations

from collections.abc import Iterable

from derivations.formula.symbols import free_symbols
from derivations.formula.tree import Apply, Expr, Index, Integral, Limit, Num, Outcome, Reduction, Support
from derivations.witness.compiler import Trait, free_names, profile
from derivations.witness.scope import name_of
from derivations.witness.values import NotAnIntegerError, UndefinedError
from derivations.witness.world import World


def breaks_declared_range(claim: Expr, error: UndefinedError, world: World) -> bool:
    """Whether a side is undefined on a stretch where the givens promise that the claim holds."""
    culprit = error.culprit
    if (
        culprit is None
        or error.pole
        or isinstance(error, NotAnIntegerError)
        or world.weather.climate.landmarks
    ):
        return False
    if any(isinstance(node, Apply) and node.function == "det" for node in culprit.walk()):
        # Everyone writes ln|A| for a matrix whose determinant is only understood to be positive.
        return False
    indices = {node.variable for node in claim.walk() if isinstance(node, Reduction) and node.low}
    symbols = [symbol for symbol in free_symbols(culprit) if symbol not in indices]
    if not symbols:
        return isinstance(culprit, Integral | Reduction | Limit) and not free_symbols(culprit)
    return all(world.cast[name_of(symbol)].declared for symbol in symbols)


def doubt_of(claim: Expr, constraints: Iterable[Expr], world: World) -> str:
    """Why a difference proves nothing, if the world meets the facts only where they were evaluated."""
    if world.strays and (any(map(_sums_over_values, claim.walk())) or _singles_out_a_value(claim)):
        return "the values that a variable can take are not known"
    if profile(claim).has(Trait.AVERAGED):
        pointwise = (tree for tree in constraints if not profile(tree).has(Trait.AVERAGED | Trait.DENSITY))
        if any(name in world.cast.random for tree in pointwise for name in free_names(tree)):
            return "a constraint ties random variables together"
    return world.doubt


def _sums_over_values(node: Expr) -> bool:
    """Whether it is like the sum of p(X = k) for k from 1 to K, which presumes the support."""
    if not (isinstance(node, Reduction) and node.fold == "sum" and node.low is not None):
        return False
    values = (part.value for part in node.body.walk() if isinstance(part, Outcome))
    return any(node.variable in free_symbols(value) and not isinstance(value, Index) for value in values)


def _singles_out_a_value(claim: Expr) -> bool:
    """Whether it sets a term such as p(X = 0) against a sum or a mean over a support that may lack the 0."""
    named = {
        node.variable for node in claim.walk() if isinstance(node, Outcome) and isinstance(node.value, Num)
    }
    summed = {node.variable for node in claim.walk() if isinstance(node, Support)}
    return not named.isdisjoint(summed.union(free_symbols(claim)))
