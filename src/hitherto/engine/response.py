"""Turns the target into a plan's response at some rows, and predictions back."""

from dataclasses import dataclass

import numpy as np

from hitherto.columns.blocks import unpack
from hitherto.columns.columns import as_numbers
from hitherto.engine.rows import Rows
from hitherto.errors import ColumnError
from hitherto.graph.graph import Graph
from hitherto.graph.node import Node
from hitherto.kernels.arrays import Array, Floats

_FORWARD = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide, "**": np.power}
_OPPOSITE = {"+": "-", "-": "+", "*": "/", "/": "*"}


@dataclass(frozen=True)
class Response:
    """A plan's `response=` at some rows. For a plan that has none, it changes nothing."""

    graph: Graph
    # For each of `graph.response`: a number, or one for each row.
    operands: list[Floats | float]

    @classmethod
    def at(cls, graph: Graph, rows: Rows) -> "Response":
        """At rows whose features can be evaluated. They need not hold their own target."""
        operands = [
            as_numbers(unpack(rows.blocks(x))[0]) if isinstance(x, Node) else x
            for _, x, _ in graph.response
        ]
        return cls(graph, operands)

    def take(self, rows: Array | slice) -> "Response":
        return Response(self.graph, [x if isinstance(x, float) else x[rows] for x in self.operands])

    def of(self, target: Floats) -> Floats:
        """What a model is fitted to. It is missing where an operand is, or a divisor is zero."""
        values = np.asarray(target, np.float64)
        with np.errstate(all="ignore"):
            for (sign, _, is_reversed), x in zip(self.graph.response, self.operands, strict=True):
                if sign == "log":
                    self._require(values + x <= 0, values, "has no logarithm")
                    values = np.log(values + x)
                    continue
                if sign == "**" and not is_reversed:
                    self._require(values < 0, values, "cannot be had back from its power")
                values = _FORWARD[sign](*((x, values) if is_reversed else (values, x)))
        return _finite(values)

    def inverted(self, predicted: Floats) -> Floats:
        """Predictions of the response, in the target's units; missing where an operand is."""
        values = np.asarray(predicted, np.float64)
        steps = list(zip(self.graph.response, self.operands, strict=True))
        with np.errstate(all="ignore"):
            for (sign, _, is_reversed), x in reversed(steps):
                if sign == "log":
                    values = np.exp(values) - x
                elif sign == "**" and is_reversed:
                    values = np.log(values) / np.log(x)
                elif sign == "**":
                    values = np.maximum(values, 0) ** (1 / x)
                elif is_reversed and sign in "-/":
                    values = _FORWARD[sign](x, values)
                else:
                    values = _FORWARD[_OPPOSITE[sign]](values, x)
        return _finite(values)

    def _require(self, faults: Array, values: Floats, why: str) -> None:
        if faults.any():
            raise ColumnError(
                f"The response {self.graph.roles.response!r} meets {values[faults].min():.12g}, "
                f"which {why}. Add an offset, as in Log({self.graph.roles.target!r}, offset=1), "
                "or leave that part out."
            )


def _finite(values: Floats) -> Floats:
    return np.where(np.isinf(values), np.nan, values)
