"""Fits topics to bags of words, on several threads and with the same result on any number.

Texts and words are each cut into as many groups as the amount of text warrants. Tokens that differ
in both groups touch different counts, so a sweep is a few rounds of blocks that run side by side.
Only the topics' sizes are shared, and those are merged after each round.
"""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np

from hitherto.columns.blocks import Sparse
from hitherto.errors import PlanError
from hitherto.kernels.arrays import Array, Codes, Ints
from hitherto.kernels.factorise import count_each
from hitherto.kernels.gibbs import (
    BATCH,
    LANES,
    Packed,
    drawing_order,
    pack,
    resampler,
    sort_by_word,
)
from hitherto.kernels.memory import aligned
from hitherto.kernels.threads import thread_count
from hitherto.steps.text.corpus import Corpus
from hitherto.steps.text.progress import bar_options
from hitherto.steps.text.vocabulary import Vocabulary

MAX_CELLS = 2**29
# A smaller block would take less time to sample than to hand to a thread.
_BLOCK_TOKENS = 25_000
_MAX_GROUPS = 16
# Temporaries are kept to this length, or they would outweigh short texts.
_STRETCH = 1 << 16


def fit_topics(
    terms: Vocabulary, corpus: Corpus, k: int, sweeps: int, alpha: float, beta: float, seed: int
) -> Codes:
    """How many tokens of each word (a row) end up in each topic (a column), largest topic first."""
    n, width = corpus.texts, k + -k % LANES
    if max(n, terms.width) * width > MAX_CELLS:
        raise PlanError(
            f"{k:,} topics of {terms.width:,} words in {n:,} texts need a table past the limit of "
            f"{MAX_CELLS:,} counts. Lower k, set max_terms=, or fit on fewer rows."
        )
    tokens, lengths = _in_own_order(terms, corpus)
    groups = 1
    while groups < _MAX_GROUPS and len(tokens) >= _BLOCK_TOKENS * (2 * groups) ** 2:
        groups *= 2
    # Padding makes the counts quicker to fetch, but those of short texts would outweigh the tokens.
    in_text = _table(n, width if 2 * n * width < len(tokens) else k)
    in_word = _table(terms.width, width)
    random = np.random.default_rng(seed)
    blocks: list[list[Packed]] = [[] for _ in range(groups)]
    for group, texts, words, buffer in _blocks(tokens, lengths, terms.width, groups):
        topics = random.integers(k, size=len(words), dtype=np.int32)
        for table, owners in ((in_text, texts), (in_word, words)):
            np.add.at(table.reshape(-1), owners * table.shape[1] + topics, np.int32(1))
        blocks[group].append(pack(texts, words, topics, width, buffer))
    sizes = in_word[:, :k].sum(axis=0, dtype=np.int64)
    resample = resampler(width)
    tables = in_text.reshape(-1), in_text.shape[1], in_word, sizes
    shared = *tables, drawing_order(k, width), np.float32(alpha), np.float32(beta)

    def run(jobs: list[tuple[Packed, Array]]) -> list[Ints]:
        return [resample(*block, *shared, seeds) for block, seeds in jobs]

    threads = min(thread_count(), groups)
    # One pool for the whole fit: a round is too short to start threads for.
    with ThreadPoolExecutor(threads) as pool:
        for _ in _with_progress(range(sweeps)):
            states = random.integers(2**64, size=(groups, groups, BATCH), dtype=np.uint64)
            for turn in range(groups):
                jobs = [(own[(g + turn) % groups], states[g, turn]) for g, own in enumerate(blocks)]
                others = [pool.submit(run, jobs[first::threads]) for first in range(1, threads)]
                changes = run(jobs[::threads])
                sizes += sum(changes + [change for other in others for change in other.result()])
    return in_word[:, np.argsort(-sizes, kind="stable")]


def _in_own_order(terms: Vocabulary, corpus: Corpus) -> tuple[Codes, Codes]:
    """Each token's word and each text's length, in an order that is the same for any row order."""
    hashes, lengths = np.empty(corpus.texts, np.uint64), np.empty(corpus.texts, np.int32)

    def measure(rows: slice, bags: Sparse) -> None:
        counts = bags.values.astype(np.int64)
        hashes[rows] = _sums(_hashed(bags.indices, counts), bags.indptr)
        lengths[rows] = _sums(counts, bags.indptr)

    terms.visit(corpus, measure)
    order, ends, end = hashes.argsort(), hashes.view(np.int64), 0
    for first in range(0, len(order), _STRETCH):
        own = order[first : first + _STRETCH]
        ends[own] = end + lengths[own].cumsum()
        end = ends[own[-1]]
    tokens = np.empty(end, np.int32)

    def place(rows: slice, bags: Sparse) -> None:
        words, own = bags.indices.repeat(bags.values.astype(np.int64)), lengths[rows]
        tokens[np.arange(len(words)) + (ends[rows] - own.cumsum()).repeat(own)] = words

    terms.visit(corpus, place)
    return tokens, lengths[order]


def _blocks(
    tokens: Codes, lengths: Codes, terms: int, groups: int
) -> Iterator[tuple[int, Codes, Codes, Codes]]:
    """Each block's group of words, its tokens' texts and words, and their buffer in `tokens`."""

    def uses(words: Codes) -> Ints:
        count_each(words, 0, counts := np.zeros(terms, np.int64))
        return counts

    runs = list(pairwise(_even_edges(uses(tokens), groups)))
    members = [slice(*edges) for edges in pairwise(_even_edges(lengths, groups))]
    sizes, start = [lengths[own].sum() for own in members], 0
    texts = np.empty(max(sizes), np.int32)
    for own, total in zip(members, sizes, strict=True):
        counts = uses(mine := tokens[start : (start := start + total)])
        bounds = np.append(0, counts.cumsum())
        sort_by_word(mine, lengths[own], own.start, bounds.copy(), texts)
        for group, (low, high) in enumerate(runs):
            words = np.arange(low, high, dtype=np.int32).repeat(counts[low:high])
            # Each batch takes its tokens from far apart, and each stream of them runs through the
            # words in order, which spares the cache.
            size, block = len(words), slice(bounds[low], bounds[high])
            mixed = np.arange(size + -size % BATCH).reshape(BATCH, -1).T.ravel()
            mixed = mixed[mixed < size]
            yield group, texts[block][mixed], words[mixed], mine[block]


def _hashed(words: Codes, counts: Ints) -> Array:
    mixed: Array = words.astype(np.uint64) << 32 | counts.astype(np.uint64)
    for _ in range(2):
        mixed *= np.uint64(0x9E3779B97F4A7C15)
        mixed ^= mixed >> 29
    return mixed


def _sums(values: Array, bounds: Ints) -> Array:
    return np.diff(np.append(values.dtype.type(0), values.cumsum())[bounds])


def _even_edges(held: Array, groups: int) -> Ints:
    """Where runs of consecutive owners start and end, if each is to get about as many tokens."""
    step = len(held) // _STRETCH + 1
    ends = np.add.reduceat(held, np.arange(0, len(held), step), dtype=held.dtype).cumsum()
    inner = (ends.searchsorted(np.arange(1, groups) * ends[-1] / groups) + 1) * step
    return np.concatenate([[0], inner.clip(max=len(held)), [len(held)]])


def _table(n: int, width: int) -> Codes:
    """A table of zeros, aligned to a cache line and padded so that it may be read past its end."""
    buffer = np.zeros(n * width + 2 * LANES, np.int32)
    return aligned(buffer, 4 * LANES)[: n * width].reshape(n, width)


def _with_progress(sweeps: range) -> Iterable[int]:
    from tqdm import tqdm

    bar: Iterable[int] = tqdm(sweeps, "Fitting topics", unit="sweep", **bar_options())
    return bar
