"""What a model is fitted to: a formula of the target that can be undone."""

from collections.abc import Callable, Iterator
from typing import NamedTuple, NoReturn

from hitherto.errors import PlanError, shorten
from hitherto.graph.expressions import Arithmetic, Col
from hitherto.graph.node import Node
from hitherto.graph.step import Operand, Step, as_step
from hitherto.time.delay import NO_DELAY

_EXAMPLE = "as in (Log('y') - level) / spread, or Col('y') - Lag('y', '7d')"


class Operation(NamedTuple):
    """One thing that is done to the target, with a number or with a feature of each row."""

    # "+", "-", "*", "/", "**", or "log" for the logarithm of the value plus the operand.
    sign: str
    operand: Node | float
    # Whether the operand stands on the left.
    is_reversed: bool = False


def operations_of(response: Step, target: str, resolve: Callable[[Step], Node]) -> list[Operation]:
    """What `response` does to the target, in order. `resolve` makes a feature of each operand."""
    if (count := sum(1 for _ in _occurrences(response, target))) != 1:
        raise PlanError(
            f"The response {shorten(repr(response), 120)} cannot be inverted: it holds the row's "
            f"own {target!r} {count} times. Write a formula that holds it once, {_EXAMPLE}."
        )
    found, step = [], response
    while not (isinstance(step, Col) and step.column == target):
        if isinstance(step, Arithmetic):
            is_reversed = not any(_occurrences(step.left, target))
            inner, other = (step.right, step.left) if is_reversed else (step.left, step.right)
            operand = float(other) if isinstance(other, int | float) else resolve(as_step(other))
            found.append(_checked(Operation(step.operator, operand, is_reversed), step))
            step = as_step(inner)
            continue
        if len(step.inputs) != 1:
            _refuse(step)
        # These two lie above this module in the order of imports.
        if type(step) is Step.classes.get("ht.Log"):
            found.append(Operation("log", float(vars(step)["offset"])))
        elif type(step) is Step.classes.get("ht.Sqrt"):
            found.append(Operation("**", 0.5))
        elif not isinstance(step, Col):
            _refuse(step)
        step = step.inputs[0]
    return found[::-1]


def _occurrences(side: Operand, target: str) -> Iterator[bool]:
    """One for each reading of a row's own target. A history step reads other rows'."""
    if isinstance(side, int | float):
        return
    step = as_step(side)
    if isinstance(step, Col) and step.column == target:
        yield True
    elif isinstance(step, Arithmetic):
        yield from _occurrences(step.left, target)
        yield from _occurrences(step.right, target)
    elif step.keeps_delay or not step.reaches(NO_DELAY):
        for inner in step.inputs:
            yield from _occurrences(inner, target)


def _checked(operation: Operation, step: Step) -> Operation:
    sign, operand, is_reversed = operation
    if isinstance(operand, Node):
        is_lossy = sign == "**"
    elif sign == "**" and is_reversed:
        is_lossy = operand <= 0 or operand == 1
    else:
        is_lossy = sign not in "+-" and operand == 0
    if is_lossy:
        _refuse(step)
    return operation


def _refuse(step: Step) -> NoReturn:
    raise PlanError(
        f"The response cannot be inverted: {shorten(repr(step), 120)} cannot be undone. Around "
        f"the target, use only + - * /, a fixed power, Log and Sqrt, {_EXAMPLE}."
    )
