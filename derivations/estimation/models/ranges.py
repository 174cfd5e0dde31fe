"""The values for which a law is a law: its density is never negative, and adds up to one."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice, pairwise, product

import mpmath
import sympy as sp

from derivations.estimation.models.bounds import Bounds
from derivations.estimation.models.floats import Values, value_of
from derivations.estimation.models.record import Distribution, Model, ModelError, Range
from derivations.estimation.printing import tex
from derivations.estimation.rules.equations import roots

_USUAL_ENDS = tuple(map(sp.Integer, (-1, 0, 1, 2)))
_USUAL_SUPPORTS = (
    Range(), Range(sp.S.Zero), Range(sp.S.Zero, sp.S.One), Range(sp.S.One),
    Range(sp.S.Zero, integer=True), Range(sp.S.One, integer=True), Range(sp.S.Zero, sp.S.One, integer=True),
)  # fmt: skip
_TOLERANCE = 2e-3
_TERMS = 1500


def total_mass(law: Distribution, values: Values) -> float:
    """The density's sum or integral, roughly. NaN if it is negative or undefined somewhere."""
    low, high = (value_of(end, values) for end in law.support[:2])

    def height(point: float) -> float:
        value = value_of(law.density, {**values, law.point: point})
        # Floats give out in the tails, and at a singular end.
        is_extreme = abs(point) > 20 or (not law.support.integer and min(point - low, high - point) < 0.05)
        if value < 0 or (math.isnan(value) and not is_extreme):
            raise FloatingPointError
        return value if math.isfinite(value) else 0.0

    if not low <= high:
        return math.nan
    # A peak or a kink lies at one of the numbers in play, if anywhere.
    numbers = {0.0, *values.values(), *(abs(float(n)) for n in law.density.atoms(sp.Number) if abs(n) > 4)}
    try:
        if law.support.integer:
            first = math.ceil(max(low, -_TERMS))
            return sum(map(height, range(first, math.floor(min(high, max(first, 0) + _TERMS)) + 1)))
        marks = [low, *sorted(mark for mark in numbers if low < mark < high), high]
        return float(mpmath.fp.quad(height, marks, maxdegree=4))
    except ArithmeticError:
        return math.nan


def is_proper(law: Distribution, values: Values) -> bool:
    if not all(value_of(condition, values) > 0 for condition in law.conditions):
        return False
    return bool(law.name) or abs(total_mass(law, values) - 1) < _TOLERANCE


def _inside(span: Range, share: float) -> float:
    """A modest value in a range whose ends are numbers."""
    low, high = float(span.low), float(span.high)
    if math.isinf(low) or math.isinf(high):
        value = 3 * share + (low if math.isfinite(low) else high - 3 if math.isfinite(high) else 0)
    else:
        value = low + share * (high - low)
    return float(math.ceil(value)) if span.integer else value


def _starts(ranges: Mapping[sp.Expr, Range]) -> Iterator[dict[sp.Expr, float]]:
    for shares in islice(product((0.75, 0.21), repeat=len(ranges)), 64):
        yield {
            name: _inside(span, share + 0.01 * place)
            for place, ((name, span), share) in enumerate(zip(ranges.items(), shares, strict=True))
        }


def settled(model: Model, bounds: Bounds) -> Model:
    """With its support known, each range narrowed to where the laws hold, and signs told to SymPy."""
    law = _with_conditions(model.law, model, bounds)
    law = law if law.name else _with_support(law, model.ranges, bounds)
    ranges, restricted = _narrowed(law, model.ranges)
    priors = tuple(_with_conditions(prior, model, Bounds()) for prior in model.priors)
    for prior in (prior for prior in priors if prior.name):
        ranges |= _narrowed(prior, {name: span for name, span in ranges.items() if name != prior.point})[0]
    priors = tuple(
        replace(p, support=ranges[p.point]) if p.support == Range() and not p.name else p for p in priors
    )
    signed = {name: _signed(name, span) for name, span in {**ranges, law.point: law.support}.items()}
    return replace(
        model,
        law=_renamed(law, signed),
        priors=tuple(_renamed(prior, signed) for prior in priors),
        parameters=tuple(signed[p] for p in model.parameters),
        ranges={signed[name]: span for name, span in ranges.items()},
        restricted=frozenset(signed[name] for name in restricted),
        reachable=frozenset(
            (signed[p], end.xreplace(signed)) for p in model.parameters for end in bounds.reachable(p)
        ),
    )


def _signed(name: sp.Expr, span: Range) -> sp.Expr:
    """A count may be zero. That it is an integer is kept from SymPy, which would unroll binomials."""
    positive = span.low.is_number and (span.low > 0 or (span.low == 0 and not span.integer))
    assumptions = {"real": True} | ({"positive": True} if positive else {})
    if span == Range(sp.S.Zero, sp.S.One) and name.is_Symbol:
        assumptions["probability"] = True
    if name.is_Indexed:
        return sp.IndexedBase(name.base.name, **assumptions)[name.indices]
    return sp.Symbol(name.name, **assumptions)


def _renamed(law: Distribution, names: Mapping[sp.Expr, sp.Expr]) -> Distribution:
    point, density, low, high, *conditions = (
        part.xreplace(names) for part in (law.point, law.density, *law.support[:2], *law.conditions)
    )
    support = Range(low, high, law.support.integer)
    family = law.family and law.family._replace(
        values={p: v.xreplace(names) for p, v in law.family.values.items()}
    )
    return replace(
        law, point=point, density=density, support=support, conditions=tuple(conditions), family=family
    )


def _with_conditions(law: Distribution, model: Model, bounds: Bounds) -> Distribution:
    """Add that the support is not empty, and the givens that no range holds."""
    width = law.support.high - law.support.low + int(law.support.integer)
    loose = [
        margin
        for margin, _ in bounds.margins
        if not any(bounds.is_bound(margin, name) for name in model.ranges)
    ]
    symbols = sp.Tuple(law.density, *law.support[:2]).free_symbols
    found = [
        *law.conditions,
        width,
        *(margin for margin in loose if not margin.has(law.point) and margin.free_symbols <= symbols),
    ]
    return replace(
        law, conditions=tuple(dict.fromkeys(c for c in found if not c.has(sp.oo) and not c.is_positive))
    )


def _with_support(law: Distribution, declared: Mapping[sp.Expr, Range], bounds: Bounds) -> Distribution:
    """What the givens leave unsaid of a typed density's support follows from its adding up to one."""
    supports = [law.support, bounds.range_of(law.point, integer=True)]
    if law.support[:2] == Range()[:2]:
        supports += [support for support in _USUAL_SUPPORTS if support.integer or not law.support.integer]
    candidates = [replace(law, support=support) for support in dict.fromkeys(supports)]
    return next((c for c in candidates for start in islice(_starts(declared), 4) if is_proper(c, start)), law)


def _narrowed(
    law: Distribution, declared: Mapping[sp.Expr, Range]
) -> tuple[dict[sp.Expr, Range], set[sp.Expr]]:
    """Narrow each range to where the law is proper. Also: the symbols whose declared range was narrower."""
    start = next((values for values in _starts(declared) if is_proper(law, values)), None)
    if start is None:
        raise ModelError(_improper(law, next(_starts(declared))))
    ranges, restricted = dict(declared), set()
    for name, span in declared.items():
        if sp.Tuple(law.density, *law.conditions).has(name):
            natural = _natural_range(law, name, span, start)
            ranges[name] = Range(max(span.low, natural.low), min(span.high, natural.high), span.integer)
            restricted |= set() if ranges[name] == natural else {name}
    return ranges, restricted


def _natural_range(law: Distribution, name: sp.Expr, declared: Range, start: Values) -> Range:
    """Try one value between each pair of likely ends, outwards from the start, until the law breaks."""
    own = [condition for condition in law.conditions if name in _lone_factors(condition)]
    alone = replace(law, conditions=tuple(own))
    ends = {-sp.oo, sp.oo, declared.low, declared.high, *_likely_ends(law, name, own)}
    pieces = [Range(low, high, declared.integer) for low, high in pairwise(sorted(ends))]
    home = next(place for place, piece in enumerate(pieces) if start[name] <= piece.high)

    def reach(outwards: Sequence[Range]) -> Range:
        last = pieces[home]
        for piece in outwards:
            values = {**start, name: _inside(piece, 0.6)}
            empty = value_of(law.support.high - law.support.low, values) <= 0 and not own
            if not (empty or is_proper(alone, values)):
                break
            last = piece
        return last

    low, high = reach(pieces[:home][::-1]).low, reach(pieces[home + 1 :]).high
    sign_is_moot = name.is_positive or (
        law.density.has(name) and law.density.xreplace({name: -name}) == law.density
    )
    if declared.integer and low.is_finite and not is_proper(alone, {**start, name: float(low)}):
        low += 1
    return Range(max(low, sp.S.Zero) if sign_is_moot else low, high, declared.integer)


def _lone_factors(condition: sp.Expr) -> dict[sp.Expr, list[sp.Expr]]:
    """The factors of a condition that hold one symbol only, by that symbol."""
    found: dict[sp.Expr, list[sp.Expr]] = {}
    for factor in sp.Mul.make_args(sp.together(condition)):
        base = factor.base if factor.is_Pow else factor
        names = base.atoms(sp.Indexed) or base.free_symbols
        if len(names) == 1 and base.free_symbols == next(iter(names)).free_symbols:
            found.setdefault(names.pop(), []).append(base)
    return found


def _likely_ends(law: Distribution, name: sp.Expr, conditions: Sequence[sp.Expr]) -> list[sp.Expr]:
    unknown = sp.Dummy(real=True)
    factors = [factor for condition in conditions for factor in _lone_factors(condition)[name]]
    ends = [
        root
        for f in factors
        for root in ([sp.S.Zero] if f == name else roots(f.xreplace({name: unknown}), unknown))
    ]
    return [end for end in ends if end.is_real] + ([] if law.name else list(_USUAL_ENDS))


def _improper(law: Distribution, values: Values) -> str:
    if law.name or not all(value_of(condition, values) > 0 for condition in law.conditions):
        return "no values of the parameters meet both the law's conditions and the givens"
    where = ", ".join(law.support.facts(law.point)) or "the whole line"
    at = ", ".join(f"{tex(name)} = {value:.3g}" for name, value in values.items())
    mass = total_mass(law, values)
    fault = "is negative or undefined in places" if math.isnan(mass) else f"adds up to {mass:.3g}, not 1,"
    return f"the density {fault} on {where} (with {at}): check its constant, and give its support as a given"
