"""A command's standard output and error, made so that a full disk does not stop its work."""

import io
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TextIO


class _LossyFile(io.FileIO):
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


def guard_output() -> Callable[[], OSError | None]:
    """Take over `sys.stdout` and `sys.stderr`. The result says why any output was lost."""
    files: list[_LossyFile] = []

    def guarded(stream: TextIO | None, errors: str) -> TextIO:
        if stream is None:  # The shell has closed it.
            return Path(os.devnull).open("w", errors=errors)
        if not isinstance(stream, io.TextIOWrapper):  # A notebook or a debugger has its own.
            return stream
        if stream.isatty():
            stream.reconfigure(errors=errors)
            return stream
        files.append(_LossyFile(stream.fileno(), "w", closefd=False))
        buffer = io.BufferedWriter(files[-1])
        return io.TextIOWrapper(buffer, stream.encoding, errors, line_buffering=True)

    def failure() -> OSError | None:
        sys.stdout.flush()
        sys.stderr.flush()
        return next((file.failure for file in files if file.failure), None)

    sys.stdout = guarded(sys.stdout, errors="replace")  # It may not be UTF-8.
    sys.stderr = guarded(sys.stderr, errors="backslashreplace")
    return failure
