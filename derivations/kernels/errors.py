"""The two ways in which a kernel says no."""


class KernelError(ValueError):
    """The formula has no numeric kernel."""


class ArgumentError(ValueError, TypeError):
    """A kernel's arguments do not fit its formula: in value or, as for a missing one, in kind."""


class SingularError(ArgumentError):
    """A matrix that the formula inverts has no inverse."""
