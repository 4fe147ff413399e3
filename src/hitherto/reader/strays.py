"""The errors for cells and date formats that do not fit their columns."""

import re
from collections import Counter
from collections.abc import Iterable

import polars as pl

from hitherto.errors import FileError, count_of, shorten
from hitherto.reader.column import FLAGGED, MOST_KEPT, Column
from hitherto.reader.forms import Integer, Number
from hitherto.reader.header import SAMPLE_ROWS
from hitherto.reader.input_files import Block
from hitherto.reader.options import EVERY, option
from hitherto.reader.remedies import Choice, RefusalError, skipping
from hitherto.reader.times import Stamp

# A remedy lists no more spellings or lines than this.
MOST_LISTED = 20

# Formats that are never assumed, because their values could mean something else.
_OFFERED = {
    "%b-%y": "a month and a year",
    "%b %y": "a month and a year",
    "%G-%V": "a year and an ISO week",
    "%Y-%j": "a year and its day",
}
_FLAG = re.compile(rf"(?:{FLAGGED})(?: *([*#†‡]+|[(\[]\w{{1,3}}[)\]])| +([a-z]{{1,3}}|[A-Z]))")


class NoteRows:
    """The rows that have strays and no values, as units, notes and repeated headers do."""

    def __init__(self) -> None:
        self.lines: list[int] = []
        # The table's last line, one where a second table seems to start, and a better header.
        self.last = self.second = self.header = 0

    def add(self, block: Block, columns: Iterable[Column], values: Iterable[pl.Series]) -> None:
        counts = Counter(row for each in columns for row in each.stray_rows[:MOST_KEPT])
        if not counts or "header" not in block.source.notes:
            return
        rows = pl.Series(sorted(counts), dtype=pl.UInt32)
        for each in values:
            rows = rows if each.dtype == pl.String else rows.filter(each[rows].is_null())
        for row in rows[: MOST_LISTED * 5]:
            filled, line = block.filled, block.lines[row]
            place = filled.search_sorted(row)
            cells = block.cells.row(row, named=True).items()
            is_header = sum(str(cell).strip() == name for name, cell in cells) > 1
            is_start = place < len(rows) and line < SAMPLE_ROWS
            is_end = len(filled) - place <= len(rows) and block.is_last
            is_apart = place > 1 and filled[place - 1] < row - 1 and counts[row] > 1
            # In mid-table, odd words are likelier to mean that values are missing.
            if is_header or is_start or is_end or is_apart:
                self.lines.append(line)
            is_full = all(cell is not None for _, cell in cells) and counts[row] > 1
            if is_full and not is_start and all(at in counts for at in filled[:place]):
                self.header = self.header or line
            elif is_apart and not is_end:
                self.second = self.second or line
        if len(rows) and block.is_last:
            self.last = block.lines[block.filled[-1]]


def stray_error(columns: list[Column], notes: NoteRows) -> FileError:
    """One error for the cells that do not fit, in all of these columns."""
    column, name = columns[0], columns[0].name
    value, source, line = next(iter(column.strays.values()))
    if isinstance(column.form, Stamp) and (len(column.strays) > 1 or not column.read_count):
        for written, meaning in _OFFERED.items():
            if not Stamp((written,)).read(pl.Series(column.witnesses)).has_nulls():
                offer = Choice({"date_format": {name: written}}, f"if it is {meaning}")
                return source.error(line, f"{value!r} in column {name!r} is not a date.", offer)
    if name in column.options.time and not column.read_count:
        cause = f"column {name!r} is the time, but {shorten(value)!r} is not in a known form. "
        cause += f"Give its format, as in {option('date_format', '%d/%m/%Y %H:%M')}"
        if re.search(r"\d\W+[^\W\d]{3}", value):
            cause += f", or the names of the months with {option('months', ['...'])}"
        return source.error(line, f"{cause}.")
    written = f" ({column.form.describe()})" if isinstance(column.form, Stamp) else ""
    others = sum(each.stray_count for each in columns) - 1
    cause = (
        f"column {name!r} holds {column.form.noun}{written}, but here it has {shorten(value)!r}."
    )
    cause += f" The same goes for {count_of(others, 'more cell')}." if others else ""
    if notes.header:
        choices = [Choice({"header": notes.header}, "if the table starts there")]
    elif notes.second:
        cause += f" A second table seems to start on line {notes.second}."
        choices = [
            Choice({"skip_lines": [f"{notes.second}:"]}, "for the first table"),
            Choice({"header": notes.second}, "for the second"),
            Choice(skipping(notes.lines, notes.last).options, "if they are one"),
        ]
    else:
        choices = _remedies(columns, notes, [] if others else [line])
    return source.error(line, cause if choices else f"{cause} Mend those cells.", *choices)


def _remedies(columns: list[Column], notes: NoteRows, only_line: list[int]) -> list[Choice]:
    spellings = {each.name: [*each.strays] for each in columns}
    every = [*dict.fromkeys(value for values in spellings.values() for value in values)]
    numeric = (each for each in columns if isinstance(each.form, Integer | Number))
    flagged = filter(None, (_FLAG.fullmatch(value) for each in numeric for value in each.strays))
    choices = []
    if flags := {found[1] or found[2] for found in flagged}:
        choices.append(Choice({"flags": sorted(flags)}, "to drop such marks after numbers"))
    if len(every) <= MOST_LISTED and max(map(len, every)) <= 60:
        missing = spellings if len(every) > 1 and len(columns) < 4 else every
        choices.append(Choice({"missing": missing}, "if that means missing"))
    if notes.lines:
        # A word that recurs in its column is a mark for missing, and not a unit or a note.
        recurs = len(every) == 1 and columns[0].stray_count > len(notes.lines)
        choices.insert(len(choices) if recurs else bool(flags), skipping(notes.lines, notes.last))
    elif only_line:
        choices.append(Choice({"skip_lines": only_line}, "if the row is not data"))
    texts = [each.name for each in columns if each.name not in each.options.time]
    if texts and (len(texts) <= MOST_LISTED or not choices):
        choices.append(Choice({"text": texts}, "to keep it as text"))
    return choices


def format_error(column: Column, written: str) -> FileError:
    """For a date format that reads none of a column's values."""
    cause = f"The date format {written!r} fits no value of column {column.name!r}, "
    cause += f"such as {shorten(column.witnesses[0])!r}."
    if column.strays or not isinstance(column.form, Stamp):
        return FileError(f"{cause} Correct the format, or leave it out.")
    key = column.name if column.name in column.options.date_format else EVERY
    formats = [each.formats[0] for each in column.forms if isinstance(each, Stamp)]
    choices = [Choice({"date_format": {key: each}}, "which fits") for each in formats]
    return RefusalError(cause, *choices, is_even=len(choices) > 1)
