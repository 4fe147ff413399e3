"""Runs the plain `fit` and `compute` that users write in their own steps."""

import inspect
import re
from typing import Any

import numpy as np

from hitherto.columns.blocks import Block
from hitherto.columns.categories import as_categories
from hitherto.columns.columns import Column, as_numbers, missing_of
from hitherto.columns.fields import NUMERIC, Field, Kind
from hitherto.columns.times import Times
from hitherto.errors import PlanError, listing
from hitherto.graph.binding import Bound, Context, Historic, RowWise, State, Training
from hitherto.graph.literals import as_literal
from hitherto.kernels.arrays import Array, Floats
from hitherto.time.queries import Queries


def learn(step: Any, context: Context, training: Training) -> State:
    """What the step's `fit` returns, and the keys of `compute`'s dict if it gives one."""
    if not _computes(step, context):
        return None
    state: dict[str, Any] = {"learned": {}, "outputs": None}
    if context.reaches:
        if hasattr(step, "fit"):
            raise PlanError("A window step cannot define fit. Learn in a step inside it.")
        if not hasattr(step, "compute_windows"):
            _check_call(step.compute, context, {})
            return state
        _check_call(step.compute_windows, context, {}, "starts", "ends")
        arrays = _arrays(context, [missing_of(field, 1) for field in context.fields])
        result = step.compute_windows(*arrays, np.empty(0, np.int64), np.empty(0, np.int64))
        return state | {"outputs": list(result) if isinstance(result, dict) else None}
    arrays = _arrays(context, training.sample())
    if hasattr(step, "fit"):
        _check_call(step.fit, context, {})
        state |= _stored(step.fit(*arrays))
    learned = _restored(state)
    _check_call(step.compute, context, learned)
    result = step.compute(*(array[:1] for array in arrays), **learned)
    return state | {"outputs": list(result) if isinstance(result, dict) else None}


def bind(step: Any, context: Context, state: State) -> Bound:
    if not _computes(step, context):
        raise PlanError(
            "A step must pass its inputs to super().__init__ and define compute; "
            "or pass over= too, and define compute_windows."
        )
    learned, outputs = _restored(state), state["outputs"]
    word = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", type(step).__name__).lower()
    stem = "_".join([*(field.name for field in context.fields), word])
    note = ", ".join(f"{key} = {value}" for key, value in learned.items())
    names = [stem] if outputs is None else [f"{stem}_{key}" for key in outputs]

    def results(result: Any) -> list[Any]:
        return [result] if outputs is None else [result[key] for key in outputs]

    def compute_rows(columns: list[Column]) -> list[Block]:
        found = results(step.compute(*_arrays(context, columns), **learned))
        return [one_number_a_row(values, len(columns[0]), "compute") for values in found]

    def compute_windows(queries: Queries, columns: list[Column]) -> list[Block]:
        arrays, out = _arrays(context, columns), np.full((len(names), queries.n), np.nan)
        starts, ends = window.bounds(queries)
        rows = np.flatnonzero(ends - starts >= max(window.rows, 1))
        if at_once:
            result = step.compute_windows(*arrays, starts[rows], ends[rows])
        else:
            result = [step.compute(*(x[starts[row] : ends[row]] for x in arrays)) for row in rows]
        method = "compute_windows" if at_once else "compute"
        for column, values in zip(out, results(result), strict=True):
            column[rows] = one_number_a_row(values, len(rows), method)
        return list(out)

    if not context.reaches:
        return RowWise([Field(name, note=note) for name in names], compute_rows)
    window, at_once = context.windows[0], hasattr(step, "compute_windows")
    length = "all" if window.over is None else window.over.literal
    # Saved plans hold the names of steps that define `compute` and have `by=`, with no suffix.
    suffix = context.suffix if at_once or step.where is not None else ""
    return Historic([Field(f"{name}_{length}{suffix}") for name in names], compute_windows)


def _computes(step: Any, context: Context) -> bool:
    over_windows = context.reaches and hasattr(step, "compute_windows")
    return bool(context.fields and (over_windows or hasattr(step, "compute")))


def _check_call(method: Any, context: Context, learned: dict[str, Any], *more: str) -> None:
    try:
        inspect.signature(method).bind(*context.fields, *more, **learned)
    except TypeError as error:
        names = listing(field.name for field in context.fields)
        keywords = f", and {listing(learned)} from fit as keywords" if learned else ""
        then = f", then {' and '.join(more)}" if more else ""
        raise PlanError(
            f"{method.__name__} must take one array for each of {names}{then}{keywords}: {error}. "
            "To treat columns one by one, make a step for each."
        ) from None


def _stored(learned: object) -> dict[str, Any]:
    """What `fit` returned as literals, with the types of its floats and NumPy values."""
    if not isinstance(learned, dict):
        raise PlanError("fit must return a dict of the values that compute takes as keywords.")
    values, types = dict(learned), {}
    for key, value in learned.items():
        if isinstance(value, float | np.generic | np.ndarray):
            array = np.asarray(value)
            types[key] = array.dtype.str
            values[key] = (array.view(np.int64) if array.dtype.kind in "mM" else array).tolist()
    return {"learned": as_literal(values, str), "types": types}


def _restored(state: Any) -> dict[str, Any]:
    learned = dict(state["learned"])
    for key, dtype in state.get("types", {}).items():
        array = np.array(learned[key], dtype)
        array.flags.writeable = False
        learned[key] = array[()]
    return learned


def _arrays(context: Context, columns: list[Column]) -> list[Array]:
    arrays: list[Array] = []
    for field, column in zip(context.fields, columns, strict=True):
        if field.kind in NUMERIC:
            arrays.append(as_numbers(column).view())
        elif field.kind is Kind.TIME and isinstance(column, Times):
            arrays.append(column.local_datetimes())
        else:
            found = as_categories(column)
            arrays.append(np.array([*found.levels, None], object)[found.codes])
        arrays[-1].flags.writeable = False
    return arrays


def one_number_a_row(values: object, n: int, what: str) -> Floats:
    """What a user's function returned, checked. `what` names the function in errors."""
    try:
        numbers = np.array(values, np.float64)
    except (TypeError, ValueError) as error:
        raise PlanError(f"{what} must return numbers: {error}.") from None
    if numbers.shape != (n,):
        raise PlanError(f"{what} must return one number for each of {n} rows, not {numbers.shape}.")
    return numbers
