"""Finds usable worlds for a claim: ones that meet its constraints, and in which both sides are defined."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from functools import cached_property

from flint import arb

from derivations.context.problem import Setting
from derivations.formula.budget import Budget
from derivations.formula.symbols import free_symbols
from derivations.formula.tree import Apply, Expr, Integral, Limit, Num, Reduction, Relation, Sym
from derivations.witness.compiler import Trait, free_names, profile
from derivations.witness.constraints import Demands
from derivations.witness.observation import Observation, Status, observe
from derivations.witness.sampling.climate import CLIMATES, climate
from derivations.witness.sampling.sampler import INTEGERS, Key, Weather
from derivations.witness.scope import Cast, Name, name_of
from derivations.witness.values import NotAnIntegerError, UndefinedError, UnsettledError, Value, exact
from derivations.witness.world import World

_ATTEMPTS = 8
_ASSIGNING_ATTEMPTS = 5
_MOST_LANDMARKS = 4


class Inquiry:
    """A claim, under the constraints of its setting and perhaps a premise."""

    def __init__(
        self, claim: Expr, premises: Sequence[Expr], setting: Setting, budget: Budget, seed: int
    ) -> None:
        self.claim, self.premises, self.setting, self.budget, self.seed = (
            claim,
            premises,
            setting,
            budget,
            seed,
        )
        self.narrowed = False
        self.obstacle = ""
        """Why the last world that could not be used was given up."""
        self._cast = Cast(setting)
        self._demands = Demands((), setting, 0, assigning=True)

    @cached_property
    def has_inequality(self) -> bool:
        relations = (node for tree in (self.claim, *self.premises) for node in tree.walk())
        return any(
            isinstance(node, Relation) and node.comparison not in ("=", "approx") for node in relations
        )

    @cached_property
    def _landmarks(self) -> tuple[Value, ...]:
        """Points at which a kink or an equality case may sit."""
        if not (self.has_inequality or profile(self.claim).has(Trait.KINKED)):
            return ()
        nodes = (node for tree in (self.claim, *self.premises) for node in tree.walk())
        printed = list(
            dict.fromkeys(node.value for node in nodes if isinstance(node, Num) and node.value not in (0, 1))
        )
        values = [exact(value) for value in printed[:_MOST_LANDMARKS]]
        return (0, 0, 1, 1, -1, arb(0.5), 2, *values, *(-value for value in values))

    def visit(self, turn: int) -> Observation | None:
        """What the claim comes to in the first usable world of a turn's climate, if there is one."""
        is_mild = profile(self.claim).has(Trait.APPROXIMATE)
        chosen = climate(turn, self._landmarks if turn >= len(CLIMATES) else (), mild=is_mild)
        steering: dict[Name, int] = {}
        for attempt in range(_ATTEMPTS):
            constraints = (*self.premises, *self.setting.constraints)
            about = self.claim if self.premises else None
            assigning = attempt < _ASSIGNING_ATTEMPTS
            self._demands = demands = Demands(
                constraints, self.setting, turn, assigning=assigning, about=about
            )
            seed = (self.seed, turn // 2, attempt)
            weather = Weather(chosen, seed, turn % 2 == 1, dict(steering))
            world = World(self._cast, self.budget, weather, demands.assigned)
            on_edge = turn >= len(CLIMATES) and turn % 2 == 1 and attempt < 2
            try:
                seen = self._observe(world, (), on_edge)
            except UnsettledError as error:
                self.obstacle = str(error)
                return None
            if seen.error is None or self.breaks_declared_range(seen):
                return seen
            self.narrowed |= seen.status is Status.LOPSIDED and not seen.error.pole
            if not seen.world.drawn:
                break
            self._steer(seen.error, steering)
        return None

    def revisit(self, world: World, frozen: Collection[Key]) -> Observation | None:
        """The same for a changed copy of the last world that was visited."""
        try:
            return self._observe(world, frozen, False)
        except UnsettledError:
            return None

    def resume(self, turn: int, world: World) -> None:
        """Go back to the demands under which an earlier world was made."""
        constraints = (*self.premises, *self.setting.constraints)
        about = self.claim if self.premises else None
        self._demands = Demands(constraints, self.setting, turn, assigning=bool(world.assigned), about=about)

    def _observe(self, world: World, frozen: Collection[Key], on_edge: bool) -> Observation:
        self.budget.spend(20)
        try:
            self.obstacle = "no sampled world meets the facts"
            settled = self._demands.settle(world, frozen, on_edge=on_edge)
            if settled is None:
                raise UndefinedError(pole=True)
            self.obstacle = "a side is undefined in every sampled world"
            seen = observe(self.claim, settled, self._demands.settle)
        except UndefinedError as error:
            return Observation(Status.UNDEFINED, world, error=error)
        if seen.status is Status.DIFFERS and (doubt := settled.doubt or self._doubt(settled)):
            raise UnsettledError(doubt)
        return seen

    def _doubt(self, world: World) -> str:
        """A failure proves nothing if the world meets the facts only where they happened to be evaluated."""
        traits = profile(self.claim)
        if world.strays and any(self._sums_densities(node) for node in self.claim.walk()):
            return "the values that a variable can take are not known"
        for tree in (*self.premises, *self.setting.constraints):
            is_pointwise = not profile(tree).has(Trait.AVERAGED | Trait.DENSITY)
            if (
                is_pointwise
                and traits.has(Trait.AVERAGED)
                and any(name in world.cast.random for name in free_names(tree))
            ):
                return "a constraint ties random variables together"
        return ""

    @staticmethod
    def _sums_densities(node: Expr) -> bool:
        if not (isinstance(node, Reduction) and node.fold == "sum" and node.low is not None):
            return False
        values = (
            getattr(part, "value", None) for part in node.body.walk() if type(part).__name__ == "Outcome"
        )
        return any(
            value == node.variable
            or (not hasattr(value, "indices") and value and node.variable in free_symbols(value))
            for value in values
        )

    def breaks_declared_range(self, seen: Observation) -> bool:
        """Whether one side is undefined at a point where the givens promise that the claim holds."""
        error = seen.error
        if seen.status is not Status.LOPSIDED or error is None or error.culprit is None:
            return False
        if error.pole or isinstance(error, NotAnIntegerError) or seen.world.weather.climate.landmarks:
            return False
        if any(isinstance(node, Apply) and node.function == "det" for node in error.culprit.walk()):
            # Everyone writes ln|A| for a matrix whose determinant is only understood to be positive.
            return False
        indices = {node.variable for node in self.claim.walk() if isinstance(node, Reduction) and node.low}
        symbols = [symbol for symbol in free_symbols(error.culprit) if symbol not in indices]
        if not symbols:
            return isinstance(error.culprit, Integral | Reduction | Limit) and not free_symbols(error.culprit)
        return all(seen.world.cast[name_of(symbol)].declared for symbol in symbols)

    def _steer(self, error: UndefinedError, steering: dict[Name, int]) -> None:
        if error.culprit is None:
            return
        names, free = free_names(error.culprit), free_names(self.claim)
        if isinstance(error, NotAnIntegerError):
            steering.update(dict.fromkeys(names, INTEGERS))
            return
        for name in names if not set(names).isdisjoint(free) or error.pole else [*names, *free]:
            variable = self.setting.variables.get(Sym(*name))
            is_size = variable is not None and variable.is_size
            if steering.get(name) != INTEGERS and (is_size if error.pole else not is_size or len(names) == 1):
                steering[name] = steering.get(name, 0) + 1
