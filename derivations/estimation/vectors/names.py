"""The names in a model's written formulas that stand for vectors and matrices."""

from __future__ import annotations

from collections.abc import Collection, Sequence

import sympy as sp

from derivations.estimation.compiling import python_name
from derivations.estimation.models.alphabet import names_in
from derivations.estimation.models.record import ModelError
from derivations.estimation.models.statements import Written
from derivations.estimation.notation import symbol
from derivations.estimation.printing import tex
from derivations.estimation.vectors.record import unused_letter
from derivations.formula import tree as t
from derivations.formula.latex import to_latex
from derivations.formula.symbols import stem


def letter_of(name: t.Expr) -> t.Sym:
    letter = stem(name) if isinstance(name, t.Sym | t.Index) else None
    if letter is None:
        raise ModelError(f"{to_latex(name)} must be the name of a vector or a matrix here")
    return letter


def bold(name: t.Expr) -> str:
    """In LaTeX. Users often leave a vector plain, and the page must not."""
    letter = letter_of(name).but(font="bold")
    return to_latex(name.but(base=letter) if isinstance(name, t.Index) else letter)


def letters_in(written: Written) -> frozenset[str]:
    statements = (written.model, *written.priors)
    trees = [written.counter, *(tree for each in statements for tree in (each.point, *each.listed))]
    return frozenset(node.letter for tree in trees for node in tree.walk() if isinstance(node, t.Sym))


def sample_limits(written: Written) -> tuple[sp.Expr, ...]:
    sizes = [to_latex(written.size)] if written.size else []
    size = unused_letter(letters_in(written), *sizes, "N", "M", "L", integer=True, positive=True)
    return symbol(to_latex(written.counter), integer=True), sp.S.One, size


def dimension(written: Written, *usual: str) -> sp.Symbol:
    """The letter that a given has for the length of the vectors, or else a usual one."""
    sizes = (
        size
        for fact in written.facts
        for node in fact.walk()
        if isinstance(node, t.Space)
        for size in node.sizes
    )
    if named := next((size for size in sizes if isinstance(size, t.Sym)), None):
        return symbol(to_latex(named), integer=True, positive=True)
    taken = letters_in(written) | {tex(sample_limits(written)[2])}
    return unused_letter(taken, *usual, integer=True, positive=True)


def scalar_facts(written: Written, vectors: Collection[t.Expr]) -> list[t.Expr]:
    """The givens that are not about these. Of them, a given may only repeat what the law implies."""
    letters = {letter_of(name).letter for name in vectors}
    found = []
    for fact in written.facts:
        match fact:
            case t.Relation("succ") | t.Relation("in", _, t.Space(_, (_, *_))):
                pass
            case _ if any((letter := stem(name)) and letter.letter in letters for name in names_in(fact)):
                raise ModelError(f"a vector or a matrix can't be restricted, as by {to_latex(fact)}")
            case _:
                found.append(fact)
    return found


def chosen(listed: Sequence[sp.Expr], wanted: Sequence[str]) -> list[sp.Expr]:
    """The parameters that are asked for, by Python name or in LaTeX of any font. By default, all."""
    spellings = {python_name(name).rstrip("_"): name for name in listed}
    keys = [text.rstrip("_") for text in wanted]
    keys = [key if key in spellings else python_name(symbol(key)).rstrip("_") for key in keys]
    for key, text in zip(keys, wanted, strict=True):
        if key not in spellings:
            raise ModelError(
                f"{text} is not a parameter of the model, which has {', '.join(map(tex, listed))}"
            )
    if not listed:
        raise ModelError("the model has no parameter to estimate")
    return [name for key, name in spellings.items() if key in keys or not keys]
