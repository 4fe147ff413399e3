"""Decide what a column of text holds, from all of its values.

A few values, the witnesses, suggest the forms worth trying. Any value that a form then fails
to read joins them, and the forms are chosen again. So the whole column decides, yet a clean
column is read only once.
"""

import math
import re
from collections.abc import Collection, Iterator

import polars as pl

from hitherto.errors import FileError, shorten
from hitherto.reader.forms import (
    FALSE,
    MISSING_TEXT,
    TRUE,
    Empty,
    Form,
    Integer,
    Number,
    Text,
    Truth,
    evaluate,
    presence,
)
from hitherto.reader.guesses import Misfit, Use, guess_forms
from hitherto.reader.options import EVERY, Options, for_column
from hitherto.reader.remedies import Choice, refusal
from hitherto.reader.sources import Block
from hitherto.reader.strays import Cell, Strays
from hitherto.reader.time_formats import given_form
from hitherto.reader.times import Clock, Stamp, order_of

SAMPLE = 60
MAX_CHOICES = 12

_DECIMALS, _INTEGERS = [Number(".")], [Integer()]
_NO_ROWS = pl.Series(dtype=pl.UInt32)
_CODE = re.compile(r"(?=.*\d)(?=.*[A-Z/-])[A-Z\d][\w./ -]*")


class Column:
    def __init__(
        self, name: str, options: Options, use: Use | None, is_string: bool, in_1904: bool
    ) -> None:
        self.name, self.options, self.use, self.is_string = name, options, use, is_string
        self.in_1904 = in_1904
        self.codes = for_column(options.missing, name)
        self.kept = set(for_column(options.not_missing, name))
        self.witnesses: list[str] = []
        # The readings that are still in the running.
        self.forms: list[Form] = [self._expected()]
        # Whether the first attempt has always read every cell.
        self.is_tidy = True
        self.read_count = 0
        # The cells that fit no form, and the first on which the forms disagree.
        self.strays = Strays()
        self.doubt: Cell | None = None
        # Whether values such as 998 stand beside those in doubt, as they would beside 1,360.
        self.has_hundreds = False
        self._is_guess = False
        self._attempts: dict[Form, pl.Expr] = {}

    @property
    def form(self) -> Form:
        return self.forms[0]

    @property
    def is_plain_decimal(self) -> bool:
        """Whether a CSV parser may read the next cells as numbers, which is twice as fast."""
        return self.is_tidy and self.forms == _DECIMALS

    def respell(self, cells: pl.Series, is_number: pl.Series) -> pl.Series:
        """Write what a file holds as numbers with the decimal mark of the text beside them."""
        if self.name in self.options.time or self.name in self.options.date_format:
            return cells
        has_commas = cells.filter(~is_number).str.contains(r"\d,(\d\d?|\d{4,})\D*$").any()
        mark = self.options.decimal.get(self.name, self.options.decimal.get(EVERY))
        if has_commas or (self.form.habit if len(self.forms) == 1 else None) == ",":
            mark = ","
        # With a fourth decimal, 1.125 cannot be digits in groups.
        plain = cells.str.replace(r"\.\d{3}$", "${0}0").str.replace(".", mark or ".", literal=True)
        return plain.zip_with(is_number, cells)

    def sample(self, cells: pl.Series) -> None:
        """Before the first attempt at a block, guess the form if no value has been met yet."""
        if self.witnesses:
            return
        # A wide table has no time to try forms on each column: the attempt will test the guess.
        plain = [cell for cell in _spread(cells).to_list() if cell]
        may_guess = len(plain) >= SAMPLE // 4 and not self.codes
        if may_guess and (group := next(self._guesses(plain), [[]])[0]) in (_DECIMALS, _INTEGERS):
            self.witnesses, self.forms, self._is_guess = plain, list(group), True
            return
        self._take_witnesses(cells)

    def quick(self) -> pl.Expr:
        """A first attempt at a block's cells of text."""
        return self._attempt(self.form)

    def accept(self, numbers: pl.Series) -> pl.Series:
        """Take cells that a parser has read as decimals."""
        # A sum is the quickest search for NaN.
        if math.isnan(numbers.sum()):
            numbers = numbers.fill_nan(None)
        self.read_count += numbers.count()
        return numbers

    def survey(self, block: Block, quick: pl.Series) -> pl.Series:
        """Read a block's cells, changing form if they call for it. `quick` is the first attempt."""
        cells, attempts = block.cells[self.name], {self.form: quick}
        if self._is_guess and quick.null_count() > cells.null_count():
            self._take_witnesses(cells)
        self._is_guess = False
        for choices in range(MAX_CHOICES + 1):
            forms = self.forms
            results = [self._read(form, cells, attempts.get(form)) for form in forms]
            failed = [
                x for _, rows in results if len(rows) for x in self._present(cells[rows[:20]])
            ]
            fresh = [value for value in dict.fromkeys(failed) if value not in self.witnesses]
            if fresh and choices < MAX_CHOICES and len(self.witnesses) < 20 * SAMPLE:
                self.witnesses += fresh
                self._choose(least=0)
            if self.forms == forms:
                break
        values, rows = results[0]
        self.read_count += values.count()
        self.strays.add(block, rows, self._present(cells[rows]) if len(rows) else cells)
        for other, _ in results[1:]:
            if not self.doubt and len(differ := (values != other).arg_true()):
                self.doubt = Cell.at(block, differ[0], cells[differ[0]].strip())
            if isinstance(self.form, Number):
                plain = pl.concat([cells.filter(values == other), pl.Series(self.witnesses)])
                plain = self._present(plain)
                self.has_hundreds |= plain.str.contains(r"^-?\d{3}$").any()
        return values

    def is_faulty(self) -> bool:
        """Whether it has cells that do not fit, yet is not text."""
        return bool(self.strays.count) and not self._is_text()

    def settle(self, habits: Collection[str | None], point_is_usual: bool) -> None:
        """Pick one form. `habits` are the decimal marks and date orders of the other columns."""
        if self.strays.count or self._is_letter_code():
            self.forms = [self._text()]
        if len(self.forms) == 1 or not self.doubt:
            return
        decimal, written = (
            given.get(self.name, given.get(EVERY))
            for given in (self.options.decimal, self.options.date_format)
        )
        if self.has_hundreds and "," in self.doubt.value:
            habits = {*habits} - {","}
        for chosen in (
            [form for form in self.forms if form.habit in (decimal, order_of(written or ""))],
            [form for form in self.forms if form.habit in habits],
            # 1.234 is a decimal unless the file hints otherwise. 1,234 is never taken for granted.
            [form for form in self.forms if _has_point(form) and point_is_usual],
        ):
            if len(chosen) == 1:
                self.forms = chosen
                return
        raise self._doubt_error(self.doubt)

    def convert(self, block: Block, quick: pl.Series) -> pl.Series:
        """Read a block's cells in the settled form."""
        values, rows = self._read(self.form, block.cells[self.name], quick)
        if len(rows):
            value = shorten(block.cells[self.name][rows[0]])
            raise block.error(rows[0], f"{value!r} does not fit column {self.name!r}.")
        return values

    def follows(self, written: str) -> bool:
        """Whether a date format reads any of its values."""
        form = given_form(written, self.witnesses, self.options.months, self.in_1904)
        return bool(form.read(pl.Series(self.witnesses, dtype=pl.String)).count())

    def format_error(self, written: str) -> FileError:
        """For a date format that reads none of its values."""
        cause = (
            f"The date format {written!r} fits no value of column {self.name!r}, "
            f"such as {shorten(self.witnesses[0])!r}."
        )
        forms = [each for each in self.forms if isinstance(each, Stamp) and not self.strays.count]
        if not forms:
            return FileError(f"{cause} Correct the format, or leave it out.")
        key = self.name if self.name in self.options.date_format else EVERY
        choices = [Choice({"date_format": {key: each.formats[0]}}, "which fits") for each in forms]
        return refusal(cause, *choices, is_even=len(choices) > 1)

    def _guesses(self, values: list[str]) -> Iterator[tuple[list[Form], Misfit]]:
        return guess_forms(self.name, values, self.options, self.use, self.is_string, self.in_1904)

    def _take_witnesses(self, cells: pl.Series) -> None:
        """Take the first witnesses from all over the first block that has any."""
        present = self._present(_spread(cells)).drop_nulls()
        if len(present) < SAMPLE // 4 and len(cells) >= SAMPLE:
            present = _spread(self._present(cells.drop_nulls()).drop_nulls())
        self.witnesses, self.forms = present.to_list(), [self._expected()]
        if self.witnesses:
            self._choose(least=1 / 3)

    def _attempt(self, form: Form) -> pl.Expr:
        if form not in self._attempts:
            cells = pl.col(self.name)
            if self.codes and not isinstance(form, Text | Integer | Number):
                cells = cells.replace(self.codes, None)
            self._attempts[form] = form.quick(cells).alias(self.name)
        return self._attempts[form]

    def _read(
        self, form: Form, cells: pl.Series, quick: pl.Series | None
    ) -> tuple[pl.Series, pl.Series]:
        """The values, and the rows of the cells that do not fit the form."""
        values = evaluate(cells, self._attempt(form)) if quick is None else quick
        if isinstance(form, Text) or values.null_count() == cells.null_count():
            return values, _NO_ROWS
        rows = (values.is_null() & cells.is_not_null()).arg_true()
        rest, unread = self._present(cells.gather(rows)), len(rows)
        rows, rest = rows.filter(rest.is_not_null()), rest.drop_nulls()
        mended = form.read(rest)
        self.is_tidy &= mended.null_count() == unread
        return values.clone().scatter(rows, mended), rows.filter(mended.is_null())

    def _present(self, cells: pl.Series) -> pl.Series:
        return evaluate(
            cells, presence(frozenset(self.kept), frozenset(self.codes), (*self.options.flags,))
        )

    def _choose(self, least: float) -> None:
        """Keep the first forms that read every witness, or else the one that reads the most."""
        cells = pl.Series(self.witnesses)
        best, best_count = None, len(cells) * least
        for group, misfit in self._guesses(self.witnesses):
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
            return given_form(written, [], (), self.in_1904)
        if self.name in self.options.boolean:
            return Truth(frozenset())
        is_text = self.name in self.options.text or self.use is Use.TEXT or self.is_string
        return self._text() if is_text else Empty()

    def _text(self) -> Text:
        if self.is_string:
            return Text(frozenset(self.codes), stripped=False)
        # Among two-letter codes, NA is Namibia or North America.
        if any(len(value) == 2 for value in self.witnesses) and all(
            re.fullmatch("[A-Z]{2,5}", value) for value in self.witnesses
        ):
            self.kept.add("NA")
        return Text(MISSING_TEXT - self.kept | {*self.codes})

    def _is_text(self) -> bool:
        """Whether the cells that do not fit are no strays, but show the column to be text."""
        if self.name in self.options.time[:1] or self.name in self.options.boolean:
            return False
        if self.strays.count > self.read_count or isinstance(self.form, Clock):
            return True
        cells = pl.Series(self.witnesses)
        strays = set(cells.filter(self.form.read(cells).is_null()))
        # Such as invoice numbers, some of them with a letter.
        are_codes = len(strays) > 2 and all(map(_CODE.fullmatch, strays))
        return are_codes and isinstance(self.form, Integer)

    def _is_letter_code(self) -> bool:
        """One letter alone, F beside N, or Norway's NO is more likely a code than a truth value."""
        if not isinstance(self.form, Truth) or self.name in self.options.boolean:
            return False
        words = {word.lower() for word in self.form.spellings}
        if self.form.spellings == {"NO"}:
            return True
        if self.use is Use.LABEL and max(len(words & TRUE), len(words & FALSE)) > 1:
            return True
        return max(map(len, words)) == 1 and words not in ({"t", "f"}, {"y", "n"})

    def _doubt_error(self, cell: Cell) -> FileError:
        choices = []
        for form in self.forms:
            value = form.read(pl.Series([cell.value]))[0]
            if isinstance(form, Stamp):
                written = next(filter(order_of, form.formats))
                choices.append(Choice({"date_format": written}, f"for {value.day} {value:%B %Y}"))
            else:
                choices.append(Choice({"decimal": form.habit}, f"for {value}"))
        cause = cell.error(
            f"{shorten(cell.value)!r} in column {self.name!r} can be read in more than one way, "
            "and no other value tells which."
        )
        return refusal(cause, *choices, is_even=True)


def _spread(cells: pl.Series) -> pl.Series:
    return cells.gather_every(len(cells) // SAMPLE + 1)


def _has_point(form: Form) -> bool:
    return isinstance(form, Number) and form.decimal == "." and not form.whole
