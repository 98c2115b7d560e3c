"""Explains a mistake in a user's kernel in a few lines, which start with its file and line."""

import dis
import linecache
import re
import traceback
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from games.core.errors import ConformanceError, InputError, suggest
from games.jit.bytecode import global_paths
from games.jit.hashing import OWN_PACKAGES, ROOT, is_own
from games.jit.lines import find_line

_PLACE = re.compile(r'File "([^"]+)", line (\d+):|\bat (\S[^\n]*?) \((\d+)\)$', re.MULTILINE)
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_RECORD = re.compile(r"Record\(.*?;\d+;(?:True|False)\)")
_PLAIN_HELPER = re.compile(r"Untyped global name '(\w+)':.* type of <class 'function'>")
_LOOP = "Write a `for` loop, or use an array's own method, as in `(state.row > 0).any()`."
_FOR_DICTS = (
    "For whole numbers as keys, use a tuple or an array. For names, use constants, or the fields "
    "of the state or of `tables`."
)
_ADVICE = {
    r"yield in a closure": f"A kernel cannot use a generator expression. {_LOOP}",
    r"Untyped global name '(any|all)'": f"A kernel has no `any` or `all`. {_LOOP}",
    r"DictType\[|LiteralStrKey\[|<class 'dict'>": (
        f"A kernel's dict needs keys of one type and values of one type. {_FOR_DICTS}"
    ),
    r"getitem\(Tuple\(.*\), u?int\d+\)": (
        "A variable cannot index a tuple whose items differ in type or in length. Make them alike, "
        "or use an array."
    ),
    r"setitem\((nested)?array\(.*, Tuple\([^()]*(\(\w+\)[^()]*)*\)\)$": (
        "An array cannot be filled from numbers of several types. Give each its own index, as in "
        "`out[0], out[1] = 0.5, 3`."
    ),
    r"setitem\(readonly array|STORE_GLOBAL": (
        "A kernel cannot change a global. Keep what changes in the state."
    ),
    r"Cannot cast .* to nestedarray": (
        "An array in a record cannot be replaced. Fill it, as in `state.row[:] = 0`."
    ),
}
"""Our words for the commonest refusals, by a pattern in Numba's."""
_FOR_GLOBALS = {
    list: "Make it a tuple, or an array with `np.array`.",
    set: "Make it a tuple: `in` works on that too.",
    dict: _FOR_DICTS,
}
_MOST_REASON_LINES = 3
_MOST_REASON_LETTERS = 400


class KernelError(ConformanceError):
    """A user's kernel cannot be compiled, or uses an index that is out of bounds."""


class UnportableError(InputError):
    """A kernel cannot be compiled for a browser or a GPU. `symbol` marks the cause in LLVM code."""

    def __init__(self, reason: str, symbol: str = "") -> None:
        super().__init__(reason)
        self.symbol = symbol


class KernelIndexError(KernelError, IndexError):
    """A user's kernel uses an index that is out of bounds. It is an IndexError too."""

    def __init__(self, line_id: int, index: int, axis: int, size: int) -> None:
        super().__init__(line_id, index, axis, size)
        place = _place(*find_line(line_id))
        problem = f"index {index} is out of bounds for axis {axis} with size {size}"
        self._message = f"{place}\nIndexError: {problem}."
        if (axis, size) == (0, 1) and "rows[" in place:
            self._message += " An observer that writes a row for each move needs `per_move = True`."

    def __str__(self) -> str:
        return self._message

    def __reduce__(self) -> tuple[Any, ...]:
        return KernelError, (self._message,)  # Another process may not know the line's id.


def explained(error: Exception, function: Any, arguments: tuple[Any, ...]) -> KernelError | None:
    """Return a clearer error for one that Numba raised as it compiled `function`, or None."""
    if isinstance(error, KernelError):
        return error.with_traceback(None)
    return _compile_error(error, function, arguments) if _came_from_compiler(error) else None


def global_generator(name: str, file: str, line: int) -> KernelError:
    """Return the error for a kernel that calls a function of `np.random` or `random`."""
    return KernelError(
        f"{_place(file, line)}\nA kernel cannot use `{name}`: episodes run side by side, and would "
        'share its generator. Give the state a field ("rng", "u8"), set `state.rng = seed` in '
        "`reset`, and draw with games.random_below(state, n), games.random_uniform(state) or "
        "games.random_normal(state). An agent does the same with its `memory`."
    )


def unchecked_callee(name: str, file: str, line: int) -> KernelError:
    """Return the error for a kernel that uses a `jitclass`, an `@overload` or their like."""
    return KernelError(
        f"{_place(file, line)}\nThe indices in `{name}` cannot be checked. Call it by name, as a "
        "@games.kernel, or mark the kernel that uses it @games.kernel(boundscheck=False)."
    )


def missing_return(step: Callable[..., Any]) -> KernelError:
    """Return the error for a kernel's `step` function that gave no result."""
    code = step.__code__
    return KernelError(
        f"{code.co_filename}, line {code.co_firstlineno}:\n"
        "`step` returned None. On every path, it must return whether the game goes on."
    )


def _came_from_compiler(error: Exception) -> bool:
    """Return whether Numba raised it. Compiled code that runs leaves no frames of Numba's."""
    frames = traceback.walk_tb(error.__traceback__)
    return any(frame.f_globals.get("__name__", "").startswith("numba.") for frame, _ in frames)


def _compile_error(
    error: Exception, function: Any, arguments: tuple[Any, ...]
) -> KernelError | None:
    text = _COLOUR.sub("", str(error))
    reason = _reason(text) or type(error).__name__
    place = None
    # Numba gives no line for a misspelt field or name, so it is looked for in the bytecode.
    if isinstance(error, KeyError):
        field = str(error.args[0])
        records = [given for given in arguments if isinstance(given, np.void)]
        known = [name for record in records for name in record.dtype.names or ()]
        reason = f"There is no field `{field}`. {suggest(field, known) if known else ''}".strip()
        place = _first_use(function, field, "_ATTR")
    elif missing := re.search(r"NameError: name '(\w+)' is not defined", text):
        place = _first_use(function, missing[1], "_GLOBAL")
    elif helper := _PLAIN_HELPER.search(text):
        reason = f"`{helper[1]}` is plain Python. Mark it @games.kernel too."
    elif found_global := _global_container(function, reason):
        reason, place = found_global
    else:
        reason = next((ours for sign, ours in _ADVICE.items() if re.search(sign, reason)), reason)

    named = [(found[1] or found[3], int(found[2] or found[4])) for found in _PLACE.finditer(text)]
    place = place or next(((file, line) for file, line in named if is_users_file(file)), None)
    if place is None and is_own(function):
        return None
    file, line = place or (function.__code__.co_filename, function.__code__.co_firstlineno)
    return KernelError(f"{_place(file, line)}\nNumba cannot compile this. {reason}")


def _reason(text: str) -> str:
    """Return the start of Numba's message, without its banners and with records made short."""
    head = re.split(r"\n\s*(?:File \"|During:|There are \d+ candidate)", text)[0]
    lines = [line.strip() for line in _RECORD.sub("record", head).splitlines()]
    telling = [line for line in lines if line and not line.startswith("Failed in nopython mode")]
    return " ".join(telling[:_MOST_REASON_LINES])[:_MOST_REASON_LETTERS]


def _global_container(function: Any, reason: str) -> tuple[str, tuple[str, int] | None] | None:
    """Return our words and the place, if Numba's `reason` is about a global list, set or dict."""
    for current in _users_functions(function):
        for name, value in _values_used(current):
            for kind, advice in _FOR_GLOBALS.items():
                if isinstance(value, kind) and f"'{name}'" in reason:
                    words = f"`{name}` is a {kind.__name__} from outside the kernel. {advice}"
                    return words, _first_use(current, name, ("_GLOBAL", "_DEREF", "_ATTR"))
    return None


def _first_use(function: Any, name: str, kind: str | tuple[str, ...]) -> tuple[str, int] | None:
    """Return where a user's kernel, or one that it calls, has a `kind` of instruction on `name`."""
    for current in _users_functions(function):
        code = current.__code__
        for instruction in dis.get_instructions(code):
            if instruction.argval == name and instruction.opname.endswith(kind):
                line = instruction.positions.lineno if instruction.positions else None
                return code.co_filename, line or code.co_firstlineno
    return None


def _users_functions(function: Any) -> Iterator[Any]:
    """Yield a kernel's function and those of all the kernels that it calls, but none of ours."""
    functions = [function]
    for current in functions:  # The list grows as callees are found.
        if not is_own(current):
            yield current
        callees = [value.py_func for _, value in _values_used(current) if hasattr(value, "py_func")]
        functions += [callee for callee in dict.fromkeys(callees) if callee not in functions]


def _values_used(function: Any) -> Iterator[tuple[str, Any]]:
    """Yield the name and the value of all that a function takes from outside itself."""
    code = function.__code__
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        yield name, cell.cell_contents
    for first, *attributes in global_paths(code):
        value = function.__globals__.get(first)
        yield first, value
        for attribute in attributes:
            value = getattr(value, attribute, None)
            yield attribute, value


def _place(file: str, line: int) -> str:
    source = linecache.getline(file, line).strip()
    return f"{file}, line {line}:\n    {source}" if source else f"{file}, line {line}:"


def is_users_file(file: str) -> bool:
    """Return whether a file is neither ours nor an installed library's."""
    path = Path(file).resolve()
    is_ours = any(path.is_relative_to(ROOT / package) for package in OWN_PACKAGES)
    return not is_ours and "-packages" not in file and file != "unknown location"
