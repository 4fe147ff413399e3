"""One or more files, of any formats, as one series of blocks with the same columns."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace

import polars as pl

from hitherto.columns.names import name_key
from hitherto.errors import FileError, listing
from hitherto.reader.delimited import Delimited, Types
from hitherto.reader.header import Unnamed
from hitherto.reader.options import Options
from hitherto.reader.parquet import Parquet
from hitherto.reader.sources import Block, Source
from hitherto.reader.totals import without_totals

_JSON_NAME = re.compile(r"\.(jsonl?|ndjson)(\.gz)?$", re.IGNORECASE)
_JSON = re.compile(rb'[\xef\xbb\xbf\xff\xfe]*\s*(\[\s*)?\{\s*["}]')


class Files:
    def __init__(
        self, sources: list[Source], options: Options, needed: Collection[str] | None
    ) -> None:
        self.sources, self.options = sources, options
        self._opened = [_open(source, options, needed) for source in sources]
        self.names = self._opened[0][0]
        self.strings = frozenset.intersection(*(source.strings for source in sources))
        # The columns' own types, if every file has them.
        self.schema: pl.Schema | None = None
        typed = [blocks for _, blocks in self._opened if isinstance(blocks, Parquet)]
        if len(typed) == len(sources):
            self.schema = typed[0].schema

    def blocks(self, types: Callable[[], Types]) -> Iterator[Block]:
        """At least one block from each file, with the first file's column names."""
        for source, (names, file) in zip(self.sources, self._opened, strict=True):
            empty = True
            for block in file.blocks(types) if isinstance(file, Delimited) else file:
                empty = False
                if not isinstance(file, Parquet):
                    block = without_totals(block, self.options.totals)
                yield block if names == self.names else self._align(block, names)
            if empty:
                cells = pl.DataFrame(schema=dict.fromkeys(self.names, pl.String))
                yield Block(source, cells, lambda row: row)

    def _align(self, block: Block, names: list[str]) -> Block:
        """Files may differ in their columns' order and letter case, and in empty unnamed ones."""
        loose = {name_key(name): name for name in self.names}
        own = {n if n in self.names else loose.get(name_key(n), n): n for n in names}
        odd = [name for name in self.names if name not in own and not isinstance(name, Unnamed)]
        odd += [
            name
            for name in names
            if name not in map(own.get, self.names)
            and not (isinstance(name, Unnamed) and _is_blank(block.cells[name]))
        ]
        if odd:
            raise FileError(
                f"{block.source.label} and {self.sources[0].label} have different columns: only "
                f"one has {listing(odd)}. Pick the files that belong together with a pattern, "
                "such as 'sales_*.csv'."
            )
        blank = pl.repeat(None, block.cells.height, dtype=pl.String, eager=True)
        cells = {name: block.cells[own[name]] if name in own else blank for name in self.names}
        return replace(block, cells=pl.DataFrame(cells))


def _is_blank(cells: pl.Series) -> bool:
    return not cells.str.strip_chars().str.len_bytes().sum()


def _open(
    source: Source, options: Options, needed: Collection[str] | None
) -> tuple[list[str], Delimited | Iterable[Block]]:
    """A file's column names and blocks. Its first bytes tell its format."""
    head = source.read(4096)
    if head.startswith(b"PAR1") and b"\0" in head:
        source.notes["format"] = "Parquet"
        parquet = Parquet(source, needed)
        return parquet.schema.names(), parquet
    if head.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        from hitherto.reader.excel import read_sheet

        source.notes["format"] = "Excel"
        return read_sheet(source, options, needed)
    if _JSON.match(head.replace(b"\0", b"")) or _JSON_NAME.search(source.name):
        from hitherto.reader.json_lines import read_json

        source.notes["format"] = "JSON"
        block = read_json(source, options)
        return block.cells.columns, [block]
    source.notes["format"] = "delimited text"
    text = Delimited(source, options, needed)
    return text.header.names, text
