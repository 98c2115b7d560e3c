"""Drives the system's Firefox over WebDriver BiDi. Playwright needs a build of its own for that."""

import contextlib
import json
import os
import shutil
import socket
import subprocess
import time

from websockets.sync.client import connect

from tests.support.pages import PATIENCE

KEYS = {"up": "\ue013", "right": "\ue014", "down": "\ue015", "left": "\ue012", "space": " "}


def firefox_path():
    names = [os.environ["FIREFOX"]] if "FIREFOX" in os.environ else ["firefox-esr", "firefox"]
    return next(filter(None, map(shutil.which, names)), None)


@contextlib.contextmanager
def firefox(profile):
    """Yield a tab. All that is not for loopback goes to a proxy of ours that never answers."""
    with socket.socket() as dead_end:
        dead_end.bind(("127.0.0.1", 0))
        preferences = {"network.proxy.type": 1, "network.dns.disabled": True}
        for protocol in ("http", "ssl"):
            preferences[f"network.proxy.{protocol}"] = "127.0.0.1"
            preferences[f"network.proxy.{protocol}_port"] = dead_end.getsockname()[1]
        preferences |= {"network.proxy.failover_direct": False, "network.proxy.allow_bypass": False}
        lines = [f'user_pref("{key}", {json.dumps(value)});' for key, value in preferences.items()]
        (profile / "user.js").write_text("\n".join(lines))
        command = [firefox_path(), "--headless", "--no-remote", "--profile", profile]
        command += ["--remote-debugging-port", "0"]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(command, env=os.environ | {"HOME": str(profile)}, **quiet) as process:
            try:
                port = _wait_for(lambda: _port_in(profile / "WebDriverBiDiServer.json"))
                with connect(f"ws://127.0.0.1:{port}/session", max_size=None, proxy=None) as link:
                    yield Tab(link)
            finally:
                process.terminate()


def _port_in(path):
    with contextlib.suppress(OSError, ValueError):
        return json.loads(path.read_text())["ws_port"]


def _wait_for(find):
    deadline = time.monotonic() + PATIENCE / 1000
    while not (found := find()):
        assert time.monotonic() < deadline, "It never came."
        time.sleep(0.02)
    return found


class Tab:
    def __init__(self, link):
        self._link = link
        self.faults = []
        self._send("session.new", capabilities={})
        self._send("session.subscribe", events=["log.entryAdded"])
        self._context = None

    def open(self, address, width, height):
        """Load an address in a new tab, which takes the place of the last."""
        last = self._context
        self._context = self._send("browsingContext.create", type="tab")["context"]
        if last:
            self._send("browsingContext.close", context=last)
        size = {"width": width, "height": height}
        self._send("browsingContext.setViewport", context=self._context, viewport=size)
        self._send("browsingContext.navigate", context=self._context, url=address, wait="none")
        _wait_for(self._has_loaded)

    def reload(self):
        self.evaluate("(window.isOld = true, setTimeout(() => location.reload()))")
        _wait_for(self._has_loaded)

    def _has_loaded(self):
        """BiDi's own waiting never ends if a page changes its address meanwhile, as ours does."""
        is_new = "location.protocol === 'http:' && !window.isOld"
        with contextlib.suppress(AssertionError):  # Nothing can be asked between two pages.
            return self.evaluate(f"{is_new} && document.readyState === 'complete'")

    def evaluate(self, expression):
        code = f"(async () => JSON.stringify((await ({expression})) ?? null))()"
        target = {"context": self._context}
        answer = self._send("script.evaluate", expression=code, target=target, awaitPromise=True)
        assert answer["type"] == "success", answer["exceptionDetails"]["text"]
        return json.loads(answer["result"]["value"])

    def until(self, condition):
        return _wait_for(lambda: self.evaluate(condition))

    def press(self, *names):
        keys = [KEYS.get(name, name) for name in names]
        steps = [{"type": kind, "value": key} for key in keys for kind in ("keyDown", "keyUp")]
        actions = [{"type": "key", "id": "keys", "actions": steps}]
        self._send("input.performActions", context=self._context, actions=actions)

    def screenshot(self):
        """Return the page as a PNG in base64."""
        picture = self._send(
            "browsingContext.captureScreenshot", context=self._context, origin="document"
        )
        return picture["data"]

    def _send(self, method, **params):
        self._link.send(json.dumps({"id": 1, "method": method, "params": params}))
        while (message := json.loads(self._link.recv(PATIENCE / 1000)))["type"] == "event":
            entry = message["params"]
            # Firefox also reports each request that was under way when its page was left.
            if entry["type"] == "javascript" and not entry["text"].startswith("Failed to load"):
                self.faults.append(entry["text"])
        assert message["type"] == "success", message
        return message["result"]
