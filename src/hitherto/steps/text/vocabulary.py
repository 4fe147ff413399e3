"""The terms that get columns: learned from the training texts, then counted in any text."""

import weakref
from collections.abc import Callable
from itertools import accumulate
from typing import TypedDict

import numpy as np
import polars as pl

from hitherto.columns.blocks import Sparse, index_type
from hitherto.columns.columns import Categories, Column, as_text
from hitherto.errors import ColumnError
from hitherto.graph.binding import Part, Training
from hitherto.kernels.arrays import Array, Codes
from hitherto.kernels.bags import fill_rows
from hitherto.kernels.threads import parallel
from hitherto.steps.text.corpus import Corpus, Piece, Share
from hitherto.steps.text.lexicon import Lexicon
from hitherto.steps.text.pipeline import Pipeline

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
    """Cut a column into terms. With `keep`, the next call on the same column reuses the result."""
    if isinstance(column, Categories) and len(column) == 1:
        code = column.codes[0]
        return pipeline.read(pl.Series([str(column.levels[code]) if code >= 0 else ""]))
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
        return corpus.texts, _tally(corpus)

    sizes, tallies = zip(*training.map(tally), strict=True)
    found = tallies[0] if len(tallies) == 1 else pl.concat(tallies).group_by("term").sum()
    kept = found.filter(found["docs"] >= min_docs)
    if kept.is_empty():
        raise ColumnError(f"The vocabulary is empty: {_why_empty(pipeline, found, sum(sizes))}")
    if max_terms is not None and max_terms < len(kept):
        kept = kept.sort("docs", "term", descending=[True, False]).head(max_terms)
    kept = kept.sort("term")
    return Learned(
        texts=sum(sizes), terms=kept["term"].str.join()[0][:-1], docs=kept["docs"].to_list()
    )


def _tally(corpus: Corpus) -> pl.DataFrame:
    """Each term with its line break, which sorts first, and how many texts hold it."""
    import nanoarrow

    text = np.frombuffer(corpus.lines + bytes(8), np.uint8)
    bounds = np.append(0, np.flatnonzero(text == 0x0A) + 1)
    terms = nanoarrow.c_array_from_buffers(
        nanoarrow.large_string(), corpus.count, [None, bounds, text]
    )
    docs = np.sum(corpus.docs(), axis=0, dtype=np.int64)
    # Ordered by their first eight bytes, which is quick, terms are then sorted four times as fast.
    heads: Array = np.ndarray(len(text) - 7, ">u8", text, strides=(1,))[bounds[:-1]].astype(
        np.uint64
    )
    return pl.DataFrame({"term": pl.Series(terms), "docs": docs}).gather(heads.argsort())


def _why_empty(pipeline: Pipeline, found: pl.DataFrame, texts: int) -> str:
    if found["docs"].sum():
        term, docs = found.sort("docs", "term", descending=[True, False]).row(0)
        return (
            f"no term is in min_docs texts. The commonest, {term[:-1][:60]!r}, is in {docs:,} of "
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
        self._lexicon = Lexicon()
        self.width = len(self._lexicon.add(f"{terms}\n".encode()))

    def count(
        self, corpus: Corpus, dtype: type, finish: Callable[[Sparse], None] | None = None
    ) -> Sparse:
        """All the texts' counts. `finish` is given a few rows at a time, while they are cached."""
        columns = self._lexicon.find(corpus.lines)
        sizes = (int(docs[columns >= 0].sum()) for docs in corpus.docs())
        *firsts, size = accumulate(sizes, initial=0)
        indptr: Array = np.zeros(corpus.texts + 1, index_type(size))
        indices = np.empty(size, np.int32)
        values: Array = np.empty(size, dtype)

        def count_share(place: int) -> None:
            fill, first = self._filler(columns), firsts[place]
            for piece in corpus.shares[place]():
                own = indptr[piece.rows.start : piece.rows.stop + 1]
                own[0] = first
                fill(piece, bags := Sparse(own, indices, values, self.width))
                first = own[-1]
                if finish:
                    finish(bags)

        parallel(count_share, range(len(firsts)))
        return Sparse(indptr, indices, values, self.width)

    def visit(self, corpus: Corpus, work: Callable[[slice, Sparse], None]) -> None:
        """Give `work` the rows and counts of a few texts at a time, on several threads."""
        columns = self._lexicon.find(corpus.lines)

        def visit_share(share: Share) -> None:
            fill = self._filler(columns)
            for piece in share():
                indptr: Array = np.zeros(len(piece.ends) + 1, np.int32)
                most = (piece.ends - piece.starts).sum()
                bags = Sparse(indptr, np.empty(most, np.int32), np.empty(most), self.width)
                fill(piece, bags)
                bags.indices, bags.values = bags.indices[: indptr[-1]], bags.values[: indptr[-1]]
                work(piece.rows, bags)

        parallel(visit_share, corpus.shares)

    def _filler(self, columns: Codes) -> Callable[[Piece, Sparse], None]:
        """For one thread."""
        counts = np.empty(self.width, np.int32)
        bitset = np.zeros((3, self.width // 64 + 1), np.uint64)
        return lambda piece, bags: fill_rows(
            *piece[1:], columns, counts, bitset, bags.indptr, bags.indices, bags.values
        )
