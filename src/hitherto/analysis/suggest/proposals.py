"""Declares the sources that were given as plain tables, where only one reading fits them."""

from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from typing import Any, NoReturn

from hitherto.analysis.suggest.clock import Pace, as_time, refuse_unread_dates
from hitherto.analysis.suggest.sampling import glance_at, read_columns
from hitherto.columns.fields import Kind
from hitherto.columns.matching import find_keys, first_repeat
from hitherto.columns.table import Table
from hitherto.columns.times import NO_TIME
from hitherto.errors import ColumnError, HithertoError, PlanError, listing
from hitherto.graph.roles import Roles
from hitherto.graph.sources import Source
from hitherto.io.frames import Frame
from hitherto.time.timeline import timeline_of


def split_sources(sources: Any) -> tuple[dict[str, Source], dict[str, Frame]]:
    """What `suggest` was given as `sources=`: the declarations among it, and every table."""
    if (
        isinstance(sources, tuple | list)
        and [isinstance(x, Mapping) for x in sources] == [True] * 2
    ):
        names = dict.fromkeys([*sources[0], *sources[1]])
        sources = {name: [part[name] for part in sources if name in part] for name in names}
    if not (sources is None or isinstance(sources, Mapping)):
        raise PlanError(
            f"sources= takes tables by name, as in {{'orders': orders}}, not a "
            f"{type(sources).__name__}."
        )
    declared: dict[str, Source] = {}
    frames = {}
    for name, given in (sources or {}).items():
        parts = given if isinstance(given, tuple | list) else [given]
        tables = [part for part in parts if not isinstance(part, Source)]
        if len(tables) != 1 or len(parts) > 2:
            raise PlanError(
                f"The source {name!r} needs one table to search. Pass it alone, or beside its "
                f"declaration, as in sources={{{name!r}: (ht.Source(time=...), table)}}."
            )
        if len(parts) == 2:
            declared[name] = parts[parts[0] is tables[0]]
        try:
            frames[name] = _as_frame(tables[0])
        except HithertoError as error:
            error.blame(f"The source {name!r}")
            raise
        if not frames[name].n:
            raise ColumnError(f"The source {name!r} has no rows to search. Leave it out.")
    return declared, frames


def _as_frame(table: Any) -> Frame:
    from hitherto.reader import read

    return Frame(read(table) if isinstance(table, str | PathLike) else table)


class Proposer:
    """Keys go by name: the plan's entity, or else the one column shared with another table."""

    def __init__(
        self, frame: Frame, roles: Roles, declared: dict[str, Source], frames: dict[str, Frame]
    ) -> None:
        self.frame, self.roles, self.frames, self.found = frame, roles, frames, dict(declared)

    def propose(self) -> dict[str, Source]:
        """Every source, in the order given."""
        while waiting := [name for name in self.frames if name not in self.found]:
            # A table may join one that is itself still to be declared.
            links = {name: self._links(name) for name in waiting}
            name = min(waiting, key=lambda name: (not links[name], links[name] != [Source()]))
            self.found[name] = self._declare(name, links[name])
        return {name: self.found[name] for name in self.frames}

    def _links(self, name: str) -> list[Source]:
        """Each way in which the table could join, as a source with no time."""
        roles, theirs = self.roles, self.frames[name]
        if entity := [key for key in roles.by if theirs.find(key)]:
            return [Source() if len(entity) == len(roles.by) else Source(on=_listed(entity))]
        times = self._times(name)

        def shared(ours: Frame) -> list[str]:
            names = [x for x in ours.names if x not in (*roles.time, roles.target)]
            return [x for x in names if theirs.find(x) not in (None, *times)]

        links = [Source(on=key) for key in shared(self.frame)]
        for other, source in self.found.items():
            for key in shared(self.frames[other]):
                if self.frame.find(key) or key == source.on:
                    continue
                if source.time is None and source.of is None:
                    links.append(Source(on={f"{other}.{key}": key}))
                elif first_repeat([theirs.column(key)[1]]) is None:
                    links.append(Source(on=key, of=other))
        return links

    def _declare(self, name: str, links: list[Source]) -> Source:
        frame, times = self.frames[name], self._times(name)
        timed = times[0] if times else None
        if len(links) > 1:
            options = " or ".join(map(repr, links[:3]))
            _refuse(name, f"could be joined as {options}", _timed(links[0], timed))
        if not links:
            line = timeline_of(frame.read((), times[:1])[0], ())
            is_series = timed and line.offsets[-1] > 1 and Pace.of(line, in_rows=False).is_regular
            if not is_series and (self.roles.by or not timed):
                on = {self.roles.by[0] if self.roles.by else "OURS": "THEIRS"}
                _refuse(name, "shares no key with the other tables", Source(timed, on))
        link = links[0] if links else Source(on=[])
        keys = self._keys(link)
        if keys and first_repeat([frame.column(key)[1] for key in keys.values()]) is None:
            if (late := next((x for x in times if not self._is_past(name, link, x)), None)) is None:
                return link
            _refuse(
                name,
                f"has one row for each key, but {late!r} may lie after a row's time. As a lookup "
                f"it is all known in advance; as ht.Source(time={late!r}), only from that time on",
                link,
            )
        if not self.roles.time:
            why = "is a log, but the rows have no time. Name it in time=, unless all of it is past"
            _refuse(name, why, _timed(link, []))
        if not times:
            refuse_unread_dates(read_columns(glance_at(frame), {}), f" of the source {name!r}")
            _refuse(name, "has several rows for a key, but no time", _timed(link, "TIME"))
        if len(times) > 1:
            why = f"has the times {listing(times)}, and each could be when a row became known"
            _refuse(name, why, _timed(link, timed))
        return _timed(link, timed)

    def _keys(self, link: Source) -> dict[str, str]:
        on = self.roles.by if link.on is None else link.on
        if isinstance(on, Mapping):
            return dict(on)
        return {key: key for key in ([on] if isinstance(on, str) else on)}

    def _times(self, name: str) -> list[str]:
        """The columns that hold dates, or that are named as the plan's time."""
        frame = self.frames[name]
        named = [frame.find(x) for x in self.roles.time] if len(self.roles.time) == 1 else []
        return [
            own
            for own, (field, column) in read_columns(glance_at(frame), {}).items()
            if own in named or field.kind is Kind.TIME or as_time(field, column)
        ]

    def _is_past(self, name: str, link: Source, column: str) -> bool:
        """Whether each row's match came before it, so that a lookup tells nothing too soon."""
        keys = self._keys(link)
        ours = self.frames[link.of] if link.of else self.frame
        time = self.found[link.of].time if link.of else self.roles.time
        if not time:
            return link.of is None
        if not all(map(ours.find, keys)):
            return False
        own = ours.read(keys, [time] if isinstance(time, str) else time)[0]
        other = self.frames[name].read(keys.values(), [column])[0]
        assert own.time is not None
        assert other.time is not None
        if bool(own.time.unit) != bool(other.time.unit):
            return False
        rows = find_keys(_columns(own), _columns(other))
        matched = (rows >= 0) & (own.time.ticks != NO_TIME)
        return bool((other.time.coarse()[rows[matched]] <= own.time.coarse()[matched]).all())


def _columns(table: Table) -> list[Any]:
    return list(table.columns.values())


def _listed(names: list[str]) -> str | list[str]:
    return names[0] if len(names) == 1 else names


def _timed(link: Source, time: str | list[str] | None) -> Source:
    return link if link.of else replace(link, time=time)


def _refuse(name: str, why: str, example: Source) -> NoReturn:
    raise ColumnError(
        f"The source {name!r} {why}. Declare it, as in "
        f"sources={{{name!r}: (ht.{example!r}, table)}}, or rename or drop columns to settle it."
    )
