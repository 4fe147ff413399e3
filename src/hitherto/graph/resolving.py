"""Turns steps into nodes: gives each its table and its delay, and refuses leaks."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from operator import or_

from hitherto.errors import HithertoError, LeakError, PlanError, listing
from hitherto.graph.expressions import Col, PlanTime
from hitherto.graph.node import Keys, Node, descend
from hitherto.graph.roles import Roles
from hitherto.graph.sources import Join, source_of
from hitherto.graph.step import Input, Step, as_step
from hitherto.time.delay import NO_DELAY, Delay
from hitherto.time.spans import Span
from hitherto.time.windows import Forward, Point, Reach, Window

MAX_STEPS = 100_000


class Resolver:
    """A *scope* is the source whose columns bare names mean; None for the plan's own table."""

    def __init__(self, roles: Roles) -> None:
        self.roles, self.joins = roles, roles.joins
        # Each after those that it reads.
        self.nodes: dict[tuple[str | None, type, str], Node] = {}
        self._tables: dict[str, frozenset[str | None]] = {}
        self._open: list[str] = []

    def output(self, step: Step) -> Node:
        node = self.node(step)
        if node.delay:
            shown = repr(node.column) if node.column else repr(step)
            raise LeakError(
                f"The feature {shown} would leak: {node.delay.reason}. {self._remedy(node.delay)}."
            )
        return node

    def label(self) -> Node:
        """The step in `target=`."""
        node = self.node(as_step(self.roles.target))
        for inner in descend([node]):
            if inner.reads_own and not isinstance(inner.reaches[0], Forward):
                raise PlanError(
                    f"A target cannot read earlier rows of the plan's own table, as {inner.step!r} "
                    "does. To fit a model to a change or a ratio, use response=."
                )
        return node

    def node(self, step: Step, scope: str | None = None) -> Node:
        key = scope, type(step), step.key
        if (node := self.nodes.get(key)) is None:
            try:
                node = self.nodes[key] = self._resolve(step, scope)
            except HithertoError as error:
                if not isinstance(step, Col | PlanTime):
                    error.blame(step)
                raise
            node.scope, node.table = scope, self._table(scope)
            if len(self.nodes) > MAX_STEPS:
                raise PlanError(f"A plan holds at most {MAX_STEPS:,} steps. Split it up.")
        node.uses += 1
        return node

    def _resolve(self, step: Step, scope: str | None) -> Node:
        if isinstance(step, Col) and step.column is not None:
            return self._column(step, step.column, scope)
        if isinstance(step, PlanTime) and not self.roles.time:
            raise PlanError("This step reads the plan's time. Name that column in time=.")
        if step.reaches(NO_DELAY):
            return self._history(step, scope)
        if step.where is not None:
            raise PlanError("where= is for history steps. For one row at a time, use Where.")
        inputs = tuple(self.node(each, scope) for each in step.inputs)
        return Node(step, inputs, _longest(inputs))

    def _column(self, step: Step, name: str, scope: str | None) -> Node:
        roles, owner = self.roles, source_of(name, self.joins)
        if scope is not None and (owner is None or name == owner != scope):
            name, owner = f"{scope}.{name}", scope
        if owner is None:
            if name == roles.target and roles.label is not None:
                label = self._named(name, roles.label, None)
                return Node(step, (label,), roles.label_delay(label.delay), alias=name)
            return Node(step, (), roles.delay_of(name), column=name)
        join = self.joins[owner]
        if join.table != self._table(scope):
            raise PlanError(_misplaced(name, join.table, self._table(scope)))
        if name == owner and join.is_lookup:
            raise PlanError(f"{name!r} is a lookup. Name one of its columns, as in '{name}.x'.")
        if name == owner:
            return Node(step, (), NO_DELAY, alias=name)
        if name in join.computed:
            inner = self._named(name, join.computed[name], owner)
            return Node(step, (inner,), inner.delay | roles.delay_of(name), alias=name)
        return Node(step, (), roles.delay_of(name), column=name)

    def _named(self, name: str, step: Step, scope: str | None) -> Node:
        if name in self._open:
            raise PlanError(f"{name!r} is computed from itself. Give the result another name.")
        self._open.append(name)
        node = self.node(step, scope)
        self._open.pop()
        return node

    def _history(self, step: Step, scope: str | None) -> Node:
        if scope is not None and self.joins[scope].is_lookup:
            raise PlanError(f"{scope!r} is a lookup, which has no earlier rows.")
        source = None if scope is not None else self._source_read(step)
        inputs = tuple(self.node(each, source or scope) for each in step.inputs)
        where = None if step.where is None else self.node(step.where, source or scope)
        ours, theirs = self._keys(step, scope, source)
        delay = _longest([*inputs, *filter(None, [where])])
        node = Node(step, inputs, NO_DELAY, source=source, where=where, keys=theirs, our_keys=ours)
        reaches = step.reaches(NO_DELAY)
        from_origin = isinstance(reaches[0], Point) and reaches[0].from_origin
        if source is not None:
            delay = self._source_delay(self.joins[source], delay, from_origin)
        elif scope is None:
            # Inner steps are evaluated at every row, with no origin, so this one must wait for it.
            if from_origin or any(inner.waits_for_origin for inner in node.reads):
                delay |= self.roles.origin_delay
            if not step.keeps_delay:
                delay = self._with_row_delay(delay, node, reaches)

        if isinstance(reaches[0], Forward):
            node.delay = self._forward_delay(reaches, delay, source, scope)
            if node.delay and where is not None and node.delay.rows:
                # The next so many rows that match may lie any number of rows ahead.
                node.delay = replace(node.delay, never=True)
        elif step.keeps_delay and source is None:
            node.delay = delay
        elif delay.never:
            raise LeakError(f"This would leak: {delay.reason}. Leave the step out.")
        elif step.keeps_delay and (delay.spans or delay.origin):
            raise LeakError(f"This would leak: {delay.reason}. Use Last, which waits that long.")
        elif not step.keeps_delay:
            reaches = step.reaches(delay)
        if step.by is not None and source is None:
            reaches = [_by_own_keys(reach) for reach in reaches]
        node.reaches = tuple(reaches)
        return node

    def _source_read(self, step: Step) -> str | None:
        parts = [*step.inputs, *([] if step.where is None else [step.where])]
        tables = frozenset().union(*map(self._tables_of, parts))
        if len(tables) > 1:
            names = sorted(repr(name) if name else "the plan's own" for name in tables)
            raise PlanError(
                f"A history step reads one table, but this reads {' and '.join(names)}. "
                "Make a step for each, or compute on a source's own rows with its columns=."
            )
        return next(iter(tables), None)

    def _tables_of(self, step: Step) -> frozenset[str | None]:
        """The tables whose rows a step is written for. The time alone suits any."""
        if step.key not in self._tables:
            if isinstance(step, Col) and step.column is not None:
                found = frozenset([self._table(source_of(step.column, self.joins))])
            elif step.reaches(NO_DELAY):
                found = frozenset([None])
            else:
                found = frozenset().union(*map(self._tables_of, step.inputs))
            self._tables[step.key] = found
        return self._tables[step.key]

    def _keys(self, step: Step, scope: str | None, source: str | None) -> tuple[Keys, Keys]:
        """The keys in the step's own table, and in the one that it reads."""
        join = None if source is None else self.joins[source]
        if step.by is None and join is None:
            keys = self.roles.by if scope is None else self.joins[scope].theirs
            return keys, keys
        given: Sequence[Input] = join.ours if join and step.by is None else step.by or ()
        ours = tuple(self._key(key, scope) for key in given)
        if join is None:
            return ours, ours
        matched = dict(zip(join.ours, join.theirs, strict=True))
        theirs = (
            key if isinstance(key, Step) else matched.get(key, self._in_source(key, join))
            for key in given
        )
        return ours, tuple(self._key(key, source) for key in theirs)

    def _in_source(self, key: str, join: Join) -> str:
        owner = source_of(key, self.joins)
        return join.full(self.joins[owner].bare(key) if owner else key)

    def _key(self, key: Input, scope: str | None) -> str | Node:
        name = key.column if isinstance(key, Col) else key
        # A plain column needs no node, which would make it one that the plan computes from.
        node = self._column(as_step(name), name, scope) if isinstance(name, str) else None
        if node is None or node.column is None:
            node = self.node(as_step(key), scope)
        if any(inner.reaches for inner in descend([node])):
            raise PlanError(f"by= takes columns and row-wise steps, but {key!r} reads other rows.")
        if delay := node.delay:
            remedy = "Group by another column" if delay.strict else "Add it to known="
            raise LeakError(f"Grouping by {key!r} would leak: {delay.reason}. {remedy}.")
        return node.column or node

    def _source_delay(self, join: Join, delay: Delay, from_origin: bool) -> Delay:
        """When the plan's rows know a source's values that have this delay within the source."""
        known, horizon = join.declared.known and not from_origin, self.roles.horizon
        if horizon.rows and not known:
            raise LeakError(
                f"A horizon of {horizon} cannot be checked against the source {join.name!r}. "
                "Give it in clock time, such as '7d' (for a time of numbers, with unit=)."
            )
        wait = join.delay + (Span() if known else horizon)
        spans = frozenset(filter(None, [wait + span for span in delay.spans or [Span()]]))
        if any(span.rows and span.is_clock for span in spans):
            raise PlanError(
                f"The horizon and the delays of {join.name!r} do not add up. "
                "Count them all in clock time."
            )
        origin = self.roles.forecasts and not known
        return replace(delay, spans=spans, strict=not known, source=join.name, origin=origin)

    def _with_row_delay(self, delay: Delay, node: Node, reaches: Sequence[Reach]) -> Delay:
        """That a row exists is known a horizon late. In a series, the grid foretells most of it."""
        roles = self.roles
        both = delay | roles.row_delay
        if both.spans == delay.spans and both.origin == delay.origin:
            return delay
        if not roles.are_events:
            under = list(descend(node.reads))
            columns = {inner.column for inner in under} - {None, *roles.identifiers}
            reads_values = columns or any(inner.source for inner in under)
            if reads_values or (node.inputs and isinstance(reaches[0], Point)):
                return delay
        return replace(both, why=roles.row_delay.why)

    def _forward_delay(
        self, reaches: Sequence[Reach], delay: Delay, source: str | None, scope: str | None
    ) -> Delay:
        """What lies ahead is known once the last of it is."""
        if source is not None and not delay:
            return NO_DELAY
        lengths = [reach.over for reach in reaches if isinstance(reach, Forward)]
        spans = [over + span for over in filter(None, lengths) for span in delay.spans or [Span()]]
        open_ended = None in lengths or any(s.rows and (s.is_clock or source) for s in spans)
        table = repr(source or scope) if source or scope else "the plan's own table"
        ahead = Delay(strict=True, never=delay.never or open_ended)
        ahead = reduce(or_, (Delay(frozenset([span])) for span in spans), ahead)
        return replace(ahead, why=f"later rows of {table} are not known in advance")

    def _remedy(self, delay: Delay) -> str:
        if delay.origin and not delay.causes:
            return "Read it with a history step, such as Last"
        if not delay.causes:
            return "Use it in target=, or on a Source that has known=True and no delay"
        if delay.never and delay.causes <= self.roles.label_columns:
            return "The label is made from it, so leave it out"
        if delay.never:
            return "Leave it out"
        column, shortest = min(delay.causes), delay.longest.literal or 1
        remedy = f"Use its past, as in Lag({column!r}, {shortest!r})"
        if not delay.strict and column not in self.roles.delays:
            remedy += f", or, if it is planned or never changes, add {column!r} to known="
        return remedy

    def _table(self, scope: str | None) -> str | None:
        return None if scope is None else self.joins[scope].table


def _longest(nodes: Sequence[Node]) -> Delay:
    return reduce(or_, (node.delay for node in nodes), NO_DELAY)


def _by_own_keys(reach: Reach) -> Reach:
    """Under other keys than the plan's, a row may tie with another entity's."""
    if reach.delay.rows:
        raise PlanError(
            "A step with its own by= cannot wait a number of rows, since other entities' rows may "
            f"tie with them, but {reach.delay.reason}. Give the horizon and any delay in clock "
            "time (for a time of numbers, with unit=), or drop by=."
        )
    if isinstance(reach, Window) and reach.rows:
        raise PlanError(
            "A step with its own by= cannot count rows, since other entities' rows may tie with "
            "them. Give the window in clock time, or use 'all'."
        )
    return replace(reach, current=False) if isinstance(reach, Window) else reach


def _misplaced(name: str, table: str | None, here: str | None) -> str:
    if here is None:
        return (
            f"{name!r} belongs to the rows of {table!r}, of which a row may have many. Read it "
            f"with a history step, as in Last({name!r}) or Rolling({name!r}, 'count', '30d')."
        )
    return f"A step on the rows of {here!r} cannot read {listing([name])}, of another table."
