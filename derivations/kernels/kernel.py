"""A formula as a NumPy function."""

from __future__ import annotations

import inspect
import math
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from derivations.context.problem import Quantity, Setting
from derivations.formula.latex import to_latex
from derivations.formula.names import python_name
from derivations.formula.tree import Derivative, Expr
from derivations.kernels.arguments import signature_of
from derivations.kernels.binding import Binder
from derivations.kernels.counts import with_counts
from derivations.kernels.errors import ArgumentError, KernelError, SingularError
from derivations.kernels.lowering.nodes import GRID, check_computable, lower
from derivations.kernels.stable import stabilise
from derivations.kernels.writing.source import source_names, write_source


class Kernel:
    """Call it with the formula's symbols as keyword arguments. Sizes come from the arrays' lengths.

    Scalars that are given as arrays are broadcast together, and their axes lead the result's.
    """

    def __init__(self, quantity: Quantity) -> None:
        self.quantity = quantity = with_counts(quantity)
        quantity = Quantity(quantity.tree, _widened(quantity))
        check_computable(quantity.tree)
        tree = _differentiated(quantity)
        self.signature = signature_of(quantity)
        self._stable = Quantity(stabilise(tree, quantity.setting), quantity.setting)
        self._bind = Binder(self.signature).bind
        self.source = self._write(())
        """The Python that runs, where no scalar is given as an array."""
        self._functions: dict[tuple[int, ...], Callable[..., Any]] = {(): _define(self.source)}

    def __call__(self, /, *unnamed: object, **arguments: Any) -> Any:
        if unnamed:
            raise ArgumentError(f"pass the arguments by name: {', '.join(self.parameters)}")
        values, gridded = self._bind(arguments)
        try:
            return self._on_grid(values, gridded) if gridded else self._functions[()](*values)
        except np.linalg.LinAlgError:
            matrices = [p.name for p in self.signature.parameters if p.dimensions] or self.parameters
            raise SingularError(
                f"a matrix to invert is singular, for this {' and '.join(matrices)}"
            ) from None

    @property
    def parameters(self) -> tuple[str, ...]:
        """The names of the arguments."""
        return tuple(parameter.name for parameter in self.signature.parameters)

    @property
    def __signature__(self) -> inspect.Signature:
        return inspect.Signature(
            [inspect.Parameter(n, inspect.Parameter.KEYWORD_ONLY) for n in self.parameters]
        )

    def sympy(self) -> Any:
        """The formula as a SymPy expression."""
        from derivations.symbolic.conversion import to_sympy

        return to_sympy(self.quantity.tree, self.quantity.setting)

    def __repr__(self) -> str:
        return f"<kernel({', '.join(self.parameters)}) of {to_latex(self.quantity.tree)}>"

    def _repr_latex_(self) -> str:
        return f"$\\displaystyle {to_latex(self.quantity.tree)}$"

    def __reduce__(self) -> tuple[type[Kernel], tuple[Quantity]]:
        return Kernel, (self.quantity,)

    def _write(self, gridded: tuple[int, ...]) -> str:
        parameters = self.signature.parameters
        measured = [*self.signature.sizes, *([GRID] if gridded else [])]
        names = source_names({p.symbol: p.name for p in parameters} | {s: python_name(s) for s in measured})
        sizes = [*measured, *(p.symbol for p in parameters if p.is_size)]
        result = lower(self._stable, self.signature, names, [parameters[at].symbol for at in gridded])
        return write_source(result, list(names.values()), [names[size] for size in sizes])

    def _on_grid(self, values: list[Any], gridded: tuple[int, ...]) -> Any:
        """The grid is flattened into one more axis of the result."""
        if gridded not in self._functions:
            self._functions[gridded] = _define(self._write(gridded))
        shape = values[gridded[0]].shape
        if len(gridded) > 1 or len(shape) > 1:
            shape = self._flatten(values, gridded)
        result = self._functions[gridded](*values, math.prod(shape))
        return result if len(shape) == 1 else result.reshape(shape + result.shape[1:])

    def _flatten(self, values: list[Any], gridded: tuple[int, ...]) -> tuple[int, ...]:
        try:
            grids = np.broadcast_arrays(*(values[at] for at in gridded))
        except ValueError:
            shapes = " and ".join(f"{self.parameters[at]} of shape {values[at].shape}" for at in gridded)
            raise ArgumentError(f"{shapes} do not broadcast together") from None
        for at, grid in zip(gridded, grids, strict=True):
            values[at] = grid.ravel()
        return tuple(grids[0].shape)


def compile_kernel(quantity: Quantity) -> Kernel:
    """Raises `KernelError` if the quantity cannot be computed from arrays."""
    try:
        return Kernel(quantity)
    except RecursionError:
        raise KernelError("the formula is nested too deeply to compile") from None


def _widened(quantity: Quantity) -> Setting:
    """Ranges that are only implied admit more: a grid may start on an end, and an order may be 0."""
    lengths = {size for parameter in signature_of(quantity).parameters for size in parameter.dimensions}
    variables = dict(quantity.setting.variables)
    for symbol, variable in variables.items():
        domain = variable.domain
        if variable.is_size and domain.low == 1 and not domain.low_open and symbol not in lengths:
            domain = replace(domain, low=Fraction(0))
        elif not variable.declared:
            domain = replace(domain, low_open=False, high_open=False)
        variables[symbol] = replace(variable, domain=domain)
    return replace(quantity.setting, variables=variables)


def _differentiated(quantity: Quantity) -> Expr:
    if not any(isinstance(node, Derivative) for node in quantity.tree.walk()):
        return quantity.tree
    from derivations.symbolic.calculus import CalculusError, differentiate

    try:
        return differentiate(quantity.tree, quantity.setting)
    except CalculusError as error:
        raise KernelError(f"a kernel cannot compute this derivative: {error}") from error


def _define(source: str) -> Callable[..., Any]:
    namespace: dict[str, Any] = {}
    exec(compile(source, "<kernel>", "exec"), namespace)
    function: Callable[..., Any] = namespace["kernel"]
    return function
