"""A document's text, which may come from several files or from a notebook's cells."""

from __future__ import annotations

import json
import re
from pathlib import Path

from derivations.reading import limits
from derivations.reading.document import Caution, Piece

_CELL_MAGIC = re.compile(r"%%(?:latex|markdown)\b")


class FileError(ValueError):
    """A file that cannot be read. The message is a whole line, with the path and the cause."""


def load(path: Path, encoding: str | None) -> str:
    try:
        if path.stat().st_size > limits.FILE_BYTES:
            raise FileError(f"{path}: larger than the limit of {limits.FILE_BYTES // 1_000_000} MB")
        with path.open(encoding=encoding or "utf-8-sig") as file:
            text = file.read(limits.FILE_BYTES)
    except OSError as error:
        raise FileError(f"{path}: {error.strerror or error}") from None
    except UnicodeError:
        raise FileError(
            f"{path}: not {encoding or 'UTF-8'} text; name its encoding with --encoding"
        ) from None
    except LookupError:
        raise FileError(f"{path}: unknown encoding {encoding}") from None
    if "\0" in text:
        raise FileError(f"{path}: holds NUL characters; if it is UTF-16 text, say so with --encoding")
    return text


class Source:
    """Text that is put together piece by piece."""

    def __init__(self) -> None:
        self.pieces: list[Piece] = []
        self.warnings: list[Caution] = []
        self.packages: list[str] = []
        """The text of the local packages, of which only the definitions count."""
        self.length = 0
        self._texts: list[str] = []

    @property
    def text(self) -> str:
        return "".join(self._texts)

    def append(self, text: str, path: str, line: int = 1, cell: int | None = None) -> None:
        if self._texts and not self._texts[-1].endswith("\n"):
            self._texts.append("\n")
            self.length += 1
        self.pieces.append(Piece(self.length, path, line, cell))
        self._texts.append(text)
        self.length += len(text)


def unified(text: str) -> str:
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def add_notebook(source: Source, text: str, path: str) -> None:
    """Add the cells that hold prose. They keep their numbers among all the cells."""
    source.append("", path)
    try:
        for number, cell in enumerate(json.loads(text)["cells"], 1):
            content = unified("".join(cell.get("source", "")))
            if cell["cell_type"] == "markdown" or _CELL_MAGIC.match(content):
                source.append(content + "\n\n", path, cell=number)
    except json.JSONDecodeError as error:
        raise FileError(f"{path}:{error.lineno}: not a notebook: {error.msg}") from None
    except (KeyError, TypeError, AttributeError, RecursionError, ValueError):
        raise FileError(f"{path}: not a notebook of format 4: it has no list of cells") from None
