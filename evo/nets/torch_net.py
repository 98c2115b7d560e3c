"""`evo.TorchNet`: a PyTorch module as a kind of net. Nothing here imports PyTorch until it is used.

Each module gets a class of its own. So it is named, sent to workers and asked for again by a saved
file, just as a user's class is.
"""

import contextlib
import copy
import sys
from collections.abc import Iterator
from numbers import Integral
from typing import Any, ClassVar

import numpy as np
from numpy.random import Generator

from evo.nets.array_form import arguments_in, store_results
from evo.nets.base import Net, Workspace
from games.core.contract import Array
from games.core.errors import InputError, shortened
from games.jit.hashing import digest

_NAME = "torchnet"
_MOST_LETTERS = 200


def TorchNet(module: Any, *, carried: int = 0) -> type[Net]:
    """Make a kind of net whose genome is all the parameters of a PyTorch module, in their order.

    A run starts from the module's own parameters. It plays on copies: on the CPU, in eval mode,
    without gradients, and on one thread. Buffers keep the values that they have now.

    Args:
        module: A `torch.nn.Module` that takes the observer's features (rows, inputs) to the values
            of the actions (rows, outputs). It is never changed.
        carried: How many values it remembers from one step to the next. With any, it is called as
            `module(inputs, memory)`, and returns the outputs and the next memory.

    Returns:
        What `net=` takes. A saved run needs it again, made from a module of the same architecture.

    Raises:
        InputError: If it is no module, has no parameters to evolve, or cannot be copied.
    """
    if not isinstance(carried, Integral) or carried < 0:
        raise InputError(f"carried={shortened(repr(carried))} is not valid. Give a count.")
    template = _Template(module)
    attributes = {
        "__module__": "__main__",  # It is the user's code, and is pickled by value.
        "name": _NAME,
        "_saved_name": _NAME,
        "architecture": template.architecture() + (f" carrying {carried}" if carried else ""),
        "carried": int(carried),
        "template": template,
        "details": template.details(),
    }
    return type("evo.TorchNet(module)", (ModuleNet,), attributes)


class _Template:
    """Our copy of a user's module. The fingerprint of a class does not look inside it."""

    def __init__(self, module: Any) -> None:
        torch = sys.modules.get("torch")
        if torch is None or not isinstance(module, torch.nn.Module):
            raise InputError(
                f"evo.TorchNet takes a built torch.nn.Module, not {shortened(repr(module))}."
            )
        for name, parameter in module.named_parameters():
            if torch.nn.parameter.is_lazy(parameter):
                raise InputError(f"The parameter {name} has no shape yet. Call the module once.")
            if not parameter.is_floating_point():
                raise InputError(
                    f"The parameter {name} is {parameter.dtype}, and genes are floats."
                )
        if not any(parameter.numel() for parameter in module.parameters()):
            raise InputError(f"The module {type(module).__name__} has no parameters to evolve.")
        try:
            self._module = copy.deepcopy(module).cpu().eval()
        except (RuntimeError, TypeError) as error:
            raise InputError(f"The module cannot be copied to the CPU: {error}") from None
        self._module.zero_grad()

    def copy(self) -> Any:
        """Return a module that the caller may change."""
        return copy.deepcopy(self._module)

    def size(self) -> int:
        """Return how many numbers its parameters hold."""
        return sum(parameter.numel() for parameter in self._module.parameters())

    def genome(self) -> Array:
        """Return its parameters in one row."""
        rows = [_as_array(parameter).ravel() for parameter in self._module.parameters()]
        return np.concatenate(rows, dtype=np.float32)

    def architecture(self) -> str:
        """Return its layers with the shapes of their parameters, as in `Linear(3x25 3) Tanh`."""
        words = []
        for layer in self._module.modules():
            shapes = ["x".join(map(str, one.shape)) or "1" for one in layer.parameters(False)]
            if shapes:
                words.append(f"{type(layer).__name__}({' '.join(shapes)})")
            elif not list(layer.children()):
                words.append(type(layer).__name__)
        text = " ".join(words)
        return text if len(text) <= _MOST_LETTERS else f"{text[:_MOST_LETTERS]}... {digest(text)}"

    def details(self) -> list[Any]:
        """Return all else that decides what a genome computes: classes, options and buffers."""
        details: list[Any] = [_as_array(buffer) for buffer in self._module.buffers()]
        for layer in self._module.modules():
            options = {name: value for name, value in vars(layer).items() if name[0] != "_"}
            details += [type(layer), {name: _as_array(value) for name, value in options.items()}]
        return details


class ModuleNet(Net):
    """The base of the classes that `TorchNet` makes. A workspace has a module as its `settings`."""

    architecture: str = ""
    """Its default is the module's own. A saved genome brings that of the module which it is for."""

    template: ClassVar[_Template]

    def __post_init__(self) -> None:
        super().__post_init__()
        actual = self.setting_fields()["architecture"].default
        if self.architecture != actual:
            raise InputError(
                f"The genome is for a module of {self.architecture}, and the one that was given "
                f"has {actual}. Give evo.TorchNet a module of the same architecture."
            )

    @property
    def genes(self) -> int:
        return self.template.size()

    def first_genome(self, rng: Generator) -> Array:
        return self.template.genome()

    def new_workspace(self, rows: int) -> Workspace:
        return super().new_workspace(rows)._replace(settings=self.template.copy())

    def load(self, work: Workspace, genome: Array) -> None:
        _set_parameters(work.settings, genome)

    def forward(self, work: Workspace, count: int) -> None:
        import torch

        module = work.settings
        kind = next(module.parameters()).dtype
        with torch.no_grad(), _one_thread():
            # Its own copies are aligned alike in every process, and so are summed alike.
            tensors = [torch.tensor(one, dtype=kind) for one in arguments_in(self, work, count)]
            results = module(*tensors)
        is_several = isinstance(results, tuple | list)
        arrays = tuple(map(_as_array, results)) if is_several else _as_array(results)
        store_results(self, arrays, work, count)

    def module_of(self, genome: Array) -> Any:
        """Return a copy of the module, with the parameters of a genome (genes,)."""
        return self.loaded_workspace(genome, 1).settings


def _set_parameters(module: Any, genome: Array) -> None:
    import torch

    parameters = list(module.parameters())
    with torch.no_grad(), _one_thread():
        parts = torch.tensor(genome).split([parameter.numel() for parameter in parameters])
        for parameter, part in zip(parameters, parts, strict=True):
            parameter.copy_(part.view(parameter.shape))


def _as_array(value: Any) -> Any:
    """Return a tensor as a numpy array, and any other value as it is."""
    import torch

    if not isinstance(value, torch.Tensor):
        return value
    tensor = value.detach().to_dense()
    return (tensor.float() if tensor.is_floating_point() else tensor).numpy()


@contextlib.contextmanager
def _one_thread() -> Iterator[None]:
    """Several threads would sum in an order that depends on the machine's cores."""
    import torch

    threads = torch.get_num_threads()
    if threads == 1:
        yield
        return
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
