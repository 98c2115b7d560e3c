"""What a process loads before its first generation, and what it keeps for the next process."""

import gc
import shutil
from pathlib import Path

import pytest

from evo.config import group_files
from evo.config.group_files import GroupFiles
from evo.garbage import collector_paused
from games.core.registry import all_games, games_for
from games.jit.cache_files import cache_folder
from tests.support.runs import SMALL, SMALL_WORDS, python

FIRST_GENERATION = f"""
import sys, evo
next(evo.iterate(**{SMALL}))
print(*sys.modules)
"""


def test_the_first_generation_waits_for_no_library_or_game_that_it_does_not_use():
    GroupFiles([]).select("config", {"backend": "local"})  # Hydra's answer is on disk now.
    loaded = set(python("-c", FIRST_GENERATION).split())
    unused = {"hydra", "omegaconf", "pandas", "matplotlib", "ray", "scipy.special", "games.pacman"}
    assert not loaded & unused


def test_a_config_is_checked_without_numba():
    program = "import sys, evo.run; evo.run.main(['pop=none']); print('numba' in sys.modules)"
    assert python("-c", program).split()[-1] == "False"


def test_each_game_is_found_without_the_others():
    assert all(games_for(name) == {name: game} for name, game in all_games().items())
    assert games_for("g2048") == games_for(None) == all_games()


def test_hydras_kept_answer_gives_way_to_damage_and_to_an_edit(monkeypatch, tmp_path, request):
    def algorithm():
        group_files._hash_of_our_files.cache_clear()
        return GroupFiles([]).select("config", {}).choices["algo"]

    request.addfinalizer(group_files._hash_of_our_files.cache_clear)
    monkeypatch.setenv("NUMBA_CACHE_DIR", "cache")
    monkeypatch.setattr(group_files, "CONF", shutil.copytree(group_files.CONF, tmp_path / "conf"))
    assert algorithm() == "ga"
    (kept,) = cache_folder().iterdir()
    for damaged in (b"", b"7", b"\xff["):
        kept.write_bytes(damaged)
        assert algorithm() == "ga"
    root = Path("conf/config.yaml")
    root.write_text(root.read_text().replace("- algo: ga", "- algo: es"))
    assert algorithm() == "es"


def test_a_pause_leaves_the_collector_as_the_program_had_it():
    with collector_paused():
        with collector_paused():
            pass
        assert not gc.isenabled()
    assert gc.isenabled()
    gc.freeze()
    with collector_paused():
        pass
    is_still_frozen = gc.get_freeze_count() > 0
    gc.unfreeze()
    assert is_still_frozen


@pytest.mark.slow
def test_a_file_that_a_users_code_has_left_open_is_written_at_the_exit():
    Path("mine.py").write_text(
        "log = open('fit.log', 'w')\n"
        "def fit(stats):\n"
        "    log.write('called')\n"
        "    return stats.score\n"
    )
    python("-m", "evo.run", *SMALL_WORDS, "fitness=mine.py:fit", "backend=local", "generations=1")
    assert "called" in Path("fit.log").read_text()
