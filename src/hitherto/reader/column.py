"""Decide what a column of text holds, from all of its values.

A few values, the witnesses, suggest the forms worth trying. Any value that a form then fails
to read joins them, and the forms are chosen again. So the whole column decides, yet a clean
column is read only once.
"""

import re
from collections.abc import Collection
from typing import NamedTuple

import polars as pl

from hitherto.errors import FileError, shorten
from hitherto.reader.forms import Empty, Form, Integer, Number, TextForm, Truth
from hitherto.reader.guesses import Misfit, Use, guess_forms
from hitherto.reader.input_files import Block, InputFile
from hitherto.reader.options import EVERY, Options, for_column
from hitherto.reader.remedies import Choice
from hitherto.reader.time_formats import given_form
from hitherto.reader.times import Clock, Stamp, order_of

SAMPLE = 60
MAX_CHOICES = 12
# A remedy is made from no more cells of a column than this.
MOST_KEPT = 2000

# Among numbers, times and truth values, in any letter case.
MISSING = frozenset(
    {"", "na", "n/a", "n.a.", "nan", "-nan", "nat", "null", "(null)", "none", "nil", "missing"}
    | {"<na>", "\\n", "-", "--", "–", "—", "?", ".", "#n/a", "#na", "#div/0!", "#value!"}
    | {"#ref!", "#num!", "#name?", "#null!", "n.a", "..", "...", "....", "…", ":", "---"}
    | {"----", "-----", "***", "****", "*****", "******"}
)
# Among text, where "None" or "-" may well be a category.
MISSING_TEXT = frozenset(
    {"", "NA", "N/A", "n/a", "#N/A", "NULL", "null", "NaN", "nan", "<NA>", "\\N"}
)
# What a flag may follow: a number, or a mark for a missing one.
FLAGGED = r"[-+]?[\d.,]*\d|[-.:]+"

_NO_ROWS = pl.Series(dtype=pl.UInt32)
_CODE = re.compile(r"(?=.*\d)(?=.*[A-Z/-])[A-Z\d][\w./ -]*")


class Cell(NamedTuple):
    value: str
    source: InputFile
    line: int


class Column:
    def __init__(self, name: str, options: Options, use: Use | None, is_string: bool) -> None:
        self.name, self.options, self.use, self.is_string = name, options, use, is_string
        self.codes = for_column(options.missing, name)
        self.kept = set(for_column(options.not_missing, name))
        self.decimal = options.decimal.get(name, options.decimal.get(EVERY))
        self.witnesses: list[str] = []
        # The readings that are still in the running, and the first cell on which they disagree.
        self.forms: list[Form] = [self._expected()]
        self.doubt: Cell | None = None
        # Whether values such as 998 stand beside those in doubt, as they would beside 1,360.
        self.has_hundreds = False
        # The cells that fit no form: each spelling's first, and the rows of the latest block's.
        self.strays: dict[str, Cell] = {}
        self.stray_rows = _NO_ROWS
        self.read_count = self.stray_count = 0

    @property
    def form(self) -> Form:
        return self.forms[0]

    def prepare(self, block: Block) -> pl.Series:
        """A block's cells as text. The first block that has values gives the first witnesses."""
        held, marks = block.cells[self.name], block.numbers.get(self.name)
        cells = held.cast(pl.String)
        if marks or held.dtype.is_numeric():
            cells = self._respell(cells, marks)
        cells = cells.replace(self.codes, None) if self.codes else cells
        if not self.witnesses and len(found := self._present(cells).drop_nulls()):
            self.witnesses = found.gather_every(len(found) // SAMPLE + 1).to_list()
            self._choose(least=1 / 3)
        return cells

    def survey(self, block: Block, cells: pl.Series, attempt: pl.Series) -> pl.Series:
        """Finish the attempt at a block's prepared cells, changing form if they call for it."""
        attempts = {self.form: attempt}
        for choices in range(MAX_CHOICES + 1):
            forms = self.forms
            results = [self._read(form, cells, attempts.get(form)) for form in forms]
            failed = dict.fromkeys(value for _, _, strays in results for value in strays[:20])
            fresh = [value for value in failed if value not in self.witnesses]
            if fresh and choices < MAX_CHOICES and len(self.witnesses) < 20 * SAMPLE:
                self.witnesses += fresh
                self._choose(least=0)
            if self.forms == forms:
                break
        values, self.stray_rows, strays = results[0]
        self.read_count += values.count()
        self.stray_count += len(strays)
        for at in strays.arg_unique()[: MOST_KEPT - len(self.strays)]:
            cell = Cell(strays[at], block.source, block.lines[self.stray_rows[at]])
            self.strays.setdefault(cell.value, cell)
        for other, _, _ in results[1:]:
            if not self.doubt and len(differ := (values != other).arg_true()):
                self.doubt = Cell(cells[differ[0]].strip(), block.source, block.lines[differ[0]])
            if isinstance(self.form, Number):
                plain = pl.concat([cells.filter(values == other), pl.Series(self.witnesses)])
                self.has_hundreds |= self._present(plain).str.contains(r"^-?\d{3}$").any()
        return values

    def is_faulty(self) -> bool:
        """Whether it has cells that do not fit, and they do not show it to be text."""
        if not self.strays or self.name in (*self.options.time[:1], *self.options.boolean):
            return bool(self.strays)
        if self.stray_count > self.read_count or isinstance(self.form, Clock):
            return False
        cells = pl.Series(self.witnesses)
        strays = set(cells.filter(self.form.read(cells).is_null()))
        # Such as invoice numbers, some of them with a letter.
        are_codes = len(strays) > 2 and all(map(_CODE.fullmatch, strays))
        return not (are_codes and isinstance(self.form, Integer))

    def settle(self, habits: Collection[str | None], point_is_usual: bool) -> None:
        """Pick one form. `habits` are the decimal marks and date orders of the other columns."""
        is_code = isinstance(self.form, Truth) and self.form.is_code(self.use is Use.LABEL)
        if self.strays or (is_code and self.name not in self.options.boolean):
            self.forms = [self._text()]
        if len(self.forms) == 1 or not self.doubt:
            return
        written = self.options.date_format.get(self.name, self.options.date_format.get(EVERY, ""))
        if self.has_hundreds and "," in self.doubt.value:
            habits = {*habits} - {","}
        numbers = [form for form in self.forms if isinstance(form, Number)]
        for chosen in (
            [form for form in self.forms if form.habit in (self.decimal, order_of(written))],
            [form for form in self.forms if form.habit in habits],
            # 1.234 is a decimal unless the file hints otherwise. 1,234 is never taken for granted.
            [x for x in numbers if x.decimal == "." and not x.whole and point_is_usual],
        ):
            if len(chosen) == 1:
                self.forms = [*chosen]
                return
        raise self._doubt_error(self.doubt)

    def convert(self, block: Block, cells: pl.Series, attempt: pl.Series) -> pl.Series:
        """Read a block's prepared cells in the settled form."""
        values, rows, strays = self._read(self.form, cells, attempt)
        if len(rows):
            raise block.error(rows[0], f"{shorten(strays[0])!r} does not fit column {self.name!r}.")
        return values

    def follows(self, written: str) -> bool:
        """Whether a date format reads any of its values."""
        form = given_form(written, self.witnesses, self.options.months)
        return bool(form.read(pl.Series(self.witnesses, dtype=pl.String)).count())

    def _respell(self, cells: pl.Series, marks: list[bool] | None) -> pl.Series:
        """Write what a file holds as numbers with the decimal mark of the text beside them."""
        if self.name in self.options.time or self.name in self.options.date_format:
            return cells
        is_number = pl.Series(marks)[: len(cells)] if marks else cells.is_not_null()
        has_commas = cells.filter(~is_number).str.contains(r"\d,(\d\d?|\d{4,})\D*$").any()
        mark = "," if has_commas or [each.habit for each in self.forms] == [","] else self.decimal
        # With a fourth decimal, 1.125 cannot be digits in groups.
        plain = cells.str.replace(r"\.\d{3}$", "${0}0").str.replace(".", mark or ".", literal=True)
        return plain.zip_with(is_number, cells)

    def _read(
        self, form: Form, cells: pl.Series, values: pl.Series | None
    ) -> tuple[pl.Series, pl.Series, pl.Series]:
        """Finish an attempt: the values, and the rows and text of the cells that do not fit."""
        values = form.attempt(cells) if values is None else values
        if isinstance(form, TextForm) or values.null_count() == cells.null_count():
            return values, _NO_ROWS, cells.clear()
        rows = (values.is_null() & cells.is_not_null()).arg_true()
        rest = self._present(cells[rows])
        rows, rest = rows.filter(rest.is_not_null()), rest.drop_nulls()
        mended = form.read(rest)
        is_stray = mended.is_null()
        return values.clone().scatter(rows, mended), rows.filter(is_stray), rest.filter(is_stray)

    def _present(self, cells: pl.Series) -> pl.Series:
        """The cells stripped of spaces and flags, with null for what means missing."""
        cell = pl.first().str.strip_chars()
        if marks := "|".join(map(pl.escape_regex, self.options.flags)):
            cell = cell.str.replace(rf"^({FLAGGED})\s*(?:{marks})$", "$1")
        is_usual = cell.str.to_lowercase().is_in([*MISSING]) & ~cell.is_in([*self.kept])
        present = pl.when(~is_usual & ~cell.is_in(self.codes)).then(cell)
        return cells.to_frame().select(present).to_series()

    def _choose(self, least: float) -> None:
        """Keep the first forms that read every witness, or else the one that reads the most."""
        cells = pl.Series(self.witnesses)
        best, best_count = None, len(cells) * least
        guesses = guess_forms(self.name, self.witnesses, self.options, self.use, self.is_string)
        for group, misfit in guesses:
            counts = {form: form.read(cells).count() for form in group}
            if fitting := [form for form in group if counts[form] == len(cells)]:
                self.forms = fitting
                return
            if misfit is not Misfit.WRONG_FORM and max(counts.values(), default=0) > best_count:
                best, best_count = max(counts.items(), key=lambda pair: pair[1])
                if misfit is Misfit.STRAYS:
                    break
        # The date is never text: its first value will be reported as a stray. A month may be.
        last = Stamp(("%Y-%m-%d",)) if self.name in self.options.time[:1] else self._text()
        self.forms = [best or last]

    def _expected(self) -> Form:
        """The form of a column that has no values, as far as the options tell it."""
        if written := self.options.date_format.get(self.name):
            return given_form(written, [], ())
        if self.name in self.options.boolean:
            return Truth(frozenset())
        is_text = self.name in self.options.text or self.use is Use.TEXT or self.is_string
        return self._text() if is_text else Empty()

    def _text(self) -> TextForm:
        if self.is_string:
            return TextForm(frozenset(), stripped=False)
        # Among two-letter codes, NA is Namibia or North America.
        are_capitals = all(re.fullmatch("[A-Z]{2,5}", value) for value in self.witnesses)
        if are_capitals and 2 in map(len, self.witnesses):
            self.kept.add("NA")
        return TextForm(MISSING_TEXT - self.kept)

    def _doubt_error(self, cell: Cell) -> FileError:
        choices = []
        for form in self.forms:
            value = form.read(pl.Series([cell.value]))[0]
            if isinstance(form, Stamp):
                written = next(filter(order_of, form.formats))
                choices.append(Choice({"date_format": written}, f"for {value.day} {value:%B %Y}"))
            else:
                choices.append(Choice({"decimal": form.habit}, f"for {value}"))
        cause = f"{shorten(cell.value)!r} in column {self.name!r} can be read in more than one way"
        cause += ", and no other value tells which."
        return cell.source.error(cell.line, cause, *choices, is_even=True)
