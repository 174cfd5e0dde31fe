r"""LaTeX as MathML, which browsers typeset with no script, font or network.

latex2mathml passes `\text` and `\href` through as they are. So we take its tree, not its string, and
write that out ourselves: all text escaped, and only the attributes that affect layout.
"""

from __future__ import annotations

import re
import unicodedata
from html import escape, unescape
from itertools import zip_longest
from xml.etree.ElementTree import Element

from latex2mathml.converter import convert_to_element

from derivations.reporting.printable import printable

LONGEST = 20_000

_ATTRIBUTES = frozenset({
    "accent", "accentunder", "columnalign", "columnlines", "columnspacing", "depth", "display",
    "displaystyle", "fence", "form", "height", "largeop", "linethickness", "lspace", "mathvariant",
    "maxsize", "minsize", "movablelimits", "notation", "rowlines", "rowspacing", "rspace", "scriptlevel",
    "separator", "stretchy", "voffset", "width",
})  # fmt: skip
_LIMITS = {"msub": "munder", "msubsup": "munderover"}
_LARGE = frozenset({"∑", "∏", "lim", "max", "min", "sup", "inf"})
_OPERATORS = {"~": "∼", r"\arg": "arg"}
_FUNCTION = re.compile("[a-zA-Z]{2,}")
_ENTITY = re.compile(r"&#x[0-9A-Fa-f]+;")
_DEFINES_MACRO = re.compile(r"\\(?:[egx]?def|let|(?:re)?new(?:command|environment))(?![a-zA-Z])")


def typeset(latex: str, *, display: bool = False) -> str:
    """A `<math>` element that is safe in any page. What cannot be typeset is shown as its source."""
    if len(latex) > LONGEST or _DEFINES_MACRO.search(latex):  # A macro can expand without bound.
        return verbatim(latex)
    try:
        return _markup(_mend(convert_to_element(latex, display="block" if display else "inline")))
    except Exception:  # The library has a dozen errors with no common base, and lets others through.
        return verbatim(latex)


def verbatim(text: str) -> str:
    return f"<code>{escape(printable(text))}</code>"


def _mend(element: Element) -> Element:
    """Browsers know only MathML Core, and need some things spelt out that the library leaves to them."""
    text = element.text = _ENTITY.sub(lambda entity: unescape(entity[0]), element.text or "")
    children = [*map(_mend, element)]
    if element.tag in ("mrow", "mstyle", "mtd"):
        for child, following in zip_longest(children, children[1:]):
            _space(child, following)
    if element.tag in _LIMITS and len(element) and element[0].text in _LARGE:
        element.tag = _LIMITS[element.tag]
        element[0].set("movablelimits", "true")
    elif element.tag == "mover" and len(element) and element[-1].text == "¯":
        element[-1].text = "‾"
    elif element.tag == "msup" and len(element) and set(element[-1].text or " ") == {"′"}:
        element.tag = "mrow"  # The glyph is raised already.
    elif element.tag == "mi" and text in _OPERATORS:
        element.tag, element.text = "mo", _OPERATORS[text]
    elif element.get("mathvariant", "").startswith("bold"):
        element.text = "".join(_bold(letter, element.attrib["mathvariant"]) for letter in text)
    elif element.tag == "mi" and "Α" <= text <= "Ω":
        element.set("mathvariant", "normal")
    return element


def _space(element: Element, following: Element | None) -> None:
    """Set a function's name, such as ln, apart from its neighbours, though not from its bracket."""
    name = element[0] if element.tag.startswith(("msu", "munder")) and len(element) else element
    if name.tag in ("mi", "mo") and _FUNCTION.fullmatch(name.text or ""):
        bracketed = following is None or following.text in ("(", "[")
        name.tag = "mo"
        name.attrib.update(lspace="0.17em", rspace="0" if bracketed else "0.17em")


def _bold(letter: str, variant: str) -> str:
    """Unicode has a bold twin of each Latin and Greek letter, and of each digit."""
    name = re.sub("LATIN |GREEK |LETTER |LUNATE ", "", unicodedata.name(letter, ""))
    slant = "ITALIC " if "italic" in variant and name.startswith(("SMALL", "PHI", "EPSILON", "THETA")) else ""
    try:
        return unicodedata.lookup(f"MATHEMATICAL BOLD {slant}{name}")
    except KeyError:
        return letter


def _markup(element: Element) -> str:
    kept = (f' {name}="{escape(value)}"' for name, value in element.items() if name in _ATTRIBUTES)
    inside = escape(printable(element.text or "")) + "".join(map(_markup, element))
    return f"<{element.tag}{''.join(kept)}>{inside}</{element.tag}>"
