"""The ways in which a column of text can stand for numbers, truth values or plain text."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import polars as pl

_EXPONENTS = {"%": "e-2", "k": "e3", "K": "e3", "M": "e6", "B": "e9", "T": "e12"}
TRUE = frozenset({"true", "yes", "t", "y"})
FALSE = frozenset({"false", "no", "f", "n"})


class Form(ABC):
    """One reading of a column. Cells that it cannot read become null."""

    noun: ClassVar[str] = "numbers"
    formats: tuple[str, ...] = ()

    @abstractmethod
    def parse(self, cells: pl.Expr) -> pl.Expr:
        """Read stripped cells."""

    def quick(self, cells: pl.Expr) -> pl.Expr:
        """Read the cells that are written in the usual way, leaving the others to `parse`."""
        return self.parse(cells)

    def attempt(self, cells: pl.Series) -> pl.Series:
        return cells.to_frame().select(self.quick(pl.first()).alias(cells.name)).to_series()

    def read(self, cells: pl.Series) -> pl.Series:
        """Read stripped cells, sparing the full parse where the quick one will do."""
        if not (values := self.attempt(cells)).has_nulls():
            return values
        return cells.to_frame().select(self.parse(pl.first()).alias(cells.name)).to_series()

    @property
    def habit(self) -> str | None:
        """The decimal mark, or the order of day and month, that it takes the writer to use."""
        return None

    def describe(self) -> str:
        """What was assumed, if anything. For times, that is their formats."""
        return " or ".join(self.formats)


@dataclass(frozen=True)
class Empty(Form):
    """A column in which no value has been met so far."""

    noun = "missing values"

    def parse(self, cells: pl.Expr) -> pl.Expr:
        return pl.when(False).then(cells.str.len_bytes().cast(pl.Float64))


@dataclass(frozen=True)
class TextForm(Form):
    noun = "text"
    missing: frozenset[str]
    stripped: bool = True

    def parse(self, cells: pl.Expr) -> pl.Expr:
        cells = cells.str.strip_chars() if self.stripped else cells
        return cells.replace(sorted(self.missing), None) if self.missing else cells


@dataclass(frozen=True)
class Truth(Form):
    """True and false, in the spellings met so far."""

    noun = "true and false"
    spellings: frozenset[str]

    def parse(self, cells: pl.Expr) -> pl.Expr:
        truths = {word: word.lower() in TRUE or word == "1" for word in self.spellings}
        return cells.replace_strict(truths, default=None, return_dtype=pl.Boolean)

    def is_code(self, is_label: bool) -> bool:
        """One letter alone, F beside N, or Norway's NO is more likely a code than a truth value."""
        words = {word.lower() for word in self.spellings}
        are_letters = max(map(len, words), default=0) == 1 and words not in ({"t", "f"}, {"y", "n"})
        would_merge = is_label and max(len(words & TRUE), len(words & FALSE)) > 1
        return are_letters or would_merge or self.spellings == {"NO"}


@dataclass(frozen=True)
class Integer(Form):
    """Bare digits. Unless `padded`, a leading zero marks an id, which is not a number."""

    padded: bool = False

    def parse(self, cells: pl.Expr) -> pl.Expr:
        values = cells.cast(pl.Int64, strict=False)
        if self.padded:
            return values
        return pl.when(~cells.str.starts_with("0") | (cells.str.len_bytes() == 1)).then(values)


@dataclass(frozen=True)
class Label(Form):
    """Integers in their one plain spelling, so that no two labels become the same number."""

    # pandas adds ".0" to them all if one is missing.
    ending: str = ""

    def parse(self, cells: pl.Expr) -> pl.Expr:
        values = cells.str.strip_suffix(self.ending).cast(pl.Int64, strict=False)
        return pl.when(values.cast(pl.String) + self.ending == cells).then(values)


@dataclass(frozen=True)
class Number(Form):
    """Numbers with a decimal mark, digits in groups, or an accountant's minus."""

    decimal: str
    whole: bool = False
    # A currency sign. Only one is allowed in a column.
    sign: str = ""
    # "%" if every number but 0 ends in it, or "K" if they may end in K, M, B or T.
    scale: str = ""

    @property
    def habit(self) -> str:
        return self.decimal

    def quick(self, cells: pl.Expr) -> pl.Expr:
        return self.parse(cells) if self.scale else self._plain(cells)

    def _plain(self, cells: pl.Expr) -> pl.Expr:
        if self.whole:
            return cells.cast(pl.Int64, strict=False)
        if self.decimal == ",":
            pointless = ~cells.str.contains(".", literal=True)
            cells = pl.when(pointless).then(cells.str.replace(",", ".", literal=True))
        return cells.cast(pl.Float64, strict=False).fill_nan(None)

    def parse(self, cells: pl.Expr) -> pl.Expr:
        group = f"[{',' if self.decimal == '.' else '.'} \xa0\u202f\u2009'’]"
        lakhs = r"|[1-9]\d?(,\d\d)+,\d{3}" if self.decimal == "." else ""
        grouped = rf"^[-+]?([1-9]\d{{0,2}}({group}\d{{3}})+{lakhs})([{self.decimal}]\d*)?$"
        if self.sign:
            cells = cells.str.replace(rf"\s*[{self.sign}]\s*", "")
        if self.scale:
            unit = "%" if self.scale == "%" else "[kKMBT]"
            exponent = cells.str.extract(rf"({unit})\)?$").replace(_EXPONENTS)
            cells = cells.str.replace(rf"\s*{unit}(\)?)$", "$1")
        cells = cells.str.replace_all("[−–]", "-").str.replace(r"^(?:\((.+)\)|(.+)-)$", "-${1}${2}")
        bare = cells.str.replace_all(group, "")
        cells = pl.when(cells.str.contains(grouped)).then(bare).otherwise(cells)
        if self.scale:
            may_lack = (cells == "0") | (self.scale != "%")
            cells += exponent.fill_null(pl.when(may_lack).then(pl.lit("")))
        return self._plain(cells)

    def describe(self) -> str:
        if self.scale:
            return "percentages, as fractions" if self.scale == "%" else "K, M, B as multiples"
        if self.sign:
            return f"amounts in {self.sign}"
        if self.whole:
            return "digits in groups"
        return "decimal comma" if self.decimal == "," else ""
