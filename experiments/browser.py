"""The viewer's server in a thread, a static host, and headless browsers to visit them with."""

import contextlib
import os
import re
import shutil
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

from evo.plugins.allowed import AllowedCode
from evo.viewer.answers import Answers
from evo.viewer.catalogue import built_in_entries
from evo.viewer.lines import game_fields
from evo.viewer.saved_agents import SavedAgents
from evo.viewer.server import HOST, listen, new_server

_OFFLINE = (
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-sync",
    "--disable-background-networking",
    "--disable-component-update",
)


@contextlib.contextmanager
def serving(
    paths: Sequence[Path] = (), port: int = 0, code: AllowedCode | None = None
) -> Iterator[str]:
    """Serve the viewer for the length of the block, and yield its address."""
    code = code or AllowedCode()
    saved_agents = SavedAgents(paths, code)
    entries = saved_agents.first_entries() + built_in_entries(code)
    first_game = entries[0].policy.player.game
    first_link = f"#{game_fields(first_game)}s=1"
    server = new_server(Answers(entries, first_link, code, saved_agents))
    with listen(port) as listener:
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            yield f"http://{HOST}:{listener.getsockname()[1]}/"
        finally:
            server.should_exit = True
            thread.join()


@contextlib.contextmanager
def hosting(folder: Path) -> Iterator[str]:
    """Serve a folder with nothing but `python -m http.server`, and yield its address."""
    command = [sys.executable, "-u", "-m", "http.server", "0", "--bind", HOST]
    with subprocess.Popen(
        command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as host:
        try:
            assert host.stdout is not None
            (port,) = re.findall(r"port (\d+)", host.stdout.readline())
            yield f"http://{HOST}:{port}/"
        finally:
            host.terminate()


@contextlib.contextmanager
def chromium() -> Iterator[Browser]:
    """Yield a headless browser: the Chromium on PATH, or the one that CHROMIUM names."""
    path = shutil.which(os.environ.get("CHROMIUM", "chromium"))
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=_OFFLINE)
