"""The other tables that a plan reads, as declared and as joined to its own."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

from hitherto.errors import PlanError, did_you_mean, listing, shorten
from hitherto.graph.literals import as_literal, column_names
from hitherto.graph.step import Input, Step, as_step
from hitherto.time.spans import Span, parse_span


@dataclass(frozen=True)
class Source:
    """Another table that a plan reads: a log of events, a schedule, or a lookup.

    >>> import polars as pl, hitherto as ht
    >>> from datetime import date
    >>> days = [date(2024, 1, day) for day in (1, 5, 10)]
    >>> orders = pl.DataFrame({"user": "ann", "placed": days, "amount": [10, 20, 30]})
    >>> plan = ht.Plan(
    ...     [ht.Rolling("orders.amount", "sum", "30d"), ht.Since("orders")],
    ...     time="day", by="user", sources={"orders": ht.Source(time="placed")},
    ... )
    >>> rows = pl.DataFrame({"user": ["ann"], "day": [date(2024, 1, 10)]})
    >>> plan.fit_transform(rows, sources={"orders": orders}).to_dicts()
    [{'orders.amount_sum_30d': 30.0, 'days_since_orders': 5.0}]

    Steps name its columns as `"orders.amount"`, and its rows as `"orders"`.

    Args:
        time: When each row became known. Only history steps read such a table. With None it is a
            lookup, with one row for each key. In a plan with no time, `[]` declares a log all of
            whose rows are past.
        on: The keys: a column, a list, `{ours: theirs}`, or `[]` for one timeline that all rows
            share. By default, the plan's `by`.
        of: The source to whose rows a lookup adds its columns. By default, the plan's own rows.
        delay: How long after its time a row arrives, on top of the plan's horizon.
        known: Whether the table is planned, as prices or a timetable are. The horizon then does
            not delay it, a row sees its own time in it, and `Ahead` and `Until` may read it.
        id: The column or columns that tell its rows apart.
        columns: Steps by name, computed on the source's own rows under its own keys. Within
            them a bare name is one of the source's columns.
    """

    time: str | Sequence[str] | None = None
    on: str | Sequence[str] | Mapping[str, str] | None = None
    of: str | None = None
    delay: int | str | None = None
    known: bool = False
    id: str | Sequence[str] | None = None
    columns: Mapping[str, Input] | None = None

    def __post_init__(self) -> None:
        for name, value in self.arguments().items():
            object.__setattr__(self, name, as_literal(value, Step))
        column_names(self.time, "time")
        column_names(self.id, "id")
        _key_pairs(self.on)
        if not isinstance(self.known, bool):
            raise PlanError(f"A source's known= is True or False, not {shorten(repr(self.known))}.")
        if not (self.columns is None or isinstance(self.columns, Mapping)):
            raise PlanError("columns= takes steps by name, such as {'gap': Since()}.")
        column_names(self.columns, "columns")
        if self.delay is not None:
            parse_span(self.delay, "delay")
        if self.time is None and (self.delay is not None or self.id is not None):
            raise PlanError(
                "A source with no time is a lookup, which is known in advance and has one row "
                "for each key. Give it a time=, or drop delay= and id=."
            )
        if self.of is not None and (self.time is not None or not isinstance(self.of, str)):
            raise PlanError("of= names the one source that a lookup, which has no time, adds to.")

    def arguments(self) -> dict[str, Any]:
        """Those that differ from their defaults."""
        given = ((each.name, getattr(self, each.name), each.default) for each in fields(self))
        return {name: value for name, value, default in given if value is not default}

    def __repr__(self) -> str:
        return f"Source({', '.join(f'{k}={v!r}' for k, v in self.arguments().items())})"


@dataclass(frozen=True)
class Join:
    """A source with its keys settled. Every column has its full name, such as `orders.amount`."""

    name: str
    declared: Source
    # The table whose rows hold its columns: itself if it has a time; None for the plan's own.
    table: str | None
    # The key columns of the rows that read it, and its own that they match.
    ours: tuple[str, ...]
    theirs: tuple[str, ...]

    @property
    def is_lookup(self) -> bool:
        return self.declared.time is None

    @property
    def time(self) -> tuple[str, ...]:
        return tuple(map(self.full, column_names(self.declared.time, "time")))

    @property
    def id(self) -> tuple[str, ...]:
        return tuple(map(self.full, column_names(self.declared.id, "id")))

    @property
    def delay(self) -> Span:
        return parse_span(self.declared.delay or 0, "delay")

    @property
    def computed(self) -> dict[str, Step]:
        steps = self.declared.columns or {}
        return {self.full(name): as_step(step) for name, step in steps.items()}

    def full(self, column: str) -> str:
        return f"{self.name}.{column}"

    def bare(self, column: str) -> str:
        return column.removeprefix(f"{self.name}.")


def source_of(column: str, names: Mapping[str, object]) -> str | None:
    """The source that a name belongs to, if any.

    >>> source_of("orders.amount", {"orders": ...}), source_of("emp.rate", {"orders": ...})
    ('orders', None)
    """
    name = column.partition(".")[0]
    return name if name in names else None


def join_sources(sources: object, by: tuple[str, ...]) -> dict[str, Join]:
    """Settle the keys of a plan's `sources=`. Each comes after those that its keys are from."""
    if sources is None:
        return {}
    if not isinstance(sources, Mapping) or not all(isinstance(s, Source) for s in sources.values()):
        raise PlanError(
            "A plan's sources= declares each table, as in {'orders': ht.Source(time='placed')}. "
            "Pass the tables themselves to fit, as its sources=."
        )
    for name in sources:
        if not isinstance(name, str) or not name or "." in name:
            raise PlanError(f"A source's name is text without a dot, not {shorten(repr(name))}.")
    joins: dict[str, Join] = {}

    def settle(name: str, path: tuple[str, ...]) -> Join:
        if name in path:
            raise PlanError(f"The keys of the sources {listing(path)} depend on each other.")
        if name not in joins:
            joins[name] = _join(name, sources, by, lambda other: settle(other, (*path, name)))
        return joins[name]

    for name in sources:
        settle(name, ())
    return joins


def _join(name: str, sources: Mapping[str, Source], by: tuple[str, ...], settle: Any) -> Join:
    source, parent = sources[name], None
    if source.of is not None:
        if source.of not in sources:
            hint = did_you_mean(source.of, sources)
            raise PlanError(f"The source {name!r} is of={source.of!r}, which is no source. {hint}")
        parent = settle(source.of)
    pairs = _key_pairs(source.on)
    if pairs is None:
        pairs = {key: key for key in (map(parent.bare, parent.theirs) if parent else by)}
    if source.time is None and not pairs:
        raise PlanError(
            f"The source {name!r} has no time, so it is a lookup, but no key. Name one in on=."
        )
    ours, theirs, tables = [], [], set()
    for our, their in pairs.items():
        owner = source_of(our, sources) if "." in our else None
        ours.append(our if owner or parent is None else parent.full(our))
        theirs.append(f"{name}.{their.removeprefix(f'{owner}.') if owner else their}")
        holder = settle(owner) if owner else parent
        tables.add(holder.table if holder else None)
    table = parent.table if parent else next(iter(tables), None)
    if tables - {table} or (source.time is not None and table is not None):
        raise PlanError(
            f"The keys of the source {name!r}, {listing(ours)}, must all be columns of the rows "
            "that read it, or of their lookups."
        )
    return Join(name, source, table if source.time is None else name, tuple(ours), tuple(theirs))


def _key_pairs(on: object) -> dict[str, str] | None:
    if isinstance(on, Mapping):
        column_names([*on, *on.values()], "on")
        return dict(on)
    return None if on is None else {name: name for name in column_names(on, "on")}
