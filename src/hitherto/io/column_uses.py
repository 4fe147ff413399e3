"""What a plan's steps tell of how their columns must be read."""

import re
from collections.abc import Iterator, Mapping

from hitherto.columns.fields import Field, Kind
from hitherto.graph.conditions import Comparison
from hitherto.graph.expressions import Col
from hitherto.graph.graph import Graph
from hitherto.graph.step import Step
from hitherto.reader.guesses import Use
from hitherto.steps.calendar.holidays import Holidays
from hitherto.steps.history.lag import Lag
from hitherto.steps.history.last import Last
from hitherto.steps.history.patterns import Patterns
from hitherto.steps.history.rolling import Rolling
from hitherto.steps.tabular.fill import Fill
from hitherto.steps.tabular.interact import Interact
from hitherto.steps.tabular.is_in import IsIn
from hitherto.steps.tabular.one_hot import OneHot
from hitherto.steps.tabular.ordinal import Ordinal
from hitherto.steps.tabular.present import Present
from hitherto.steps.tabular.where import Where
from hitherto.steps.text.text_step import TextStep


def column_uses(graph: Graph, fitted: Mapping[str, Field]) -> dict[str, Use]:
    """How each column is used. `fitted` holds those that the plan was fitted on, if it was."""
    roles, seen = graph.roles, set[tuple[Step, Use]]()
    uses = dict.fromkeys(roles.known, Use.LABEL) | dict.fromkeys(roles.labels, Use.VALUE)

    def visit(step: Step, use: Use) -> None:
        if (step, use) not in seen:
            seen.add((step, use))
            if isinstance(step, Col) and step.column is not None:
                uses[step.column] = max(use, uses.get(step.column, use))
            for each in _inputs(step, use):
                visit(*each)

    for step in graph.steps:
        visit(step, Use.VALUE)
    # Two entities must never become one, whatever else reads their column.
    for name in {*roles.by}.union(*(node.by for node in graph.nodes)):
        uses[name] = Use.TEXT if uses.get(name) is Use.TEXT else Use.LABEL
    return uses | {name: Use.VALUE for name, field in fitted.items() if field.kind is Kind.REAL}


def _inputs(step: Step, use: Use) -> Iterator[tuple[Step, Use]]:
    """Each input and its use, given the use of the step's own output."""
    inputs = step.factors if isinstance(step, Interact) else step.inputs
    if step.where is not None:
        yield step.where, Use.VALUE
    yield from ((key, Use.LABEL) for key in step.by or () if isinstance(key, Step))
    if isinstance(step, Holidays):
        yield inputs[0], Use.VALUE
        inputs, use = inputs[1:], Use.TEXT
    elif isinstance(step, Where):
        yield inputs[0], Use.VALUE
        inputs = inputs[1:]
    elif isinstance(step, Comparison):
        use = _use_beside([step.right])
    elif isinstance(step, TextStep):
        use = Use.TEXT
    elif isinstance(step, IsIn | Ordinal):
        use = _use_beside(step.values if isinstance(step, IsIn) else step.order)
    elif isinstance(step, OneHot | Patterns | Present):
        use = Use.LABEL
    elif isinstance(step, Fill) and step.value is not None:
        use = use if isinstance(step.value, Step) else _use_beside([step.value])
    elif isinstance(step, Rolling) and {"distinct", "count", "mode"}.issuperset(step.stats):
        use = use if "mode" in step.stats else Use.LABEL
    elif not (
        isinstance(step, Col | Lag | Last) or (isinstance(step, Fill) and step.how == "last")
    ):
        use = Use.VALUE
    yield from ((each, use) for each in inputs)


def _use_beside(literals: list[object]) -> Use:
    """Dates are strings too, once they are a step's arguments."""
    texts = (isinstance(v, str) and not re.match(r"\d{4}-\d\d-\d\d", v) for v in literals)
    return Use.TEXT if any(texts) else Use.VALUE
