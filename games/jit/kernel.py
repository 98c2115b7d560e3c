"""Compiled functions: `@kernel` marks one, and `@link` compiles a function around several.

Users' kernels are checked, and play under a guard. Ours are marked `@trusted_kernel`.

Numba is imported at the first call, so importing a game costs nothing.
"""

import functools
import importlib
import inspect
import os
import threading
import types
from collections.abc import Callable
from typing import Any, Generic, NamedTuple, ParamSpec, TypeVar, cast, overload

from games.jit.bytecode import renamed
from games.jit.compiling import watch_compiler
from games.jit.errors import explained
from games.jit.kernel_hash import kernel_hash

P = ParamSpec("P")
R = TypeVar("R")
Function = Callable[..., Any]

_IS_DEBUGGING = os.environ.get("NUMBA_DISABLE_JIT", "0") not in ("", "0")
"""Whether users' kernels run as Python. Ours cannot, for some are written in machine code."""

_lock = threading.RLock()
_linked: dict[tuple[Any, ...], Function] = {}


class Kernel(Generic[P, R]):
    """A function that Numba compiles when Python or another kernel first calls it."""

    def __init__(
        self,
        function: Callable[P, R],
        is_trusted: bool = False,
        is_inlined: bool = False,
        boundscheck: bool = True,
    ) -> None:
        functools.update_wrapper(self, function)
        self.function = function
        self.is_trusted = is_trusted
        """Whether it is compiled with no checks and no reference counts."""
        self.is_inlined = is_inlined
        """Whether Numba copies its body into each caller, and does not compile it by itself."""
        self.boundscheck = boundscheck
        """Whether its indices are checked, unless it is trusted."""
        self._dispatchers: dict[bool, Any] = {}

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        if _IS_DEBUGGING and not self.is_trusted:
            return self.function(*args, **kwargs)
        arguments = inspect.signature(self.function).bind(*args, **kwargs).args if kwargs else args
        result: R = self.call_through(self.dispatcher(for_python=True), arguments)
        return result

    def call_through(self, compiled: Function, arguments: tuple[Any, ...]) -> Any:
        """Call a compiled form of it, and explain a user's mistakes."""
        try:
            return compiled(*arguments)
        except Exception as error:
            if better := explained(error, self.function, arguments):
                raise better from None
            raise

    def __reduce__(self) -> str | tuple[Any, ...]:
        """Pickle a trusted one by its name, and any other with its function."""
        name = self.function.__qualname__
        if self.is_trusted and "<locals>" not in name:
            return name
        return Kernel, (self.function, self.is_trusted, self.is_inlined, self.boundscheck)

    # Numba reads the next three, as it does those of its own dispatchers.

    @property
    def py_func(self) -> Callable[P, R]:
        """The Python function."""
        return self.function

    @property
    def targetoptions(self) -> dict[str, Any]:
        """How it is compiled."""
        return {
            "nogil": True,
            "error_model": "numpy",
            "no_cfunc_wrapper": True,
            "inline": "always" if self.is_inlined else "never",
            "boundscheck": not self.is_trusted and self.boundscheck,
        }

    @property
    def _numba_type_(self) -> Any:
        from numba import typeof

        return typeof(self.dispatcher(for_python=False))

    def dispatcher(self, for_python: bool) -> Any:
        """Return one of Numba's dispatchers for it.

        The form that Python calls holds all that it calls, and is cached on disk. The form that
        other kernels call becomes part of their machine code.
        """
        if for_python not in self._dispatchers:
            self._dispatchers.setdefault(for_python, self._new_dispatcher(for_python))
        return self._dispatchers[for_python]

    def _new_dispatcher(self, for_python: bool) -> Any:
        import numba

        from games.jit import cache, checks, numba_internals

        watch_compiler(__name__)
        numba.config.DISABLE_JIT = 0  # For that, see `_IS_DEBUGGING`.
        is_cached = kernel_hash(self) is not None  # This also notes the values to be compiled in.
        copy, options = renamed(self.function, __name__), self.targetoptions
        options[numba_internals.REFERENCE_COUNTS] = not self.is_trusted
        if not self.is_trusted:
            options = checks.with_checks(copy, options)
        if not for_python:
            return numba.njit(copy, forceinline=True, no_cpython_wrapper=True, **options)
        dispatcher = numba.njit(copy, **options)
        if is_cached:
            numba_internals.set_cache(dispatcher, cache.KernelCache(self))
        return dispatcher


@overload
def kernel(function: Callable[P, R]) -> Kernel[P, R]: ...


@overload
def kernel(*, boundscheck: bool) -> Callable[[Callable[P, R]], Kernel[P, R]]: ...


def kernel(function: Any = None, *, boundscheck: bool = True) -> Any:
    """Mark a function to be compiled by Numba. It may call other kernels, but not `np.random`.

    Args:
        function: A function that Numba can compile. In a class, it takes no `self`.
        boundscheck: Whether a wrong index raises an IndexError that names the line. After
            `@games.kernel(boundscheck=False)`, it reads or overwrites other memory.

    Returns:
        A callable that compiles at its first call, or loads its machine code from the disk.
    """
    mark = functools.partial(Kernel, boundscheck=boundscheck)
    return mark if function is None else mark(function)


def trusted_kernel(function: Callable[P, R]) -> Kernel[P, R]:
    """Mark a kernel that every worker has, and that never allocates, hangs or misses a bound."""
    return Kernel(function, is_trusted=True)


def late_kernel(module: str, name: str) -> Any:
    """Return a class attribute that stands for a kernel whose module imports Numba.

    That takes a second, so it is put off until the kernel is asked for.
    """
    return _LateKernel(module, name)


class _LateKernel(NamedTuple):
    module: str
    name: str

    def __get__(self, part: object, kind: type) -> Any:
        return getattr(importlib.import_module(self.module), self.name)


def is_trusted(part: object) -> bool:
    """Return whether `part` is a trusted kernel, as are all the kernels that are linked into it."""
    if not (isinstance(part, Kernel) and part.is_trusted):
        return False
    linked = [cell.cell_contents for cell in part.function.__closure__ or ()]
    return all(is_trusted(one) for one in linked if isinstance(one, Kernel))


def is_plain(part: object) -> bool:
    """Return whether `part` is a function that stays Python."""
    if isinstance(part, Kernel):
        return _IS_DEBUGGING and not part.is_trusted
    return callable(part) and not isinstance(part, type)


def with_fixed_types(function: Function) -> Function:
    """Return a quicker form of a linked function, for calls whose arguments never change type.

    Numba works out the type of each argument at every call. For a workspace, that takes ten times
    as long as a small net does. This form does it once, so other types would be misread.
    """
    if not isinstance(function, Kernel):
        return function
    machine_code: Function | None = None

    def call(*arguments: Any) -> Any:
        nonlocal machine_code
        if machine_code is not None:
            return function.call_through(machine_code, arguments)
        from numba import typeof

        result = function(*arguments)
        signature = tuple(typeof(argument) for argument in arguments)
        machine_code = function.dispatcher(for_python=True).compile(signature)
        return result

    return call


def link(function: Callable[P, R]) -> Callable[P, R]:
    """Compile an inner function together with the variables that it takes from around it.

    Those variables are kernels and constants, and all are compiled in. If one of them is a plain
    Python function, `function` is returned as it is. It must not allocate, because it runs without
    reference counts.
    """
    cells = cast(types.FunctionType, function).__closure__ or ()
    variables = [cell.cell_contents for cell in cells]
    if any(is_plain(variable) for variable in variables):
        return function
    key = (function.__code__, *variables)
    with _lock:
        if key not in _linked:
            _linked[key] = Kernel(function, is_trusted=True, is_inlined=True)
        return _linked[key]
