import pytest

import lagspace as ls
from lagspace.neighbors._pairs import arrange
from lagspace.runtime import instructions


@pytest.mark.usefixtures("instruction_set")
@pytest.mark.parametrize("built", [(), ("avx2",)])
def test_only_builds_that_exist_are_chosen(monkeypatch, built):
    find_spec = instructions.find_spec
    usable = "avx2" in built and instructions.active != "portable"
    monkeypatch.setattr(instructions, "find_spec", lambda k: k.endswith(built) and find_spec(k))
    monkeypatch.setattr(instructions, "_best_build", instructions._best_build.__wrapped__)
    expected = "_avx2" if usable and find_spec(f"{arrange.__module__}_avx2") else ""
    assert instructions.fastest(arrange).__module__ == arrange.__module__ + expected
    assert ls.count_pairs(range(1, 9), 2) == 13
