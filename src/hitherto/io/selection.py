"""Settles which columns each `Columns` in a plan stands for."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

from hitherto.columns.fields import Field, Kind
from hitherto.errors import ColumnError
from hitherto.graph.roles import Roles
from hitherto.graph.selectors import expand, expand_names
from hitherto.graph.step import Step
from hitherto.io.frames import Frame


def selected(
    features: list[Step], known: Any, roles: Roles, frame: Frame, others: Mapping[str, Frame]
) -> tuple[list[Step], Any]:
    """The features and `known=` with lists of columns in place of their selectors."""
    reserved = [*roles.labels, *roles.never]
    for join in roles.joins.values():
        reserved += [*join.time, *join.theirs, *join.id]
    fields = _Fields(frame, others)
    # The frames may spell these otherwise, and the target must not slip in that way.
    reserved += [own for name in reserved if (own := fields.spelling(name))]
    return (
        expand(features, fields, reserved, roles.joins),
        expand_names(known, fields, reserved, roles.joins),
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
