"""A plan resolved once: its steps as shared nodes, checked for leaks and made ready to run."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import or_
from typing import Any

from hitherto.columns.fields import Field
from hitherto.columns.lazy_fields import join_fields
from hitherto.errors import HithertoError, LeakError, PlanError
from hitherto.graph.binding import Context, State
from hitherto.graph.expressions import Col, PlanTime
from hitherto.graph.naming import apply_name, output_fields
from hitherto.graph.node import Node, columns_of, descend
from hitherto.graph.roles import Roles
from hitherto.graph.step import Step
from hitherto.time.checks import check_reaches
from hitherto.time.delay import NO_DELAY
from hitherto.time.grid import NO_GRID, Grid
from hitherto.time.windows import Reach, Window

MAX_STEPS = 100_000


@dataclass(frozen=True)
class Schema:
    """The columns that a plan was fitted on."""

    columns: Mapping[str, Field]
    time: Field | None
    grid: Grid = NO_GRID


class Graph:
    """Making one needs no data and raises every leak. `bind` then readies it for a schema."""

    schema: Schema
    output: str
    # One per output column.
    fields: Sequence[Field]

    def __init__(self, steps: Sequence[Step], roles: Roles) -> None:
        self.steps, self.roles = tuple(steps), roles
        self._nodes: dict[Step, Node] = {}
        self.outputs = [self._output(step) for step in steps]
        # Each after its inputs.
        self.nodes = list(self._nodes.values())
        # The history steps that are evaluated at the input's own rows.
        self.history_nodes = [n for n in descend(self.outputs, past_history=False) if n.reaches]
        self.reads_time = any(n.reaches or isinstance(n.step, PlanTime) for n in self.nodes)
        self.columns = columns_of(self.outputs)
        self.own_columns = sorted({name for node in self.outputs for name in node.own_columns})

    @cached_property
    def read_in_pieces(self) -> set[str]:
        """The columns that no step needs whole, and that are nobody's history."""
        whole = [child for n in self.nodes if not n.step.reads_in_pieces for child in n.inputs]
        names = {node.column for node in whole + self.outputs}
        return set(self.columns) - names - {*columns_of(self.history_nodes), *self.roles.labels}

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
            fields = node.bound.fields
            name = node.step.name
            named = fields if name is None else apply_name(name, fields, context.fields)
            node.fields = join_fields([named])
        self.fields = output_fields(self.outputs)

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

    def _output(self, step: Step) -> Node:
        node = self._node(step)
        if node.delay:
            column, shortest = min(node.delay.causes), node.delay.longest.literal or 1
            remedy = f"Use its past, as in Lag({column!r}, {shortest!r})"
            if not node.delay.strict and column not in self.roles.delays:
                remedy += f", or, if it is planned or never changes, add {column!r} to known="
            shown = repr(node.column) if node.column else repr(step)
            raise LeakError(f"The feature {shown} would leak: {node.delay.reason}. {remedy}.")
        return node

    def _node(self, step: Step) -> Node:
        if step not in self._nodes:
            inputs = tuple(map(self._node, step.inputs))
            try:
                self._nodes[step] = self._resolve(step, inputs)
            except HithertoError as error:
                error.blame(step)
                raise
            if len(self._nodes) > MAX_STEPS:
                raise PlanError(f"A plan holds at most {MAX_STEPS:,} steps. Split it up.")
        self._nodes[step].uses += 1
        return self._nodes[step]

    def _resolve(self, step: Step, inputs: tuple[Node, ...]) -> Node:
        if isinstance(step, Col) and step.column is not None:
            names = frozenset([step.column])
            delay = self.roles.delay_of(step.column)
            return Node(step, (), delay, step.column, columns=names, own_columns=names)
        if not self.roles.time and any(isinstance(node.step, PlanTime) for node in inputs):
            raise PlanError("This step reads the plan's time. Name that column in time=.")

        delay = reduce(or_, (node.delay for node in inputs), NO_DELAY)
        columns = frozenset(columns_of(inputs))
        reaches = tuple(step.reaches(NO_DELAY if step.keeps_delay else delay))
        if not reaches:
            own = frozenset(name for node in inputs for name in node.own_columns)
            return Node(step, inputs, delay, columns=columns, own_columns=own)
        by = self.roles.by if step.by is None else tuple(map(str, step.by))
        if step.by is not None:
            self._check_own_entity(by, reaches)
        delay = delay if step.keeps_delay else NO_DELAY
        return Node(step, inputs, delay, None, reaches, by, columns.union(by), frozenset(by))

    def _check_own_entity(self, by: tuple[str, ...], reaches: Sequence[Reach]) -> None:
        for name in by:
            if delay := self.roles.delay_of(name):
                remedy = "Group by another column" if delay.strict else "Add it to known="
                raise LeakError(f"Grouping by {name!r} would leak: {delay.reason}. {remedy}.")
        for reach in reaches:
            if reach.delay.rows or (isinstance(reach, Window) and reach.rows):
                raise PlanError(
                    "A step with its own by= cannot count rows, since other entities' rows may "
                    "tie with them. Give the window and any horizon in clock time, or use 'all'."
                )

    def _context(self, node: Node) -> Context:
        time = self.schema.time
        inputs = tuple(child.fields for child in node.inputs)
        if node.column is not None:
            inputs = ((self.schema.columns[node.column],),)
        elif isinstance(node.step, PlanTime) and time is not None:
            inputs = ((time,),)
        by = node.step.by
        suffix = "" if by is None else "_by_" + ("_".join(map(str, by)) or "all")
        context = Context(inputs, node.reaches, time, self.output, suffix, self.schema.grid)
        for span in (span for reach in node.reaches for span in reach.spans if span.is_clock):
            context.require_clock(f"'{span}' is clock time")
        check_reaches(node.reaches, context.grid)
        return context
