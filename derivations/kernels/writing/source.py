"""The text of a kernel: one function for small inputs, and one in blocks for each size that may be large."""

from __future__ import annotations

import ast
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import count
from textwrap import indent

from derivations.formula.tree import Sym
from derivations.kernels.graph import Code, Map, Packed, Take
from derivations.kernels.runtime import TOO_MANY
from derivations.kernels.writing.listing import Listing, name_temporaries
from derivations.kernels.writing.loops import Plan, write_in_blocks
from derivations.kernels.writing.writer import Writer

_IMPORTS = {
    "np": "import numpy as np",
    "special": "from scipy import special",
    "rt": "from derivations.kernels import runtime as rt",
}
_RESERVED = {*_IMPORTS, "kernel", "start", "stop", "abs", "max", "int", "float"}
_PLAIN_NAME = re.compile(r"[A-Za-z]{1,12}(_[A-Za-z0-9]{0,12}){0,3}")


def source_names(names: Mapping[Sym, str]) -> dict[Sym, str]:
    """A symbol keeps its Python name in the source only if that is plain, and means nothing else there."""
    return {
        symbol: name if _PLAIN_NAME.fullmatch(name) and name not in _RESERVED else f"argument{at}"
        for at, (symbol, name) in enumerate(names.items())
    }


def write_source(result: Packed, parameters: Sequence[str], sizes: Collection[str]) -> str:
    """A module that defines `kernel`. The `sizes` are those of its parameters that count something."""
    plans = [Plan(result, Code(size)) for size in sizes]
    arguments = ", ".join(parameters)
    bodies = {"kernel": _direct(result, plans, arguments)}
    bodies |= {_function_name(plan): _in_blocks(plan) for plan in plans if plan}
    # Both sides of a case are computed, and the side that is not chosen may be undefined.
    choices = ("rt.where", "rt.unless_zero")
    discards = any(isinstance(node, Map) and node.function in choices for node in result.walk())
    functions = [_function(name, arguments, body) for name, body in bodies.items()]
    code = "@np.errstate(all='ignore')\n" * discards + "\n\n\n".join(functions)
    imports = [line for module, line in _IMPORTS.items() if re.search(rf"\b{module}\.", code)]
    return "\n\n\n".join(filter(None, ["\n".join(imports), code])) + "\n"


def _function_name(plan: Plan) -> str:
    return f"_in_blocks_of_{plan.size.text}"


def _direct(result: Packed, plans: list[Plan], arguments: str) -> list[str]:
    writer = Writer(Listing(count()))
    for plan in filter(None, plans):
        rivals = [other.size.text for other in plans if other is not plan and other.shapes()]
        condition = " and ".join(_conditions(plan, rivals, writer))
        writer.listing.write(f"if {condition}: return {_function_name(plan)}({arguments})")
    return _returning(writer.array(result).code, result, writer.listing)


def _conditions(plan: Plan, rivals: list[str], writer: Writer) -> Iterator[str]:
    """Blocks pay if an array is large, and the plan's size is the largest."""
    sizes = {" * ".join(sorted(map(writer.length, axes))): None for axes in plan.shapes()}
    limit = 4 * TOO_MANY if plan.is_light else TOO_MANY
    yield "({})".format(" or ".join(f"{size} > {limit}" for size in sizes if not _is_part(size, sizes)))
    yield from (f"{plan.size.text} >= {rival}" for rival in rivals)
    if plan.only_converts:
        yield f"rt.needs_converting({', '.join(plan.only_converts)})"


def _is_part(size: str, sizes: Collection[str]) -> bool:
    return any(other.startswith(f"{size} * ") or other.endswith(f" * {size}") for other in sizes)


def _in_blocks(plan: Plan) -> list[str]:
    serials = count()
    writer = Writer(Listing(serials))
    return _returning(write_in_blocks(plan, writer, serials), plan.result, writer.listing)


def _returning(code: str, result: Packed, listing: Listing) -> list[str]:
    """The caller gets a NumPy scalar, or an array that is no view of an argument."""
    if not result.core:
        code = f"np.float64({code})"
    elif isinstance(result.body, Take) or "broadcast_to" in code:
        code = f"np.array({code})"
    listing.write(f"return {code}")
    return listing.statements()


def _function(name: str, arguments: str, statements: list[str]) -> str:
    body = name_temporaries("\n".join(statements), _temporaries())
    return ast.unparse(ast.parse(f"def {name}({arguments}):\n{indent(body, '    ')}"))


def _temporaries() -> Iterator[str]:
    """No plain name has a digit straight after its letter."""
    return (f"v{serial}" for serial in count(1))
