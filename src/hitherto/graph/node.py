"""A step in its place in a plan."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from hitherto.columns.fields import Field
from hitherto.graph.binding import Bound, State
from hitherto.graph.step import Step
from hitherto.time.delay import Delay
from hitherto.time.windows import Reach


@dataclass(eq=False)
class Node:
    """Equal steps share one node."""

    step: Step
    inputs: tuple["Node", ...]
    # The delay of the output.
    delay: Delay
    # The column that a `Col` reads.
    column: str | None = None
    # Of a history step: what it reads, and the columns that name its entity.
    reaches: tuple[Reach, ...] = ()
    by: tuple[str, ...] = ()
    # Every column under the node, and those of them that a row itself must hold.
    columns: frozenset[str] = frozenset()
    own_columns: frozenset[str] = frozenset()
    # How many steps or outputs read this one.
    uses: int = 0

    # Set when the plan is fitted or loaded.
    state: State = None
    fields: Sequence[Field] = ()
    bound: Bound = field(init=False)


def descend(roots: Iterable[Node], past_history: bool = True) -> Iterator[Node]:
    """Each node once, after its inputs. Without `past_history`, history steps are leaves."""
    seen: set[Node] = set()

    def visit(node: Node) -> Iterator[Node]:
        if node not in seen:
            seen.add(node)
            if past_history or not node.reaches:
                for child in node.inputs:
                    yield from visit(child)
            yield node

    for root in roots:
        yield from visit(root)


def columns_of(nodes: Iterable[Node]) -> list[str]:
    return sorted({name for node in nodes for name in node.columns})


def groupings_of(roots: Iterable[Node]) -> list[tuple[str, ...]]:
    """The entity columns of each history step at or under these nodes."""
    return list(dict.fromkeys(node.by for node in descend(roots) if node.reaches))
