"""Reading a Gaussian law of a vector: the observations' own, or the prior on a vector of parameters."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import sympy as sp

from derivations.estimation.models.alphabet import Alphabet, names_in, unsquared
from derivations.estimation.models.record import Distribution, ModelError, Range
from derivations.estimation.models.statements import Statement, Written
from derivations.estimation.notation import Inner, Member, Symmetric, symbol
from derivations.estimation.printing import tex
from derivations.estimation.vectors import names
from derivations.estimation.vectors.record import Spread, VectorModel
from derivations.formula import tree as t
from derivations.formula.latex import to_latex
from derivations.formula.symbols import stem

_POSITIVE = Range(sp.S.Zero)
_COVARIANCES = r"\boldsymbol\Sigma, \boldsymbol\Lambda^{-1} or \sigma^2 \mathbf I"


class Gaussian(NamedTuple):
    """Its covariance is `scale * matrix`."""

    law: Distribution
    mean: sp.MatrixExpr
    scale: sp.Expr
    matrix: sp.MatrixExpr

    @property
    def ranges(self) -> dict[sp.Expr, Range]:
        arrays = (*self.mean.atoms(sp.MatrixSymbol), *self.matrix.atoms(sp.MatrixSymbol))
        return dict.fromkeys(arrays, Range()) | dict.fromkeys(sp.ordered(self.scale.free_symbols), _POSITIVE)


def is_of_a_vector(statement: Statement) -> bool:
    """Whether a Gaussian law is that of a vector: a name is bold, or its covariance is a Σ or an I."""
    if statement.law_of_vector != "normal":
        return False
    letters = [stem(name) for tree in (statement.point, statement.listed[1]) for name in names_in(tree)]
    return any(letter and (letter.font == "bold" or letter.letter in ("Sigma", "I")) for letter in letters)


def read_gaussian(written: Written, wanted: Sequence[str]) -> VectorModel:
    limits, size = names.sample_limits(written), names.dimension(written, "D", "M", "K")
    point = Member(names.bold(names.letter_of(written.model.point)), limits[0], size)
    gaussian = _gaussian(written.model, point, written.counter)
    parameters = names.chosen(list(gaussian.ranges), wanted)
    vector = gaussian.mean if gaussian.mean in parameters else None
    others = tuple(name for name in parameters if name != vector)
    prior = read_prior(written, vector)
    if any(name.is_Matrix for name in others) and (gaussian.scale, gaussian.matrix, prior) != (
        1,
        others[0],
        None,
    ):
        raise ModelError(
            "a matrix is estimated only as the whole covariance, and with no prior: "
            "name the other parameters as those to estimate"
        )
    _refuse_restrictions(written)
    spread = None
    if others in ((gaussian.scale,), (gaussian.matrix,)):
        width = sp.S.One if others[0].is_Matrix else size
        spread = Spread(others[0], width, sp.Integer(vector is not None))
    ranges = gaussian.ranges | (prior.ranges if prior else {})
    return VectorModel(
        gaussian.law, limits, vector, others, ranges, lambda _: True, names.letters_in(written), spread,
        prior and prior.law,
    )  # fmt: skip


def read_prior(written: Written, vector: sp.MatrixSymbol | None) -> Gaussian | None:
    if not written.priors:
        return None
    prior, *more = written.priors
    if more or vector is None or prior.law_of_vector != "normal" or names.bold(prior.point) != tex(vector):
        raise ModelError("this model can have one prior: a Gaussian law on its vector of parameters")
    gaussian = _gaussian(prior, vector, written.counter)
    if vector in gaussian.ranges:
        raise ModelError(f"the law of {tex(vector)} can't depend on {tex(vector)} itself")
    return gaussian


def _gaussian(statement: Statement, point: sp.MatrixExpr, counter: t.Sym) -> Gaussian:
    written_mean, covariance = statement.listed
    if any(counter in part.walk() for part in statement.listed):
        raise ModelError("a Gaussian vector's mean and covariance can't vary with the observation")
    if isinstance(written_mean, t.Mul):
        raise ModelError(
            r"a mean must be a name or 0. Write a regression by rows: y_n \sim N(w^T x_n, \sigma^2)"
        )
    size = point.rows
    is_zero = written_mean in (t.ZERO, t.Sym("0", "bold"))
    mean = sp.ZeroMatrix(size, 1) if is_zero else sp.MatrixSymbol(names.bold(written_mean), size, 1)
    scale, matrix = _covariance(covariance, size, counter)
    offset = point - mean
    volume = 1 if matrix.is_Identity else sp.sqrt(sp.Determinant(matrix.I if matrix.is_Inverse else matrix))
    density = (
        sp.Pow(2 * sp.pi * scale, -size / 2, evaluate=False)
        * (volume if matrix.is_Inverse else 1 / sp.S(volume))
        * sp.exp(-Inner(offset, matrix.I * offset) / (2 * scale))
    )
    latex = rf"\mathcal{{N}}({tex(mean)}, {tex(scale * matrix)})"
    convention = "the second parameter is the covariance"
    law = Distribution(
        point, density, Range(), name="multivariate normal", latex=latex, convention=convention
    )
    return Gaussian(law, mean, scale, matrix)


def _covariance(written: t.Expr, size: sp.Expr, counter: t.Sym) -> tuple[sp.Expr, sp.MatrixExpr]:
    """A positive scalar, times the identity, a named matrix or the inverse of one."""
    *front, last = written.factors if isinstance(written, t.Mul) else (written,)
    inverted = isinstance(last, t.Pow) and last.exponent == t.Neg(t.ONE)
    name = last.children[0] if inverted else last
    letter = stem(name) if isinstance(name, t.Sym | t.Index) else None
    used = [use for factor in front for use in names_in(factor)]
    scale = Alphabet(counter, used, {unsquared(use) for use in used} - set(used)).convert(t.product(*front))
    scale = scale.xreplace({s: symbol(tex(s), positive=True) for s in scale.free_symbols})
    if letter is None or not (letter.font == "bold" or letter.letter[0].isupper()) or not scale.is_positive:
        raise ModelError(
            f"{to_latex(written)} is no covariance that we know: write one such as {_COVARIANCES}"
        )
    matrix = sp.Identity(size) if letter.letter == "I" else Symmetric(names.bold(name), size, size)
    return scale, matrix.I if inverted else matrix


def _refuse_restrictions(written: Written) -> None:
    for fact in names.scalar_facts(written, [written.model.point]):
        if not (isinstance(fact, t.Relation) and (fact.comparison, fact.right) == (">", t.ZERO)) or (
            stem(fact.left) == stem(written.model.listed[0])
        ):
            raise ModelError(f"a Gaussian vector's parameters can't be restricted, as by {to_latex(fact)}")
