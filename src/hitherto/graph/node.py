"""A step in its place in a plan."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from hitherto.columns.fields import Field
from hitherto.graph.binding import Bound, State
from hitherto.graph.step import Step
from hitherto.time.delay import Delay
from hitherto.time.windows import Reach


@dataclass(eq=False)
class Node:
    """Equal steps on one table share one node."""

    step: Step
    # Of a step that reads a source, these and `where` and `keys` are nodes of the source's rows.
    inputs: tuple["Node", ...]
    # The delay of the output.
    delay: Delay
    # The source within whose `columns=` or windows it lies; None for the plan's own features.
    scope: str | None = None
    # The source that it has a value for each row of; None for the plan's own table.
    table: str | None = None
    # The column that a `Col` reads.
    column: str | None = None
    # The name by which a `Col` reads a label, or one of a source's `columns=`.
    alias: str | None = None

    # Of a history step: which rows it reads, and of which source; None for its own table.
    reaches: tuple[Reach, ...] = ()
    source: str | None = None
    where: "Node | None" = None
    # What groups the rows that it reads, and what matches that in its own table.
    keys: "Keys" = ()
    our_keys: "Keys" = ()
    # How many steps or outputs read this one.
    uses: int = 0

    # Set when the plan is fitted or loaded.
    state: State = None
    fields: Sequence[Field] = ()
    bound: Bound = field(init=False)

    @cached_property
    def reads_own(self) -> bool:
        """Whether it is a history step that reads other rows of its own table."""
        return bool(self.reaches) and self.source is None

    @cached_property
    def waits_for_origin(self) -> bool:
        """Whether, in a forecast, it or a step under it reads only as far as the origin."""
        own = any(reach.delay.origin for reach in self.reaches)
        return own or any(child.waits_for_origin for child in self.children)

    @cached_property
    def by(self) -> tuple[str, ...]:
        """Its keys that are plain columns. Rows that differ in these never see each other."""
        return tuple(key for key in self.our_keys if isinstance(key, str))

    @cached_property
    def reads(self) -> tuple["Node", ...]:
        """What is evaluated on the rows that it reads."""
        return (*self.inputs, *filter(None, [self.where]), *_nodes(self.keys))

    @cached_property
    def children(self) -> tuple["Node", ...]:
        """What is evaluated for it on its own table."""
        return self.reads if self.source is None else _nodes(self.our_keys)

    @cached_property
    def columns(self) -> frozenset[str]:
        """Every column of its own table that lies under it."""
        return frozenset(columns_of(self.children)).union(self.by, filter(None, [self.column]))

    @cached_property
    def own_columns(self) -> frozenset[str]:
        """Those that a row itself must hold."""
        under = _nodes(self.our_keys) if self.reaches else self.inputs
        own = frozenset(filter(None, [*self.by, self.column]))
        return own.union(*(node.own_columns for node in under))


# Columns by name, and row-wise steps.
Keys = tuple[str | Node, ...]


def descend(roots: Iterable[Node], past_history: bool = True) -> Iterator[Node]:
    """Each node of the roots' table once, after its children.

    Without `past_history`, history steps are leaves.
    """
    seen: set[Node] = set()

    def visit(node: Node) -> Iterator[Node]:
        if node not in seen:
            seen.add(node)
            if past_history or not node.reaches:
                for child in node.children:
                    yield from visit(child)
            yield node

    for root in roots:
        yield from visit(root)


def columns_of(nodes: Iterable[Node]) -> list[str]:
    return sorted({name for node in nodes for name in node.columns})


def history_nodes_of(roots: Iterable[Node]) -> list[Node]:
    """The outermost steps that read other rows of the roots' own table."""
    return [node for node in descend(roots, past_history=False) if node.reads_own]


def groupings_of(roots: Iterable[Node]) -> list[tuple[str, ...]]:
    """The entity columns of each step, at or under these, that reads its own table."""
    return list(dict.fromkeys(node.by for node in descend(roots) if node.reads_own))


def _nodes(keys: Keys) -> tuple[Node, ...]:
    return tuple(key for key in keys if isinstance(key, Node))
