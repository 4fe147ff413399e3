"""Where a `Live` has its rows, and the changes that one call makes to them."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Protocol

from hitherto.columns.table import Table
from hitherto.columns.times import NO_TIME
from hitherto.run.live.entities import Entities, EntityRows, Key, row_keys
from hitherto.run.live.grouping import Grouping


class Edit(NamedTuple):
    """One row put in place of an entity's rows from `start` to `stop`."""

    row: Table
    start: int
    stop: int


class Forget(NamedTuple):
    """Drop entities whose rows all lie `before` a time, and are read for `reach` microseconds."""

    before: int
    reach: int

    def complete_from(self, latest: int, earlier: int | None) -> int:
        """What `State.complete_from` becomes once an entity with this `latest` row is dropped."""
        return max(latest + self.reach + 1, NO_TIME if earlier is None else earlier)


class StateView(Protocol):
    def get(self, grouping: Grouping, key: Key) -> EntityRows:
        """An entity's rows; `grouping.blank` if it has none."""

    def key_of(self, grouping: Grouping, id: Key) -> Key | None:
        """The entity that has the row with this id."""


class State(StateView, Protocol):
    """In memory, or in the store."""

    # The time, in microseconds, from which no row's features need a forgotten entity's rows.
    complete_from: int | None

    def fill(self, entities: Iterable[tuple[Grouping, Entities]]) -> None:
        """Start from these rows."""

    def commit(self, changes: "Changes") -> None:
        """Make all of the changes, or none."""

    def entities(self, grouping: Grouping) -> dict[Key, EntityRows]: ...

    def ids(self, grouping: Grouping) -> list[Key]: ...

    def close(self) -> None: ...


class Changes:
    """The state as it will be, if the call succeeds."""

    def __init__(self, state: State) -> None:
        self.state = state
        self.rows: dict[tuple[Grouping, Key], EntityRows] = {}
        # How an entity's rows came from those in the state, unless they were made afresh.
        self.edits: dict[tuple[Grouping, Key], list[Edit]] = {}
        self.ids: dict[tuple[Grouping, Key], Key | None] = {}
        self.forget: Forget | None = None

    def get(self, grouping: Grouping, key: Key) -> EntityRows:
        return self.rows.get((grouping, key)) or self.state.get(grouping, key)

    def key_of(self, grouping: Grouping, id: Key) -> Key | None:
        if (grouping, id) in self.ids:
            return self.ids[grouping, id]
        return self.state.key_of(grouping, id)

    def put(self, grouping: Grouping, key: Key, rows: EntityRows, edit: Edit | None = None) -> None:
        entity = grouping, key
        if edit is None:
            self.edits.pop(entity, None)
        elif entity in self.edits or entity not in self.rows:
            self.edits.setdefault(entity, []).append(edit)
        self.rows[entity] = rows


class InMemory:
    def __init__(self, groupings: Sequence[Grouping]) -> None:
        self.complete_from: int | None = None
        self._filled: dict[Grouping, Entities] = {}
        # A number is a place in `_filled`: an entity gets objects of its own when it is first used.
        self._rows: dict[Grouping, dict[Key, EntityRows | int]] = {each: {} for each in groupings}
        self._ids: dict[Grouping, dict[Key, Key]] = {each: {} for each in groupings}

    def fill(self, entities: Iterable[tuple[Grouping, Entities]]) -> None:
        for grouping, found in entities:
            self._filled[grouping], self._ids[grouping] = found, found.keys_by_id(grouping.id)
            self._rows[grouping] = {key: place for place, key in enumerate(found.keys)}

    def get(self, grouping: Grouping, key: Key) -> EntityRows:
        rows = self._rows[grouping].get(key, grouping.blank)
        if isinstance(rows, int):
            rows = self._rows[grouping][key] = self._filled[grouping].at(rows)
        return rows

    def key_of(self, grouping: Grouping, id: Key) -> Key | None:
        return self._ids[grouping].get(id)

    def commit(self, changes: Changes) -> None:
        for (grouping, key), rows in changes.rows.items():
            self._rows[grouping][key] = rows
            if not rows.table.n:
                del self._rows[grouping][key]
        for (grouping, id), owner in changes.ids.items():
            if owner is None:
                self._ids[grouping].pop(id, None)
            else:
                self._ids[grouping][id] = owner
        if changes.forget is not None:
            self._forget(changes.forget)

    def entities(self, grouping: Grouping) -> dict[Key, EntityRows]:
        return {key: self.get(grouping, key) for key in self._rows[grouping]}

    def ids(self, grouping: Grouping) -> list[Key]:
        return list(self._ids[grouping])

    def close(self) -> None:
        pass

    def _forget(self, forget: Forget) -> None:
        for grouping in self._rows:
            for key, rows in self.entities(grouping).items() if grouping.steps else ():
                if (latest := latest_of(rows)) is not None and latest < forget.before:
                    self.complete_from = forget.complete_from(latest, self.complete_from)
                    del self._rows[grouping][key]
                    for id in row_keys(rows.table, grouping.id) if grouping.id else ():
                        del self._ids[grouping][id]
            if grouping.steps:
                self._filled.pop(grouping, None)


def latest_of(rows: EntityRows) -> int | None:
    """The time of an entity's last row, in microseconds if it is a clock's."""
    time = rows.table.time
    return None if time is None else int(time.like(time.ticks[-1:]).coarse()[0])
