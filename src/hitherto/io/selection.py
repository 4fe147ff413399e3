"""Settles which columns each `Columns` in a plan stands for."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

from hitherto.columns.fields import Field, Kind
from hitherto.errors import ColumnError, PlanError
from hitherto.graph.roles import Roles
from hitherto.graph.selectors import expand, expand_names, has_selectors
from hitherto.graph.step import Step
from hitherto.io.frames import Frame


def selected(
    arguments: dict[str, Any], roles: Roles, frame: Frame, others: Mapping[str, Frame]
) -> dict[str, Any]:
    """A plan's `features`, `known`, `target` and `sources`, with lists in place of selectors."""
    reserved = [*roles.labels, *roles.never]
    for join in roles.joins.values():
        reserved += [*join.time, *join.theirs, *join.id]
    fields, sources = _Fields(frame, others), {}
    # The frames may spell these otherwise, and the target must not slip in that way.
    reserved += [own for name in reserved if (own := fields.spelling(name))]
    for name, join in roles.joins.items():
        sources[name] = join.declared
        if (steps := join.declared.columns) and name in others:
            bare = _Fields(others[name], {})
            lists = expand(steps.values(), bare, [join.bare(each) for each in reserved])
            if len(lists) != len(steps):
                raise PlanError(f"In the columns= of {name!r}, put Columns inside a step.")
            if has_selectors(steps.values()):
                sources[name] = replace(join.declared, columns=dict(zip(steps, lists, strict=True)))
    target = arguments["target"]
    if isinstance(target, Step):
        target, *more = expand([target], fields, reserved, roles.joins)
        if more:
            raise PlanError(f"target= takes one column, but Columns picks {len(more) + 1}.")
        made_of = replace(roles, label=target).label_columns
        reserved += [*made_of, *filter(None, map(fields.spelling, made_of))]
    return {
        "features": expand(arguments["features"], fields, reserved, roles.joins),
        "known": expand_names(arguments["known"], fields, reserved, roles.joins),
        "target": target,
        "sources": sources,
    }


def known_in(known: Any, roles: Roles, frame: Frame, others: Mapping[str, Frame]) -> Any:
    """`known=` with the columns that its selectors pick, for roles that have none yet."""
    arguments = {"features": [], "known": known, "target": roles.label}
    return selected(arguments, roles, frame, others)["known"]


def any_selectors(arguments: dict[str, Any], roles: Roles) -> bool:
    computed = [step for join in roles.joins.values() for step in join.computed.values()]
    return has_selectors(
        [*arguments["features"], arguments["known"], arguments["target"], *computed]
    )


class _Fields(Mapping[str, Field]):
    """The columns of all the frames. A column is read only when its type is asked for."""

    def __init__(self, frame: Frame, others: Mapping[str, Frame]) -> None:
        self._frames = {"": frame} | {f"{name}.": other for name, other in others.items()}
        self._read: dict[str, Field] = {}

    @cached_property
    def _places(self) -> dict[str, tuple[Frame, str]]:
        return {p + name: (f, name) for p, f in self._frames.items() for name in f.names}

    def spelling(self, name: str) -> str | None:
        prefix = max((each for each in self._frames if name.startswith(each)), key=len)
        own = self._frames[prefix].find(name.removeprefix(prefix))
        return own and prefix + own

    def __getitem__(self, name: str) -> Field:
        if name not in self._read:
            frame, own = self._places[name]
            try:
                self._read[name] = frame.column(own)[0]
            except ColumnError:  # Of no kind that a selector can ask for.
                self._read[name] = Field(name, Kind.TIME)
        return self._read[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)
