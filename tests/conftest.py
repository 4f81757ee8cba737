import matplotlib
import pytest

from lagspace.runtime import instructions

matplotlib.use("Agg")


@pytest.fixture(params=instructions.AVAILABLE)
def instruction_set(request, monkeypatch):
    """Run the test once on each build of the kernels that this processor can run."""
    monkeypatch.setattr(instructions, "active", request.param)
