"""Runs a program of `+ - * / **` a tile of rows at a time, so that memory is read only once."""

from typing import Any

import numpy as np

from hitherto.kernels.arrays import Bytes, Floats, Ints
from hitherto.kernels.bitmaps import mark
from hitherto.kernels.jit import inlined, kernel, kernel_with
from hitherto.kernels.memory import floats_at

_ADD, _SUBTRACT, _MULTIPLY, _DIVIDE, _POWER, CONSTANT = range(6)
OPERATIONS = {"+": _ADD, "-": _SUBTRACT, "*": _MULTIPLY, "/": _DIVIDE, "**": _POWER}
_TILE = 256


@kernel
def address_of(values: Floats) -> int:
    """Four times as quick as `values.ctypes.data` is in Python."""
    return values.ctypes.data


@kernel
def calculate(
    program: Ints, constants: Floats, inputs: Ints, start: int, stop: int, out: Floats, bits: Bytes
) -> None:
    """Write the rows `start` to `stop` of `out`, and mark them in `bits` unless that is empty.

    `inputs` holds the address of each input's row `start`. An instruction is an operation, two
    operands and a goal. A negative operand or goal `~k` is the scratch tile `k`; any other is an
    input, a constant or a row of `out`.
    """
    tiles = 0
    for at in range(len(program)):
        tiles = max(tiles, -program[at, 3])
    _run(program, constants, inputs, start, stop, np.empty((tiles, _TILE)), out, bits)


@kernel_with(_nrt=False)
def _run(
    program: Ints,
    constants: Floats,
    inputs: Ints,
    start: int,
    stop: int,
    scratch: Floats,
    out: Floats,
    bits: Bytes,
) -> None:
    for first in range(start, stop, _TILE):
        n = min(_TILE, stop - first)
        for at in range(len(program)):
            operation, left, right = program[at, 0], program[at, 1], program[at, 2]
            goal = program[at, 3]
            own = out[goal, first:] if goal >= 0 else scratch[~goal]
            if operation == CONSTANT:
                for i in range(n):
                    own[i] = constants[left]
                continue
            a = _operand(left, inputs, first - start, scratch)
            b = _operand(right, inputs, first - start, scratch)
            if operation == _ADD:
                for i in range(n):
                    own[i] = a[i] + b[i]
            elif operation == _SUBTRACT:
                for i in range(n):
                    own[i] = a[i] - b[i]
            elif operation == _MULTIPLY:
                for i in range(n):
                    own[i] = a[i] * b[i]
            elif operation == _POWER:
                for i in range(n):
                    own[i] = _power(a[i], b[i])
            else:
                for i in range(n):
                    own[i] = a[i] / b[i]
            if goal >= 0 and len(bits):
                mark(out[goal], first, first + n, bits[goal])


@inlined
def _power(base: float, exponent: float) -> float:
    if exponent == 2:
        return base * base
    # `pow` gives 1 for NaN ** 0 and 1 ** NaN, but a missing value stays missing.
    return base**exponent if base == base and exponent == exponent else np.nan


@inlined
def _operand(place: int, inputs: Ints, row: int, scratch: Floats) -> Any:
    if place >= 0:
        return floats_at(inputs[place] + 8 * row)
    return floats_at(np.int64(scratch.ctypes.data) + 8 * _TILE * ~place)
