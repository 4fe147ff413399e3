"""The store: a SQLite file that holds a `Live`'s rows.

An entity has one record of all its rows, and one more for each row added or changed since, so
that a call writes about as much as it was given.
"""

import json
import os
import sqlite3
from collections import OrderedDict
from collections.abc import Iterable, Sequence
from contextlib import closing, suppress
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

from hitherto.errors import FileError, shorten
from hitherto.io.atomic import check_target
from hitherto.io.saved.document import VERSION as PLAN_VERSION
from hitherto.io.saved.document import checksum
from hitherto.plan import Plan
from hitherto.run.live.entities import Entities, EntityRows, Key
from hitherto.run.live.fingerprint import fingerprint_of_saved, plan_body
from hitherto.run.live.grouping import Grouping
from hitherto.run.live.records import decode_key, decode_record, encode_key, encode_record
from hitherto.run.live.state import Changes, Forget, latest_of

VERSION = 1
APPLICATION_ID = int.from_bytes(b"HTHR")
# The lock is taken once and held, which shuts out other processes. A commit waits for the disk.
SETTINGS = """
    PRAGMA locking_mode = EXCLUSIVE;
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = FULL;
    PRAGMA journal_size_limit = 67108864;
"""
CACHE_BYTES = 128 * 2**20

_TABLES = [
    "CREATE TABLE about (name TEXT PRIMARY KEY, value)",
    """CREATE TABLE records (
        grouping INTEGER, entity TEXT, edit INTEGER, latest INTEGER, data BLOB NOT NULL,
        PRIMARY KEY (grouping, entity, edit)
    ) WITHOUT ROWID""",
    """CREATE TABLE ids (
        grouping INTEGER, id TEXT, entity TEXT NOT NULL, PRIMARY KEY (grouping, id)
    ) WITHOUT ROWID""",
    f"PRAGMA application_id = {APPLICATION_ID}",
    f"PRAGMA user_version = {VERSION}",
]
_ADD_RECORD = "INSERT INTO records VALUES (?, ?, ?, ?, ?)"
_DROP_ENTITY = "DELETE FROM records WHERE grouping = ? AND entity = ?"
_SET_ID = "INSERT OR REPLACE INTO ids VALUES (?, ?, ?)"
_SET_ABOUT = "INSERT OR REPLACE INTO about VALUES (?, ?)"


class _Cached(NamedTuple):
    rows: EntityRows
    # How many records the entity has, and about how many bytes of memory it takes.
    records: int
    size: int


class Store:
    def __init__(
        self, path: str | os.PathLike[str], plan: Plan, groupings: Sequence[Grouping]
    ) -> None:
        if not isinstance(path, str | os.PathLike):
            raise FileError(f"store= takes the path of a file, not {shorten(repr(path))}.")
        self.path, self._file, self._plan = path, check_target(path), plan
        self._numbers = {grouping: number for number, grouping in enumerate(groupings)}
        self._layout = json.dumps([[g.source, g.keys, [*g.blank.table.columns]] for g in groupings])
        self._cache: OrderedDict[tuple[Grouping, Key], _Cached] = OrderedDict()
        self._cached_bytes, self._process = 0, os.getpid()
        # Why the store can no longer be used.
        self._refusal: str | None = None
        self.complete_from: int | None = None
        try:
            # A connection that may write would move a crash's log into a file that it refuses.
            if self._file.exists() and Path(f"{self._file}-wal").exists():
                with closing(self._connect("ro")) as reader:
                    self._inspect(reader)
            self._db = self._connect("rwc")
        except sqlite3.Error as error:
            raise self._failure(error) from error
        try:
            self._db.execute("PRAGMA locking_mode = EXCLUSIVE")
            self.is_new = self._inspect(self._db)
            self._db.executescript(f"{SETTINGS} BEGIN EXCLUSIVE; COMMIT;")
        except BaseException as error:
            self._db.close()
            raise self._failure(error) if isinstance(error, sqlite3.Error) else error from None

    def fill(self, entities: Iterable[tuple[Grouping, Entities]]) -> None:
        """The tables are made in the same transaction, so a store is never half filled."""
        body = plan_body(self._plan)
        about = {"plan": json.dumps(body), "plan_version": PLAN_VERSION}
        about |= {"fingerprint": checksum(body), "layout": self._layout}
        try:
            with self._db as db:
                for statement in ("BEGIN", *_TABLES):
                    db.execute(statement)
                db.executemany(_SET_ABOUT, about.items())
                for grouping, found in entities:
                    number, ids = self._numbers[grouping], found.keys_by_id(grouping.id).items()
                    keys = sorted((encode_key(key), at) for at, key in enumerate(found.keys))
                    records = (self._whole(grouping, key, found.at(at)) for key, at in keys)
                    db.executemany(_ADD_RECORD, records)
                    db.executemany(_SET_ID, sorted((number, *map(encode_key, e)) for e in ids))
        except sqlite3.Error as error:
            raise self._failure(error) from error

    def get(self, grouping: Grouping, key: Key) -> EntityRows:
        if cached := self._cache.get(entity := (grouping, key)):
            self.require_usable()
            self._cache.move_to_end(entity)
            return cached.rows
        records = self._select(
            "SELECT edit, data FROM records WHERE grouping = ? AND entity = ? ORDER BY edit",
            self._numbers[grouping],
            encode_key(key),
        )
        if not records:
            return grouping.blank
        rows = self._decode(grouping, records)
        self._remember(entity, rows, len(records))
        return rows

    def key_of(self, grouping: Grouping, id: Key) -> Key | None:
        query = "SELECT entity FROM ids WHERE grouping = ? AND id = ?"
        found = self._select(query, self._numbers[grouping], encode_key(id))
        return decode_key(found[0][0]) if found else None

    def commit(self, changes: Changes) -> None:
        self.require_usable()
        # Entities leave the cache first, so that no interruption can leave it behind the file.
        counts = {entity: self._evict(entity) for entity in changes.rows}
        until = self.complete_from
        try:
            with self._db as db:
                db.execute("BEGIN")
                for entity in changes.rows:
                    counts[entity] = self._write(entity, changes, counts[entity])
                for (grouping, id), key in changes.ids.items():
                    row = self._numbers[grouping], encode_key(id)
                    if key is None:
                        db.execute("DELETE FROM ids WHERE grouping = ? AND id = ?", row)
                    else:
                        db.execute(_SET_ID, (*row, encode_key(key)))
                if changes.forget is not None:
                    until, counts = self._forget(changes.forget), {}
        except sqlite3.Error as error:
            raise self._failure(error) from error
        self.complete_from = until
        for entity, count in counts.items():
            if count:
                self._remember(entity, changes.rows[entity], count)

    def entities(self, grouping: Grouping) -> dict[Key, EntityRows]:
        query = "SELECT entity, edit, data FROM records WHERE grouping = ? ORDER BY entity, edit"
        return {
            decode_key(key): self._decode(grouping, [record[1:] for record in records])
            for key, records in groupby(self._select(query, self._numbers[grouping]), itemgetter(0))
        }

    def ids(self, grouping: Grouping) -> list[Key]:
        found = self._select("SELECT id FROM ids WHERE grouping = ?", self._numbers[grouping])
        return [decode_key(id) for (id,) in found]

    def refuse_as_output(self, path: str | os.PathLike[str]) -> None:
        # The latest calls are only in the write-ahead log.
        if check_target(path) in (self._file, Path(f"{self._file}-wal")):
            raise FileError(f"{path} is the store, and saving would replace it. Name another file.")

    def close(self) -> None:
        self._refusal = f"The store {self.path} is closed. Open it with a new Live."
        if os.getpid() == self._process:
            self._db.close()

    def _connect(self, mode: str) -> sqlite3.Connection:
        uri = f"{self._file.as_uri()}?mode={mode}"
        return sqlite3.connect(uri, 0, isolation_level=None, check_same_thread=False, uri=True)

    def _inspect(self, db: sqlite3.Connection) -> bool:
        """Whether the file is empty. Refuses any other that is not this plan's store."""
        if not db.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]:
            return True
        if db.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
            raise FileError(f"{self.path} is some other SQLite file. Name a new one as the store.")
        if (version := db.execute("PRAGMA user_version").fetchone()[0]) > VERSION:
            raise FileError(
                f"The store {self.path} is in format version {version}, from a newer release; "
                f"this one reads up to version {VERSION}. Upgrade hitherto."
            )
        about = dict(db.execute("SELECT name, value FROM about"))
        for table in ("records", "ids"):
            db.execute(f"SELECT * FROM {table} LIMIT 1").fetchall()
        ours, theirs = checksum(plan_body(self._plan)), about.get("fingerprint")
        if theirs != ours:  # It may be the same plan, as an earlier release wrote it.
            with suppress(Exception):
                theirs = fingerprint_of_saved(json.loads(about["plan"]), about["plan_version"])
        if theirs != ours or about.get("layout") != self._layout:
            raise FileError(
                f"The store {self.path} was made by another plan, or another fit of this one. "
                "Open it with that plan, or name a new store and fill it from history."
            )
        self.complete_from = about.get("complete_from")
        return False

    def _write(self, entity: tuple[Grouping, Key], changes: Changes, count: int) -> int:
        """Gives the number of records that the entity then has."""
        grouping, rows, edits = entity[0], changes.rows[entity], changes.edits.get(entity)
        number, key = self._numbers[grouping], encode_key(entity[1])
        # More edits would make loading slow; fewer, writing.
        if edits and count and count + len(edits) <= 16 + rows.table.n // 256:
            latest = latest_of(rows)
            for place, edit in enumerate(edits, count):
                record = encode_record(grouping, *edit)
                self._db.execute(_ADD_RECORD, (number, key, place, latest, record))
            return count + len(edits)
        self._db.execute(_DROP_ENTITY, (number, key))
        if rows.table.n:
            self._db.execute(_ADD_RECORD, self._whole(grouping, key, rows))
        return min(rows.table.n, 1)

    def _whole(self, grouping: Grouping, key: str, rows: EntityRows) -> tuple[object, ...]:
        record = encode_record(grouping, rows.table, rows.old, rows.limit)
        return self._numbers[grouping], key, 0, latest_of(rows), record

    def _decode(self, grouping: Grouping, records: Sequence[Sequence[Any]]) -> EntityRows:
        try:
            if [edit for edit, _ in records] != list(range(len(records))):
                raise ValueError("a record is missing")
            rows = EntityRows(*decode_record(grouping, records[0][1]))
            for _, record in records[1:]:
                row, start, stop = decode_record(grouping, record)
                if row.n != 1 or not 0 <= start <= stop <= min(start + 1, rows.table.n):
                    raise ValueError("an edit is out of bounds")
                is_late = start == stop < rows.old
                rows = EntityRows(rows.spliced(row, start, stop), rows.old + is_late, rows.limit)
        except (ValueError, TypeError, IndexError) as error:
            raise self._damage(error) from error
        return rows

    def _forget(self, forget: Forget) -> int | None:
        self._cache.clear()
        self._cached_bytes = 0
        idle = self._db.execute(
            "SELECT grouping, entity, max(latest) FROM records GROUP BY grouping, entity "
            "HAVING max(latest) < ?",
            (forget.before,),
        ).fetchall()
        if not idle:
            return self.complete_from
        self._db.executemany(_DROP_ENTITY, (entity[:2] for entity in idle))
        self._db.execute(
            "DELETE FROM ids WHERE NOT EXISTS "
            "(SELECT 1 FROM records WHERE grouping = ids.grouping AND entity = ids.entity)"
        )
        until = forget.complete_from(max(latest for *_, latest in idle), self.complete_from)
        self._db.execute(_SET_ABOUT, ("complete_from", until))
        return until

    def _remember(self, entity: tuple[Grouping, Key], rows: EntityRows, records: int) -> None:
        columns = rows.table.columns.values()
        levels = [level for column in columns for level in getattr(column, "levels", ())]
        size = 1000 + (len(columns) + 1) * (200 + 8 * rows.table.n)
        size += sum(60 + len(level) if isinstance(level, str) else 40 for level in levels)
        self._cache[entity] = _Cached(rows, records, size)
        self._cached_bytes += size
        while self._cached_bytes > CACHE_BYTES and len(self._cache) > 1:
            self._evict(next(iter(self._cache)))

    def _evict(self, entity: tuple[Grouping, Key]) -> int:
        """Gives the number of the entity's records, or 0 if it was not in the cache."""
        if (cached := self._cache.pop(entity, None)) is None:
            return 0
        self._cached_bytes -= cached.size
        return cached.records

    def _select(self, query: str, *values: object) -> list[Any]:
        self.require_usable()
        try:
            return self._db.execute(query, values).fetchall()
        except sqlite3.Error as error:
            raise self._failure(error) from error

    def require_usable(self) -> None:
        if self._refusal is not None:
            raise FileError(self._refusal)
        if os.getpid() != self._process:
            raise FileError(
                f"The store {self.path} belongs to the process that opened it, and this is a fork. "
                "Use threads, or let the processes call `hitherto serve`."
            )

    def _failure(self, error: sqlite3.Error) -> FileError:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
            return FileError(
                f"The store {self.path} is open in another Live or program, and only one may have "
                "it. Close that one first, or share it through `hitherto serve`."
            )
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR):
            return self._damage(error)
        return FileError(
            f"Cannot use the store {self.path}: {error}. The call was not applied. "
            "Check the disk's free space and the file's permissions, and call again."
        )

    def _damage(self, error: Exception) -> FileError:
        self._refusal = (
            f"{self.path} is damaged, or is no store: {shorten(str(error))}. Restore a copy, or "
            "name a new store and fill it from history."
        )
        return FileError(self._refusal)
