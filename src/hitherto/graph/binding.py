"""What the engine and a step hand each other."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, TypeVar

from hitherto.columns.blocks import Block, Dense
from hitherto.columns.columns import Column
from hitherto.columns.fields import Field, Kind
from hitherto.columns.table import Checkpoints
from hitherto.errors import PlanError
from hitherto.graph.formula import Formula, Term
from hitherto.time.grid import NO_GRID, Grid
from hitherto.time.queries import Queries
from hitherto.time.spans import Span
from hitherto.time.windows import Point, Reach, Window

T = TypeVar("T")

# What a step has learned: anything that JSON can hold, infinities included.
State = Any


@dataclass(frozen=True)
class Context:
    """What is known of a step's inputs once the plan's column types are."""

    # The fields of each input.
    inputs: tuple[Sequence[Field], ...]
    # What the step's `reaches` returned.
    reaches: tuple[Reach, ...]
    # The plan's time, an INTEGER if it only orders rows.
    time: Field | None
    # The plan's `output`.
    output: str
    # Ends the column names of a history step that has its own `by=` or a `where=`.
    suffix: str = ""
    # Whether the rows are a series, and its step.
    grid: Grid = NO_GRID
    # The plan's horizon.
    horizon: Span = Span()  # noqa: RUF009  (It is frozen.)

    @property
    def fields(self) -> list[Field]:
        """One per column that `compute` is given."""
        return [field for fields in self.inputs for field in fields]

    @property
    def windows(self) -> list[Window]:
        return [reach for reach in self.reaches if isinstance(reach, Window)]

    @property
    def points(self) -> list[Point]:
        return [reach for reach in self.reaches if isinstance(reach, Point)]

    def require_clock(self, reason: str, or_rows: bool = True) -> None:
        """Refuse a plan whose time is no clock. `reason` starts the message."""
        if self.time is None or self.time.kind is not Kind.TIME:
            found = f"{self.time.name!r} holds numbers" if self.time else "the plan has no time="
            other = ", say what the numbers count with unit=" * bool(self.time)
            other += ", or count rows with an integer" * or_rows
            raise PlanError(
                f"{reason}, but {found}. Name a date or datetime column in time={other}."
            )

    def numbers(self) -> list[Field]:
        """The fields, which must be numeric."""
        for field in (fields := self.fields):
            field.require_numbers()
        return fields


class Part(NamedTuple):
    """Training rows, in the form that `compute` takes. An entity is never split over parts."""

    columns: list[Column]
    # None for a row-wise step.
    queries: Queries | None


class Training(Protocol):
    """The training rows: one part on a single machine, many on a cluster."""

    def map(self, tally: Callable[[Part], T]) -> list[T]:
        """`tally` of every part. Learn from small results that merge exactly, such as counts."""

    def sample(self) -> list[Column]:
        """A row-wise step's columns: all the rows on one machine, a seeded sample on a cluster."""


@dataclass(frozen=True)
class RowWise:
    """A step made ready whose every row depends on that row's inputs alone."""

    fields: Sequence[Field]
    # Takes one column per input field. The blocks' widths add up to the number of fields.
    compute: Callable[[list[Column]], Sequence[Block]]
    # Used in place of `compute` when the inputs are real blocks that nothing else reads.
    overwrite: Callable[[list[Dense]], Sequence[Block]] | None = None

    @classmethod
    def of_terms(cls, fields: Sequence[Field], terms: Sequence[Term]) -> "RowWise":
        return cls(fields, Formula(terms).compute)


@dataclass(frozen=True)
class Historic:
    """A step made ready that reads earlier rows, and only those within its reaches."""

    fields: Sequence[Field]
    # Takes the columns by position, and returns `Dense` blocks or columns of `queries.n` values.
    compute: Callable[[Queries, list[Column]], Sequence[Block]]
    # Lets the rows of an unbounded window be dropped. Given one row per group, it returns a
    # position in each, or -1, and a state. Rows before that position are dropped, and `compute`
    # finds both again in `queries.checkpoints(step.key, width)`.
    fold: Callable[[Queries, list[Column]], Checkpoints] | None = None
    # For `describe`: the one reach of each field, where they differ.
    reads: Sequence[Reach] = ()


Bound = RowWise | Historic
