"""The forward pass for a thread of a GPU: dense layers and convolutions, in scalar code.

It is compiled for one shape of net. A small net is written out with no loop, so that its values
stay in registers. Its sums are those of `vector.py`, and so are its bits.
"""

import ast
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from evo.nets.base import ThreadPass, Workspace
from evo.nets.dense.activation import RELU, number_of, squashed
from evo.nets.graph import Window
from games.jit.kernel import link
from games.jit.numba_internals import array_fields, cgutils

_MOST_WRITTEN_OUT = 2048  # In multiply-adds. Their code then fits in the instruction cache.
_SUMS_AT_ONCE = 32
_WIDEST_LOAD = 4  # In weights. The compiler joins loads if it knows them to be so aligned.
_FLOAT, _INDEX = ir.FloatType(), ir.IntType(64)


class _Layer(NamedTuple):
    window: Window
    channels: int
    """Its outputs at each place."""
    first_gene: int
    has_bias: bool
    activation: int | None
    """The last layer has none."""

    @property
    def places(self) -> int:
        return math.prod(self.window.places)

    @property
    def size(self) -> int:
        return self.channels * self.places


def thread_pass(
    layers: Sequence[tuple[Window, int]], activation: str, has_bias: bool = True, carried: int = 0
) -> ThreadPass:
    """Return the pass for these layers, each with its number of outputs at a place.

    It carries so many values of the first layer to the next step.
    """
    # The shape travels as text, because Numba knows the value of a constant text as it compiles.
    shape = repr((number_of(activation), has_bias, [(*window, size) for window, size in layers]))
    *hidden, last = _layers_of(shape)
    inputs = math.prod(layers[0][0][:3])

    @link
    def forward(work: Workspace, count: int) -> None:
        for row in range(count):
            _run_layers(shape, work.weights, work.inputs[row], work.scratch, work.outputs[row])
            for index in range(carried):
                work.next_memory[row, index] = work.scratch[index]

    def new_workspace(rows: int) -> Workspace:
        return Workspace(
            inputs=np.zeros((rows, inputs), np.float32),
            outputs=np.zeros((rows, last.size), np.float32),
            next_memory=np.zeros((rows, carried), np.float32),
            weights=np.zeros(0, np.float32),
            scratch=np.zeros(sum(layer.size for layer in hidden), np.float32),
            settings=None,
        )

    return ThreadPass(forward, new_workspace, is_stateless=True)


def _layers_of(shape: str) -> list[_Layer]:
    activation, has_bias, listed = ast.literal_eval(shape)
    layers, first_gene = [], 0
    for *window, channels in listed:
        layers.append(_Layer(Window(*window), channels, first_gene, has_bias, activation))
        first_gene += (Window(*window).taps + has_bias) * channels
    return [*layers[:-1], layers[-1]._replace(activation=None)]


@intrinsic(prefer_literal=True)  # type: ignore[untyped-decorator]
def _run_layers(
    typing: Any, shape: Any, genome: Any, inputs: Any, hidden: Any, outputs: Any
) -> Any:
    """Compute one row. `hidden` gets the values of each hidden layer in turn."""
    layers = _layers_of(shape.literal_value)
    is_small = sum(layer.window.taps * layer.size for layer in layers) <= _MOST_WRITTEN_OUT

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        weights, source, free, last = (
            array_fields(context, builder, kind, array).data
            for kind, array in zip(signature.args[1:], arguments[1:], strict=True)
        )
        # Or the compiler would load all weights before the loop over the rows, and spill them.
        builder.asm(ir.FunctionType(ir.VoidType(), []), "", "~{memory}", [], side_effect=True)
        writer = _Writer(context, builder, weights, is_small)
        for layer in layers:
            target = last if layer is layers[-1] else free
            writer.write_layer(layer, source, target)
            source, free = target, builder.gep(free, [_INDEX(layer.size)])

    return types.void(shape, genome, inputs, hidden, outputs), generate


class _Writer(NamedTuple):
    """Writes LLVM instructions. A loop's counter is an int if the loop is written out."""

    context: Any
    builder: Any
    weights: Any
    writes_loops_out: bool

    def write_layer(self, layer: _Layer, source: Any, target: Any) -> None:
        """Write a layer, whose values go by channel, row and column."""
        window = layer.window
        blocks, rest = divmod(layer.channels, _SUMS_AT_ONCE)
        for down in self._counted(window.places[0]):
            for across in self._counted(window.places[1]):
                corner = self._at(source, (down, window.stride * window.width))
                corner = self._at(corner, (across, window.stride))
                place = self._at(target, (down, window.places[1]), (across, 1))
                for block in self._counted(blocks):
                    self._write_sums(layer, corner, place, block, _SUMS_AT_ONCE)
                if rest:
                    self._write_sums(layer, corner, place, blocks, rest)

    def _write_sums(self, layer: _Layer, corner: Any, place: Any, block: Any, count: int) -> None:
        """Write `count` channels of one place, from the start of a block of channels."""
        builder, window, side = self.builder, layer.window, layer.window.kernel

        def weights_of(*row: tuple[Any, int]) -> list[Any]:
            terms = [(index, step * layer.channels) for index, step in row]
            terms.append((block, _SUMS_AT_ONCE))
            return [self._weight((layer.first_gene + one, 1), *terms) for one in range(count)]

        biases = weights_of((window.taps, 1)) if layer.has_bias else [_FLOAT(0)] * count
        sums = [cgutils.alloca_once_value(builder, bias) for bias in biases]
        for channel in self._counted(window.channels):
            for y in self._counted(side):
                for x in self._counted(side):
                    cell = (channel, window.height * window.width), (y, window.width), (x, 1)
                    value = builder.load(self._at(corner, *cell))
                    row = weights_of((channel, side * side), (y, side), (x, 1))
                    for weight, total in zip(row, sums, strict=True):
                        builder.store(builder.fma(value, weight, builder.load(total)), total)
        for number, total in enumerate(sums):
            output = self._at(place, (block, _SUMS_AT_ONCE * layer.places), (number, layer.places))
            builder.store(self._activated(builder.load(total), layer.activation), output)

    def _activated(self, total: Any, activation: int | None) -> Any:
        builder = self.builder
        floor = _FLOAT(0 if activation == RELU else -math.inf)
        value = builder.select(builder.fcmp_ordered(">", total, floor), total, floor)
        if activation in (RELU, None):
            return value
        kind = numba.typeof(squashed)
        signature = kind.get_call_type(self.context.typing_context, (types.float32, types.intp), {})
        wide = self.context.get_function(kind, signature)(builder, (value, _INDEX(activation)))
        return builder.fptrunc(wide, _FLOAT)

    def _counted(self, count: int) -> Iterator[Any]:
        """Yield each number below `count`, or else once the counter of a loop around the code."""
        if self.writes_loops_out or count <= 1:
            yield from range(count)
            return
        with cgutils.for_range(self.builder, _INDEX(count)) as loop:
            yield loop.index

    def _at(self, start: Any, *terms: tuple[Any, int]) -> Any:
        """Return the pointer `start` plus each counter times its step."""
        for counter, step in terms:
            if not isinstance(counter, int):
                start = self.builder.gep(start, [self.builder.mul(counter, _INDEX(step))])
        known = sum(counter * step for counter, step in terms if isinstance(counter, int))
        return self.builder.gep(start, [_INDEX(known)])

    def _weight(self, *terms: tuple[Any, int]) -> Any:
        known = sum(counter * step for counter, step in terms if isinstance(counter, int))
        steps = [step for counter, step in terms if not isinstance(counter, int)]
        alignment = math.gcd(_WIDEST_LOAD, known, *steps) * np.float32().itemsize
        return self.builder.load(self._at(self.weights, *terms), align=alignment)
