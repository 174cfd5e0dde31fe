"""From core trees to normal forms. Each module registers the nodes that it gives a meaning to."""

from derivations.symbolic.translation import analysis, arithmetic, chance, functions, reductions
from derivations.symbolic.translation.scope import Scope

__all__ = ["Scope", "analysis", "arithmetic", "chance", "functions", "reductions"]
