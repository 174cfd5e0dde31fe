import pytest

from derivations.kernels.runtime import blockwise
from derivations.kernels.writing import source


@pytest.fixture(params=["whole", "in blocks"])
def either_way(request, monkeypatch):
    """Kernels compiled under this fixture treat short arrays as they would short ones, or long ones."""
    if request.param == "in blocks":
        monkeypatch.setattr(source, "TOO_MANY", 0)
        monkeypatch.setattr(blockwise, "_LONGEST_BLOCK", 3)
