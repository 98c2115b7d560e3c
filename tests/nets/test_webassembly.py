"""Nets compile for the browser. This needs no browser, so it also runs on the oldest Numba."""

import pytest

from evo.training.plan import plan_run
from evo.viewer.web.entry_points import entry_point_of
from evo.viewer.web.wasm import module_of


@pytest.mark.slow
def test_a_dense_net_compiles_to_webassembly():
    player = plan_run({"game": "snake"}).config.player
    assert module_of(player, entry_point_of(player)).startswith(b"\0asm")
