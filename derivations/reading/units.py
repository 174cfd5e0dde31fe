r"""Units, as in `60 \text{ min}`. They are not converted, so a chain must keep to the same ones."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from derivations.reading.latex.items import ENDINGS, PREFIXES, VALUES, Item, Items, has, plain, runs
from derivations.reading.latex.vocabulary import joint_of

_BY_DIMENSION = {
    "time": "ns ms s sec second min minute h hr hour day week month yr year",
    "length": "nm mm cm m km meter metre inch ft feet mi mile",
    "mass": "mg g kg gram lb oz",
    "volume": "ml mL L liter litre",
    "data": "bit nat byte B kB KB MB GB TB KiB MiB GiB",
    "angle": "rad radian deg degree",
    "temperature": "K °C °F",
    "frequency": "Hz kHz MHz GHz",
    "energy": "J kJ cal kcal eV kWh",
    "power": "mW W kW MW",
    "pressure": "Pa kPa atm",
    "force": "N kN",
    "voltage": "mV V kV",
    "current": "mA A",
    "amount": "mol mmol",
    "speed": "mph kph",
    "money": "dollar cent euro USD EUR",
    "scale": "percent dozen hundred thousand million billion trillion",
}
_DIMENSIONS = {unit: dimension for dimension, units in _BY_DIMENSION.items() for unit in units.split()}
_MULTIPLES = frozenset({*_BY_DIMENSION["scale"].split(), "deg", "degree"})
"""These stand for a number, so a side without them is in another unit."""
_WORD = re.compile(r"[^\W\d_]+|°[CF]")


def mark_units(formulas: Sequence[list[Item]]) -> None:
    r"""Make each unit one item, in place. `\mathrm{m}` is none on a page that also has it alone."""
    found = [
        (run, *place)
        for formula in formulas
        for run in _measured(formula)
        for place in _places(run, run is formula)
    ]
    if not found:
        return
    within = {item for run, start, end in found for item in run[start:end]}
    everything = (item for formula in formulas for run in _measured(formula) for item in run)
    symbols = {
        item.text for item in everything if item.kind == "name" and item.upright and item not in within
    }
    for run, start, end in reversed(found):
        items = run[start:end]
        if items[0].kind == "name" and items[0].text in symbols:
            continue
        text = " ".join(item.text for item in items if item.kind != "times")
        if _is_temperature(run, start):
            run[start - 1], text = run[start - 1].without_superscript(), "°" + text
        run[start:end] = [Item("unit", text, items[0].start, items[-1].stop, items[0].space)]


def _measured(formula: list[Item]) -> Iterator[list[Item]]:
    """The runs in which a quantity may have a unit."""
    pending = [formula]
    while pending:
        yield (run := pending.pop())
        for item in run:
            if item.parts and item.kind in ("fraction", "group", "root"):
                pending += item.parts


def _places(run: Items, is_outermost: bool) -> Iterator[tuple[int, int]]:
    """Where each unit of a run starts and ends."""
    end = 0
    for start, item in enumerate(run):
        if start <= end or item.kind not in ("name", "text", "function", "operator"):
            continue
        before = run[start - 1]
        if _is_temperature(run, start):
            yield start, (end := start + 1)
        elif _is_known(item) and (_is_number(before) or (item.kind != "name" and before.kind in ENDINGS)):
            end = _end_of_compound(run, start)
            following = run[end : end + 1]
            takes_argument = has(following, *VALUES, *PREFIXES) and not has(following, "number")
            if not takes_argument and run[end - 1].sub is None:
                yield start, end
        elif is_outermost and item.kind == "text" and _is_number(before) and _is_counted(run, start):
            yield start, (end := start + 1)


def _end_of_compound(run: Items, start: int) -> int:
    r"""A unit may have several parts, as `\mathrm{kg\,m/s^2}` has."""
    end = start + 1
    while end < len(run):
        following = end + (run[end].kind == "times" and run[end].text in ("/", "dot"))
        if following == len(run) or not _is_known(run[following]):
            break
        end = following + 1
    return end


def _is_number(item: Item) -> bool:
    if item.kind in ("fraction", "group", "root"):
        return all(not has(run, "name") for part in item.parts for run in runs(part))
    return item.kind == "number"


def _is_known(item: Item) -> bool:
    if item.kind not in ("text", "function", "operator") and not (item.kind == "name" and item.upright):
        return False
    words = _words(item.text)
    return bool(words) and all(word in _DIMENSIONS for word in words) and not item.accents


def _is_counted(run: Items, position: int) -> bool:
    r"""Any word may be the unit of a number, as in `12 \text{ eggs}`, if it ends the term."""
    word, following = run[position].text, run[position + 1 : position + 4]
    if not (word.isalpha() and word.isascii()) or joint_of(word) is not None:
        return False
    if has(following[:1], "plus"):  # which may begin a new statement, after a word such as "gives"
        return has(following[1:2], "number") and has(following[2:], "text")
    return not has(following[:1], *VALUES, *PREFIXES)


def _is_temperature(run: Items, position: int) -> bool:
    before, item = run[position - 1 : position + 1]
    return item.text in ("C", "F") and before.kind == "number" and plain(before.sup or ()) == "compose"


def _words(text: str) -> list[str]:
    return [
        word.removesuffix("s") if len(word) > 3 else word for word in _WORD.findall(text) if word != "per"
    ]


def units_in(items: Items) -> list[Item]:
    return [item for run in _measured([*items]) for item in run if item.kind == "unit"]


def conflict(sides: Sequence[Items]) -> str:
    """Why the numbers on these sides cannot be compared as they stand, if they cannot."""
    by_side = [frozenset(word for unit in units_in(side) for word in _words(unit.text)) for side in sides]
    units = sorted(frozenset().union(*by_side))
    if not units:
        return ""
    kinds = set(by_side) if _MULTIPLES.intersection(units) else set(filter(None, by_side))
    is_uniform = len(kinds) == 1 and len({_DIMENSIONS.get(unit) for unit in units}) == len(units)
    return (
        "" if is_uniform else f"units are not converted, and these sides differ in theirs: {', '.join(units)}"
    )
