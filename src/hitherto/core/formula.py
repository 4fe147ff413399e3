"""Columns that are plain arithmetic on other columns, written in one pass over memory."""

from collections.abc import Sequence
from itertools import count
from typing import Union

import numpy as np

from hitherto.core.blocks import CACHED_ROWS, Dense, numbers_at
from hitherto.core.columns import Column
from hitherto.core.room import output_rows
from hitherto.kernels.arithmetic import OPERATIONS, TILE, calculate
from hitherto.kernels.arrays import Bytes, Floats
from hitherto.kernels.threads import even_size, in_chunks

# An input's place, a constant, or an operator between two terms.
Term = int | float | tuple[Union["Term"], str, Union["Term"]]

# The processor reads ahead in only so many columns at once.
_TERMS_A_PASS = 4
_NO_BITS = np.empty((0, 0), np.uint8)


class Formula:
    """One real column for each term, which is no bare input or constant.

    >>> formula = Formula([((0, "/", 1), "+", 1.0)])
    >>> formula.compute([np.array([6.0, 9.0]), np.array([2, 3])])[0].values.tolist()
    [[4.0, 4.0]]
    """

    def __init__(self, terms: Sequence[Term]) -> None:
        self.terms = terms
        self._passes = [
            (slice(first, first + _TERMS_A_PASS), _Program(terms[first : first + _TERMS_A_PASS]))
            for first in range(0, len(terms), _TERMS_A_PASS)
        ]

    def compute(self, columns: list[Column]) -> list[Dense]:
        if not self.terms:
            return []
        width, n = len(self.terms), len(columns[0])
        values = output_rows(width, n)
        bits = np.empty((width, (n + 7) // 8), np.uint8) if n > CACHED_ROWS else _NO_BITS

        def write(rows: slice) -> None:
            for own, program in self._passes:
                program.run(columns, rows, values[own], bits[own])

        in_chunks(write, n, even_size(n, CACHED_ROWS))
        return [Dense(values, bits if len(bits) else None)]


def moved(term: Term, places: Sequence[int]) -> Term:
    """The term with each input `k` at `places[k]`."""
    if isinstance(term, tuple):
        return moved(term[0], places), term[1], moved(term[2], places)
    return places[term] if isinstance(term, int) else term


class _Program:
    """Some terms as the kernel's instructions."""

    def __init__(self, terms: Sequence[Term]) -> None:
        code: list[tuple[int, int, int, int]] = []
        constants: list[float] = []
        inputs: dict[int, int] = {}

        def operand(term: Term, busy: set[int], goal: int | None = None) -> int:
            if isinstance(term, int):
                return inputs.setdefault(term, len(inputs))
            if isinstance(term, float):
                operation, left, right = "constant", len(constants), 0
                constants.append(term)
            else:
                operation, left = term[1], operand(term[0], busy)
                right = operand(term[2], busy | {left})
            if goal is None:
                # A loop that writes to one of its operands is not vectorised.
                goal = next(k for k in count(-1, -1) if k not in busy and k not in (left, right))
            code.append((OPERATIONS.index(operation), left, right, goal))
            return goal

        for place, term in enumerate(terms):
            operand(term, set(), place)
        self._code, self._constants = np.array(code, np.int64), np.array(constants, np.float64)
        self._inputs, self._scratch = list(inputs), (-min(0, *(step[3] for step in code)), TILE)

    def run(self, columns: list[Column], rows: slice, out: Floats, bits: Bytes) -> None:
        inputs = [np.ascontiguousarray(numbers_at(columns[k], rows)) for k in self._inputs]
        addresses = np.array([values.ctypes.data for values in inputs], np.int64)
        scratch = np.empty(self._scratch)
        calculate(self._code, self._constants, addresses, rows.start, rows.stop, scratch, out, bits)
