"""One or more files, of any formats, as one series of blocks with the same columns."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

import polars as pl

from hitherto.columns.names import name_key
from hitherto.errors import FileError, listing
from hitherto.reader.columnar import Columnar, common_schema
from hitherto.reader.delimited import Delimited
from hitherto.reader.endings import without_ending
from hitherto.reader.header import Unnamed
from hitherto.reader.input_files import Block, InputFile
from hitherto.reader.json_lines import read_json
from hitherto.reader.options import Options

_JSON_NAME = re.compile(r"\.(jsonl?|ndjson)(\.gz)?$", re.IGNORECASE)
_JSON = re.compile(rb'[\xef\xbb\xbf\xff\xfe]*\s*(\[\s*)?\{\s*["}]')
_COLUMNAR = {b"PAR1": "Parquet", b"ARROW1": "Arrow", b"\xff\xff\xff\xff": "Arrow stream"}


class Files:
    def __init__(
        self, sources: list[InputFile], options: Options, needed: Collection[str] | None
    ) -> None:
        self.sources, self.options = sources, options
        self._opened = [_open(source, options, needed) for source in sources]
        self._own = self._opened[0][0]
        # The columns that folders such as store=a stand for.
        keys = dict.fromkeys(key for source in sources for key in source.partition)
        self.keys = [key for key in keys if name_key(key) not in map(name_key, self._own)]
        self.names = self._own + self.keys
        self.strings = frozenset.intersection(*(source.strings for source in sources))
        # The columns' own types, if every file has them.
        typed = [blocks for _, blocks in self._opened if isinstance(blocks, Columnar)]
        self.schema = common_schema(typed) if len(typed) == len(sources) else None

    def __iter__(self) -> Iterator[Block]:
        """At least one block from each file, with the first file's column names."""
        for names, blocks in self._opened:
            for block in blocks:
                block = without_ending(block, self.options.totals)
                block = block if names == self._own else self._align(block, names)
                yield self._complete(block) if self.keys or len(self.sources) > 1 else block

    def _complete(self, block: Block) -> Block:
        """Give a block the types of the whole table, and the columns of its folders."""
        # A column with no values may be of a type that cannot be cast.
        typed = (
            (each if each.count() else pl.lit(None)).cast(self.schema[each.name]).alias(each.name)
            for each in block.cells
            if self.schema
        )
        keys = (pl.lit(block.source.partition.get(key), pl.String).alias(key) for key in self.keys)
        return replace(block, cells=block.cells.with_columns(*typed, *keys))

    def _align(self, block: Block, names: list[str]) -> Block:
        """Files may differ in their columns' order and letter case, and in empty unnamed ones."""
        loose = {name_key(name): name for name in self._own}
        own = {n if n in self._own else loose.get(name_key(n), n): n for n in names}
        odd = [name for name in self._own if name not in own and not isinstance(name, Unnamed)]
        odd += [
            name
            for name in names
            if name not in map(own.get, self._own)
            and not (isinstance(name, Unnamed) and not block.cells[name].str.contains(r"\S").any())
        ]
        if odd:
            raise FileError(
                f"{block.source.label} and {self.sources[0].label} have different columns: only "
                f"one has {listing(odd)}. Pick the files that belong together with a pattern, "
                "such as 'sales_*.csv'."
            )
        blank = pl.repeat(None, block.cells.height, dtype=pl.String, eager=True)
        cells = {name: block.cells[own[name]] if name in own else blank for name in self._own}
        numbers = {name: block.numbers[at] for name, at in own.items() if at in block.numbers}
        return replace(block, cells=pl.DataFrame(cells), numbers=numbers)


def _open(
    source: InputFile, options: Options, needed: Collection[str] | None
) -> tuple[list[str], Iterable[Block]]:
    """A file's column names and blocks. Its first bytes tell its format."""
    head = source.read(4096)
    if head.startswith(b"PK\x03\x04") and source.enter_archive(options.table):
        head = source.read(4096)
    for start, name in _COLUMNAR.items():
        if head.startswith(start) and b"\0" in head:
            source.notes["format"] = name
            columnar = Columnar(source, options, needed)
            return columnar.schema.names(), columnar
    if head.startswith(b"SQLite format 3\0"):
        from hitherto.reader.sqlite import Sqlite

        source.notes["format"] = "SQLite"
        table = Sqlite(source, options.table)
        return table.names, table
    if head.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        from hitherto.reader.excel import read_sheet

        source.notes["format"] = "Excel"
        return read_sheet(source, options, needed)
    if _JSON.match(head.replace(b"\0", b"")) or _JSON_NAME.search(source.name):
        source.notes["format"] = "JSON"
        return read_json(source, options)
    source.notes["format"] = "delimited text"
    text = Delimited(source, options, needed)
    return text.names, text
