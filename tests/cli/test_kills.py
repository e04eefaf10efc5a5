"""One kill for each victim; tests/bench/kill_many.py makes hundreds."""

import pytest
from kills import KINDS, kill_and_resume


@pytest.mark.parametrize("kind", [0, 3, 4, 7])
def test_the_store_survives(kind, tmp_path_factory, monkeypatch):
    for seed in range(kind, 5 * len(KINDS), len(KINDS)):
        monkeypatch.chdir(tmp_path_factory.mktemp("kill"))
        if kill_and_resume(seed):
            return
    pytest.fail("every sweep was over before its kill")
