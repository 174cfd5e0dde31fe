"""A project's settings: the `[tool.derivations]` table of its `pyproject.toml`."""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

LONGEST_TIMEOUT = 86_400


class SettingsError(ValueError):
    """A setting that cannot be used. The message names the file, the key and the fix."""


@dataclass(frozen=True)
class Settings:
    root: Path = field(default_factory=Path.cwd)
    """The folder to which `exclude` is relative."""
    given: tuple[str, ...] = ()
    macros: tuple[Path, ...] = ()
    exclude: tuple[str, ...] = ()
    encoding: str | None = None
    strict: bool = False
    timeout: float = 30.0
    jobs: int | None = None

    def excludes(self, path: str | Path) -> bool:
        return bool(self.exclude) and self._matches(os.path.relpath(path, self.root))

    @cached_property
    def _matches(self) -> Callable[[str], bool]:
        from pathspec import GitIgnoreSpec

        return GitIgnoreSpec.from_lines(self.exclude).match_file

    def read_macros(self) -> str:
        return "\n".join(_read(path, self.encoding) for path in self.macros)


def find_settings(folder: Path) -> Settings:
    """The settings of the nearest `pyproject.toml` that has any, in this folder or above it."""
    for root in (folder, *folder.parents):
        path = root / "pyproject.toml"
        if path.is_file() and (table := _table(path)) is not None:
            return Settings(root, **{key: _setting(path, key, value) for key, value in table.items()})
    return Settings(folder)


def text_encoding(name: Any) -> str:
    try:
        "".encode(name)
    except (LookupError, TypeError, ValueError):
        raise ValueError("expected the name of an encoding, such as utf-16, gbk or cp1252") from None
    return str(name)


def seconds(value: Any) -> float:
    if type(value) not in (int, float) or not 0 < value <= LONGEST_TIMEOUT:
        raise ValueError(f"expected a number of seconds, above 0 and at most {LONGEST_TIMEOUT}")
    return float(value)


def _read(path: Path, encoding: str | None = None) -> str:
    try:
        return path.read_text(encoding or "utf-8-sig")
    except OSError as error:
        raise SettingsError(f"{path}: {error.strerror}") from None
    except UnicodeError:
        raise SettingsError(f"{path}: not {encoding or 'UTF-8'} text; save it as that") from None


def _table(path: Path) -> dict[str, Any] | None:
    text = _read(path)
    if "derivations" not in text:
        return None  # Spares the import, and leaves other tools' mistakes to them.
    import tomllib

    try:
        tools = tomllib.loads(text).get("tool")
    except tomllib.TOMLDecodeError as error:
        hint = "; write LaTeX in 'single quotes'" if "\\" in str(error) or "hex" in str(error) else ""
        raise SettingsError(f"{path}: {error}{hint}") from None
    table = tools.get("derivations") if isinstance(tools, dict) else None
    if not isinstance(table, dict | None):
        raise SettingsError(f"{path}: tool.derivations must be a table: [tool.derivations]")
    return table


def _setting(path: Path, key: str, value: Any) -> Any:
    readers: dict[str, Callable[[Any], Any]] = {
        "given": _strings,
        "macros": lambda names: tuple(path.parent / name for name in _strings(names)),
        "exclude": _patterns,
        "encoding": text_encoding,
        "strict": _switch,
        "timeout": seconds,
        "jobs": _count,
    }
    if key not in readers:
        raise SettingsError(f"{path}: [tool.derivations] has no key {key!r}, only {', '.join(readers)}")
    try:
        return readers[key](value)
    except ValueError as error:
        raise SettingsError(f"{path}: [tool.derivations] {key} = {value!r}: {error}") from None


def _strings(value: Any) -> tuple[str, ...]:
    items = [value] if isinstance(value, str) else value
    if not isinstance(items, list) or not all(isinstance(item, str) for item in items):
        raise ValueError("expected a list of strings")
    if any(control in item for item in items for control in "\b\t\n\f\r\0"):
        raise ValueError("a backslash was read as an escape; write it on one line, in 'single quotes'")
    return tuple(items)


def _patterns(value: Any) -> tuple[str, ...]:
    from pathspec import GitIgnoreSpec

    patterns = tuple(
        pattern.removeprefix(".") if pattern[:2] == "./" else pattern for pattern in _strings(value)
    )
    GitIgnoreSpec.from_lines(patterns)  # A bad pattern raises ValueError: now, rather than midway.
    return patterns


def _switch(value: Any) -> bool:
    if not isinstance(value, bool):
        raise ValueError("expected true or false")
    return value


def _count(value: Any) -> int:
    if type(value) is not int or value < 1:
        raise ValueError("expected a whole number, at least 1")
    return value
