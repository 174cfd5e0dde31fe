"""Work is counted, not timed, so that a verdict does not depend on the machine's load."""


class OutOfBudgetError(Exception):
    """The step has had its share of work."""


class Budget:
    """A stock of work. One unit is about a microsecond: the arithmetic of one node on small numbers."""

    __slots__ = ("left",)

    def __init__(self, units: int) -> None:
        self.left = units

    def spend(self, units: int = 1) -> None:
        """Call this before the work, so that a huge job is refused rather than begun."""
        self.left -= units
        if self.left < 0:
            raise OutOfBudgetError


class Abandoned(BaseException):
    """Raised into a step from outside, as by a timeout. No judge's `except Exception` can swallow it."""
