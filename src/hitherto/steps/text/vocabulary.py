"""The terms that get columns: learned from the training texts, then counted in any text."""

import weakref
from typing import TypedDict

import numpy as np
import polars as pl

from hitherto.core.binding import Part, Training
from hitherto.core.blocks import Sparse
from hitherto.core.columns import Categories, Column, as_text
from hitherto.core.errors import ColumnError
from hitherto.kernels.arrays import Codes, Floats
from hitherto.kernels.bags import count_columns, count_texts, fill_rows, weigh_rows
from hitherto.kernels.threads import parallel
from hitherto.steps.text.lexicon import Lexicon
from hitherto.steps.text.pipeline import Corpus, Pipeline

# What learning has read, by the series' id, so that `fit_transform` need not read it again.
# An entry lasts no longer than its series.
_READ: dict[int, dict[Pipeline, Corpus]] = {}


class Learned(TypedDict):
    # The number of training rows.
    texts: int
    # One to a line, in the order of their code points.
    terms: str
    # How many training texts hold each term.
    docs: list[int]


def read(pipeline: Pipeline, column: Column, keep: bool = False) -> Corpus:
    """A column's terms. With `keep`, the next call on this very column finds them ready."""
    if isinstance(column, Categories) and len(column.levels) <= len(column):
        # The code -1 picks the empty text at the end.
        return pipeline.read(pl.Series([*map(str, column.levels), ""])).take(column.codes)
    series = as_text(column)
    corpus = _READ.get(id(series), {}).pop(pipeline, None) or pipeline.read(series)
    if keep:
        if id(series) not in _READ:
            weakref.finalize(series, _READ.pop, id(series), None)
        _READ.setdefault(id(series), {})[pipeline] = corpus
    return corpus


def learn_vocabulary(
    pipeline: Pipeline, training: Training, place: int, min_docs: int, max_terms: int | None
) -> Learned:
    """The terms of the column at `place`. Of those in equally many texts, the first stay."""

    def tally(part: Part) -> tuple[int, pl.DataFrame]:
        corpus = read(pipeline, part.columns[place], keep=True)

        def count(rows: slice) -> Codes:
            last_row, docs = np.zeros((2, corpus.count), np.int32)
            count_texts(*corpus.at(rows), last_row, docs)
            return docs

        docs = np.sum(parallel(count, corpus.pieces), axis=0, dtype=np.int64)
        terms = pl.Series([corpus.lines.decode()]).str.split("\n")[0].head(corpus.count)
        return len(corpus.starts), pl.DataFrame({"term": terms, "docs": docs})

    sizes, tallies = zip(*training.map(tally), strict=True)
    found = tallies[0] if len(tallies) == 1 else pl.concat(tallies).group_by("term").sum()
    kept = found.filter(found["docs"] >= min_docs)
    if kept.is_empty():
        raise ColumnError(f"The vocabulary is empty: {_why_empty(pipeline, found, sum(sizes))}")
    if max_terms is not None and max_terms < len(kept):
        kept = kept.sort("docs", "term", descending=[True, False]).head(max_terms)
    kept = kept.sort("term")
    return Learned(
        texts=sum(sizes), terms=kept["term"].str.join("\n")[0], docs=kept["docs"].to_list()
    )


def _why_empty(pipeline: Pipeline, found: pl.DataFrame, texts: int) -> str:
    if found["docs"].sum():
        term, docs = found.sort("docs", "term", descending=[True, False]).row(0)
        return (
            f"no term is in min_docs texts. The commonest, {term[:60]!r}, is in {docs:,} of "
            f"{texts:,}. Lower min_docs=."
        )
    if pipeline.stop_words:
        return (
            f"every training text ({texts:,} in all) is missing, has no words or has only stop "
            "words. Check the column, or pass stop_words=False."
        )
    return f"every training text ({texts:,} in all) is missing or has no words. Check the column."


class Vocabulary:
    """Counts known terms; others are passed over."""

    def __init__(self, terms: str) -> None:
        self._lexicon, numbers = Lexicon.of(f"{terms}\n".encode())
        self.width = len(numbers)

    def count(self, corpus: Corpus) -> Sparse:
        columns, known = self._lexicon.find(corpus.lines), corpus.count
        indptr = np.zeros(len(corpus.starts) + 1, np.int64)

        def measure(rows: slice) -> None:
            count_columns(*corpus.at(rows), columns, np.zeros(known, np.int32), indptr[1:][rows])

        parallel(measure, corpus.pieces)
        np.cumsum(indptr, out=indptr)
        indices, values = np.empty(indptr[-1], np.int32), np.empty(indptr[-1])

        def fill(rows: slice) -> None:
            counts = np.empty(self.width, np.int32)
            marks = np.zeros((3, self.width // 64 + 1), np.uint64)
            fill_rows(*corpus.at(rows), columns, counts, marks, indptr[rows], indices, values)

        parallel(fill, corpus.pieces)
        return Sparse(indptr, indices, values, self.width)


def weigh(bags: Sparse, pieces: list[slice], weights: Floats, power: int) -> None:
    def weigh_piece(rows: slice) -> None:
        indptr = bags.indptr[rows.start : rows.stop + 1]
        weigh_rows(indptr, bags.indices, bags.values, weights, power)

    parallel(weigh_piece, pieces)
