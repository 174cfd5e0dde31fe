"""The function that a command line names."""

from __future__ import annotations

import importlib
import runpy
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import reduce
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from derivations.testing.errors import CannotTest


def load_function(target: str) -> Callable[..., Any]:
    """Import `module:function` or `file.py:function`, as Python would from the module's own folder."""
    source, _, name = target.rpartition(":")
    if not source or not name:
        raise CannotTest(f"expected module:function or file.py:function, not {target!r}")
    module = _load(source)
    with suppress(AttributeError):
        function: Callable[..., Any] = reduce(getattr, name.split("."), module)
        if callable(function):
            return function
    raise CannotTest(f"{source} has no function called {name}")


def _load(source: str) -> Any:
    is_file = source.lower().endswith(".py")
    if is_file and not Path(source).is_file():
        raise CannotTest(f"there is no file {source}")
    folder = str((Path(source).parent if is_file else Path()).resolve())
    if folder not in sys.path:
        sys.path.insert(0, folder)
    try:
        if is_file:
            return SimpleNamespace(**runpy.run_path(source, run_name=Path(source).stem))
        return importlib.import_module(source)
    except (Exception, SystemExit) as error:
        raise CannotTest(f"cannot import {source}: {type(error).__name__}: {error}") from error
