"""A table of a SQLite file as blocks of text cells, since its columns may mix types."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import count, pairwise
from pathlib import Path

from hitherto.errors import FileError
from hitherto.reader.header import not_a_pattern
from hitherto.reader.input_files import Block, InputFile

BLOCK_CELLS = 500_000

# Views and virtual tables are left out, because reading them runs what the file says.
_TABLES = (
    "SELECT name FROM sqlite_master "
    "WHERE type = 'table' AND rootpage > 0 AND substr(name, 1, 7) != 'sqlite_' ORDER BY name"
)


class Sqlite:
    def __init__(self, source: InputFile, wanted: str | None) -> None:
        self.source, source.unit = source, "row"
        with self._connect() as database:
            table = source.choose("table", [name for (name,) in database.execute(_TABLES)], wanted)
            self._query = 'SELECT * FROM "{}"'.format(table.replace('"', '""'))
            columns = enumerate(database.execute(self._query).description, 1)
            self.names = [not_a_pattern(each[0], place) for place, each in columns]
            types = database.execute("SELECT name, upper(type) FROM pragma_table_info(?)", [table])
            source.strings = frozenset(n for n, kind in types if "TEXT" in kind or "CHAR" in kind)

    def __iter__(self) -> Iterator[Block]:
        with self._connect() as database:
            cursor, step = database.execute(self._query), max(BLOCK_CELLS // len(self.names), 1)
            for start, end in pairwise(count(1, step)):
                if not (rows := cursor.fetchmany(step)) and start > 1:
                    return
                columns = {name: [row[at] for row in rows] for at, name in enumerate(self.names)}
                yield Block.of(self.source, columns, range(start, end), is_last=False)

    @contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        content = self.source.unpacked()
        place = f"{content.resolve().as_uri()}?mode=ro" if isinstance(content, Path) else ":memory:"
        try:
            # Batches may be asked for from any thread, one at a time.
            with closing(sqlite3.connect(place, uri=True, check_same_thread=False)) as database:
                if isinstance(content, bytes):
                    database.deserialize(content)
                yield database
        except (sqlite3.Error, UnicodeError) as error:
            raise FileError(f"Cannot read {self.source.label} as SQLite: {error}.") from error
