"""The three passes from a named tree to a core tree."""

from __future__ import annotations

from derivations.context.expansion import Expander, Hold, hold_nothing
from derivations.context.fitting import Fitter
from derivations.context.lowering import Lowering
from derivations.context.scope import Notes, Scope
from derivations.formula.tree import Expr


class Translation:
    """All the trees of one problem go through one translation, so that they share their sizes."""

    def __init__(self, scope: Scope, hold: Hold = hold_nothing) -> None:
        self.scope, self.notes = scope, Notes()
        self._expander = Expander(scope, self.notes, hold)
        self.fitter = Fitter(scope, self.notes)

    def lowered(self, tree: Expr) -> Expr:
        expanded = self._expander.expand(tree)
        return Lowering(self.scope, self.notes, expanded).lower(expanded)

    def core(self, tree: Expr) -> Expr:
        return self.fitter.fit(self.lowered(tree))
