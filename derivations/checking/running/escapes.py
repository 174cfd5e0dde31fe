r"""The commonest way to garble LaTeX in JSON or Python: `"\frac"` is a form feed, followed by `rac`."""

import re

_LETTERS = str.maketrans("\a\b\f\n\r\t\v", "abfnrtv")
_SWALLOWED = re.compile(
    r"[\a\b\f\v][a-z]+|\t(?:heta|imes|ext|ilde|frac|(?:au|op|o|anh?)(?![a-z]))|\r(?:ho|ight|angle|[vV]ert)"
    r"|\n(?:abla|otin|(?:eq|u)(?![a-z]))"
)


def swallowed_command(latex: str) -> str:
    """A command whose backslash was taken for an escape, as it was typed. Empty if there is none."""
    match = _SWALLOWED.search(latex)
    return "\\" + match[0].translate(_LETTERS) if match else ""
