"""Reading a scalar law whose parameters hold a product of weights and features, such as w'x_n.

The product is hidden behind that of two scalars, so that the law is read as any other is.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import sympy as sp

from derivations.estimation.compiling import python_name
from derivations.estimation.models.reading import model_of
from derivations.estimation.models.record import Model, ModelError, Range
from derivations.estimation.models.statements import Written
from derivations.estimation.models.trials import Trials
from derivations.estimation.notation import Inner, Member
from derivations.estimation.printing import tex
from derivations.estimation.vectors import names
from derivations.estimation.vectors.gaussian import read_prior
from derivations.estimation.vectors.record import Spread, VectorModel
from derivations.formula import tree as t
from derivations.formula.latex import to_latex
from derivations.formula.symbols import rewrite, stem

_WEIGHT, _FEATURE = t.Sym("w", label="all"), t.Sym("x", label="all")


class Predictor(NamedTuple):
    weights: t.Expr
    features: t.Expr

    @property
    def family(self) -> t.Expr:
        """The x_n of x_n, and the φ of φ(x_n)."""
        return self.features.function if isinstance(self.features, t.Call) else self.features

    def fits(self, written: Written) -> bool:
        """Whether the weights are fixed, and the features are known ones of the same observation."""
        members = [node for node in self.features.walk() if isinstance(node, t.Index)]
        is_own = all((*member.indices, *member.upper) == (written.counter,) for member in members)
        return (
            bool(members)
            and is_own
            and written.model.point not in members
            and written.counter not in self.weights.walk()
        )


def _hide_predictors(tree: t.Expr, counter: t.Sym, found: set[Predictor]) -> t.Expr:
    """Put the stand-ins for each product of two vectors, and add it to `found`."""
    stand_ins = (_WEIGHT, t.Index(_FEATURE, (counter,)))

    def hide(node: t.Expr) -> t.Expr:
        is_inner = isinstance(node, t.Apply) and node.function == "inner"
        if not (is_inner or isinstance(node, t.Mul)):
            return node
        parts = node.children
        for place, (left, right) in enumerate(pairwise(parts)):
            is_transposed = isinstance(left, t.Apply) and left.function == "transpose"
            is_dotted = (
                isinstance(node, t.Mul) and node.dotted and (letter := stem(left)) and letter.font == "bold"
            )
            if is_inner or is_transposed or is_dotted:
                pair = (left.children[0] if is_transposed else left, right)
                found.add(Predictor(*sorted(pair, key=lambda vector: counter in vector.walk())))
                return t.Mul((*parts[:place], *stand_ins, *parts[place + 2 :]))
        return node

    return rewrite(tree, hide)


def has_predictor(written: Written) -> bool:
    found: set[Predictor] = set()
    _hide_predictors(written.model.body, written.counter, found)
    return bool(found)


def read_regression(written: Written, wanted: Sequence[str]) -> VectorModel:
    scalar, predictor = _scalar_model(written)
    limits, size = names.sample_limits(written), names.dimension(written, "D", "M", "K")
    weights = sp.MatrixSymbol(names.bold(predictor.weights), size, 1)
    features = Member(names.bold(names.letter_of(predictor.family)), scalar.index, size)
    inner = Inner(weights, features)
    by_name = {python_name(name): name for name in scalar.ranges}
    weight, feature = (by_name[f"{stand_in.letter}_{stand_in.label}"] for stand_in in (_WEIGHT, _FEATURE))
    if scalar.ranges[weight] != Range() or scalar.ranges[feature] != Range():
        raise ModelError(f"the law must be one for any value of {tex(inner)}: pass that through exp or σ")
    if scalar.restricted or any(map(scalar.bounds_support, scalar.parameters)):
        raise ModelError("beside a vector of weights, no parameter can be restricted, or end the support")
    if scalar.law.density.has(sp.Abs):
        raise ModelError("beside a vector of weights, the density must be smooth: it can't hold a modulus")
    parameters = names.chosen([weights, *(p for p in scalar.parameters if p != weight)], wanted)
    vector = weights if weights in parameters else None
    others = tuple(name for name in parameters if name != weights)
    prior, trials = read_prior(written, vector), Trials(scalar)
    law = replace(
        scalar.law,
        density=scalar.law.density.xreplace({weight: 1, feature: inner}),
        latex=scalar.law.latex.replace(
            to_latex(t.Mul((_WEIGHT, t.Index(_FEATURE, (written.counter,))))), tex(inner)
        ),
    )
    ranges = {name: span for name, span in scalar.ranges.items() if name not in (weight, feature)}
    remark = f"We write ${tex(features)}$ for ${to_latex(predictor.features)}$."
    return VectorModel(
        law, limits, vector, others,
        {weights: Range(), features: Range()} | ranges | (prior.ranges if prior else {}),
        lambda factor: trials.positive(factor.xreplace({inner: weight * feature})),
        names.letters_in(written),
        _spread(scalar, others, size * int(vector is not None)),
        prior and prior.law,
        remark if predictor.family != predictor.features else "",
    )  # fmt: skip


def _scalar_model(written: Written) -> tuple[Model, Predictor]:
    model, counter = written.model, written.counter
    found: set[Predictor] = set()
    hidden = {part: _hide_predictors(part, counter, found) for part in (model.body, *model.listed)}
    predictor = found.pop()
    if found or not predictor.fits(written):
        raise ModelError(
            r"a model can have one product of vectors: of the weights and one observation's features, "
            r"as in y_n \sim N(w^T x_n, 1)"
        )
    vectors = {predictor.weights, predictor.features, names.letter_of(predictor.family)}
    listed = tuple(hidden[part] for part in model.listed if part not in vectors)
    law = model.law and model.law._replace(parameters=listed)
    model = model._replace(body=hidden[model.body], listed=listed if law else (_WEIGHT, *listed), law=law)
    facts = names.scalar_facts(written, [predictor.weights, predictor.family])
    return model_of(written._replace(model=model, priors=[], facts=facts), ()), predictor


def _spread(scalar: Model, others: Sequence[sp.Expr], spent: sp.Expr) -> Spread | None:
    family = scalar.law.family
    if family is None or scalar.law.name not in ("normal", "log-normal") or len(others) != 1:
        return None
    mean, variance = (family.values[name] for name in family.parameters)
    is_plain = not mean.has(*others) and not (variance / others[0]).has(*scalar.parameters)
    return Spread(others[0], sp.S.One, spent) if is_plain else None
