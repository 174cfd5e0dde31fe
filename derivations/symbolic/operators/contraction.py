"""Rewriting part of a multiple sum, as A A^-1 = I does in the middle of a longer product."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import product
from typing import NamedTuple

from derivations.symbolic.algebra.polynomial import ONE, Atom, Monomial, Poly, monomial, term
from derivations.symbolic.algebra.steps import within
from derivations.symbolic.algebra.substitution import Substitution
from derivations.symbolic.algebra.symbols import Symbol
from derivations.symbolic.algebra.workspace import spend

Binding = dict[Atom, Poly]


class Rule(NamedTuple):
    """For all `outer`, the sum of `pattern` over `inner` is `value`."""

    outer: tuple[Symbol, ...]
    inner: tuple[Symbol, ...]
    pattern: Monomial
    value: Callable[..., Poly]


def contracted(
    indices: list[Symbol], factors: Monomial, rules: Iterable[Rule]
) -> tuple[list[Symbol], Poly] | None:
    """The indices and the summand that are left by the first rule that applies."""
    for rule in rules:
        if len(rule.inner) <= len(indices):
            wanted = [piece for piece, _ in rule.pattern]
            for binding in _matches(rule, wanted, [piece for piece, _ in factors], {}):
                if found := _applied(rule, binding, indices, factors):
                    return found
    return None


def _matches(rule: Rule, wanted: list[Atom], atoms: Sequence[Atom], binding: Binding) -> Iterator[Binding]:
    """Guesses at the rule's indices. `_applied` checks them."""
    unknown = {*rule.outer, *rule.inner}.difference(binding)
    if not unknown:
        yield binding
        return
    telling = [atom for atom in wanted if any(arg.atom in unknown for arg in atom.args)]
    if not telling:
        yield from _guesses(sorted(unknown), atoms, binding)
        return
    model = max(telling, key=lambda atom: len(atom.free.intersection(binding)))
    for atom in atoms:
        if type(atom) is type(model) and atom.head == model.head and len(atom.args) == len(model.args):
            spend(10)
            swapped = (*atom.args[:-2], *atom.args[:-3:-1])
            for args in (atom.args,) if atom.ordered else (atom.args, swapped):
                if (longer := _bound(model.args, args, unknown, binding)) is not None:
                    yield from _matches(rule, wanted, atoms, longer)


def _guesses(unknown: list[Symbol], atoms: Sequence[Atom], binding: Binding) -> Iterator[Binding]:
    """For indices that only occur deep inside atoms, as the n of f(x_n) does."""
    symbols = sorted(frozenset().union(*(atom.free for atom in atoms)))
    fitting = [[s.to() for s in symbols if s.bounds() == index.bounds()] for index in unknown]
    return (binding | dict(zip(unknown, values, strict=True)) for values in product(*fitting))


def _bound(
    models: Sequence[Poly], args: Sequence[Poly], unknown: set[Symbol], known: Binding
) -> Binding | None:
    binding = dict(known)
    for model, arg in zip(models, args, strict=True):
        symbol = model.atom
        if symbol is not None and (symbol in unknown or symbol in binding):
            if binding.setdefault(symbol, arg) != arg:
                return None
        elif model != arg and model.free.isdisjoint([*unknown, *binding]):
            return None
    return binding


def _applied(
    rule: Rule, binding: Binding, indices: list[Symbol], factors: Monomial
) -> tuple[list[Symbol], Poly] | None:
    used = [binding[symbol].atom for symbol in rule.inner]
    for symbol, index in zip(rule.inner, used, strict=True):
        if index not in indices or used.count(index) > 1 or index.bounds() != symbol.bounds():
            return None
    matched = Substitution(binding)(term(rule.pattern))
    if len(matched.terms) != 1:
        return None
    [(taken, weight)] = matched.terms.items()
    exponents = dict(factors)
    for atom, exponent in taken:
        if exponents.get(atom, 0) / exponent < 1:
            return None
        exponents[atom] -= exponent
    rest, outer = monomial(exponents), [binding[symbol] for symbol in rule.outer]
    constants = term(rule.pattern).free.difference(binding)
    if not constants.union(rest.free, *(value.free for value in outer)).isdisjoint(used):
        return None
    if any(within(binding[symbol], symbol.range) != ONE for symbol in rule.outer):
        return None
    return [index for index in indices if index not in used], rest * rule.value(*outer) / weight
