r"""LaTeX as MathML, which browsers typeset with no script, font or network.

latex2mathml passes `\text` and `\href` through as they are. So we take its tree, not its string, and
write that out ourselves: all text escaped, and only the attributes that affect layout.
"""

from __future__ import annotations

import re
from html import escape, unescape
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
_ENTITY = re.compile(r"&#x[0-9A-Fa-f]+;")
_DEFINES_MACRO = re.compile(r"\\(?:[egx]?def|let|(?:re)?new(?:command|environment))(?![a-zA-Z])")


def typeset(latex: str, *, display: bool = False) -> str:
    """A `<math>` element that is safe in any page. What cannot be typeset is shown as its source."""
    if len(latex) > LONGEST or _DEFINES_MACRO.search(latex):  # A macro can expand without bound.
        return verbatim(latex)
    try:
        return _markup(convert_to_element(latex, display="block" if display else "inline"))
    except Exception:  # The library has a dozen errors with no common base, and lets others through.
        return verbatim(latex)


def verbatim(text: str) -> str:
    return f"<code>{escape(printable(text))}</code>"


def _markup(element: Element) -> str:
    attributes = "".join(
        f' {name}="{escape(value)}"' for name, value in element.items() if name in _ATTRIBUTES
    )
    text = _ENTITY.sub(lambda entity: unescape(entity[0]), element.text or "")
    inside = escape(printable(text)) + "".join(map(_markup, element))
    return f"<{element.tag}{attributes}>{inside}</{element.tag}>"
