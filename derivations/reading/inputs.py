r"""A TeX document with its `\input`s in place, and with the packages that lie beside it."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from pathlib import Path

from derivations.formula.tree import Span
from derivations.reading import limits
from derivations.reading.document import Caution
from derivations.reading.scanning.tex import outline
from derivations.reading.sources import FileError, Source, load, unified

_COMMENT = re.compile(r"(\\.)|%[^\n]*")


class Inputs:
    """Follows the inputs of one TeX document. Each file is read once, and only from within the project."""

    def __init__(self, main: Path, encoding: str | None) -> None:
        self.seen = {main.resolve()}
        self._folder = main.parent
        self._project = project_of(main.parent.resolve()) or main.parent.resolve()
        self._encoding = encoding
        self._size = 0

    def add(self, source: Source, text: str, path: Path, home: Path | None = None, depth: int = 0) -> None:
        r"""Add a file's text, with each file that it inputs after the line that names it.

        `home` is the folder of the innermost `\import`, where inputs are looked for first.
        """
        self._size += len(text)
        text, commands = outline(text)
        reached, line, base = 0, 1, 0
        for command in commands:
            if command.start() >= reached:
                end = text.find("\n", command.end()) + 1 or len(text)
                source.append(text[reached:end], str(path), line)
                base, line, reached = source.length - end, line + text.count("\n", reached, end), end
            try:
                self._follow(source, command, path, home or self._folder, depth)
            except FileError as error:
                span = Span(base + command.start(), base + command.end())
                source.warnings.append(Caution(span, f"this input is not checked: {error}"))
        source.append(text[reached:], str(path), line)

    def _follow(self, source: Source, command: re.Match[str], parent: Path, home: Path, depth: int) -> None:
        if command["packages"]:
            self._add_definitions(source, command, parent, depth)
            return
        name = _input_name(command)
        folders = [home, self._folder, parent.parent]
        if command["imported"]:
            tops = folders if command["sub"] else folders[1:]
            folders = [top / command["folder"].strip() for top in tops]
        path = _first_file(folders, (name + ".tex", name))
        if path is None:
            raise FileError(f"there is no file {os.path.join(command['folder'] or '', name)}")
        if command["imported"] or command["command"].startswith("subfile"):
            home = path.parent
        if (text := self._unseen(path, name, depth)) is not None:
            self.add(source, text, Path(os.path.normpath(path)), home, depth + 1)

    def _add_definitions(self, source: Source, command: re.Match[str], parent: Path, depth: int) -> None:
        """A package that is not there is one of TeX's own, which is no cause for a warning."""
        for name in _package_names(command):
            path = _first_file((self._folder, parent.parent), (name,))
            if path is None or (text := self._unseen(path, name, depth)) is None:
                continue
            self._size += len(text)
            text, commands = outline(text)
            for inner in commands:
                self._add_definitions(source, inner, path, depth + 1)
            source.packages.append(_COMMENT.sub(r"\1", text))

    def _unseen(self, path: Path, name: str, depth: int) -> str | None:
        """The file's text, unless it has been read already."""
        if not path.resolve().is_relative_to(self._project):
            raise FileError(f"{name} is outside the document's project")
        if depth >= limits.NESTING or len(self.seen) > limits.INPUT_FILES or self._size > limits.FILE_BYTES:
            raise FileError("the document's inputs are past the limit on their number, depth or size")
        if path.resolve() in self.seen:
            return None
        self.seen.add(path.resolve())
        return unified(load(path, self._encoding))


def _input_name(command: re.Match[str]) -> str:
    return (command["file"] or command["bare"] or command["imported"]).strip()


def _package_names(command: re.Match[str]) -> list[str]:
    if not command["packages"]:  # an input within a package
        return [_input_name(command) + ".tex", _input_name(command)]
    suffix = ".cls" if command["is_class"] else ".sty"
    return [name.strip() + suffix for name in _COMMENT.sub(r"\1", command["packages"]).split(",")]


def _first_file(folders: Iterable[Path], names: tuple[str, ...]) -> Path | None:
    return next((top / name for top in folders for name in names if os.path.isfile(top / name)), None)


def project_of(folder: Path) -> Path | None:
    """The nearest folder, this one or above, that is a repository or has a `pyproject.toml`."""
    markers = (".git", "pyproject.toml")
    return next(
        (top for top in (folder, *folder.parents) if any((top / name).exists() for name in markers)), None
    )
