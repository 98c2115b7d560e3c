"""Numbers by which machine code names a line of a user's function.

Cached code is still used after its file has moved, or has gained a comment. So it holds no line
number, but a hash of the function and the position of an instruction in it.
"""

import types

from games.jit.hashing import digest

_POSITIONS = 2**22
_functions: dict[int, types.CodeType] = {}


def register(code: types.CodeType) -> int:
    """Note a function whose machine code may run in this process. Return its first line's id."""
    first = int(digest(f"{code.co_qualname} {code.co_code!r} {code.co_names}", 10), 16) * _POSITIONS
    _functions[first] = code
    return first


def line_id(code: types.CodeType, line: int) -> int:
    """Return the id of a line of a function, or that of its first if it has no such line."""
    lines = _lines(code)
    return register(code) + (lines.index(line) if line in lines else 0)


def find_line(number: int) -> tuple[str, int]:
    """Return the file and the line number that an id stands for today."""
    position = number % _POSITIONS
    code = _functions[number - position]
    return code.co_filename, _lines(code)[position]


def _lines(code: types.CodeType) -> list[int]:
    """Return the line of each instruction, and then those of the functions defined inside."""
    lines = [line or code.co_firstlineno for line, *_ in code.co_positions()]
    inner = [constant for constant in code.co_consts if isinstance(constant, types.CodeType)]
    return lines + [line for function in inner for line in _lines(function)]
