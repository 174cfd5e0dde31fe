"""Moves a sampled world until it meets its constraints: by construction, by redrawing, or by solving."""

from __future__ import annotations

import contextlib
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from derivations.formula.symbols import stem
from derivations.formula.tree import Density, Derivative, Expr, Logic, Pow, Reduction, Relation, Sym
from derivations.witness.compiler import Trait, evaluate, free_names, profile
from derivations.witness.methods.newton import find_root
from derivations.witness.nodes.algebra import ALLOWED_SIGNS, gaps
from derivations.witness.nodes.folds import over
from derivations.witness.probability.joint import link_key
from derivations.witness.sampling.sampler import Cell, Key
from derivations.witness.scope import Cast, Name, name_of
from derivations.witness.values import UndefinedError, Value, ball, nearest_integer, sign
from derivations.witness.world import World

_REDRAWS = 40
_INTEGER_ROUNDS = 12


class Gap(NamedTuple):
    """One scalar demand: the sign of `size` must be among `allowed`."""

    size: Value
    allowed: tuple[int, ...]

    @property
    def is_met(self) -> bool:
        return sign(self.size) in self.allowed

    @property
    def is_equation(self) -> bool:
        return self.allowed == (0,)


def measure(tree: Expr, world: World) -> list[Gap]:
    if isinstance(tree, Relation) and tree.comparison in ALLOWED_SIGNS and tree.comparison != "!=":
        sizes = gaps(evaluate(tree.left, world), evaluate(tree.right, world))
        return [Gap(size, ALLOWED_SIGNS[tree.comparison]) for size in sizes]
    if isinstance(tree, Logic) and tree.connective == "and":
        return [gap for operand in tree.operands for gap in measure(operand, world)]
    if isinstance(tree, Reduction) and tree.fold == "all":
        return [gap for part in over(tree, world, lambda _: measure(tree.body, world)) for gap in part]
    return [Gap(evaluate(tree, world), (1,))]


def _core(tree: Expr) -> Expr:
    return _core(tree.body) if isinstance(tree, Reduction) and tree.fold == "all" else tree


def _is_equation(tree: Expr) -> bool:
    core = _core(tree)
    if isinstance(core, Logic) and core.connective == "and":
        return any(map(_is_equation, core.operands))
    return isinstance(core, Relation) and core.comparison == "="


def _is_independence(tree: Expr) -> bool:
    """An equation among densities speaks of all their values, so it cannot be solved at one of them."""
    return _is_equation(tree) and all(profile(side).has(Trait.DENSITY) for side in _core(tree).children)


def _flattened(trees: Iterable[Expr], turn: int) -> Iterator[Expr]:
    for tree in trees:
        if isinstance(tree, Logic) and tree.connective == "and":
            yield from _flattened(tree.operands, turn)
        elif isinstance(tree, Logic) and tree.connective == "or":
            yield from _flattened([tree.operands[turn % len(tree.operands)]], turn // len(tree.operands))
        else:
            yield tree


def _subjects(tree: Expr) -> list[Name]:
    """The symbols that an equation is evidently about: one that stands alone, or a derivative's variable."""
    sides = _core(tree).children if isinstance(_core(tree), Relation) else ()
    alone = [side.base if isinstance(side, Pow) else side for side in sides]
    varied = [node.variable for node in tree.walk() if isinstance(node, Derivative)]
    return [name_of(symbol) for part in (*alone, *varied) if (symbol := stem(part))]


class Demands:
    """The constraints of a problem, sorted by the way in which they are met."""

    def __init__(
        self,
        trees: Iterable[Expr],
        cast: Cast,
        turn: int,
        *,
        assigning: bool,
        about: Expr | None = None,
    ) -> None:
        self.cast, self.turn = cast, turn
        self.assigned: dict[Name, Expr] = {}
        self.equations: list[Expr] = []
        self.inequalities: list[Expr] = []
        self.independences: list[Expr] = []
        self._subjects = _subjects(about) if about else []
        for tree in _flattened(trees, turn):
            if _is_independence(tree):
                self.independences.append(tree)
            elif not _is_equation(tree):
                self.inequalities.append(tree)
            elif not (assigning and self._assign(tree)):
                self.equations.append(tree)

    def _assign(self, tree: Expr) -> bool:
        if not isinstance(tree, Relation):
            return False
        for symbol, value in ((tree.left, tree.right), (tree.right, tree.left)):
            if isinstance(symbol, Sym) and (name := name_of(symbol)) not in self.cast.random:
                is_plain = not (self.cast[name].runs_over or self.cast[name].domain.structure == "diagonal")
                if is_plain and name not in self.assigned and not self._depends(value, name):
                    self.assigned[name] = value
                    return True
        return False

    def _depends(self, tree: Expr, name: Name) -> bool:
        if profile(tree).has(Trait.AVERAGED) and name in self.cast.parameters:
            return True
        for used in free_names(tree):
            parts = (*self.cast[used].shape, self.assigned.get(used))
            if used == name or any(part and self._depends(part, name) for part in parts):
                return True
        return False

    def settle(self, world: World, frozen: Collection[Key] = (), *, on_edge: bool = False) -> World | None:
        """A world like this one that meets every demand. `on_edge` asks for one that barely meets one."""
        for tree in self.independences:
            world = _untie(world, tree, self.turn)
        settled: World | None = world
        if self.inequalities:
            settled = _redraw(world, self.inequalities, frozen) or world
        if settled is not None and (self.equations or self.inequalities):
            settled = self._solve(_balance_integers(settled, self.equations, frozen), frozen, on_edge)
        if settled is None or not _meets(settled, [*self.equations, *self.inequalities, *self.independences]):
            return None
        for name in self.assigned:
            # Now, before a derivative or a sum rebinds one of the symbols that it depends on.
            settled[name]
        return settled

    def _solve(self, world: World, frozen: Collection[Key], on_edge: bool) -> World | None:
        targets: dict[int, Value] = {}
        bounds = _all_gaps(world, self.inequalities)
        if on_edge and bounds:
            place = self.turn // 4 % len(bounds)
            closed = 0 in bounds[place].allowed and self.turn % 4 < 2
            targets[place] = 0 if closed else sum(bounds[place].allowed) * 2.0**-14
        for _ in range(3):
            if (found := self._newton(world, targets, frozen)) is None:
                return None
            world = found
            bounds = _all_gaps(world, self.inequalities)
            broken = {
                n: sum(gap.allowed) * world.dice(n).size ** 4
                for n, gap in enumerate(bounds)
                if not gap.is_met
            }
            if not broken:
                return world
            targets |= broken
        return None

    def _newton(self, world: World, targets: Mapping[int, Value], frozen: Collection[Key]) -> World | None:
        def residuals(trial: World) -> list[Value]:
            found = [gap.size for gap in _all_gaps(trial, self.equations) if gap.is_equation]
            bounds = _all_gaps(trial, self.inequalities) if targets else []
            return found + [ball(gap.size) - targets[n] for n, gap in enumerate(bounds) if n in targets]

        def is_root(trial: World) -> bool:
            return all(sign(residual) == 0 for residual in residuals(trial))

        def nudged(keys: list[Key], point: Sequence[Value]) -> list[Value]:
            return residuals(probe.nudged(dict(zip(keys, point, strict=True))))

        probe = world.pinned({}) if self.equations or targets else world
        if is_root(probe):
            return probe
        start = residuals(probe)
        movable = {key: cell for key, cell in probe.cells.items() if key not in frozen and _is_real(cell)}
        for keys in self._unknowns(movable, len(start)):
            point, spans = [movable[key].value for key in keys], [movable[key].span for key in keys]
            root = find_root(partial(nudged, keys), point, start, spans, world.budget)
            if root is not None and is_root(solved := world.pinned(dict(zip(keys, root, strict=True)))):
                return solved
        return None

    def _unknowns(self, movable: Mapping[Key, Cell], count: int) -> Iterator[list[Key]]:
        """What to solve for: first one symbol, since that is cheap, and not always the same one; then all."""
        groups: dict[Name, list[Key]] = {}
        for key, cell in movable.items():
            if cell.role != "weight":
                groups.setdefault(key[0], []).append(key)
        enough = [name for name, keys in groups.items() if len(keys) >= count]
        subjects = [*self._subjects, *(name for tree in self.equations for name in _subjects(tree))]
        evident = [name for name in subjects if name in enough][:1]
        others = [name for name in enough if len(groups[name]) <= 3 * count and name not in evident]
        chosen = evident
        if others and (not evident or self.turn % 3 == 2):
            chosen = [others[self.turn // (3 if evident else 1) % len(others)], *evident]
        yield from (groups[name] for name in chosen)
        if movable and not any(len(groups[name]) == len(movable) for name in chosen):
            yield list(movable)


def _untie(world: World, independence: Expr, turn: int) -> World:
    """Make some variables independent, outright or given others. The fewer, the more general the world."""
    densities = [node for node in independence.walk() if isinstance(node, Density)]
    given = {link_key(name_of(part.variable)): "revealing" for node in densities for part in node.given}
    outcomes = {link_key(name_of(part.variable)): "aloof" for node in densities for part in node.outcomes}
    singles = [{key: link} for links in (given, outcomes) for key, link in links.items()]
    start = turn % len(singles) if singles else 0
    for links in ({}, *singles[start:], *singles[:start], given, outcomes):
        with contextlib.suppress(UndefinedError):
            if _meets(trial := world.pinned(links), [independence]):
                return trial
    return world


def _is_real(cell: Cell) -> bool:
    return not cell.span.discrete and cell.role not in ("count", "dimension")


def _all_gaps(world: World, trees: Sequence[Expr]) -> list[Gap]:
    return [gap for tree in trees for gap in measure(tree, world)]


def _meets(world: World, trees: Sequence[Expr]) -> bool:
    return all(gap.is_met for gap in _all_gaps(world, trees))


def _violation(world: World, trees: Sequence[Expr]) -> float:
    sizes = [abs(float(gap.size)) for gap in _all_gaps(world, trees) if not gap.is_met]
    return sum(2 - 1 / (1 + size) for size in sizes)


def _redraw(world: World, trees: Sequence[Expr], frozen: Collection[Key]) -> World | None:
    """Draw afresh one cell of a broken constraint at a time, and keep what does no harm."""
    worst = _violation(world, trees)
    for attempt in range(_REDRAWS):
        if not worst:
            return world
        broken = [tree for tree in trees if not _meets(world, [tree])]
        probe = world.pinned({})
        measure(broken[attempt % len(broken)], probe)
        cells = [(key, cell) for key, cell in probe.cells.items() if key not in frozen]
        if not cells:
            return None
        key, cell = cells[int(world.dice(attempt).side * len(cells))]
        with contextlib.suppress(UndefinedError):
            trial = world.pinned({key: world.redraw(key, cell, attempt)})
            if (violation := _violation(trial, trees)) <= worst:
                world, worst = trial, violation
    return None if worst else world


def _balance_integers(world: World, equations: Sequence[Expr], frozen: Collection[Key]) -> World:
    """Meet the equations that hold whole numbers only, as far as changing one number at a time can."""
    whole = []
    for tree in equations:
        probe = world.pinned({})
        measure(tree, probe)
        if not any(_is_real(cell) for key, cell in probe.cells.items() if key not in frozen):
            whole.append(tree)
    for attempt in range(_INTEGER_ROUNDS * len(whole)):
        probe = world.pinned({})
        worst = _violation(probe, whole)
        cells = [(key, cell) for key, cell in probe.cells.items() if key not in frozen and cell.span.discrete]
        if not worst or not cells:
            break
        key, cell = cells[-1 - attempt % len(cells)]
        for value in _integer_guesses(probe, whole, key, cell):
            with contextlib.suppress(UndefinedError):
                if (violation := _violation(trial := probe.pinned({key: value}), whole)) < worst:
                    world, worst = trial, violation
    return world


def _integer_guesses(world: World, equations: Sequence[Expr], key: Key, cell: Cell) -> Sequence[Value]:
    if cell.span.values:
        return cell.span.values
    size = next(gap.size for gap in _all_gaps(world, equations) if not gap.is_met)
    move = nearest_integer(size) or 1
    least = 1 if cell.role in ("count", "dimension") else cell.span.whole_ends()[0]
    guesses = [cell.value + change for change in dict.fromkeys((-move, move, -move // 2, move // 2, -1, 1))]
    return [guess if least is None else max(guess, least) for guess in guesses if abs(guess) < 64]
