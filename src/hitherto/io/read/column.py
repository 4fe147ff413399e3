"""Decide what a column of text holds, from all of its values.

A few values, the witnesses, suggest the forms worth trying. Any value that a form then fails
to read joins them, and the forms are chosen again. So the whole column decides, yet a clean
column is read only once.
"""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

import polars as pl

from hitherto.core.errors import FileError, shorten
from hitherto.io.read import forms, times
from hitherto.io.read.forms import Empty, Form, Integer, Number, Text, Truth
from hitherto.io.read.options import EVERY, Options, key, option
from hitherto.io.read.sources import Block
from hitherto.io.read.times import Clock, Elapsed, Stamp

SAMPLE = 60

_CODE = re.compile(r"(?=.*\d)(?=.*[A-Z/-])[A-Z\d][\w./ -]*")
_DATE_NAME = re.compile(r"(^|[\W_])(date|datum|fecha|datetime|timestamp|day|dt|ds)($|[\W_])")
_CLOCK_PART = re.compile(r"month|mnth|day|week|hour|hr|minute|min|second|sec")


@dataclass
class Place:
    """A value, and where it stands."""

    value: str
    block: Block
    row: int

    @classmethod
    def at(cls, block: Block, cells: pl.Series, row: int) -> "Place":
        # The block's cells are not kept alive.
        spot = Block(block.source, pl.DataFrame(), [block.lines[row]], block.unit)
        return cls(cells[row].strip(), spot, 0)


class Column:
    def __init__(self, name: str, options: Options) -> None:
        self.name, self.options = name, options
        self.codes = [*options.missing.get(EVERY, []), *options.missing.get(name, [])]
        self.kept = {*options.not_missing.get(EVERY, []), *options.not_missing.get(name, [])}
        self.date_format = options.date_format.get(name, options.date_format.get(EVERY))
        self.decimal = options.decimal.get(name, options.decimal.get(EVERY))
        self.witnesses: list[str] = []
        # The readings still in the running.
        self.forms: list[Form] = [self._text()] if name in options.text else [Empty()]
        self.read_count = self.stray_count = 0
        self.stray: Place | None = None
        self.doubt: Place | None = None

    @property
    def form(self) -> Form:
        return self.forms[0]

    def sample(self, cells: pl.Series) -> None:
        """Take the first witnesses from all over the first block that has any."""
        if self.witnesses or not len(cells):
            return
        present = self._present(cells.gather_every(len(cells) // SAMPLE + 1)).drop_nulls()
        if len(present) < SAMPLE // 4 and len(cells) > SAMPLE:
            present = self._present(cells.drop_nulls()).drop_nulls()
            present = present.gather_every(len(present) // SAMPLE + 1)
        self.witnesses = present.to_list()
        if self.witnesses:
            self._choose(least=1 / 3)

    def survey(self, block: Block, quick: pl.Series) -> pl.Series:
        """Read a block's cells, changing form if they call for it. `quick` is `form.quick`'s."""
        cells, tried = block.cells[self.name], self.form
        for _ in range(times.MAX_FORMATS):
            results = [
                self._read(each, cells, quick if each == tried else None) for each in self.forms
            ]
            failed = pl.concat(cells.gather(rows.head(20)) for _, rows in results)
            fresh = [value for value in failed.str.strip_chars() if value not in self.witnesses]
            before = self.forms
            if fresh:
                self.witnesses += dict.fromkeys(fresh)
                self._choose(least=0)
            if self.forms == before:
                break
        else:
            results = [self._read(self.form, cells)]
        values, rows = results[0]
        self.read_count += values.count()
        self.stray_count += len(rows)
        if len(rows) and not self.stray:
            self.stray = Place.at(block, cells, rows[0])
        for other, _ in results[1:]:
            differ = (values != other).arg_true()
            if len(differ) and not self.doubt:
                self.doubt = Place.at(block, cells, differ[0])
        return values

    def convert(self, block: Block, quick: pl.Series) -> pl.Series:
        """Read a block's cells in the settled form."""
        cells = block.cells[self.name]
        values, rows = self._read(self.form, cells, quick)
        if len(rows):
            raise self._stray_error(Place.at(block, cells, rows[0]))
        return values

    def settle(self, habits: Collection[str], point_is_usual: bool) -> None:
        """Pick one form. `habits` are the decimal marks and date orders that the file shows."""
        if self.stray:
            if not self._is_text():
                raise self._stray_error(self.stray)
            self.forms = [self._text()]
        if isinstance(self.form, Truth) and self.name not in self.options.boolean:
            letters = {word.lower() for word in self.form.spellings}
            # One letter alone, or F beside N, is more likely a code.
            if max(map(len, letters)) == 1 and letters not in ({"t", "f"}, {"y", "n"}):
                self.forms = [self._text()]
        if len(self.forms) > 1 and self.doubt:
            given = {self.decimal, times.order_of(self.date_format or "")}
            # 1.234 is a decimal unless the file hints otherwise. 1,234 is never taken for granted.
            for chosen in (
                [form for form in self.forms if habit(form) in given],
                [form for form in self.forms if habit(form) in habits],
                [form for form in self.forms if form == Number(".") and point_is_usual],
            ):
                if len(chosen) == 1:
                    self.forms = chosen
                    return
            raise self._doubt_error(self.doubt)

    def _is_text(self) -> bool:
        if self.name in self.options.time or self.name in self.options.boolean:
            return False
        if self.stray_count > self.read_count or isinstance(self.form, Clock):
            return True
        cells = pl.Series(self.witnesses)
        strays = set(cells.filter(self.form.read(cells).is_null()))
        # Invoice numbers, a few of them with a letter.
        return (
            isinstance(self.form, Integer) and len(strays) > 2 and all(map(_CODE.fullmatch, strays))
        )

    def _present(self, cells: pl.Series) -> pl.Series:
        """Stripped cells, with null for every spelling of missing."""
        cells = cells.str.strip_chars()
        usual = cells.str.to_lowercase().is_in(list(forms.MISSING)) & ~cells.is_in(list(self.kept))
        return cells.set(usual | cells.is_in(self.codes), None)

    def _read(
        self, form: Form, cells: pl.Series, quick: pl.Series | None = None
    ) -> tuple[pl.Series, pl.Series]:
        """The values, and the rows of the cells that do not fit the form."""
        values = cells.to_frame().select(self.quick(form)).to_series() if quick is None else quick
        if isinstance(form, Text) or values.null_count() == cells.null_count():
            return values, pl.Series(dtype=pl.UInt32)
        rows = (values.is_null() & cells.is_not_null()).arg_true()
        rest = self._present(cells.gather(rows))
        rows, rest = rows.filter(rest.is_not_null()), rest.drop_nulls()
        if rest.is_empty():
            return values, rows
        mended = form.read(rest)
        return values.clone().scatter(rows, mended), rows.filter(mended.is_null())

    def quick(self, form: Form) -> pl.Expr:
        cells = pl.selectors.by_name(self.name).as_expr()
        if self.codes and isinstance(form, Stamp | Elapsed | Clock):
            cells = cells.replace(self.codes, None)
        return form.quick(cells).alias(self.name)

    def _text(self) -> Text:
        # Among two-letter codes, NA is Namibia or North America.
        if any(len(value) == 2 for value in self.witnesses) and all(
            re.fullmatch("[A-Z]{2,5}", value) for value in self.witnesses
        ):
            self.kept.add("NA")
        return Text(forms.MISSING_TEXT - self.kept | {*self.codes})

    def _choose(self, least: float) -> None:
        """Keep the first group of forms that reads every witness, or else the nearest form."""
        cells = pl.Series(self.witnesses)
        best, best_count = None, len(cells) * least
        for group, binding in self._candidates():
            counts = [form.read(cells).count() for form in group]
            if fitting := [form for form, n in zip(group, counts, strict=True) if n == len(cells)]:
                self.forms = fitting
                return
            if binding is not None and counts and max(counts) > best_count:
                best, best_count = group[counts.index(max(counts))], max(counts)
                if binding:
                    break
        self.forms = [best or self._text()]

    def _candidates(self) -> Iterator[tuple[list[Form], bool | None]]:
        """Groups of rival forms, likeliest first.

        With each comes what a partial fit means: nothing (None), that the other values may be
        strays (False), or that they are (True).
        """
        name, values, options = self.name, self.witnesses, self.options
        is_time = name in options.time
        if name in options.text and not is_time:
            return
        if self.date_format:
            asked = is_time or name in options.date_format
            # A format for all columns must not turn every count into a time.
            if asked or "%" in self.date_format:
                loose = not asked and all(map(str.isdigit, values))
                yield [times.given_form(self.date_format, values)], None if loose else True
        words = forms.TRUE | forms.FALSE | ({"0", "1"} if name in options.boolean else set())
        if spellings := frozenset(value for value in values if value.lower() in words):
            yield [Truth(spellings)], False if name in options.boolean else None
        if not any(re.search(r"\d|^[-+]?inf", value, re.IGNORECASE) for value in values):
            return
        if is_time or _DATE_NAME.search(key(name)):
            yield times.digit_forms(values), False if is_time and len(values[0]) > 6 else None
        if options.time == [name]:
            yield [Elapsed(unit, guessed=True) for unit in times.PER_SECOND], None
        padded = is_time or bool(_CLOCK_PART.fullmatch(key(name)))
        if not padded and self._are_ids():
            return
        yield [Integer(padded)], False
        yield times.written_forms(values), False
        yield times.clock_forms(values), False
        cells = pl.Series(values)
        yield [_number(mark, cells) for mark in ".,"], False

    def _are_ids(self) -> bool:
        digits = [value for value in self.witnesses if value.isdigit()]
        return any(
            (len(value) > 18 and value.zfill(40) > str(2**63 - 1).zfill(40))
            or (value[0] == "0" and len(value) > 1)
            for value in digits
        ) and not any(re.fullmatch(r"-?\d*[.,]\d+", value) for value in self.witnesses)

    def _stray_error(self, place: Place) -> FileError:
        line = place.block.lines[0]
        written = f" ({self.form.describe()})" if isinstance(self.form, Stamp) else ""
        return place.block.error(
            0,
            f"column {self.name!r} holds {self.form.noun}{written}, but here it has "
            f"{shorten(place.value)!r}. Pass {option('missing', [shorten(place.value)])} if that "
            f"means missing, {option('skip_lines', [line])} if the {place.block.unit} is not "
            f"data, or {option('text', [self.name])} if the column is text.",
        )

    def _doubt_error(self, place: Place) -> FileError:
        readings = []
        for form in self.forms:
            value = form.read(pl.Series([place.value]))[0]
            if isinstance(form, Stamp):
                choice = option("date_format", next(filter(times.order_of, form.formats)))
                readings.append(f"{value.day} {value:%B %Y} ({choice})")
            else:
                readings.append(f"{value} ({option('decimal', habit(form))})")
        return place.block.error(
            0,
            f"{place.value!r} in column {self.name!r} could be {' or '.join(readings)}, and no "
            "other value tells which. Pass the option that applies.",
        )


def habit(form: Form) -> str | None:
    """The decimal mark or the order of day and month that a form stands for."""
    return form.decimal if isinstance(form, Number) else getattr(form, "order", None)


def _number(decimal: str, cells: pl.Series) -> Form:
    whole, real = Number(decimal, whole=True), Number(decimal)
    return whole if whole.read(cells).count() == real.read(cells).count() else real
