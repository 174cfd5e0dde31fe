"""The bridge between our trees and SymPy's. Importing it imports SymPy."""

from derivations.symbolic.conversion.inward import from_sympy, implied_givens
from derivations.symbolic.conversion.outward import to_sympy
from derivations.symbolic.conversion.vocabulary import ConversionError

__all__ = ["ConversionError", "from_sympy", "implied_givens", "to_sympy"]
