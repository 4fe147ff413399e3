"""CSV and its kin, as blocks of text cells in which no row is lost, cut or shifted."""

import csv
import io
import re
from collections import deque
from collections.abc import Callable, Collection, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from functools import cache
from itertools import chain, islice

import numpy as np
import polars as pl

from hitherto.errors import count_of, shorten
from hitherto.reader.bits import Chunk
from hitherto.reader.decoding import decode, text_chunks
from hitherto.reader.header import SAMPLE_ROWS, Header, Rows, Unnamed, find_header
from hitherto.reader.options import Options, option
from hitherto.reader.records import Records, whole_records
from hitherto.reader.sources import Block, Source

Types = Mapping[str, type[pl.DataType]]

# So many blocks are read and parsed while the caller has one. With fewer, cores stand idle.
_AHEAD = 3

_SPACED_NUMBERS = re.compile(r" -?\d+(\.\d+)?\n\Z")
_QUOTED = re.compile(r'"(?<![^,;\t|\n]")((?:[^"]++|"")*+)(?:"(?=[,;\t|\r\n])|\Z)')
_FILLED = re.compile(rb'[^\s,;|"]')
_SEPARATOR_LINE = re.compile(rb'"?sep=([\t -~])"?\s*?\n', re.IGNORECASE)


class Delimited:
    """A text file whose separator and header are found once, and whose rows are read on demand."""

    def __init__(self, source: Source, options: Options, needed: Collection[str] | None) -> None:
        self.source, self.options = source, options
        self.quoted = options.quote != "none"
        self.skipped = {line for line in options.skip_lines if line > 0}
        if from_end := [line for line in options.skip_lines if line < 0]:
            last = self._last_line()
            self.skipped |= {last + 1 + line for line in from_end}

        first = max(options.header or 1, 1)
        head = next(self._chunks(1), Chunk(b"")).data
        if declared := _SEPARATOR_LINE.match(head):
            first = max(first, 2)
        if options.header is None:
            first = max(first, 1 + head.count(b"\n", 0, len(head) - len(head.lstrip())))
        if first > 1:
            head = next(self._chunks(first), Chunk(b"")).data
        lines = [
            decode(source, line, at)
            for at, line in enumerate(islice(io.BytesIO(head), SAMPLE_ROWS), first)
        ]
        self.separator = options.separator or (
            declared[1].decode() if declared else _sniff(lines, self.quoted)
        )
        source.notes["separator"] = repr(self.separator)
        self.header: Header = find_header(source, self._rows(lines, first), options, needed)
        self.header.start = max(self.header.start, first)
        names = enumerate(self.header.names, 1)
        self._named = [place for place, name in names if not isinstance(name, Unnamed)]
        # Once a block has a field like 007, the others are not searched for one.
        self._may_pad = False

    def blocks(self, types: Callable[[], Types]) -> Iterator[Block]:
        """The rows as text, but for the columns that `types` says can be parsed straight away."""
        # The header is read with the rows, because a quoted name may span lines.
        has_names = self.source.notes["header"] != "none"
        line = self.header.start - has_names
        batches = whole_records(self.source, self._chunks(line), line, self.separator, self.quoted)

        with ThreadPoolExecutor(1) as reader, ThreadPoolExecutor(_AHEAD) as parser:

            def read() -> Future[Records | None]:
                return reader.submit(copy_context().run, lambda: next(batches, None))

            def parse(text: Future[Records | None], used: Types) -> Block | None:
                records = text.result()
                return self._parse(records, False, used) if records else None

            coming = deque(read() for _ in range(_AHEAD))
            early: dict[Future[Records | None], tuple[Types, Future[Block | None]]] = {}
            is_first = True
            while records := (this := coming.popleft()).result():
                coming.append(read())
                used = types()
                # The first block is yet to tell the types.
                for text in () if is_first else coming:
                    if text not in early:
                        early[text] = used, parser.submit(copy_context().run, parse, text, used)
                before, ready = early.pop(this, (None, None))
                # A block that was parsed before the types changed is parsed again.
                block = ready.result() if ready and before == used else None
                block = block or self._parse(records, has_names and is_first, used)
                following, is_first = coming[0].result(), False
                block.is_last = not following or not _FILLED.search(following.data)
                yield block

    def _rows(self, lines: list[str], first: int) -> Rows:
        quote = '"' if self.quoted else None
        spaced = self.separator != " "
        reader = csv.reader(
            lines, delimiter=self.separator, quotechar=quote, skipinitialspace=spaced
        )
        rows, line = {}, first
        # The csv module refuses fields far shorter than our own limit.
        limit = csv.field_size_limit(2**31 - 1)
        try:
            for row in reader:
                rows[line] = [cell.strip() for cell in row]
                line = first + reader.line_num
        finally:
            csv.field_size_limit(limit)
        if len(lines) == SAMPLE_ROWS and len(rows) > 1:
            rows.popitem()  # It may be cut short.
        return rows

    def _chunks(self, first: int) -> Iterator[Chunk]:
        """The text from line `first` on, with skipped lines left blank."""
        line, last = 1, max(self.skipped, default=0)
        for chunk in text_chunks(self.source, self.options.encoding):
            data = chunk.data
            if line < first or line <= last:
                start, line = line, line + chunk.line_count
                if blank := [at - start for at in self.skipped if start <= at < line]:
                    parts = data.split(b"\n", max(blank) + 1)
                    for at in blank:
                        parts[at] = b""
                    data = b"\n".join(parts)
                if start < first:
                    data = data.split(b"\n", min(first, line) - start)[-1]
            if data:
                yield chunk if data is chunk.data else Chunk(data)

    def _last_line(self) -> int:
        """The number of the last line that holds more than spaces and separators."""
        last = before = 0
        for chunk in text_chunks(self.source, self.options.encoding):
            before += chunk.line_count
            if filled := len(chunk.data.rstrip(b' \t\r\n,;|"')):
                last = before + 1 - chunk.data.count(b"\n", filled)
        return last

    def _parse(self, records: Records, has_names: bool, types: Types) -> Block:
        names, dtypes = self.header.names, list(types.values())
        # Where cells come closer than 32 bytes, checking the bytes costs less than the cells.
        checked = records.height * (len(dtypes) - dtypes.count(pl.Float64))
        are_many = checked * 32 > len(records.data)
        ends = cache(records.field_ends)
        parsed: list[type[pl.DataType]] = [pl.Float64]
        if are_many and pl.Int64 in dtypes and not (has_names or self._may_pad):
            if ends().may_pad_digits():
                self._may_pad = True
            else:
                parsed.append(pl.Int64)
        # In a lone column, an empty row must be told from a missing value in quotes or spaces.
        is_lone = len(self._named) < 2
        if has_names or (is_lone and (records.quoted or not dtypes or ends().have_spaces())):
            parsed = []
        types = {name: dtype for name, dtype in types.items() if dtype in parsed}
        cells = self._cells(records, types) if types else None
        cells = self._cells(records, {}) if cells is None else cells
        # Polars refuses a long row, but pads a short one with nulls.
        if cells is None or (
            cells[names[-1]].has_nulls() and records.field_count != cells.height * cells.width
        ):
            self._check_widths(records, has_names)
        cells = self._cells(records, {}, cut=True) if cells is None else cells
        if cells is None:
            decode(self.source, records.data, records.first_line)
            raise self.source.error(records.first_line, "the rows from here on are not CSV.")

        if records.height != records.line_count and self.options.quote is None:
            self._check_swallowed_rows(records)
        line = records.lines()
        return Block(
            self.source,
            cells[int(has_names) :],
            lambda row: line(row + has_names),
            is_stripped=are_many and pl.String in dtypes and not ends().have_spaces(),
            is_ascii=not (self.options.encoding or self.source.encoding),
        )

    def _cells(self, records: Records, types: Types, cut: bool = False) -> pl.DataFrame | None:
        try:
            return pl.read_csv(
                records.data,
                has_header=False,
                schema={name: types.get(name, pl.String) for name in self.header.names},
                separator=self.separator,
                quote_char='"' if records.quoted else None,
                missing_columns="insert",
                extra_columns="ignore" if cut else "raise",
                truncate_ragged_lines=cut,
                raise_if_empty=False,
            )
        except (pl.exceptions.ComputeError, pl.exceptions.SchemaError):
            return None

    def _check_widths(self, records: Records, has_names: bool) -> None:
        """Only columns with no name may be left off a row, and only empty fields be extra."""
        names, width = self.header.names, self.header.width
        counts = records.widths()
        odd = (counts < max(self._named, default=0)) | (counts > width)
        odd[0] &= not has_names
        for row in map(int, np.flatnonzero(odd)):
            text, count = records.text(row), int(counts[row])
            filled = text.rstrip(f' \t\xa0"{self.separator}')
            empty = text.count(self.separator, len(filled))
            if not filled or count - empty <= width < count <= len(names):
                continue
            line = records.lines()(row)
            columns = f"are {width} columns" if width > 1 else "is 1 column"
            remedy = f"Mend the line, or leave it out with {option('skip_lines', [line])}."
            if width == 1:
                remedy = (
                    f"If it is one value, pass {option('separator', 'tab')}. Otherwise mend it."
                )
            found = f"{shorten(text)!r} has {count_of(count, 'field')}"
            raise self.source.error(line, f"{found}, but there {columns}. {remedy}")

    def _check_swallowed_rows(self, records: Records) -> None:
        """Two stray quotes make one valid field of all the rows between them."""
        width = len(self.header.names)
        if any(text.count(self.separator.encode()) != width - 1 for text in records.joined_lines()):
            return
        spans = records.spans()
        suspects = [int(row) for row in np.flatnonzero(spans > 1)]
        texts = chain.from_iterable(records.text(row).splitlines() for row in suspects)
        # With so few fields, a line of prose can pass for a row, but not several in succession.
        telling = width > 2 or spans.max() > 3
        if telling and all(text.count(self.separator) == width - 1 for text in texts):
            raise self.source.error(
                records.lines()(suspects[0]),
                f"the quote in {shorten(records.text(suspects[0]).splitlines()[0])!r} joins "
                f"{spans[suspects[0]]} lines that each look like a row. Pass "
                f"{option('quote', 'none')} if quotes are plain text here, or "
                f"{option('quote', chr(34))} if the lines are one row.",
            )


def _sniff(lines: list[str], quoted: bool) -> str:
    # Prose is slow to sniff, and misleads if the sample stops in the middle of its quotes.
    if quoted:
        lines = _QUOTED.sub(_abridge, "".join(lines[:60])).removesuffix("\n").split("\n")
    sample = "".join(line[:2000].rstrip("\r\n") + "\n" for line in lines[:60])
    sample = sample[: sample.rfind("\n", 0, 16_000) + 1]
    present = [mark for mark in ",;\t|" if mark in sample]
    if not present:
        widths = {len(line.split(" ")) for line in sample.splitlines() if line}
        is_grid = len(widths) == 1 and _SPACED_NUMBERS.search(sample)
        return " " if is_grid else ","
    if len(present) == 1:
        return present[0]
    import clevercsv

    dialect = clevercsv.Sniffer().sniff(sample, delimiters=present)
    return dialect.delimiter if dialect and dialect.delimiter else ","


def _abridge(field: re.Match[str]) -> str:
    """The start of a quoted field, closed and on one line."""
    return '"' + field[1][:100].rstrip('"').replace("\n", " ").replace("\r", "") + '"'
