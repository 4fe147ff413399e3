"""The contract that every step keeps."""

import datetime as dt
import inspect
from collections.abc import Sequence
from functools import cache, lru_cache, partial
from typing import Any, ClassVar, Self

import numpy as np

from hitherto.errors import HithertoError, PlanError, shorten
from hitherto.graph import custom
from hitherto.graph.binding import Bound, Context, State, Training
from hitherto.graph.literals import as_literal, as_tuple, spell
from hitherto.time.delay import Delay
from hitherto.time.spans import parse_window
from hitherto.time.windows import Reach, Window

MAX_DEPTH = 50
# Steps that reuse one another can double their text at each level.
MAX_TEXT = 10_000_000


class _Value(type):
    """Makes a step an immutable value that remembers how it was written."""

    def __call__(cls, *args: Any, **kwargs: Any) -> Any:
        step: Step = cls.__new__(cls)  # type: ignore[call-overload]
        try:
            step._construct(args, kwargs)
        except HithertoError as error:
            error.blame(cls.__name__)
            raise
        return step

    @property
    def __signature__(cls) -> inspect.Signature:
        """The arguments of `__init__`, which `help` and notebooks would not see past `__call__`."""
        arguments = list(_signature(cls).parameters.values())[1:]
        return inspect.Signature([each.replace(annotation=each.empty) for each in arguments])


class Step(metaclass=_Value):
    """A feature: an immutable value that names its inputs and computes columns from them.

    To write your own, pass the inputs to `super().__init__` and define `compute`. It takes one
    read-only array per input column, of floats with NaN for missing, local `datetime64` times
    with NaT, or Python objects with None. It returns one number per row, or a dict of such arrays
    for several columns. A row's result must depend on that row alone.

    >>> import numpy as np, polars as pl, hitherto as ht
    >>> class Cap(ht.Step):
    ...     def __init__(self, x, at):
    ...         super().__init__(x)
    ...         self.at = at
    ...     def compute(self, x):
    ...         return np.minimum(x, self.at)
    >>> plan = ht.Plan([Cap("age", 90)])
    >>> plan.fit_transform(pl.DataFrame({"age": [35, 120]})).to_dict(as_series=False)
    {'age_cap': [35.0, 90.0]}

    To learn from the training rows, define `fit` with the same arguments. The dict that it
    returns is saved with the plan and passed to `compute` as keywords. Its values may be NumPy
    arrays and scalars, or numbers, strings, and lists and dicts of them.

    Args:
        *inputs: Column names, steps, or lists of them.
        over: Makes this a window step: `compute` is called once per row with the known values
            in its window, oldest first, and returns a number.
        by: The step's own entity columns or row-wise steps, in place of the plan's; `[]` for all
            rows.
        where: A flag or condition that a row must meet to be in the window.
        name: The output column's name, or the start of each name if there are several. Every
            step takes it, whether or not its `__init__` does.
    """

    # Every step class by name, for reading plan text. A built-in one is also under `ht.<name>`,
    # and gives up its bare name to a user's class, so that a new step breaks no saved plan.
    classes: ClassVar[dict[str, type["Step"]]] = {}
    # Whether the output is no better known than the input, even though the step reads history.
    keeps_delay: ClassVar[bool] = False
    # Whether it reads numbers only by `numbers_at`, `as_numbers` and `is_missing`.
    reads_in_pieces: ClassVar[bool] = False
    # Makes a NumPy number on the left of an operator leave the work to the step.
    __array_ufunc__ = None

    inputs: tuple["Step", ...] = ()
    by: "tuple[Input, ...] | None" = None
    where: "Step | None" = None
    name: str | None = None
    # Text that equal steps share, however their arguments were written.
    key: str
    _depth: int
    _window: int | str | None = None

    def __init__(
        self,
        *inputs: "Inputs",
        over: int | str | None = None,
        by: "Inputs | None" = None,
        where: "Input | None" = None,
        name: str | None = None,
    ) -> None:
        self.inputs = tuple(as_step(x) for each in inputs for x in as_tuple(each, "input"))
        self.by = None if by is None else _as_keys(by)
        self.where = None if where is None else as_step(where)
        self._window = over
        self.name = name

    def reaches(self, delay: Delay) -> Sequence[Reach]:
        """What the step reads of earlier rows, given its inputs' delay; nothing if row-wise."""
        if self._window is None:
            return ()
        return [Window(parse_window(self._window), delay)]

    def learn(self, context: Context, training: Training) -> State:
        """All that the step takes from the training rows."""
        return custom.learn(self, context, training)

    def bind(self, context: Context, state: State) -> Bound:
        """Settle the output's fields, and prepare all that need not be done per call."""
        return custom.bind(self, context, state)

    def __init_subclass__(cls) -> None:
        if cls.__module__.startswith("hitherto."):
            Step.classes[f"ht.{cls.__name__}"] = cls
            Step.classes.setdefault(cls.__name__, cls)
        else:
            Step.classes[cls.__name__] = cls

    @classmethod
    def literal_arguments(
        cls, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> tuple[tuple[Any, ...], dict[str, Any]]:
        """The arguments as `__init__` gets them and `repr` shows them."""
        return as_literal(args, Step), as_literal(kwargs, Step)

    def _construct(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        self._args, self._kwargs = args, kwargs = self.literal_arguments(args, kwargs)
        name = kwargs.get("name")
        kwargs = {key: value for key, value in kwargs.items() if key != "name"}
        signature = _signature(type(self))
        try:
            call = signature.bind(self, *args, **kwargs)
        except TypeError as error:
            usage = ", ".join(list(signature.parameters)[1:])
            raise PlanError(f"{error}. Its arguments are: {usage}.") from None
        self.__init__(*args, **kwargs)  # type: ignore[misc]
        self.name = self.name if name is None else name
        if self.name is not None and not (isinstance(self.name, str) and self.name):
            raise PlanError(f"name= takes a string, not {shorten(repr(self.name))}.")

        inner = [
            x for x in (*self.inputs, *args, *(self.by or ()), self.where) if isinstance(x, Step)
        ]
        self._depth = 1 + max((step._depth for step in inner), default=0)
        call.apply_defaults()
        settings = [value for key, value in list(call.arguments.items())[1:] if key != "name"]
        text = spell([*settings, self.name], lambda v: v.key if isinstance(v, Step) else repr(v))
        check_nesting(self._depth, text)
        self.key = f"{type(self).__name__}({text[1:-1]})"

    def __setattr__(self, name: str, value: object) -> None:
        if "key" in self.__dict__:
            remedy = "return what fit learns as a dict" if hasattr(self, "fit") else "make another"
            raise AttributeError(f"{self!r} is immutable. In place of setting {name}, {remedy}.")
        super().__setattr__(name, value)

    def __repr__(self) -> str:
        named = (f"{key}={spell(value)}" for key, value in self._kwargs.items())
        name = type(self).__name__
        if Step.classes.get(f"ht.{name}") is type(self) is not Step.classes[name]:
            name = f"ht.{name}"
        return f"{name}({', '.join([*map(spell, self._args), *named])})"

    def __hash__(self) -> int:
        return hash(self.key)

    def __reduce__(self) -> tuple[Any, ...]:
        """By its arguments, since what `__init__` makes of them need not pickle."""
        return partial(type(self), **self._kwargs), self._args

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __add__(self, other: "Operand") -> "Step":
        return _built("Arithmetic", self, "+", other)

    def __radd__(self, other: "Operand") -> "Step":
        return _built("Arithmetic", other, "+", self)

    def __sub__(self, other: "Operand") -> "Step":
        return _built("Arithmetic", self, "-", other)

    def __rsub__(self, other: "Operand") -> "Step":
        return _built("Arithmetic", other, "-", self)

    def __mul__(self, other: "Operand") -> "Step":
        return _built("Arithmetic", self, "*", other)

    def __rmul__(self, other: "Operand") -> "Step":
        return _built("Arithmetic", other, "*", self)

    def __truediv__(self, other: "Operand") -> "Step":
        return _built("Arithmetic", self, "/", other)

    def __rtruediv__(self, other: "Operand") -> "Step":
        return _built("Arithmetic", other, "/", self)

    def __neg__(self) -> "Step":
        return _built("Arithmetic", -1, "*", self)

    def __pow__(self, other: "Operand") -> "Step":
        return _built("Arithmetic", self, "**", other)

    def __rpow__(self, other: "Operand") -> "Step":
        return _built("Arithmetic", other, "**", self)

    def __abs__(self) -> "Step":
        return _built("AbsoluteValue", self)

    def __gt__(self, other: "Comparable") -> "Step":
        return _built("Comparison", self, ">", other)

    def __ge__(self, other: "Comparable") -> "Step":
        return _built("Comparison", self, ">=", other)

    def __lt__(self, other: "Comparable") -> "Step":
        return _built("Comparison", self, "<", other)

    def __le__(self, other: "Comparable") -> "Step":
        return _built("Comparison", self, "<=", other)

    def __eq__(self, other: object) -> "Step":  # type: ignore[override]
        if not isinstance(other, _COMPARABLE):
            return NotImplemented
        return _built("Comparison", self, "==", other)

    def __ne__(self, other: object) -> "Step":  # type: ignore[override]
        if not isinstance(other, _COMPARABLE):
            return NotImplemented
        return _built("Comparison", self, "!=", other)

    def __and__(self, other: "Input") -> "Step":
        return _built("Logic", self, "&", other)

    def __rand__(self, other: "Input") -> "Step":
        return _built("Logic", other, "&", self)

    def __or__(self, other: "Input") -> "Step":
        return _built("Logic", self, "|", other)

    def __ror__(self, other: "Input") -> "Step":
        return _built("Logic", other, "|", self)

    def __invert__(self) -> "Step":
        return _built("Negation", self)


Input = str | Step
Inputs = Input | Sequence[Input]
Operand = Input | float
Comparable = Step | str | float | dt.date
_COMPARABLE = (Step, str, int, float, dt.date, dt.timedelta, np.generic)


def as_step(value: object) -> Step:
    """A step as it is, or the step that reads a named column."""
    if isinstance(value, str):
        return _column_step(value)
    if not isinstance(value, Step):
        raise PlanError(f"Expected a column name or a step, not {shorten(repr(value))}.")
    return value


def check_nesting(depth: int, text: str) -> None:
    if depth > MAX_DEPTH or len(text) > MAX_TEXT:
        raise PlanError(
            f"Steps nest at most {MAX_DEPTH} deep, in {MAX_TEXT:,} characters of text. "
            "Split the feature up."
        )


def _as_keys(by: object) -> tuple[Input, ...]:
    keys = tuple(by) if isinstance(by, list | tuple) else (by,)
    if not all(isinstance(key, str | Step) for key in keys):
        raise PlanError(f"by= takes column names or row-wise steps, not {shorten(repr(by))}.")
    return tuple(dict.fromkeys(keys))


@lru_cache(4096)
def _column_step(name: str) -> Step:
    return _built("Col", name)


def _built(name: str, *operands: Any) -> Step:
    """A step that an operator makes. It is a subclass, so it cannot be imported here."""
    return Step.classes[f"ht.{name}"](*operands)


@cache
def _signature(step_class: Any) -> inspect.Signature:
    return inspect.signature(step_class.__init__)
