import pytest
from typer.testing import CliRunner

from derivations.cli import app


@pytest.fixture
def project(tmp_path, monkeypatch):
    """Write files into an empty working folder."""
    monkeypatch.chdir(tmp_path)

    def write(files):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())

    return write


@pytest.fixture
def cli(project):
    return lambda *arguments, **options: CliRunner().invoke(app, arguments, catch_exceptions=False, **options)
