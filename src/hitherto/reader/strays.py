"""The cells that do not fit their columns, and the one error that covers them all."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import NamedTuple, Protocol

import polars as pl

from hitherto.errors import FileError, count_of, shorten
from hitherto.reader.forms import FLAGGED, Form, Integer, Number
from hitherto.reader.header import SAMPLE_ROWS
from hitherto.reader.options import Options, option
from hitherto.reader.remedies import Choice, refusal, skipping
from hitherto.reader.sources import Block
from hitherto.reader.times import Stamp

# A remedy lists no more spellings or lines than this, and is made from no more cells.
MOST_LISTED, MOST_KEPT = 20, 2000

# Formats that are never assumed, because their values could mean something else.
_OFFERED = {
    "%b-%y": "a month and a year",
    "%b %y": "a month and a year",
    "%G-%V": "a year and an ISO week",
    "%Y-%j": "a year and its day",
}
_FLAG = re.compile(rf"(?:{FLAGGED})(?: *([*#†‡]+|[(\[]\w{{1,3}}[)\]])| +([a-z]{{1,3}}|[A-Z]))")


class Cell(NamedTuple):
    """A value, and the means to blame its line."""

    value: str
    line: int
    error: Callable[[str], FileError]

    @classmethod
    def at(cls, block: Block, row: int, value: str) -> "Cell":
        line = block.line(row)
        return cls(value, line, partial(block.source.error, line, unit=block.unit))


class Strays:
    """The cells of one column that do not fit it."""

    def __init__(self) -> None:
        self.count = 0
        # Each spelling at its first place, and the rows of those in the latest block.
        self.firsts: dict[str, Callable[[], Cell]] = {}
        self.latest = pl.Series(dtype=pl.UInt32)

    def add(self, block: Block, rows: pl.Series, values: pl.Series) -> None:
        self.count, self.latest = self.count + len(rows), rows
        if len(rows):
            # Only the means to find a line are kept, and not the block's cells.
            bare = Block(block.source, pl.DataFrame(), block.line, block.unit)
            for at in values.arg_unique()[: MOST_KEPT - len(self.firsts)]:
                self.firsts.setdefault(values[at], partial(Cell.at, bare, rows[at], values[at]))


class NoteRows:
    """The rows that have strays and no values, as units, notes and repeated headers do."""

    def __init__(self) -> None:
        self.lines: list[int] = []
        # The table's last line, one where a second table seems to start, and a better header.
        self.last = self.second = self.header = 0

    def add(self, block: Block, strays: list[pl.Series], values: Iterable[pl.Series]) -> None:
        counts = Counter(row for rows in strays for row in rows[:MOST_KEPT])
        if not counts or "header" not in block.source.notes:
            return
        rows = pl.Series(sorted(counts), dtype=pl.UInt32)
        for each in values:
            rows = rows if each.dtype == pl.String else rows.filter(each[rows].is_null())
        filled = block.filled() if len(rows) else rows
        for row in rows[: MOST_LISTED * 5]:
            place = filled.search_sorted(row)
            cells = block.cells.row(row, named=True).items()
            is_header = sum(str(cell).strip() == name for name, cell in cells) > 1
            is_start = place < len(rows) and block.line(row) < SAMPLE_ROWS
            is_end = len(filled) - place <= len(rows) and block.is_last
            is_apart = place > 1 and filled[place - 1] < row - 1 and counts[row] > 1
            # In mid-table, odd words are likelier to mean that values are missing.
            if is_header or is_start or is_end or is_apart:
                self.lines.append(block.line(row))
            is_full = all(cell is not None for _, cell in cells) and counts[row] > 1
            if is_full and not is_start and all(at in counts for at in filled[:place]):
                self.header = self.header or block.line(row)
            elif is_apart and not is_end:
                self.second = self.second or block.line(row)
        if len(rows) and block.is_last:
            self.last = block.line(filled[-1])


class Faulty(Protocol):
    name: str
    options: Options
    strays: Strays
    read_count: int
    witnesses: list[str]

    @property
    def form(self) -> Form: ...


def stray_error(columns: Sequence[Faulty], notes: NoteRows) -> FileError:
    column = columns[0]
    cell = next(iter(column.strays.firsts.values()))()
    if isinstance(column.form, Stamp) and (len(column.strays.firsts) > 1 or not column.read_count):
        for written, meaning in _OFFERED.items():
            if not Stamp((written,)).read(pl.Series(column.witnesses)).has_nulls():
                return refusal(
                    cell.error(f"{cell.value!r} in column {column.name!r} is not a date."),
                    Choice({"date_format": {column.name: written}}, f"if it is {meaning}"),
                )
    if column.name in column.options.time and not column.read_count:
        return cell.error(
            f"column {column.name!r} is the time, but {shorten(cell.value)!r} is not in a known "
            f"form. Give its format, as in {option('date_format', '%d/%m/%Y %H:%M')}"
            + (
                f", or the names of the months with {option('months', ['...'])}."
                if re.search(r"\d\W+[^\W\d]{3}", cell.value)
                else "."
            )
        )
    written = f" ({column.form.describe()})" if isinstance(column.form, Stamp) else ""
    others = sum(each.strays.count for each in columns) - 1
    cause = cell.error(
        f"column {column.name!r} holds {column.form.noun}{written}, but here it has "
        f"{shorten(cell.value)!r}."
        + (f" The same goes for {count_of(others, 'more cell')}." if others else "")
    )
    if notes.header:
        return refusal(cause, Choice({"header": notes.header}, "if the table starts there"))
    if notes.second:
        return refusal(
            f"{cause} A second table seems to start on line {notes.second}.",
            Choice({"skip_lines": [f"{notes.second}:"]}, "for the first table"),
            Choice({"header": notes.second}, "for the second"),
            Choice(skipping(notes.lines, notes.last), "if they are one"),
        )
    spellings = {each.name: [*each.strays.firsts] for each in columns}
    every = [*dict.fromkeys(value for values in spellings.values() for value in values)]
    flags = {
        found[1] or found[2]
        for each in columns
        if isinstance(each.form, Integer | Number)
        for found in map(_FLAG.fullmatch, each.strays.firsts)
        if found
    }
    choices = []
    if flags:
        choices.append(Choice({"flags": sorted(flags)}, "to drop such marks after numbers"))
    if len(every) <= MOST_LISTED and max(map(len, every)) <= 60:
        missing = spellings if len(every) > 1 and len(columns) < 4 else every
        choices.append(Choice({"missing": missing}, "if that means missing"))
    if notes.lines:
        # A word that recurs in its column is a mark for missing, and not a unit or a note.
        recurs = len(every) == 1 and column.strays.count > len(notes.lines)
        skip = Choice(skipping(notes.lines, notes.last), "to leave out what is not data")
        choices.insert(len(choices) if recurs else int(bool(flags)), skip)
    if not others and not notes.lines:
        choices.append(Choice({"skip_lines": [cell.line]}, "if the row is not data"))
    texts = [each.name for each in columns if each.name not in each.options.time]
    if texts and (len(texts) <= MOST_LISTED or not choices):
        choices.append(Choice({"text": texts}, "to keep it as text"))
    return refusal(cause, *choices) if choices else FileError(f"{cause} Mend those cells.")
