"""CSV and its kin, as blocks of text cells in which no row is lost, cut or shifted."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from itertools import chain, islice, pairwise, takewhile

import polars as pl

from hitherto.errors import FileError, count_of, shorten
from hitherto.reader.chunks import Records, count, decode, text_chunks, whole_records
from hitherto.reader.header import COMMENT, MAX_COLUMNS, SAMPLE_ROWS, Rows, Unnamed, find_header
from hitherto.reader.input_files import Block, InputFile
from hitherto.reader.options import Options
from hitherto.reader.remedies import Choice, skipping
from hitherto.reader.separators import RUN_MARK, RUNS, find_separator, mark_runs

# Leaving out uneven rows is the first remedy for a few, and no remedy for very many.
FEW_ROWS, MOST_SKIPPED = 5, 100

_NAMED = {"tab": "\t", "\\t": "\t", "space": " "}
_FILLED = re.compile(rb'[^\s,;|"]')
_SEPARATOR_LINE = re.compile(rb'"?sep=([\t -~])"?\s*?\n', re.IGNORECASE)


class Delimited:
    """A text file whose separator and header are found once, and whose rows are read on demand."""

    def __init__(self, source: InputFile, options: Options, needed: Collection[str] | None) -> None:
        self.source, self.options = source, options
        self.quoted = options.quote != "none"
        self.skipped = options.skipped(lambda: self.last_line)

        head = next(self._chunks(1), b"")
        declared = _SEPARATOR_LINE.match(head)
        first = max(options.header or 1, 2 if declared else 1)
        if options.header is None:
            first += head.count(b"\n", 0, len(head) - len(head.lstrip()))
        head = next(self._chunks(first), b"")
        # Comments above the table, however many, do not use up the sample.
        most = SAMPLE_ROWS + len([*takewhile(lambda line: line[:1] == b"#", io.BytesIO(head))])
        sample = enumerate(islice(io.BytesIO(head), most), first)
        lines = [decode(source, line, at) for at, line in sample]
        given = options.separator or (declared and declared[1].decode())
        self.between = _NAMED.get(given, given) if given else find_separator(lines, self.quoted)
        self.separator = RUN_MARK if self.between in RUNS else self.between
        source.notes["separator"] = self.between if self.between in RUNS else repr(self.between)
        rows = self._sample(lines, first)
        if len(lines) == most and len(rows) > 1:
            rows.popitem()  # It may be cut short.
        self.header = find_header(source, rows, options, needed)
        if options.ragged:
            widths = (len(row) for each in self._records() for _, row in self._rows(each))
            self.header.widen(source, max(widths))
        self.names = self.header.names

    def __iter__(self) -> Iterator[Block]:
        # The first record is the header's, if there is one.
        top = int(bool(self.header.line))
        for records, following in pairwise(chain(self._records(), [None])):
            assert records
            cells = self._parse(records)
            is_last = not following or not _FILLED.search(following.data)
            yield Block(self.source, cells[top:], self._lines(records, cells)[top:], is_last)
            top = 0

    @cached_property
    def last_line(self) -> int:
        """The number of the last line that holds more than spaces and separators."""
        last = before = 0
        for data in text_chunks(self.source, self.options.encoding):
            before += count(data, "\n")
            if filled := len(data.rstrip(b' \t\r\n,;|"')):
                last = before + 1 - data.count(b"\n", filled)
        return last

    def _sample(self, lines: list[str], first: int) -> Rows:
        if self.between in RUNS:
            marked = io.StringIO(mark_runs("".join(lines), self.between, self.quoted), "\n")
            # A comment is one cell, whatever its spaces, unless it is said to be the header.
            lines = [
                line if COMMENT.match(line) and at != self.options.header else cut
                for at, (line, cut) in enumerate(zip(lines, marked, strict=True), first)
            ]
        return {at: [cell.strip() for cell in row] for at, row in self._split(lines, first)}

    def _rows(self, records: Records) -> Iterator[tuple[int, list[str]]]:
        text = decode(self.source, records.data, records.first_line)
        return self._split(io.StringIO(text, "\n"), records.first_line)

    def _split(self, lines: Iterable[str], first: int) -> Iterator[tuple[int, list[str]]]:
        """Each record's first line and its fields. Unlike Polars, this tells a short row."""
        quote, spaced = '"' if self.quoted else None, self.separator != " "
        read = csv.reader(lines, delimiter=self.separator, quotechar=quote, skipinitialspace=spaced)
        # The csv module refuses fields far shorter than our own limit.
        line, limit = first, csv.field_size_limit(2**31 - 1)
        try:
            for row in read:
                yield line, row
                line = first + read.line_num
        finally:
            csv.field_size_limit(limit)

    def _chunks(self, first: int) -> Iterator[bytes]:
        """The text from line `first` on, with skipped lines left blank."""
        line, last = 1, max((span.stop for span in self.skipped), default=0)
        for data in text_chunks(self.source, self.options.encoding):
            if line < max(first, last):
                start, line = line, line + count(data, "\n")
                parts = data.split(b"\n", min(max(first, last), line) - start)
                for span in self.skipped:
                    for at in range(max(span.start, start), min(span.stop, line)):
                        parts[at - start] = b""
                data = b"\n".join(parts[max(first - start, 0) :])
            if data:
                yield data

    def _records(self) -> Iterator[Records]:
        # The header is read with the rows, because a quoted name may span lines.
        line = self.header.start - bool(self.header.line)
        chunks = self._chunks(line)
        if self.between in RUNS:
            texts = (decode(self.source, data, line) for data in chunks)
            chunks = (mark_runs(text, self.between, self.quoted).encode() for text in texts)
        return whole_records(self.source, chunks, line, self.separator, self.quoted)

    def _parse(self, records: Records) -> pl.DataFrame:
        cells = self._cells(records, cut=False)
        # Polars refuses a long row, but pads a short one with nulls.
        if (cells is None or self._may_be_short(records, cells)) and any(self._uneven(records)):
            raise self._uneven_error()
        if cells is None and (cells := self._cells(records, cut=True)) is None:
            raise self.source.error(records.first_line, "the rows from here on are not CSV.")
        return cells

    def _cells(self, rows: Records, cut: bool) -> pl.DataFrame | None:
        try:
            return pl.read_csv(
                rows.data,
                has_header=False,
                schema=dict.fromkeys(self.names, pl.String),
                separator=self.separator,
                quote_char='"' if rows.has_quotes else None,
                missing_columns="insert",
                extra_columns="ignore" if cut else "raise",
                truncate_ragged_lines=cut,
                raise_if_empty=False,
            )
        except (pl.exceptions.ComputeError, pl.exceptions.SchemaError):
            return None

    def _may_be_short(self, records: Records, cells: pl.DataFrame) -> bool:
        if not cells[:, -1].has_nulls():
            return False
        within = _within(cells, self.separator).sum() if records.has_quotes else 0
        # Blank lines at the end are common, and would cost a slow look at every row.
        rows = cells.height + 1 - records.data.count(b"\n", len(records.data.rstrip(b"\r\n")))
        return count(records.data, self.separator) - within != rows * (cells.width - 1)

    def _lines(self, records: Records, cells: pl.DataFrame) -> range | pl.Series:
        """The line on which each row starts."""
        if cells.height == records.line_count:
            return range(records.first_line, records.first_line + cells.height)
        spans = _within(cells, "\n") + 1
        starts = spans.cum_sum() - spans
        if self.options.quote is None:
            self._check_swallowed_rows(records, starts.filter(spans > 1), spans.filter(spans > 1))
        return starts + records.first_line

    def _uneven(self, records: Records) -> Iterator[tuple[int, list[str]]]:
        """Only columns with no name may be left off a row, and only empty fields be extra."""
        named = (at for at, name in enumerate(self.names, 1) if type(name) is not Unnamed)
        least = 0 if self.options.ragged else max(named, default=0)
        for line, row in self._rows(records):
            fits = least <= len(row) <= len(self.names) and _is_blank(row[self.header.width :])
            if not (fits or line < self.header.start or _is_blank(row)):
                yield line, row

    def _uneven_error(self) -> FileError:
        """One error for all the rows of the file that have too few or too many fields."""
        uneven = chain.from_iterable(map(self._uneven, self._records()))
        found, width = [*islice(uneven, MOST_SKIPPED)], self.header.width
        (line, row), total = found[0], len(found) + sum(1 for _ in uneven)
        text = self.separator.replace(RUN_MARK, " ").join(row)
        cause = f"{shorten(text)!r} has {count_of(len(row), 'field')}, "
        cause += f"but there are {width} columns." if width > 1 else "but there is 1 column."
        cause += f" The same goes for {count_of(total - 1, 'more line')}." if total > 1 else ""
        pad = Choice({"ragged": "pad"}, "if rows just lack their last fields, or have more there")
        if width == 1 or total > MOST_SKIPPED:
            tab = Choice({"separator": "tab"}, "if each line is one value")
            return self.source.error(line, cause, tab if width == 1 else pad)
        lines = (at + more for at, row in found for more in range("".join(row).count("\n") + 1))
        skip = skipping(lines, self.last_line)
        # Notes fill few fields, and a row with too many is likely to have a separator in a value.
        most = MAX_COLUMNS if self.between in RUNS else width
        is_ragged = sum(width / 2 < len(row) < most for _, row in found) > FEW_ROWS
        is_ragged |= total == self.last_line + 1 - self.header.start
        return self.source.error(line, cause, *((pad, skip) if is_ragged else (skip, pad)))

    def _check_swallowed_rows(self, records: Records, starts: pl.Series, spans: pl.Series) -> None:
        """Two stray quotes make one valid field of all the rows between them."""
        lines, width = records.data.split(b"\n"), len(self.names)
        joined = (x for at, span in zip(starts, spans, strict=True) for x in lines[at : at + span])
        are_rows = all(line.count(self.separator.encode()) == width - 1 for line in joined)
        # With so few fields, a line of prose can pass for a row, but not several in succession.
        if are_rows and (spans > (3 if width <= 2 else 1)).any():
            raise self.source.error(
                records.first_line + starts[0],
                f"the quote in {shorten(lines[starts[0]].decode().rstrip())!r} joins {spans[0]} "
                "lines that each look like a row.",
                Choice({"quote": "none"}, "if quotes are plain text here"),
                Choice({"quote": '"'}, "if the lines are one row"),
                is_even=True,
            )


def _is_blank(fields: list[str]) -> bool:
    return not "".join(fields).strip()


def _within(cells: pl.DataFrame, mark: str) -> pl.Series:
    """How often a character occurs within each row's cells."""
    return cells.select(pl.all().str.count_matches(mark, literal=True)).sum_horizontal()
