"""Columns that are plain arithmetic on other columns, written in one pass over memory."""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import count
from typing import Any

import numpy as np

from hitherto.columns.blocks import CACHED_ROWS, Dense, numbers_at, real_block
from hitherto.columns.buffers import bitmaps_for, output_rows
from hitherto.columns.columns import Column
from hitherto.kernels.arithmetic import CONSTANT, OPERATIONS, address_of, calculate
from hitherto.kernels.arrays import Bytes, Floats
from hitherto.kernels.threads import even_size, in_chunks

# An input's place (an int), a constant (a float), or terms with an operator between each two,
# which are worked out from left to right.
Term = int | float | tuple["Term | str", ...]

# The processor reads ahead in only so many columns at once.
_TERMS_A_PASS = 4
_NO_BITS = np.empty((0, 0), np.uint8)


class Formula:
    """One real column for each term, which is no bare input or constant.

    >>> formula = Formula([(0, "/", 1, "+", 1.0)])
    >>> formula.compute([np.array([6.0, 9.0]), np.array([2, 3])])[0].values.tolist()
    [[4.0, 4.0]]
    """

    def __init__(self, terms: Sequence[Term]) -> None:
        self.terms = terms

    @cached_property
    def _programs(self) -> list["_Program"]:
        firsts = range(0, len(self.terms), _TERMS_A_PASS)
        return [_Program(self.terms[first : first + _TERMS_A_PASS], first) for first in firsts]

    def compute(self, columns: list[Column]) -> list[Dense]:
        if not self.terms:
            return []
        width, n, programs = len(self.terms), len(columns[0]), self._programs
        values = output_rows(width, n)

        def write(rows: slice, bits: Bytes) -> None:
            for program in programs:
                program.run(columns, rows, values, bits)

        if n <= CACHED_ROWS:
            write(slice(0, n), _NO_BITS)
            return [Dense(values)]
        present = bitmaps_for(values)
        in_chunks(lambda rows: write(rows, present), n, even_size(n, CACHED_ROWS))
        return [Dense(values, present)]


def each_column(
    write: Callable[[int, Floats, Floats], object],
) -> Callable[[list[Column]], list[Dense]]:
    """A `compute` of a real column for each input. `write(place, values, out)` fills some rows."""

    def compute(columns: list[Column]) -> list[Dense]:
        def write_all(rows: slice, out: Floats) -> None:
            for place, column in enumerate(columns):
                write(place, numbers_at(column, rows), out[place])

        return [real_block(len(columns), len(columns[0]), write_all)] if columns else []

    return compute


class _Program:
    """Some terms as the kernel's instructions, which write the columns from `first` on."""

    def __init__(self, terms: Sequence[Term], first: int) -> None:
        code: list[tuple[int, int, int, int]] = []
        constants: list[float] = []
        inputs: dict[int, int] = {}

        def emit(operation: int, left: int, right: int, busy: set[int], goal: int | None) -> int:
            if goal is None:
                # A loop that writes to one of its operands is not vectorised.
                goal = next(k for k in count(-1, -1) if k not in busy and k not in (left, right))
            code.append((operation, left, right, goal))
            return goal

        def operand(term: Any, busy: set[int], goal: int | None = None) -> int:
            if isinstance(term, int):
                return inputs.setdefault(term, len(inputs))
            if isinstance(term, float):
                constants.append(term)
                return emit(CONSTANT, len(constants) - 1, 0, busy, None)
            left = operand(term[0], busy)
            for at in range(2, len(term), 2):
                right, is_last = operand(term[at], busy | {left}), at + 1 == len(term)
                left = emit(OPERATIONS[term[at - 1]], left, right, busy, goal if is_last else None)
            return left

        for place, term in enumerate(terms, first):
            operand(term, set(), place)
        self._code, self._constants = np.array(code, np.int64), np.array(constants, np.float64)
        self._inputs = list(inputs)

    def run(self, columns: list[Column], rows: slice, out: Floats, bits: Bytes) -> None:
        held, addresses = [], np.empty(len(self._inputs), np.int64)
        for place, column in enumerate(self._inputs):
            held.append(values := np.ascontiguousarray(numbers_at(columns[column], rows)))
            addresses[place] = address_of(values)
        calculate(self._code, self._constants, addresses, rows.start, rows.stop, out, bits)
