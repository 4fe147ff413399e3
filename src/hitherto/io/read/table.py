"""Read one or more files as a single table, whole or in batches."""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import polars as pl

from hitherto.core.errors import FileError, listing, warn
from hitherto.io.read.column import Column, habit
from hitherto.io.read.delimited import Delimited
from hitherto.io.read.forms import Empty, Form, Number, Text, Truth
from hitherto.io.read.header import Unnamed
from hitherto.io.read.options import EVERY, Options, key, merge_options, option
from hitherto.io.read.parquet import Parquet
from hitherto.io.read.sources import Block, Source, find_sources
from hitherto.io.read.times import Elapsed, Stamp
from hitherto.io.read.zones import in_zone

_TOTAL = re.compile(r"((grand |sub-?)?totals?|sum|summe|gesamt)\s*:?", re.IGNORECASE)


class Table:
    """The table in a file, a folder or the files that match a pattern.

    Args:
        path: As for `hitherto.read`.
        options: The options of `hitherto.read`, such as a fitted plan's `reading`.
        needed: The columns that will be used. The others are neither checked nor returned,
            unless a needed one is absent and its user may want to suggest another.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        options: Mapping[str, object] | None = None,
        needed: Collection[str] | None = None,
    ) -> None:
        self.options = Options.of(options or {})
        self.sources, several = find_sources(path)
        if several and not self.options.file_column:
            self.options = replace(self.options, file_column="file")
        self._needed = None if needed is None else {*map(key, needed)}
        if self._needed:
            self._needed.discard(key(self.options.file_column or ""))
        self._files = [self._open(source) for source in self.sources]
        self._names = self._files[0][0]
        self.options = self.options.match(self._names)
        if self.options.file_column in self._names:
            if several:
                raise FileError(
                    f"{self.sources[0].label} already has a column {self.options.file_column!r}. "
                    f"Put the file names elsewhere, as in {option('file_column', 'source')}."
                )
            self.options = replace(self.options, file_column=None)
        self._columns = {name: Column(name, self.options) for name in self._text_columns()}

    def read(self) -> pl.DataFrame:
        """The whole table."""
        surveyed = [(block, self._forms()) for block in self._survey()]
        self._settle()
        if all(forms == self._forms() for _, forms in surveyed):
            return self._join([self._finish(block) for block, _ in surveyed])
        del surveyed
        return self._join(list(self._convert()))

    def batches(self) -> Iterator[pl.DataFrame]:
        """The rows of `read` in at least one batch, all of one schema, in bounded memory.

        Text is read twice: first to learn its types, then for its values.
        """
        if self._columns:
            for _ in self._survey():
                pass
            self._settle()
        schema = None
        for frame in self._convert():
            if schema is None:
                schema = frame.schema
            yield (
                frame
                if frame.schema == schema
                else self._join([pl.DataFrame(schema=schema), frame], exact=True)
            )

    @property
    def reading(self) -> dict[str, Any]:
        """Once the table is read, the options under which another file will be read alike."""
        options, forms = self.options, self._forms()
        sure = {name: form for name, form in forms.items() if len(self._columns[name].forms) == 1}
        kept = ("missing", "not_missing", "date_format", "decimal", "time_zone", "text", "boolean")
        given = {name: getattr(options, name) for name in (*kept, "time", "file_column")}
        if options.names:
            given |= {"names": options.names, "header": options.header}
        elif options.header == 0:
            given["header"] = 0
        found = {
            "date_format": {
                name: form.unit if isinstance(form, Elapsed) else form.formats[0]
                for name, form in sure.items()
                if isinstance(form, Stamp | Elapsed)
            },
            "decimal": {
                name: form.decimal for name, form in sure.items() if self._is_notable(form)
            },
            "text": [str(name) for name, form in forms.items() if isinstance(form, Text)],
            "boolean": [str(name) for name, form in forms.items() if isinstance(form, Truth)],
            "not_missing": {name: sorted(c.kept) for name, c in self._columns.items() if c.kept},
        }
        return merge_options(given, found)

    def assumed(self, name: str) -> str:
        """How a column's text was understood, in words."""
        return self._columns[name].form.describe() if name in self._columns else ""

    def _is_notable(self, form: Form) -> bool:
        return isinstance(form, Number) and (form != Number(".") or not self._point_is_usual())

    def _open(self, source: Source) -> tuple[list[str], Iterable[Block]]:
        """A file's column names and blocks. Its first bytes tell its format."""
        head = source.read(4096)
        if head.startswith(b"PAR1") and b"\0" in head:
            source.notes["format"] = "Parquet"
            parquet = Parquet(source, self._needed)
            return parquet.names, parquet
        if head.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
            from hitherto.io.read.excel import read_sheet

            source.notes["format"] = "Excel"
            return read_sheet(source, self.options, self._needed)
        if re.match(
            rb'\s*(\[\s*)?\{\s*["}]', head.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe")
        ):
            from hitherto.io.read.json_lines import read_json

            source.notes["format"] = "JSON"
            block = read_json(source, self.options)
            return block.cells.columns, [block]
        source.notes["format"] = "delimited text"
        text = Delimited(source, self.options, self._needed)
        return text.header.names, text

    def _text_columns(self) -> list[str]:
        """The columns to read from text. Parquet's keep their types unless an option names them."""
        names = [name for name in self._names if self._needed is None or key(name) in self._needed]
        typed = [blocks for _, blocks in self._files if isinstance(blocks, Parquet)]
        if len(typed) < len(self._files):
            return names
        schema, options = typed[0].scan.collect_schema(), self.options
        timed = {*options.time, *options.date_format}
        return [
            name
            for name in names
            if (name in timed and schema[name].is_numeric())
            or (name in {*timed, *options.boolean} and schema[name] == pl.String)
            or (name in options.text and schema[name].is_integer())
        ]

    def _blocks(self) -> Iterator[Block]:
        """Every file's blocks, with the first file's column names."""
        for source, (names, blocks) in zip(self.sources, self._files, strict=True):
            spelled = self._respell(source, names)
            last, empty = None, True
            for block in blocks:
                cells = block.cells
                if names != self._names:
                    cells = cells.rename(spelled)
                    absent = [name for name in self._names if name not in cells.columns]
                    cells = cells.with_columns(pl.lit(None, pl.String).alias(n) for n in absent)
                    for name in {*cells.columns} - {*self._names}:
                        if cells[name].str.strip_chars().str.len_bytes().sum():
                            raise self._mismatch(source, [name])
                    cells = cells[self._names]
                typed = [
                    cells[name].cast(pl.String)
                    for name in self._columns
                    if cells[name].dtype != pl.String
                ]
                block = replace(block, cells=cells.with_columns(typed) if typed else cells)
                empty = False
                if not isinstance(blocks, Parquet):
                    last = self._totals(block, last)
                yield block
            if last:
                raise last
            if empty:
                yield Block(source, pl.DataFrame(schema=dict.fromkeys(self._names, pl.String)), [])

    def _respell(self, source: Source, names: list[str]) -> dict[str, str]:
        first = {key(name): name for name in self._names}
        spelled = {
            name: name if name in self._names else first.get(key(name), name) for name in names
        }
        odd = {*spelled.values()} ^ {*self._names}
        if odd := {name for name in odd if not isinstance(name, Unnamed)}:
            raise self._mismatch(source, sorted(odd))
        return spelled

    def _mismatch(self, source: Source, names: list[str]) -> FileError:
        return FileError(
            f"{source.label} and {self.sources[0].label} have different columns: only one has "
            f"{listing(names)}. Read the files that belong together with a pattern such as '*.csv'."
        )

    def _totals(self, block: Block, earlier: FileError | None) -> FileError | None:
        """The error to raise if the block's last row is the file's, and a totals row."""
        for row in range(block.cells.height - 1, max(block.cells.height - 200, 0), -1):
            filled = [
                (n, c.strip())
                for n, c in block.cells.row(row, named=True).items()
                if c and c.strip()
            ]
            if not filled:
                continue
            name, label = filled[0]
            # A label that recurs is a category.
            if (
                _TOTAL.fullmatch(label)
                and name not in self.options.text
                and (block.cells[name].str.strip_chars() == label).sum() == 1
            ):
                return block.error(
                    row,
                    f"{label!r} in column {name!r} looks like a totals row. Leave it out with "
                    f"{option('skip_lines', [-1])}, or keep it with {option('text', [name])}.",
                )
            return None
        return earlier

    def _forms(self) -> dict[str, Form]:
        return {name: column.form for name, column in self._columns.items()}

    def _quick(self, block: Block) -> Iterator[tuple[Column, pl.Series]]:
        columns = self._columns.values()
        return zip(
            columns, block.cells.select(each.quick(each.form) for each in columns), strict=True
        )

    def _survey(self) -> Iterator[Block]:
        for block in self._blocks():
            for name, column in self._columns.items():
                column.sample(block.cells[name])
            yield self._fill(
                block, [column.survey(block, quick) for column, quick in self._quick(block)]
            )

    def _convert(self) -> Iterator[pl.DataFrame]:
        for block in self._blocks():
            values = [column.convert(block, quick) for column, quick in self._quick(block)]
            yield self._finish(self._fill(block, values))

    def _point_is_usual(self) -> bool:
        return all(source.notes.get("separator") != "';'" for source in self.sources)

    def _settle(self) -> None:
        columns = self._columns.values()
        habits = {habit(each.form) for each in columns if len(each.forms) == 1 and not each.stray}
        # A workbook's own numbers have points, whatever its text cells have.
        if any("separator" not in source.notes for source in self.sources):
            habits -= {",", "."}
        for column in columns:
            column.settle({each for each in habits if each}, self._point_is_usual())

    def _fill(self, block: Block, values: list[pl.Series]) -> Block:
        """The block with its values in place of its text, less its empty rows."""
        cells, lines = block.cells.with_columns(values), block.lines
        if "header" in block.source.notes and all(each.has_nulls() for each in values):
            text = pl.all().str.strip_chars() != ""
            filled = pl.first().is_not_null() if cells.width == 1 else pl.any_horizontal(text)
            keep = block.cells.select(filled.fill_null(False)).to_series()
            if not keep.all():
                rows = keep.arg_true()
                if cells.width == 1 and len(rows) and rows[-1] >= len(rows):
                    message = "blank lines are skipped. For a missing value, write NA."
                    warn(str(block.error((~keep).arg_true()[0], message)))
                cells, lines = cells.filter(keep), pl.Series(lines).gather(rows).to_numpy()
        if self._needed and self._needed <= {*map(key, self._names)}:
            cells = cells[[name for name in self._names if key(name) in self._needed]]
        return replace(block, cells=cells, lines=lines)

    def _finish(self, block: Block) -> pl.DataFrame:
        options, columns = self.options, []
        for values in block.cells:
            column = self._columns.get(values.name)
            if column and isinstance(column.name, Unnamed) and column.form == Empty():
                continue
            if codes := [*options.missing.get(EVERY, []), *options.missing.get(values.name, [])]:
                values = _without(values, codes)
            if options.time_zone and values.dtype == pl.Datetime:
                values = in_zone(values, options.time_zone, block)
            columns.append(values)
        frame = pl.DataFrame(columns)
        if options.file_column:
            return frame.with_columns(pl.lit(block.source.name).alias(options.file_column))
        return frame

    def _join(self, frames: list[pl.DataFrame], exact: bool = False) -> pl.DataFrame:
        """Only Parquet files can differ in their types."""
        for frame in frames:
            for name, dtype in frame.schema.items():
                if dtype != frames[0].schema[name]:
                    raise FileError(
                        f"Column {name!r} is {frames[0].schema[name]} in {self.sources[0].label} "
                        f"but {dtype} in a later file. Save the files with the same types."
                    )
        return pl.concat(frames)


def _without(values: pl.Series, codes: list[str]) -> pl.Series:
    """Null in place of the codes. A number matches however it was written."""
    if values.dtype.is_numeric():
        numbers = pl.Series(codes).str.replace(",", ".").cast(pl.Float64, strict=False)
        if values.dtype == pl.Float32:
            numbers = numbers.cast(pl.Float32).cast(pl.Float64)
        coded = values.cast(pl.Float64).is_in(numbers.drop_nulls().to_list())
    elif values.dtype in (pl.String, pl.Categorical, pl.Enum):
        coded = values.cast(pl.String).is_in(codes)
    else:
        return values
    return pl.select(pl.when(~coded).then(values)).to_series()
