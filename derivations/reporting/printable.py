"""Users' text must stay text: it may not move the cursor, turn the line around, or break an encoder."""

import re

_UNSAFE = re.compile("[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """One line of the same length, with a visible stand-in for each control character."""
    return _UNSAFE.sub(lambda match: _stand_in(match[0]), text)


def _stand_in(character: str) -> str:
    if character in "\t\n\r":
        return " "
    return chr(0x2400 + ord(character)) if character < " " else "\ufffd"
