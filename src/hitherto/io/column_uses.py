"""What a plan's steps tell of how their columns must be read."""

import re
from collections.abc import Iterator, Sequence

from hitherto.graph.conditions import Comparison
from hitherto.graph.expressions import Col
from hitherto.graph.roles import Roles
from hitherto.graph.selectors import has_selectors
from hitherto.graph.sources import source_of
from hitherto.graph.step import Step, as_step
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
from hitherto.time.delay import NO_DELAY


class ColumnUses:
    """How a plan uses the columns of all its tables, by their full names.

    It walks the steps, not a graph, since a plan with `Columns` has none until its files are read.
    """

    def __init__(self, roles: Roles, steps: Sequence[Step], known: object = ()) -> None:
        self._roles = roles
        # Whether it has a `Columns`, and so may read columns that are not in `uses`.
        self.may_read_any = has_selectors([*steps, known])
        self.uses = dict.fromkeys(roles.named, Use.LABEL) | dict.fromkeys(roles.labels, Use.VALUE)
        # Sets of columns that are matched with each other, and so must be of one type.
        self.key_groups: list[set[str]] = []
        self._seen: dict[tuple[Step, Use, str | None], set[str]] = {}
        for name in roles.keys:
            self.add_keys(name)
        for join in roles.joins.values():
            for name in join.time:
                self.add_time(name)
            for names in (*zip(join.ours, join.theirs, strict=True), *zip(join.id)):
                self.add_keys(*names)
        for step in (*steps, *(each for each in (roles.label, roles.response) if each is not None)):
            self._visit(step, Use.VALUE, None)

    def add_time(self, name: str) -> None:
        self.uses[name] = Use.VALUE

    def add_keys(self, *names: str) -> None:
        """Note columns that name entities or rows, and that are matched with each other."""
        touched = [group for group in self.key_groups if group & set(names)]
        self.key_groups = [group for group in self.key_groups if group not in touched]
        self.key_groups.append(set(names).union(*touched))
        for name in names:
            self._use(name, Use.LABEL)

    def _use(self, name: str, use: Use) -> None:
        use = max(use, self.uses.get(name, use))
        # Two entities must never become one, whatever else reads their column.
        is_key = any(name in group for group in self.key_groups)
        self.uses[name] = Use.LABEL if is_key and use is not Use.TEXT else use

    def _visit(self, step: Step, use: Use, scope: str | None) -> set[str]:
        """Note the uses under a step. Gives the sources whose rows it is written for."""
        if (key := (step, use, scope)) in self._seen:
            return self._seen[key]
        self._seen[key] = found = set()
        if isinstance(step, Col) and step.column is not None:
            found |= self._column(self._full(step.column, scope), use)
        for each in (
            *_inputs(step, use),
            *([] if step.where is None else [(step.where, Use.VALUE)]),
        ):
            found |= self._visit(*each, scope)
        for by in map(as_step, step.by or ()):
            for table in (scope, *found):
                self._visit(by, Use.LABEL, table)
            if isinstance(by, Col) and by.column is not None:
                ours = self._full(by.column, scope)
                self.add_keys(ours, *(self._their_key(ours, source) for source in found))
        if step.reaches(NO_DELAY):
            found.clear()
        return found

    def _column(self, name: str, use: Use) -> set[str]:
        roles, owner = self._roles, source_of(name, self._roles.joins)
        join = None if owner is None else roles.joins[owner]
        if join is not None and name in join.computed:
            self._visit(join.computed[name], use, owner)
        elif name != owner and (name != roles.target or roles.label is None):
            self._use(name, use)
        return set() if join is None or join.table is None else {join.table}

    def _full(self, name: str, scope: str | None) -> str:
        return name if scope is None or source_of(name, self._roles.joins) else f"{scope}.{name}"

    def _their_key(self, ours: str, source: str) -> str:
        joins, owner = self._roles.joins, source_of(ours, self._roles.joins)
        usual = joins[source].full(joins[owner].bare(ours) if owner else ours)
        return dict(zip(joins[source].ours, joins[source].theirs, strict=True)).get(ours, usual)


def _inputs(step: Step, use: Use) -> Iterator[tuple[Step, Use]]:
    """Each input and its use, given the use of the step's own output."""
    inputs = step.factors if isinstance(step, Interact) else step.inputs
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
    elif isinstance(step, Rolling) and {*step.stats} <= {"distinct", "count", "mode", "entropy"}:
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
