"""A plan resolved once: its steps as shared nodes, checked for leaks and made ready to run."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from hitherto.columns.fields import Field, Kind
from hitherto.columns.lazy_fields import join_fields
from hitherto.errors import HithertoError, PlanError
from hitherto.graph.binding import Context, State
from hitherto.graph.conditions import require_condition
from hitherto.graph.expressions import PlanTime
from hitherto.graph.naming import apply_name, output_fields
from hitherto.graph.node import Node, columns_of, descend, history_nodes_of
from hitherto.graph.resolving import Resolver
from hitherto.graph.response import Operation, operations_of
from hitherto.graph.roles import Roles
from hitherto.graph.sources import Join, source_of
from hitherto.graph.step import Step
from hitherto.time.checks import check_reaches
from hitherto.time.grid import NO_GRID, Grid
from hitherto.time.months import StampDay


@dataclass(frozen=True)
class Schema:
    """The columns that a plan was fitted on. A source's have their full names."""

    columns: Mapping[str, Field]
    time: Field | None
    grid: Grid = NO_GRID
    # The time of each source that has one. It `is_date` if it held whole days, of any type.
    times: Mapping[str, Field] = field(default_factory=dict)
    # Whether the plan's own times were whole days; settled only if a source has a time.
    is_daily: bool = False
    # False for a log in a file of format 1, whose features were named without the source.
    names_sources: bool = True
    # The reading options that `fit` settled for each source that it was given as a file.
    readings: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    # For each source whose dates all end their months: the last day, or the last working day.
    month_ends: Mapping[str, StampDay] = field(default_factory=dict)

    def grid_of(self, source: str) -> Grid:
        """A source's rows are events, but months go from one month's end to another's."""
        return replace(self.grid.for_events(), day=self.month_ends.get(source))


class Graph:
    """Making one needs no data and raises every leak. `bind` then readies it for a schema."""

    schema: Schema
    output: str
    # One per output column.
    fields: Sequence[Field]

    def __init__(self, steps: Sequence[Step], roles: Roles) -> None:
        self.steps, resolver = tuple(steps), Resolver(roles)
        self.outputs = list(map(resolver.output, steps))
        self.label = None if roles.label is None else resolver.label()
        self.roles = roles if self.label is None else replace(roles, target_delay=self.label.delay)
        # What `response=` does to the target, in order.
        self.response: list[Operation] = []
        if roles.response is not None and roles.target is not None:
            self.response = operations_of(roles.response, roles.target, resolver.output)
        self.operands = [x for _, x, _ in self.response if isinstance(x, Node)]
        # All that is evaluated at a row to be predicted.
        self.roots = [*self.outputs, *self.operands]
        # Those of every table, each after the ones that it reads.
        self.nodes = list(resolver.nodes.values())
        # The steps that read the plan's own table and are evaluated at the input's own rows.
        self.history_nodes = history_nodes_of(self.roots)
        # The steps under the features, at any depth, that read a source.
        self.source_nodes = [node for node in descend(self.roots) if node.source]
        self.reads_time = any(n.reaches or isinstance(n.step, PlanTime) for n in self.nodes)
        # Of the plan's own table and its lookups: what the features read, and at their own row.
        self.columns = columns_of(self.roots)
        self.own_columns = sorted({name for node in self.roots for name in node.own_columns})

    def afresh(self, grid: Grid | None = None) -> "Graph":
        """The same graph, not yet bound. With a settled `grid`, for rows of that kind."""
        roles = self.roles if grid is None else self.roles.on(grid)
        return Graph(self.steps, roles)

    @cached_property
    def history_columns(self) -> list[str]:
        """What is kept of an earlier row: the columns read, and those that say which row it is."""
        return list(dict.fromkeys([*columns_of(self.history_nodes), *self.roles.keys]))

    def source_columns(self, name: str, with_label: bool = True) -> list[str]:
        """What is read of the rows of a source with a time, its lookups' columns included."""
        roots = [*self.roots, *filter(None, [self.label] * with_label)]
        on_source = [node for node in descend(roots) if node.source == name]
        keys = (key for node in on_source for key in node.keys if isinstance(key, str))
        read = columns_of(inner for node in on_source for inner in node.reads)
        return list(dict.fromkeys([*keys, *read, *self.roles.joins[name].id]))

    def lookups(self, columns: Iterable[str]) -> dict[str, list[str]]:
        """The columns to take from each lookup to get these. Each comes after those it needs."""
        joins, wanted = self.roles.joins, dict.fromkeys(columns)
        found = {}
        for join in reversed(list(joins.values())):
            own = [name for name in wanted if source_of(name, joins) == join.name]
            if join.is_lookup and own:
                found[join.name] = own
                wanted |= dict.fromkeys(join.ours)
        return dict(reversed(found.items()))

    def given(self, columns: Iterable[str]) -> list[str]:
        """The columns that a table must hold itself, for its lookups to give it the rest."""
        columns = list(columns)
        lookups = self.lookups(columns)
        keys = (key for name in lookups for key in self.roles.joins[name].ours)
        names = dict.fromkeys([*columns, *keys])
        return [name for name in names if source_of(name, lookups) is None]

    @cached_property
    def label_columns(self) -> list[str]:
        return columns_of(filter(None, [self.label]))

    @cached_property
    def tables(self) -> dict[str, list[str]]:
        """Each source that is read, and the columns that it must hold itself, its time aside."""
        joins = self.roles.joins
        timed = dict.fromkeys(node.source for node in self.nodes if node.source)
        read = {name: self.source_columns(name) for name in timed}
        everything = [*self.columns, *self.label_columns, *(c for cs in read.values() for c in cs)]
        found = {name: self.given(columns) for name, columns in read.items()}
        for name, columns in self.lookups(everything).items():
            found[name] = list(dict.fromkeys([*joins[name].theirs, *columns]))
        return found

    @cached_property
    def read_in_pieces(self) -> set[str]:
        """The columns that no step needs whole, and that are nobody's history."""
        whole = [child for n in self.nodes if not n.step.reads_in_pieces for child in n.reads]
        names = {node.column for node in whole + self.roots}
        keys = {name for node in self.nodes for name in node.by}
        keys.update(key for join in self.roles.joins.values() for key in join.ours)
        return set(self.columns) - names - keys - {*self.history_columns, *self.roles.labels}

    def bind(self, schema: Schema, output: str, learn: Callable[[Node, Context], State]) -> None:
        """Ready each node in turn. `learn` may evaluate the nodes before the one it is given."""
        self.schema, self.output = schema, output
        for node in self.nodes:
            try:
                context = self._context(node)
                node.state = learn(node, context)
                node.bound = node.step.bind(context, node.state)
            except HithertoError as error:
                error.blame(node.step)
                raise
            node.fields = join_fields([self._named(node, context)])
        self.fields = output_fields(self.outputs)
        if self.label is not None and (width := len(self.label.fields)) != 1:
            raise PlanError(f"target= takes one column, but {self.roles.label!r} gives {width}.")
        for node in self.operands:
            if (width := len(node.fields)) != 1:
                raise PlanError(f"response= takes one column, but {node.step!r} gives {width}.")
            node.fields[0].require_numbers()

    @property
    def states(self) -> list[State]:
        """What each of `nodes` has learned."""
        return [node.state for node in self.nodes]

    @classmethod
    def restore(
        cls, steps: Sequence[Step], roles: Roles, schema: Schema, output: str, states: list[State]
    ) -> "Graph":
        graph = cls(steps, roles)
        learned = dict(zip(graph.nodes, states, strict=True))
        graph.bind(schema, output, lambda node, _: learned[node])
        return graph

    def __reduce__(self) -> tuple[Any, ...]:
        return Graph.restore, (self.steps, self.roles, self.schema, self.output, self.states)

    def _named(self, node: Node, context: Context) -> Sequence[Field]:
        fields = node.bound.fields
        if node.alias is not None and node.inputs and self.schema.names_sources:
            if owner := source_of(node.alias, self.roles.joins):
                fields = [replace(f, name=f.name.replace(f"{owner}.", "")) for f in fields]
            fields = apply_name(node.alias, fields, ())
        name = node.step.name
        return fields if name is None else apply_name(name, fields, context.fields)

    def _context(self, node: Node) -> Context:
        schema = self.schema
        time = schema.time if node.table is None else schema.times.get(node.table)
        inputs = tuple(child.fields for child in node.inputs)
        if node.column is not None:
            inputs = ((self._field(node.column),),)
        elif isinstance(node.step, PlanTime) and time is not None:
            inputs = ((time,),)
        elif node.alias is not None and not node.inputs:
            inputs = ((Field(node.alias if schema.names_sources else "previous", Kind.FLAG),),)
        grid = schema.grid.for_events() if node.table or node.source else schema.grid
        suffix, horizon = self._suffix(node), self.roles.horizon
        context = Context(inputs, node.reaches, time, self.output, suffix, grid, horizon)
        for span in (span for reach in node.reaches for span in reach.spans if span.is_clock):
            context.require_clock(f"'{span}' is clock time")
        check_reaches(node.reaches, context.grid)
        return context

    def _field(self, column: str) -> Field:
        found = self.schema.columns[column]
        join: Join | None = self.roles.joins.get(source_of(column, self.roles.joins) or "")
        if join is None or self.schema.names_sources:
            return found
        return replace(found, name=join.bare(column))

    def _suffix(self, node: Node) -> str:
        suffix = ""
        if node.reaches and node.step.by is not None:
            keys = ([self._field(k)] if isinstance(k, str) else k.fields for k in node.our_keys)
            suffix = "_by_" + ("_".join(each.name for key in keys for each in key) or "all")
        if node.where is not None:
            suffix += f"_where_{require_condition(node.where.fields).name}"
        return suffix
