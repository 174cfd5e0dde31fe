r"""A document's text: a file's own, a notebook's cells, or a TeX file with its `\input`s in place."""

from __future__ import annotations

import json
import os
import re
from pathlib import Path

from derivations.formula.tree import Span
from derivations.reading import limits
from derivations.reading.document import Caution, Piece

_INPUT = re.compile(r"\\[\\%]|%[^\n]*|\\(?:input|include|subfile)(?:\s*\{([^{}\n]+)\}| +([\w./-]+))")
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


class Inputs:
    """Follows the inputs of one TeX document. Each file is read once, and only from within the project."""

    def __init__(self, main: Path, encoding: str | None) -> None:
        self.seen = {main.resolve()}
        self._folder = main.parent
        self._project = project_of(main.parent.resolve()) or main.parent.resolve()
        self._encoding = encoding

    def add(self, source: Source, text: str, path: Path, depth: int = 0) -> None:
        """Add a file's text, with each file that it inputs after the line that names it."""
        reached, line, base = 0, 1, 0
        for match in _INPUT.finditer(text):
            name = match[1] or match[2]
            if not name or "#" in name:
                continue
            if match.start() >= reached:
                end = text.find("\n", match.end()) + 1 or len(text)
                source.append(text[reached:end], str(path), line)
                base, line, reached = source.length - end, line + text.count("\n", reached, end), end
            try:
                self._follow(source, name.strip(), path, depth)
            except FileError as error:
                span = Span(base + match.start(), base + match.end())
                source.warnings.append(Caution(span, f"this input is not checked: {error}"))
        source.append(text[reached:], str(path), line)

    def _follow(self, source: Source, name: str, parent: Path, depth: int) -> None:
        candidates = [
            folder / file for folder in (self._folder, parent.parent) for file in (name + ".tex", name)
        ]
        path = next((candidate for candidate in candidates if os.path.isfile(candidate)), None)
        if path is None:
            raise FileError(f"there is no file {name}")
        if not path.resolve().is_relative_to(self._project):
            raise FileError(f"{name} is outside the document's project")
        if (
            depth >= limits.NESTING
            or len(self.seen) > limits.INPUT_FILES
            or source.length > limits.FILE_BYTES
        ):
            raise FileError("the document's inputs are past the limit on their number, depth or size")
        if path.resolve() not in self.seen:
            self.seen.add(path.resolve())
            self.add(source, unified(load(path, self._encoding)), Path(os.path.normpath(path)), depth + 1)


def project_of(folder: Path) -> Path | None:
    """The nearest folder, this one or above, that is a repository or has a `pyproject.toml`."""
    markers = (".git", "pyproject.toml")
    return next(
        (top for top in (folder, *folder.parents) if any((top / name).exists() for name in markers)), None
    )
