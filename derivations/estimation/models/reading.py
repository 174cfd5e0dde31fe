"""Reading a model, its givens and its priors."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import sympy as sp

from derivations.context.laws import law_call
from derivations.context.standalone import written_trees
from derivations.estimation.compiling import python_name
from derivations.estimation.models.alphabet import Alphabet, names_in, unsquared
from derivations.estimation.models.bounds import Bounds
from derivations.estimation.models.ranges import settled
from derivations.estimation.models.record import Distribution, Family, Model, ModelError, Range
from derivations.estimation.notation import symbol
from derivations.estimation.printing import tex
from derivations.formula import symbols
from derivations.formula.latex import to_latex
from derivations.formula.tree import (
    ONE,
    Call,
    Conditioned,
    Expr,
    Index,
    Matrix,
    Reduction,
    Relation,
    SetOf,
    Sym,
)
from derivations.reading.formulas import read_expression, read_formulas

_EXAMPLES = (
    r"write a named law, as in x_n \sim \mathrm{Poisson}(\lambda), or a density, as in p(x \mid \theta) = ..."
)


class _Statement(NamedTuple):
    """A model or a prior as written: a named law, or else a density with the parameters that it lists."""

    point: Expr
    body: Expr
    listed: tuple[Expr, ...]
    named: bool


def read_model(source: str, given: Sequence[str], estimate: Sequence[str], priors: Sequence[str]) -> Model:
    groups = [
        [t for s in statements for t in written_trees(s)]
        for statements in read_formulas([source, *priors, *given])
    ]
    if not all(groups):
        raise ModelError(f"a formula is empty: {_EXAMPLES}")
    heads = [group[0] for group in groups[: 1 + len(priors)]]
    facts = [tree for place, group in enumerate(groups) for tree in group[place <= len(priors) :]]
    heads += [fact for fact in facts if _is_law(fact)]
    definitions = {f.left: f.right for f in facts if isinstance(f, Relation) and _is_definition(f)}
    facts = [f for f in facts if not (_is_law(f) or (isinstance(f, Relation) and _is_definition(f)))]
    statement, *beliefs = (_statement(_expanded(head, definitions)) for head in heads)
    point, index, size, facts = _sample(statement, [_expanded(fact, definitions) for fact in facts])

    wanted = [name for text in estimate for name in text.split(",")]
    alphabet = _alphabet(index, statement, beliefs, wanted)
    alphabet.aliases |= dict.fromkeys((point, symbols.stem(point) or point), alphabet.member(point))
    bounds = Bounds()
    for fact in facts:
        bounds.read(fact, alphabet)
    law = _distribution(statement._replace(point=point), alphabet, bounds)
    laws = tuple(_distribution(belief, alphabet, bounds) for belief in beliefs)
    listed = [alphabet.name(name) for part in statement.listed for name in names_in(part)]
    draft = Model(law, alphabet.index, alphabet.index, (), _declared(law, laws, listed, bounds), priors=laws)
    size_name = draft.unused(*([to_latex(size)] if size else []), "N", "M", "K", integer=True, positive=True)
    parameters = _parameters(draft, [] if statement.named else listed, wanted)
    return settled(replace(draft, size=size_name, parameters=parameters), bounds)


def _is_law(tree: Expr) -> bool:
    return isinstance(tree, Relation) and tree.comparison == "sim" and law_call(tree.right) is not None


def _is_definition(relation: Relation) -> bool:
    return (
        relation.comparison == "="
        and list(names_in(relation.left)) == [relation.left]
        and not isinstance(relation.right, Matrix)
    )


def _expanded(tree: Expr, definitions: dict[Expr, Expr]) -> Expr:
    for _ in definitions:
        tree = symbols.replace(tree, definitions)
    return tree


def _statement(tree: Expr) -> _Statement:
    match tree:
        case Relation("sim", left, right):
            if (call := law_call(right)) is None:
                raise ModelError(
                    f"{to_latex(right)} is not a law that we know, with that many parameters: type its density"
                )
            return _Statement(
                left.value if isinstance(left, Conditioned) else left, right, call.parameters, True
            )
        case Relation("=" | "propto", Call(function, (point, *rest), given), density):
            scripts = function.indices if isinstance(function, Index) else ()
            listed = (*rest, *given, *(s for s in scripts if s in set(names_in(density)) - {point}))
            return _Statement(point.right if isinstance(point, Relation) else point, density, listed, False)
    raise ModelError(f"{to_latex(tree)} is not a model: {_EXAMPLES}")


def _sample(statement: _Statement, facts: list[Expr]) -> tuple[Expr, Sym, Expr | None, list[Expr]]:
    """A typical observation, its index, the sample's size if that is named, and the other facts."""
    point, size = statement.point, None
    match point:
        case Matrix(((Reduction("row", _, member, _, high),),)):
            point, size = member, high
    used = {node for tree in (statement.body, *facts) for node in tree.walk()}
    scripts = (*point.indices, *point.upper) if isinstance(point, Index) else ()
    index = (
        scripts[0]
        if scripts
        else next(Sym(name) for name in "nijkl" if Sym(name) not in used or _is_index(Sym(name), used))
    )
    if not isinstance(index, Sym):
        raise ModelError(f"{to_latex(point)} is one observation: give it an index, as in x_n")
    for fact in facts:
        match fact:
            case Relation(
                _, left, Matrix(((Reduction(low=low, high=high),),)) | SetOf((Reduction(low=low, high=high),))
            ) if left == index:
                size = high if low == ONE else None
    others = [fact for fact in facts if index not in names_in(fact)]
    return point, index, size if isinstance(size, Sym) else None, others


def _is_index(letter: Sym, nodes: set[Expr]) -> bool:
    return any(isinstance(node, Index) and letter in node.indices for node in nodes)


def _alphabet(
    index: Sym, statement: _Statement, beliefs: Sequence[_Statement], wanted: Sequence[str]
) -> Alphabet:
    declared = [name for s in (statement, *beliefs) for part in s.listed for name in names_in(part)]
    declared = [name for name in declared if name != Sym("e")]
    chosen = [belief.point for belief in beliefs] + [
        read_expression(name) for name in wanted if not name.strip().isidentifier() or len(name.strip()) == 1
    ]
    squared = {unsquared(name) for name in declared if unsquared(name) not in declared}
    squared |= {unsquared(name) for name in chosen if name != unsquared(name)}
    return Alphabet(index, declared, squared - set(chosen))


def _distribution(statement: _Statement, alphabet: Alphabet, bounds: Bounds) -> Distribution:
    point = alphabet.name(statement.point)
    if not statement.named:
        density = bounds.restrict(alphabet.convert(statement.body))
        return Distribution(point, density, bounds.range_of(point))
    call = law_call(statement.body)
    assert call is not None
    law, template, needs = call.law(scalar=True), Alphabet(Sym("")), Bounds()
    if law.point != "scalar":
        raise ModelError(
            f"the {law.name} law is that of a {law.point}, and only scalar models can be derived"
        )
    names = [template.name(read_expression(name)) for name in (*law.parameters.split(","), "x")]
    values = dict(zip(names, (*map(alphabet.convert, call.parameters), point), strict=True))
    density, low, high = (
        template.convert(read_expression(text)) for text in (law.density, law.low, law.high)
    )
    for requirement in law.requires:
        needs.read(read_expression(requirement), template)
    bounds.integers |= {name.xreplace(values) for name in needs.integers}
    conditions = tuple(margin.xreplace(values) + (0 if strict else 1) for margin, strict in needs.margins)
    family = Family(density, tuple(p for p in names[:-1] if p not in (low, high, *needs.integers)), values)
    support = Range(low.xreplace(values), high.xreplace(values), law.discrete)
    return Distribution(
        point,
        density.xreplace(values),
        support,
        conditions,
        law.name,
        to_latex(statement.body),
        law.convention,
        family,
    )


def _declared(
    law: Distribution, priors: Sequence[Distribution], listed: Sequence[sp.Expr], bounds: Bounds
) -> dict[sp.Expr, Range]:
    """Every symbol but the observation, those listed first, with the range that the givens declare."""
    parts = sp.Tuple(*(part for each in (law, *priors) for part in (each.density, *each.support[:2])))
    members = parts.atoms(sp.Indexed)
    found = members | parts.xreplace(dict.fromkeys(members, sp.Dummy())).free_symbols
    found = {name for name in found if name != law.point and not name.is_Dummy}
    names = dict.fromkeys([*(name for name in listed if name in found), *sp.ordered(found)])
    return {name: bounds.range_of(name, numeric=True) for name in names}


def _parameters(model: Model, listed: Sequence[sp.Expr], wanted: Sequence[str]) -> tuple[sp.Symbol, ...]:
    """By default all that the model lists, but for counts such as a binomial's number of trials."""
    law = model.law
    present = [
        name for name in model.ranges if name.is_Symbol and sp.Tuple(law.density, *law.support[:2]).has(name)
    ]
    spellings = {python_name(name).rstrip("_"): name for name in present}
    chosen = []
    for text in wanted:
        plain = text.strip().rstrip("_")
        name = spellings.get(plain) or spellings.get(python_name(symbol(text.strip())).rstrip("_"))
        if name is None:
            raise ModelError(
                f"{text.strip()} is not a parameter of the model, which has {', '.join(map(tex, present)) or 'none'}"
            )
        chosen.append(name)
    chosen = chosen or [
        name for name in present if (name in listed or not listed) and not model.ranges[name].integer
    ]
    if not chosen:
        raise ModelError("the model has no parameter to estimate")
    for prior in model.priors:
        if prior.point not in chosen:
            raise ModelError(f"there is a prior on {tex(prior.point)}, which is not a parameter to estimate")
        if sum(other.point == prior.point for other in model.priors) > 1:
            raise ModelError(f"there are two priors on {tex(prior.point)}")
    return tuple(name for name in present if name in chosen)
