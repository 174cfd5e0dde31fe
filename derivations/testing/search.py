"""The hunt for a failing input: benign ones first, since a miss there is the plainer fault."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import islice
from random import Random

import hypothesis
import numpy as np
from hypothesis.errors import NoSuchExample

from derivations.testing.allowance import Precision
from derivations.testing.entries import Regime
from derivations.testing.errors import CannotTest
from derivations.testing.sampling import Recipe, Sampler
from derivations.testing.strategies import recipes, size_choices
from derivations.testing.subject import Subject
from derivations.testing.trial import LONG, Finding, Trial
from derivations.testing.workload import workload

_SHARES: dict[Regime, float] = {"typical": 0.2, "edge": 0.3, "hard": 1}
"""How many examples each regime gets, as a share of Hypothesis's `max_examples`."""
_PANEL = 12
_DOUBLE = Precision.of(np.dtype(float))


class Search:
    def __init__(
        self,
        subject: Subject,
        sampler: Sampler,
        settings: hypothesis.settings,
        seed: int | None,
        precision: Precision | None,
        longest: int,
    ) -> None:
        self._subject, self._sampler, self._reference = subject, sampler, sampler.reference
        self._settings, self._seed, self._longest = settings, seed, longest
        self._stated_precision = precision
        self._trials: dict[Recipe, Trial | None] = {}

    @property
    def trials(self) -> list[Trial]:
        """All that have been made, in order."""
        return [trial for trial in self._trials.values() if trial and trial.finding is not Finding.SKIPPED]

    def failure(self) -> Trial | None:
        """The simplest trial found that shows the plainest fault."""
        found = self._find("typical", self.is_wrong) or self._find("edge", self.is_wrong) or self._find_long()
        found = found or self._find(
            "hard", lambda trial: trial.finding in (Finding.INACCURATE, Finding.WRONG)
        )
        if not self.trials:
            raise CannotTest("found no input that meets the givens and at which the formula is defined")
        return found or next((trial for trial in self.trials if trial.finding is Finding.INACCURATE), None)

    def is_wrong(self, trial: Trial) -> bool:
        """A gross miss is a wrong formula, and so is a slight one that is the rule on typical input."""
        if trial.finding is Finding.WRONG:
            return True
        return trial.example.recipe.regime == "typical" and trial.is_noticeable and self._misses_as_a_rule

    @cached_property
    def panel(self) -> list[Trial]:
        """Typical trials with numbers that are not round, to tell a rule from an accident."""
        choices = [size_choices(self._reference.domain(size), "typical") for size in self._sampler.sizes]
        rng = Random(0)
        drawn = (Recipe("typical", tuple(map(rng.choice, choices)), 3, seed) for seed in range(4 * _PANEL))
        return list(islice(filter(None, map(self._trial, drawn)), _PANEL))

    @cached_property
    def _misses_as_a_rule(self) -> bool:
        return 3 * sum(trial.is_noticeable and not trial.outcome.mishap for trial in self.panel) > len(
            self.panel
        )

    def _trial(self, recipe: Recipe) -> Trial | None:
        if recipe not in self._trials:
            self._trials[recipe] = self._run(recipe)
        return self._trials[recipe]

    def _run(self, recipe: Recipe) -> Trial | None:
        example = self._sampler.example(recipe) if self._is_affordable(recipe.sizes) else None
        if example is None:
            return None
        outcome = self._subject.call(self._reference.named(example.point))
        own = _DOUBLE if outcome.value is None else Precision.of(outcome.value.dtype)
        return Trial(self._reference, example, outcome, self._stated_precision or own)

    def _is_affordable(self, sizes: tuple[int, ...]) -> bool:
        if max(sizes, default=0) <= LONG:
            return True
        lengths = dict(zip(self._sampler.sizes, sizes, strict=True))
        return (
            workload(self._reference.quantity, self._reference.signature, lengths) <= 2 * self._longest + LONG
        )

    def _find(self, regime: Regime, fails: Callable[[Trial], bool]) -> Trial | None:
        settings = hypothesis.settings(
            self._settings,
            max_examples=max(2, round(self._settings.max_examples * _SHARES[regime])),
            phases=[phase for phase in self._settings.phases if phase is not hypothesis.Phase.explain],
            deadline=None,
        )
        digits = min((trial.precision.digits for trial in self.trials), default=_DOUBLE.digits)
        try:
            recipe = hypothesis.find(
                recipes(self._sampler, regime, reach=digits / _DOUBLE.digits),
                lambda recipe: (trial := self._trial(recipe)) is not None and fails(trial),
                settings=settings,
                random=None if self._seed is None else Random(self._seed),
                database_key=repr((self._subject.identity, self._reference.quantity.tree, regime)).encode(),
            )
        except NoSuchExample:
            return None
        return self._trial(recipe)

    def _find_long(self) -> Trial | None:
        for recipe in self._long_recipes():
            if self._is_wrong_at(recipe):
                repeating = recipe._replace(repeating=True)
                return self._trial(self._shortened(repeating if self._is_wrong_at(repeating) else recipe))
        return None

    def _long_recipes(self) -> Iterator[Recipe]:
        """Each size in turn as long as can be afforded, and then all of them at once."""
        domains = [self._reference.domain(size) for size in self._sampler.sizes]
        short = [size_choices(domain, "typical")[0] for domain in domains]
        open_ended = [at for at, domain in enumerate(domains) if domain.high is None and not domain.values]
        for group in [[at] for at in open_ended] + [open_ended] * (len(open_ended) > 1):
            lengths = (self._longest >> halvings for halvings in range(self._longest.bit_length()))
            ladder = (tuple(n if at in group else size for at, size in enumerate(short)) for n in lengths)
            yield Recipe("typical", next(filter(self._is_affordable, ladder)), 3, self._seed or 0)

    def _is_wrong_at(self, recipe: Recipe) -> bool:
        trial = self._trial(recipe)
        return trial is not None and trial.finding is Finding.WRONG

    def _shortened(self, recipe: Recipe) -> Recipe:
        """Bisect for the length at which the fault sets in."""
        longest = max(recipe.sizes)

        def cut(length: int) -> Recipe:
            return recipe._replace(sizes=tuple(length if size == longest else size for size in recipe.sizes))

        return cut(bisect_left(range(longest), True, 1, key=lambda length: self._is_wrong_at(cut(length))))
