"""Check LaTeX derivations, derive estimators, and test numeric code against formulas."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from derivations.api import Report, Verdict, Worked, check, check_file, derive, kernel, show
else:

    def __getattr__(name: str) -> object:
        """Load the rest on first use, so that the command line and the pytest plugin start at once."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module("derivations.api"), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})


__all__ = ["Report", "Verdict", "Worked", "check", "check_file", "derive", "kernel", "show"]
