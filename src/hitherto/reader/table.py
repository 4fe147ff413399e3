"""Read one or more files as a single table, whole or in batches."""

import copy
import os
import re
from collections import deque
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from datetime import timedelta
from itertools import chain, islice
from typing import Any

import polars as pl

from hitherto.columns.forks import check_polars_runs
from hitherto.columns.names import name_key
from hitherto.errors import warn
from hitherto.reader.column import Column
from hitherto.reader.files import Files
from hitherto.reader.forms import Empty, Form, Number, TextForm, Truth
from hitherto.reader.guesses import DATE_NAME, Use
from hitherto.reader.header import Unnamed
from hitherto.reader.input_files import Block, InputFile, find_input_files
from hitherto.reader.options import EVERY, Options, for_column, merge_options
from hitherto.reader.remedies import Choice, RefusalError, whole_remedy
from hitherto.reader.strays import NoteRows, format_error, stray_error
from hitherto.reader.times import Serial, Stamp, in_zone

# The options that speak of the data, and so hold for later files, however those were saved.
_LASTING = (
    *("missing", "not_missing", "date_format", "decimal", "time_zone"),
    *("time", "text", "boolean", "names", "totals", "file_column", "flags", "months"),
)


class TableReader:
    """The table in a file, a folder or the files that match a pattern.

    Args:
        path: As for `hitherto.read`.
        options: The options of `hitherto.read`, such as a fitted plan's `reading`.
        needed: The columns that will be used. The others are not checked, and come back as
            columns of nulls, so that an error can still offer their names.
        uses: How a plan uses each column, where that is known.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        options: Mapping[str, object] | None = None,
        needed: Collection[str] | None = None,
        uses: Mapping[str, Use] | None = None,
    ) -> None:
        check_polars_runs()
        self._given = merge_options(options)
        self.sources, self._several = find_input_files(path)
        self._keys = None if needed is None else {*map(name_key, needed)}
        by_use = sorted((uses or {}).items(), key=lambda pair: pair[1])
        self._uses = {name_key(name): use for name, use in by_use}
        with self._remedied():
            self._open(Options.of(self._given))

    def _open(self, given: Options) -> None:
        keys, several = self._keys, self._several
        self._files = files = Files(self.sources, given, keys)
        names = files.names
        self._needed = {name for name in names if keys is None or name_key(name) in keys}

        file_column = given.file_column or ("file" if several or "file" in (keys or ()) else None)
        if file_column and name_key(file_column) in map(name_key, names):
            if several:
                cause = f"{self.sources[0].label} already has a column {file_column!r}."
                other = {"file_column": f"source_{file_column}"}
                raise RefusalError(cause, Choice(other, "to put the file names in another"))
            file_column = None
        self.options = replace(given.match(names), file_column=file_column)
        self._columns = {
            name: Column(name, self.options, self._uses.get(name_key(name)), name in files.strings)
            for name in names
            if name in self._needed and self._is_text(name)
        }
        # Where fields end in semicolons, 1.234 is as likely to be a thousand and more.
        self._point_is_usual = all(each.notes.get("separator") != "';'" for each in self.sources)

    def read(self) -> pl.DataFrame:
        """The whole table."""
        for source in self.sources:
            source.check_gzip()
        with self._remedied():
            surveyed = [(block, self._forms()) for block in self._survey()]
            # Blocks that came before a column's last change of form are read again.
            forms = self._forms()
            stale = max((at for at, (_, was) in enumerate(surveyed, 1) if was != forms), default=0)
            fresh = [block for block, _ in surveyed[stale:]]
            del surveyed
            again = map(self._read, islice(self._files, stale))
            return pl.concat(self._frames(chain(again, fresh)))

    def batches(self) -> Iterator[pl.DataFrame]:
        """The rows of `read` in one or more batches, all of one schema.

        Workbooks and JSON are held whole. Text is read twice: for its types, then its values.
        """
        with self._remedied():
            deque(self._survey() if self._columns else (), maxlen=0)
        return self._frames(map(self._read, self._files))

    @property
    def reading(self) -> dict[str, Any]:
        """Once the table is read, the options under which another file will be read alike."""
        given = {name: getattr(self.options, name) for name in _LASTING}
        if self.options.names or self.options.header == 0:
            given["header"] = self.options.header
        sure = {name: each.form for name, each in self._columns.items() if len(each.forms) == 1}
        usual = Number(".") if self._point_is_usual else None
        # The type of a column that was read from text is its form.
        types = {**(self._files.schema or {}), **{n: type(x) for n, x in self._forms().items()}}
        needed = [name for name in self._files.names if name in self._needed]
        found = {
            "date_format": {n: x.formats[0] for n, x in sure.items() if isinstance(x, Stamp)},
            "decimal": {n: x.habit for n, x in sure.items() if type(x) is Number and x != usual},
            "text": [
                name for name in needed if types[name] is TextForm or types[name] == pl.String
            ],
            "boolean": [name for name in needed if types[name] is Truth],
            "not_missing": {n: sorted(x.kept) for n, x in self._columns.items() if x.kept},
        }
        return merge_options(given, found)

    def assumed(self, name: str) -> str:
        """How a column's text was understood, in words."""
        return self._columns[name].form.describe() if name in self._columns else ""

    @contextmanager
    def _remedied(self) -> Iterator[None]:
        """Turn the first fault into an error that names all that the table needs."""
        try:
            yield
        except RefusalError as error:
            raise whole_remedy(error, self._given, self._attempt, len(self.sources)) from None

    def _attempt(self, options: dict[str, Any]) -> None:
        """Read the table under other options, keeping none of it."""
        trial = copy.copy(self)
        trial.sources = [InputFile(each.label, each.content, each.name) for each in self.sources]
        trial._open(Options.of(options))
        zoned = trial._frames(map(trial._read, trial._files)) if "time_zone" in options else ()
        deque(chain(trial._survey(), zoned), maxlen=0)

    def _is_text(self, name: str) -> bool:
        """Whether to read a column from text. One with a type keeps it, unless told otherwise."""
        if self._files.schema is None or name in self._files.keys:
            return True
        dtype, options = self._files.schema[name], self.options
        if name in options.time or name in options.date_format:
            return dtype == pl.String or dtype.is_numeric()
        if name in options.text:
            return dtype.is_integer()
        return dtype == pl.String and name in options.boolean

    def _forms(self) -> dict[str, Form]:
        return {name: column.form for name, column in self._columns.items()}

    def _read(self, block: Block, notes: NoteRows | None = None) -> Block:
        """The block with values in place of its text, less its empty rows.

        With `notes`, the forms are still open, and the rows that fit none are noted there.
        """
        columns, values = self._columns.values(), {}
        texts = pl.DataFrame([each.prepare(block) for each in columns])
        # The first attempts are made in parallel.
        attempts = texts.lazy().select(x.form.quick(pl.col(x.name)).alias(x.name) for x in columns)
        attempted = attempts.collect(engine="streaming")
        for column, *cells in zip(columns, texts, attempted, strict=True):
            name = column.name
            values[name] = (column.survey if notes else column.convert)(block, *cells)
            if isinstance(column.form, TextForm) and (block.numbers or self._files.schema):
                # Numbers among words keep the file's spelling.
                values[name] = column.form.read(block.cells[name].cast(pl.String))
            if isinstance(column.form, Serial) and block.source.starts_in_1904:
                values[name] += timedelta(days=1462)
        if notes:
            notes.add(block, columns, values.values())
        for name in {*block.cells.columns} - self._needed:
            values[name] = pl.Series(name).clear(block.cells.height)
        read = pl.DataFrame([values.get(each.name, each) for each in block.cells])
        # Stripping cells to find the blank rows is spared where each row has a number or a time.
        is_full = any(each.dtype != pl.String and not each.has_nulls() for each in values.values())
        may_be_blank = "header" in block.source.notes and not is_full
        if may_be_blank and len(rows := _data_rows(block)) < read.height:
            return replace(block, cells=read[rows], lines=pl.Series(block.lines)[rows])
        return replace(block, cells=read)

    def _survey(self) -> Iterator[Block]:
        """Read each block in the forms that fit so far, and settle the forms at the end."""
        columns, notes, has_rows = self._columns.values(), NoteRows(), False
        for block in self._files:
            has_rows |= bool(block.cells.height)
            yield self._read(block, notes)
        if not has_rows:
            self._say_no_rows()
        self._check_date_formats()
        if faulty := [each for each in columns if each.is_faulty()]:
            raise stray_error(faulty, notes)
        sure = [each for each in columns if len(each.forms) == 1 and not each.strays]
        habits = {each.form.habit for each in sure}
        point_is_usual = self._point_is_usual and "," not in habits
        # A workbook's own numbers have points, whatever its text cells have.
        if any("separator" not in source.notes for source in self.sources):
            habits -= {",", "."}
        for column in columns:
            column.settle(habits, point_is_usual)

    def _say_no_rows(self) -> None:
        """As numbers, an empty time would be blamed for its type. A plan may know its format."""
        guessed = [x for x in self._columns if self._keys is None and DATE_NAME.search(name_key(x))]
        names = self.options.time or guessed
        unknown = [x for x in self._columns.values() if x.name in names and x.form == Empty()]
        if len(names) == len(unknown) == 1:
            unknown[0].forms = [Stamp(("%Y-%m-%d",))]
        if unknown or (self._keys is None and self._columns):
            warn(f"{self.sources[0].label} has column names but no rows.")

    def _check_date_formats(self) -> None:
        """Refuse a format that fits no value of its column, or of any if it is for all."""
        formats = self.options.date_format
        is_delimited = all("separator" in source.notes for source in self.sources)
        groups = [([self._columns[n]], f) for n, f in formats.items() if n in self._columns]
        if [*formats] == [EVERY] and "%" in formats[EVERY]:
            groups = [([*filter(_may_be_dates, self._columns.values())], formats[EVERY])]
        for columns, written in groups:
            if not columns or any(not x.witnesses or x.follows(written) for x in columns):
                continue
            by_column, error = [*formats] != [EVERY], format_error(columns[0], written)
            # A plan keeps its file's formats by column, but its next file may be saved otherwise.
            if by_column and self._keys is not None and isinstance(columns[0].form, Stamp):
                continue
            is_iso = all(x.follows("%Y-%m-%d") and len(x.forms) == 1 for x in columns)
            if not is_iso or (is_delimited and not by_column):
                raise error
            if is_delimited:
                warn(f"{error} It was read that way.")

    def _frames(self, blocks: Iterator[Block]) -> Iterator[pl.DataFrame]:
        options, forms = self.options, self._forms()
        unnamed = [name for name in self._files.names if isinstance(name, Unnamed)]
        empty = [name for name in unnamed if forms.get(name, Empty()) == Empty()]
        for block in blocks:
            columns = []
            for values in block.cells.drop(empty) if empty else block.cells:
                if codes := for_column(options.missing, values.name):
                    values = _without(values, codes)
                if options.time_zone and values.dtype == pl.Datetime:
                    values = in_zone(values, options.time_zone, block)
                columns.append(values)
            frame, name = pl.DataFrame(columns), options.file_column
            yield frame.with_columns(pl.lit(block.source.name).alias(name)) if name else frame


def _may_be_dates(column: Column) -> bool:
    is_dated = any(re.match(r"\d+([-/.])\w+\1\d+", value) for value in column.witnesses)
    is_text = isinstance(column.form, TextForm) and column.name not in column.options.text
    return isinstance(column.form, Stamp) or (is_text and is_dated)


def _data_rows(block: Block) -> pl.Series:
    if block.cells.width > 1:
        return block.filled
    # With one column, an empty row and a missing value look alike, unless that is quoted.
    is_blank = block.cells.to_series().is_null()
    blank, rows = is_blank.arg_true(), (~is_blank).arg_true()
    if len(blank) and (blank[0] < len(rows) or not block.is_last):
        warn(str(block.error(blank[0], "blank lines are skipped. For a missing value, write NA.")))
    return rows


def _without(values: pl.Series, codes: list[str]) -> pl.Series:
    """Null in place of the codes. A number matches however it was written."""
    if values.dtype.is_numeric():
        real = pl.Float32 if values.dtype == pl.Float32 else pl.Float64
        numbers = pl.Series(codes).str.replace(",", ".").cast(real, strict=False)
        coded = values.cast(real).is_in(numbers.implode())
    elif values.dtype in (pl.String, pl.Categorical, pl.Enum):
        coded = values.cast(pl.String).is_in(codes)
    else:
        return values
    return pl.select(pl.when(~coded).then(values)).to_series()
