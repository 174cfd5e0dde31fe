"""`pytest --derivations`. Every run of pytest loads this module, so it imports nothing until asked."""

from __future__ import annotations

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("derivations")
    group.addoption("--derivations", action="store_true", help="check the derivations in notes, as tests")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "derivations: a document collected by --derivations")
    if config.getoption("derivations"):
        from derivations.testing.notes import Notes

        config.pluginmanager.register(Notes(config))
