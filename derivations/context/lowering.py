"""From notation to core nodes: constants, special functions, and the ranges of sums and integrals."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from derivations.context.domains import as_tree, is_zero, numeric
from derivations.context.errors import MeaningError
from derivations.context.facts import Bounded, Distributed, Ranged, Sized
from derivations.context.kinds import SCALAR, is_identity
from derivations.context.naming import CALLED, OPAQUE, as_latex, called, run_of
from derivations.context.probability import Probability, support_of
from derivations.context.scope import Notes, Scope
from derivations.formula.functions import WRITTEN_ONLY
from derivations.formula.names import LETTERS
from derivations.formula.symbols import free_symbols, replace, stem, substitute
from derivations.formula.tree import (
    INFINITY,
    ONE,
    ZERO,
    Add,
    Apply,
    At,
    Between,
    Call,
    Conditioned,
    Const,
    Derivative,
    Div,
    Expectation,
    Expr,
    Filled,
    Identity,
    Index,
    Integral,
    Interval,
    Limit,
    Logic,
    Matrix,
    Mul,
    Neg,
    Num,
    Pow,
    Reduction,
    Relation,
    SetOf,
    Space,
    Support,
    Sym,
    apply,
    minus,
    number,
    product,
)

_SPECIAL = {("Gamma", 1): "gamma", ("psi", 1): "digamma", ("zeta", 1): "zeta", ("gamma", 2): "lower_gamma"}
_EITHER_SIGN = Sym("±")
_USUAL_VARIABLES = "xtzyusrv"


class Lowering:
    """Only the shapes are left open: bars, identities and zeros are settled by `fitting`."""

    def __init__(self, scope: Scope, notes: Notes, whole: Expr) -> None:
        self._scope, self._notes, self._whole = scope, notes, whole
        self._probability = Probability(scope, notes, self.lower, whole)
        self._bound: list[Sym] = []
        self._done: dict[tuple[object, ...], tuple[Expr, Expr]] = {}

    def lower(self, tree: Expr) -> Expr:
        key = id(tree), *self._bound
        if known := self._done.get(key):
            return known[1]
        self._notes.spend()
        densities, lowered = self._probability.densities, self._lower_or_hide(tree)
        if not self._bound or densities == self._probability.densities:  # or its binder would miss the support
            self._done[key] = tree, lowered
        return lowered

    def _lower_or_hide(self, tree: Expr) -> Expr:
        try:
            return self._lower(tree)
        except MeaningError as error:
            if not self._scope.on_page or isinstance(
                tree, Relation | Logic | Space | Interval | SetOf | Const
            ):
                raise
            self._notes.doubts.append(str(error))
            return self._opaque(tree)

    def _opaque(self, tree: Expr) -> Expr:
        scalars = (s for s in free_symbols(tree) if s in self._bound and self._scope.kinds.of(s) is SCALAR)
        name = Sym(as_latex(tree), accents=(OPAQUE,))
        arguments = tuple(scalars)
        return Call(called(name), arguments) if arguments else name

    def _lower(self, tree: Expr) -> Expr:
        match tree:
            case Num():
                return tree
            case Sym():
                return self._symbol(tree)
            case Index():
                return self._indexed(tree)
            case Pow(Sym("e") as base, exponent) if self._is_standard(base):
                return Apply("exp", (self.lower(exponent),), span=tree.span)
            case Call():
                return self._probability.call(tree) or self._function(tree)
            case Apply(function) if function in WRITTEN_ONLY:
                return self._written_function(tree)
            case Apply("diag", args) if len(args) > 1:
                return apply("diag", self.lower(Matrix((args,))))
            case Reduction():
                return self._reduction(tree)
            case Integral():
                return self._integral(tree)
            case Between():
                return self._between(tree)
            case Derivative():
                return self._derivative(tree)
            case Limit() | At():
                with self._binding(tree.variable):
                    return tree.map(self.lower)
            case Expectation(over=Expr()):
                return self._probability.averaged_over(tree)
            case Relation("in" | "notin"):
                return self._membership(tree)
            case Relation(comparison) if comparison not in ("=", "!=", "<", "<=", ">", ">=", "approx"):
                raise MeaningError("this relation is not one that we can test", tree.span)
            case Const("dots" | "const") | Space() | Interval() | SetOf() | Conditioned():
                raise MeaningError(f"{as_latex(tree)} has no value that we can compute", tree.span)
        return tree.map(self.lower)

    def _symbol(self, symbol: Sym) -> Expr:
        if symbol.letter in ("e", "pi") and self._is_standard(symbol):
            return Const("e" if symbol.letter == "e" else "pi", span=symbol.span)
        if symbol.letter == "0":
            return ZERO
        if symbol.letter == "1":
            return Filled(ONE, self._notes.unnamed_size(), ONE)
        if is_identity(symbol) and self._has_arrays():
            return Identity(self._notes.unnamed_size())
        return symbol

    def _is_standard(self, symbol: Sym) -> bool:
        facts = self._scope.facts
        declared = any(facts.latest(kind, symbol) for kind in (Bounded, Sized, Distributed))
        plain = symbol == Sym(symbol.letter) and self._scope.kinds.of(symbol) is SCALAR
        return plain and not declared and symbol not in self._bound

    def _has_arrays(self) -> bool:
        return any(self._scope.kinds.of(symbol) is not SCALAR for symbol in free_symbols(self._whole)) or any(
            isinstance(node, Matrix) for node in self._whole.walk()
        )

    def _indexed(self, tree: Index) -> Expr:
        base, scripts = tree.base, tuple(map(self.lower, tree.indices + tree.upper))
        if isinstance(base, Num) or (isinstance(base, Sym) and base.letter in "01"):
            sizes = scripts[0].factors if isinstance(scripts[0], Mul) else scripts
            return Filled(ZERO if is_zero(base) else ONE, sizes[0], sizes[1] if len(sizes) > 1 else ONE)
        if is_identity(base) and len(scripts) == 1 and base not in self._scope.names.letters:
            return Identity(scripts[0].factors[0] if isinstance(scripts[0], Mul) else scripts[0])
        if (
            len(scripts) == 2
            and base in (Sym("delta"), Sym("I"))
            and not self._scope.facts.latest(Sized, base)
        ):
            return apply("indicator", Relation("=", *scripts))
        return Index(base if isinstance(base, Sym) else self.lower(base), scripts, span=tree.span)

    def _function(self, call: Call) -> Expr:
        function, args = call.function, tuple(map(self.lower, call.args + call.given))
        if isinstance(function, Pow) and isinstance(function.exponent, Num):
            return Pow(self.lower(call.but(function=function.base)), function.exponent)
        if not isinstance(function, Sym):
            self._notes.doubts.append(f"nothing is known of {as_latex(function)}")
            function = called(Sym(as_latex(function), accents=(OPAQUE,)))
        elif function.accents == (CALLED,) and not function.font:
            if not function.label and (special := _SPECIAL.get((function.letter, len(args)))):
                return Apply(special, args, span=call.span)
            if function.letter in ("psi", "I") and function.label.strip("()").isdigit() and len(args) == 1:
                order = number(int(function.label.strip("()")))
                return apply("polygamma" if function.letter == "psi" else "bessel_i", order, *args)
        if len(function.letter) > 1 and function.letter not in LETTERS:
            self._notes.doubts.append(f"nothing is known of {as_latex(function)}")
        if any(isinstance(arg, Relation | Logic) for arg in args):
            raise MeaningError(f"{as_latex(call)} has no value that we can compute", call.span)
        return Call(function, args, span=call.span)

    def _written_function(self, tree: Apply) -> Expr:
        if tree.function == "plus_minus":
            self._notes.implied.append(Relation("in", _EITHER_SIGN, SetOf((ONE, Neg(ONE)))))
            return Mul((_EITHER_SIGN, self.lower(tree.args[0])))
        if tree.function not in ("inner", "multinomial"):
            raise MeaningError(f"{as_latex(tree)} has no value that we can compute", tree.span)
        first, *rest = map(self.lower, tree.args)
        if tree.function == "inner":
            return apply("trace", Mul((apply("transpose", first), *rest)))
        return Div(apply("factorial", first), product(*map(_factorials, rest)))

    def _membership(self, tree: Relation) -> Expr:
        item, where = self.lower(tree.left), tree.right
        if run := run_of(where):
            where = Interval(*run, low_open=False, high_open=False)
        match where:
            case Interval(low, high, low_open, high_open):
                above = Relation(">" if low_open else ">=", item, self.lower(low))
                inside = Logic("and", (above, Relation("<" if high_open else "<=", item, self.lower(high))))
            case SetOf(members):
                inside = Logic("or", tuple(Relation("=", item, self.lower(member)) for member in members))
            case Sym(font="cal") | Space() if self._scope.on_page:
                inside = Logic("and", (Relation("=", ONE, ONE),))  # a point is taken to lie in its support
            case _:
                raise MeaningError(f"the set {as_latex(where)} is not known", where.span)
        return inside if tree.comparison == "in" else Logic("not", (inside,))

    @contextmanager
    def _binding(self, variable: Expr) -> Iterator[None]:
        """What a density implies of a bound variable does not outlive it."""
        name, known = stem(variable) or Sym(""), len(self._notes.implied)
        self._bound.append(name)
        try:
            yield
        finally:
            self._bound.pop()
            implied = self._notes.implied
            implied[known:] = [relation for relation in implied[known:] if _outlives(relation, variable)]

    def _reduction(self, tree: Reduction) -> Expr:
        index = tree.variable
        if tree.where is not None and tree.low is None and (pair := self._unbound_partner(tree)):
            return self.lower(Reduction(tree.fold, pair, tree))
        with self._binding(index):
            body, where = self.lower(tree.body), tree.where and self.lower(tree.where)
        law = self._probability.supports.pop(index, None)
        low, high, region = tree.low and self.lower(tree.low), tree.high and self.lower(tree.high), None
        if tree.region is not None and (run := run_of(tree.region)):
            low, high = map(self.lower, run)
        elif isinstance(tree.region, SetOf):
            region = tree.region.map(self.lower)
        elif tree.fold not in ("sum", "product", "row", "stack", "all") and high is None:
            return self._extremum(tree, body, where)
        elif (support := support_of(index, body)) and high in (None, INFINITY):
            low, high, region = None, None, support
        elif law is not None:
            low, high = _clipped(low, high, law.low, law.high)
        elif high is None:
            low, high = self._natural_range(tree, body, low)
        variable, body = self._as_symbol(index, body)
        return Reduction(
            tree.fold, variable, body, low or (high and ONE), high, region, where, span=tree.span
        )

    def _unbound_partner(self, tree: Reduction) -> Sym | None:
        r"""The j of `\sum_{i \neq j}`, unless something else binds it or it is used outside."""
        assert tree.where is not None
        others = [s for s in free_symbols(tree.where) if s != tree.variable and s not in self._bound]
        outside = free_symbols(replace(self._whole, {tree: ZERO}))
        free = [s for s in others if s not in outside and s in free_symbols(tree.body)]
        return free[0] if free and free[0] not in self._scope.names.sizes else None

    def _extremum(self, tree: Reduction, body: Expr, where: Expr | None) -> Expr:
        variable, body = self._as_symbol(tree.variable, body)
        if any(isinstance(node, Index) and variable in node.indices for node in body.walk()):
            return Reduction(tree.fold, variable, body, *self._natural_range(tree, body, None), where=where)
        if tree.region is not None and not isinstance(tree.region, Space):
            where = self._membership(Relation("in", tree.variable, tree.region))
        return Reduction(tree.fold, variable, body, where=where, span=tree.span)

    def _natural_range(self, tree: Reduction, body: Expr, low: Expr | None) -> tuple[Expr, Expr]:
        """A sum without limits runs as far as its families do, or as its index does elsewhere."""
        index = tree.variable
        members = (node for node in body.walk() if isinstance(node, Index) and node.indices == (index,))
        ranged = isinstance(index, Sym) and self._scope.facts.latest(Ranged, index)
        for name in (*([index] if ranged else []), *map(stem, members), stem(index)):
            if name and (ends := self._scope.range_of(name)) and ends[1] != INFINITY:
                if not set(free_symbols(ends[1])) & (self._scope.names.indices - self._scope.names.sizes):
                    return low or self.lower(ends[0]), self.lower(ends[1])
        if tree.region is not None or not any(isinstance(node, Index) for node in body.walk()):
            self._notes.doubts.append(f"the range of {as_latex(index)} is not known")
        return low or ONE, self._notes.unnamed_size()

    def _as_symbol(self, variable: Expr, body: Expr) -> tuple[Sym, Expr]:
        if isinstance(variable, Sym):
            return variable, body
        name = stem(variable.base if isinstance(variable, Pow) else variable)
        dummy = self._notes.dummy("t")
        body = replace(body, {variable: dummy})
        if name is None or (isinstance(variable, Pow) and name in free_symbols(body)):
            raise MeaningError(f"we can't let {as_latex(variable)} run", variable.span)
        return dummy, body

    def _integral(self, tree: Integral) -> Expr:
        if isinstance(tree.variable, Add | Mul | Div | Neg | Apply):
            variable = self._variable_in(tree.variable, tree)
            slope = Derivative(tree.variable, variable)
            return self.lower(tree.but(variable=variable, body=Mul((tree.body, slope))))
        with self._binding(tree.variable):
            body = self.lower(tree.body)
        law = self._probability.supports.pop(tree.variable, None)
        ends = tree.region.children if isinstance(tree.region, Interval) else (tree.low, tree.high)
        low, high = (end and self.lower(_plainly_infinite(end)) for end in ends)
        whole = low in (None, Neg(INFINITY)) and high in (None, INFINITY)
        support = support_of(tree.variable, body)
        if whole and support is None and law is None and _has_unknown_function(body, tree.variable):
            support = Support(self._scope.variable_of(stem(tree.variable) or Sym("x")))
            self._notes.doubts.append("the integrand is not known")
        variable, body = self._as_symbol(tree.variable, body)
        if support and (whole or (low == ZERO and high == INFINITY)):
            return Reduction("sum", variable, body, region=support, span=tree.span)
        if support:
            raise MeaningError("the density under this integral is not known", tree.span)
        if law is not None:
            low, high = _clipped(low, high, law.low, law.high)
            if law.law.discrete:
                return Reduction("sum", variable, body, low, high, span=tree.span)
        elif low is None or high is None:
            low, high = self._whole_range(tree)
        if self._scope.on_page and low == Neg(INFINITY) and _needs_positive(body, variable):
            low = ZERO  # the density is understood to be zero outside its support
        return Integral(variable, body, low, high, span=tree.span)

    def _whole_range(self, tree: Integral) -> tuple[Expr, Expr]:
        name = stem(tree.variable)
        domains = [fact.domain for fact in self._scope.facts.find(Bounded, name)]
        low = next((as_tree(d.low) for d in domains if d.low is not None), Neg(INFINITY))
        high = next((as_tree(d.high) for d in domains if d.high is not None), INFINITY)
        if isinstance(tree.region, Space) and tree.region.sign:
            return ZERO, INFINITY
        if not isinstance(tree.region, Space) and (tree.region or self._scope.on_page):
            self._notes.doubts.append(f"the range of {as_latex(tree.variable)} is not stated")
        return low, high

    def _between(self, tree: Between) -> Expr:
        variable = stem(tree.variable) or self._variable_in(tree.body, tree)
        with self._binding(variable):
            body = self.lower(tree.body)

        def at(end: Expr, side: int) -> Expr:
            singular = end == ZERO and any(isinstance(n, Apply) and n.function == "log" for n in body.walk())
            if INFINITY in (end, *end.children) or singular:
                return Limit(variable, body, end, side if singular else 0)
            return substitute(body, {variable: end})

        return minus(at(self.lower(_plainly_infinite(tree.high)), -1), at(self.lower(_plainly_infinite(tree.low)), 1))

    def _variable_in(self, part: Expr, tree: Between | Integral) -> Sym:
        """The symbol of `part` that runs between the limits."""
        inside = [symbol for symbol in free_symbols(part) if CALLED not in symbol.accents]
        integrated = [node.variable for node in self._whole.walk() if isinstance(node, Integral)]
        ends = {symbol for end in (tree.low, tree.high) if end for symbol in free_symbols(end)}
        usual = [s for letter in _USUAL_VARIABLES for s in inside if s == Sym(letter) and s not in ends]
        candidates = [s for s in inside if s in integrated] or usual or [s for s in inside if s not in ends]
        if not candidates:
            raise MeaningError("it is not clear which variable takes these limits", tree.span)
        return candidates[0]

    def _derivative(self, tree: Derivative) -> Expr:
        variable = tree.variable
        assert variable is not None
        core = (
            variable.args[0] if isinstance(variable, Apply) and variable.function == "transpose" else variable
        )
        names = [core] if stem(core) else list(free_symbols(core))
        if len(names) != 1:
            raise MeaningError(f"we can't differentiate by {as_latex(variable)}", variable.span)
        self._bound.append(stem(names[0]) or Sym(""))
        try:
            body, by = self.lower(tree.body), self.lower(variable)
        finally:
            self._bound.pop()
        is_side = any(tree is side for side in self._whole.children)
        if is_side and stem(names[0]) not in free_symbols(body) and free_symbols(body):
            self._notes.doubts.append(
                f"it is not known how {as_latex(tree.body)} depends on {as_latex(variable)}"
            )
        if stem(core):
            return Derivative(body, by, span=tree.span)
        return Div(Derivative(body, names[0]), Derivative(by, names[0]), span=tree.span)


def _plainly_infinite(end: Expr) -> Expr:
    r"""A limit such as `(-\infty - \mu) / \sigma`, whose scale is positive."""
    match end:
        case Div(inner) if INFINITY in inner.walk():
            return _plainly_infinite(inner)
        case Add(parts) | Mul(parts) if infinite := [part for part in parts if INFINITY in part.walk()]:
            return _plainly_infinite(infinite[0])
    return end


def _needs_positive(body: Expr, variable: Sym) -> bool:
    logs = (node.args[0] for node in body.walk() if isinstance(node, Apply) and node.function in ("log", "sqrt"))
    bases = (node.base for node in body.walk() if isinstance(node, Pow) and numeric(node.exponent) is None)
    return any(variable in (part, *part.children) and not isinstance(part, Add | Pow) for part in (*logs, *bases))


def _outlives(relation: Expr, variable: Expr) -> bool:
    """`x_n > 0` says something of the whole family, but `t > 0` nothing once t is bound."""
    name = stem(variable)
    if name not in free_symbols(relation):
        return True
    subject = relation.children[0]
    return (
        isinstance(subject, Index) and subject.base != name and name not in free_symbols(relation.children[1])
    )


def _clipped(low: Expr | None, high: Expr | None, first: Expr, last: Expr) -> tuple[Expr, Expr]:
    """A density is zero outside its support."""
    return first if low is None or low == Neg(
        INFINITY
    ) else low, last if high is None or high == INFINITY else high


def _has_unknown_function(body: Expr, variable: Expr) -> bool:
    return any(isinstance(node, Call) and stem(variable) in free_symbols(node) for node in body.walk())


def _factorials(counts: Expr) -> Expr:
    if isinstance(counts, Matrix):
        return product(*map(_factorials, counts.children))
    if isinstance(counts, Reduction) and counts.fold == "row":
        return counts.but(fold="product", body=apply("factorial", counts.body))
    return apply("factorial", counts)
