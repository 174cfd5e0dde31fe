"""Read files, and find those in a folder."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import TypeAlias

from derivations.reading.document import Document
from derivations.reading.formulas import read_page
from derivations.reading.inputs import Inputs
from derivations.reading.latex.macros import Macros
from derivations.reading.scanning.gatherer import Gatherer
from derivations.reading.scanning.markdown import COMPUTATIONAL, MARKDOWN, PLAIN_TEXT
from derivations.reading.scanning.scanner import Scanner
from derivations.reading.scanning.tex import TEX, outline
from derivations.reading.sources import FileError, Source, add_notebook, load, unified

__all__ = ["SUFFIXES", "FileError", "find_files", "read_file", "read_text"]

_TEX = (".tex", ".ltx")
_DIALECTS = {
    **dict.fromkeys((".md", ".markdown", ".mdx"), MARKDOWN),
    **dict.fromkeys((".qmd", ".rmd", ".ipynb"), COMPUTATIONAL),
    **dict.fromkeys(_TEX, TEX),
    ".txt": PLAIN_TEXT,
}
SUFFIXES = frozenset(_DIALECTS)
"""The files that are taken from a folder. One that is named outright may have any suffix."""

Ignores: TypeAlias = list[tuple[Path, Callable[[str], bool | None]]]
"""Each `.gitignore` in force, outermost first: its folder, and whether it ignores a path, if it says."""


def read_file(path: str | Path, *, encoding: str | None = None, macros: str = "") -> Document:
    file = Path(path)
    text, suffix = unified(load(file, encoding)), file.suffix.lower()
    if suffix not in _TEX:
        return read_text(text, suffix, macros, path=str(path))
    source = Source()
    Inputs(file, encoding).add(source, text, file)
    return _document(str(path), source, suffix, macros)


def read_text(text: str, suffix: str = ".md", macros: str = "", *, path: str = "<text>") -> Document:
    """Read text as a file with this suffix would be read, except that no input is followed."""
    source = Source()
    if suffix.lower() == ".ipynb":
        add_notebook(source, text, path)
    elif suffix.lower() in _TEX:
        source.append(outline(unified(text))[0], path)
    else:
        source.append(unified(text), path)
    return _document(path, source, suffix.lower(), macros)


def _document(path: str, source: Source, suffix: str, macros: str) -> Document:
    text = source.text
    preambles = (*source.packages, macros)
    scanner, dialect = Scanner(text, *preambles), _DIALECTS.get(suffix, PLAIN_TEXT)
    cells = [piece.offset for piece in source.pieces if piece.cell] or [0]
    for start, end in pairwise([*cells, len(text)]):
        scanner.scan(dialect, start, end)
    page = Gatherer(text, scanner.marks, Macros(*preambles))
    warnings = sorted([*source.warnings, *scanner.warnings, *page.warnings])
    return Document(path, text, tuple(read_page(page.formulas)), tuple(warnings), tuple(source.pieces))


def find_files(paths: Iterable[str | Path]) -> list[Path]:
    """The files named, and the notes in the folders named, but for those hidden or ignored by git."""
    found: list[Path] = []
    for path in map(Path, paths):
        found += _without_inputs([*_walk(path, _ignores_above(path.resolve()))]) if path.is_dir() else [path]
    return list(dict.fromkeys(found))


def _walk(folder: Path, ignores: Ignores) -> Iterator[Path]:
    place = folder.resolve()
    ignores = ignores + _ignores_in(place)
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError:
        yield folder  # reading it will name the cause
        return
    for entry in entries:
        is_folder = entry.is_dir(follow_symlinks=False)
        if entry.name.startswith(".") or _is_ignored(place / entry.name, is_folder, ignores):
            continue
        if is_folder:
            yield from _walk(folder / entry.name, ignores)
        elif Path(entry.name).suffix.lower() in SUFFIXES and entry.is_file():
            yield folder / entry.name


def _is_ignored(path: Path, is_folder: bool, ignores: Ignores) -> bool:
    """The innermost `.gitignore` that speaks of a path decides."""
    answers = (check(path.relative_to(top).as_posix() + "/" * is_folder) for top, check in reversed(ignores))
    return next((answer for answer in answers if answer is not None), False)


def _ignores_above(folder: Path) -> Ignores:
    """Those of the repository that holds the folder, unless they ignore the folder that was asked for."""
    root = next((top for top in (folder, *folder.parents) if (top / ".git").exists()), folder)
    ignores = [
        entry for top in reversed(folder.parents) if top.is_relative_to(root) for entry in _ignores_in(top)
    ]
    return [] if _is_ignored(folder, True, ignores) else ignores


def _ignores_in(folder: Path) -> Ignores:
    try:
        lines = (folder / ".gitignore").read_text("utf-8-sig", errors="replace").splitlines()
    except OSError:
        return []
    from pathspec import GitIgnoreSpec  # slow to import

    spec = GitIgnoreSpec([])
    for line in lines:
        with suppress(ValueError):  # git passes over a malformed pattern too
            spec += GitIgnoreSpec.from_lines([line])
    return [(folder, lambda path: spec.check_file(path).include)]


def _without_inputs(files: list[Path]) -> list[Path]:
    """A file that another one inputs is checked there, with the macros of its document."""
    inputs: set[Path] = set()
    for file in files:
        if file.suffix.lower() in _TEX and file.resolve() not in inputs:
            with suppress(FileError):
                followed = Inputs(file, None)
                followed.add(Source(), load(file, None), file)
                inputs |= followed.seen - {file.resolve()}
    return [file for file in files if file.resolve() not in inputs] if inputs else files
