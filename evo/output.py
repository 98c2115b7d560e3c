"""A command's standard output and error, made so that a full disk does not stop its work."""

import io
import os
import sys
from pathlib import Path
from typing import Any, TextIO


class _Outlet(io.FileIO):
    """A file or a pipe that drops what it cannot write."""

    failure: OSError | None = None
    """Why something was dropped."""

    def write(self, data: Any, /) -> int:
        try:
            return super().write(data)
        except BrokenPipeError:
            pass  # The reader has seen enough, as `head` does. That is no failure.
        except OSError as error:
            self.failure = error
        return len(data)


class GuardedOutput:
    """Takes over `sys.stdout` and `sys.stderr` for the rest of the program."""

    def __init__(self) -> None:
        self._outlets: list[_Outlet] = []
        sys.stdout = self._guarded(sys.stdout, errors="replace")  # It may not be UTF-8.
        sys.stderr = self._guarded(sys.stderr, errors="backslashreplace")

    def failure(self) -> OSError | None:
        """Write out what is waiting. Return the reason why any output was lost, if some was."""
        sys.stdout.flush()
        sys.stderr.flush()
        return next((outlet.failure for outlet in self._outlets if outlet.failure), None)

    def _guarded(self, stream: TextIO | None, errors: str) -> TextIO:
        if stream is None:  # The shell has closed it.
            return Path(os.devnull).open("w", errors=errors)
        if not isinstance(stream, io.TextIOWrapper):  # A notebook or a debugger has its own.
            return stream
        if stream.isatty():
            stream.reconfigure(errors=errors)
            return stream
        outlet = _Outlet(stream.fileno(), "w", closefd=False)
        self._outlets.append(outlet)
        buffer = io.BufferedWriter(outlet)
        return io.TextIOWrapper(buffer, stream.encoding, errors, line_buffering=True)
