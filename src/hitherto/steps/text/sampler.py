"""Fits topics to bags of words, on several threads and with the same result on any number.

Texts and words are each cut into as many groups as the amount of text warrants. Tokens that differ
in both groups touch different counts, so a sweep is a few rounds of blocks that run side by side.
Only the topics' sizes are shared, and those are merged after each round.
"""

import sys
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np

from hitherto.core.blocks import Sparse
from hitherto.core.errors import PlanError
from hitherto.kernels.arrays import Array, Codes, Ints
from hitherto.kernels.gibbs import BATCH, LANES, drawing_order, resampler
from hitherto.kernels.memory import aligned
from hitherto.kernels.threads import thread_count

MAX_CELLS = 2**29
# A smaller block would take less time to sample than to hand to a thread.
_BLOCK_TOKENS = 25_000
_MAX_GROUPS = 16
# Tokens are laid out so many at a time, or the temporaries would outweigh the texts.
_STRETCH = 1 << 18


def fit_topics(bags: Sparse, k: int, sweeps: int, alpha: float, beta: float, seed: int) -> Codes:
    """How many tokens of each word (a row) end up in each topic (a column), largest topic first."""
    n, width = len(bags.indptr) - 1, k + -k % LANES
    if max(n, bags.width) * width > MAX_CELLS:
        raise PlanError(
            f"{k:,} topics of {bags.width:,} words in {n:,} texts need a table past the limit of "
            f"{MAX_CELLS:,} counts. Lower k, set max_terms=, or fit on fewer rows."
        )
    texts, words, blocks = _lay_out(bags)
    groups = len(blocks)
    random = np.random.default_rng(seed)
    topics = random.integers(k, size=len(words), dtype=np.int32)
    in_text, in_word = _tally(texts, topics, n, width), _tally(words, topics, bags.width, width)
    sizes = np.bincount(topics, minlength=k)
    resample = resampler(width)
    shared = in_text, in_word, sizes, drawing_order(k, width), np.float32(alpha), np.float32(beta)

    def run(jobs: list[tuple[slice, Array]]) -> list[Ints]:
        return [
            resample(texts[own], words[own], topics[own], *shared, seeds) for own, seeds in jobs
        ]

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


def _lay_out(bags: Sparse) -> tuple[Codes, Codes, list[list[slice]]]:
    """Each token's text and word, and the tokens of each group of words in each group of texts."""
    n, total = len(bags.indptr) - 1, int(bags.values.sum())
    groups = 1
    while groups < _MAX_GROUPS and total >= _BLOCK_TOKENS * (2 * groups) ** 2:
        groups *= 2
    hashes, lengths, uses = np.empty(n, np.uint64), np.empty(n, np.int64), np.zeros(bags.width)
    for rows, bounds, words, counts in _stretches(bags):
        hashes[rows] = _sums(_hashed(words, counts), bounds)
        lengths[rows] = _sums(counts, bounds)
        uses += np.bincount(words, counts, bags.width)
    # An order of the texts that owes nothing to the order of the rows.
    order = hashes.argsort()
    ranks = order.argsort()
    # A key is a token's block, word and text. The limit on cells leaves the last two under 2**25.
    of_word = _even_groups(uses.astype(np.int64), groups) * groups << 55
    of_word |= np.arange(bags.width) << 30
    of_text = _even_groups(lengths[order], groups)[ranks] << 55 | ranks
    keys, start = np.empty(total, np.int64), 0
    for rows, bounds, words, counts in _stretches(bags):
        own = (of_word[words] + of_text[rows].repeat(np.diff(bounds))).repeat(counts)
        keys[start : (start := start + len(own))] = own
    keys.sort()

    edges = [*keys.searchsorted(np.arange(groups**2) << 55).tolist(), total]
    blocks = list(map(slice, edges, edges[1:]))
    texts, terms = np.empty((2, total), np.int32)
    for block in blocks:
        # Each batch takes its tokens from far apart, and each stream of them runs through the
        # words in order, which spares the cache.
        size = block.stop - block.start
        mixed = np.arange(size + -size % BATCH).reshape(BATCH, -1).T.ravel()
        own = keys[block][mixed[mixed < size]]
        texts[block], terms[block] = own & 2**30 - 1, own >> 30 & 2**25 - 1
    return texts, terms, [blocks[first : first + groups] for first in range(0, groups**2, groups)]


def _stretches(bags: Sparse) -> Iterator[tuple[slice, Ints, Codes, Ints]]:
    """A few texts at a time: their rows, and the bounds, words and counts of their entries."""
    indptr = bags.indptr
    firsts = indptr.searchsorted(np.arange(0, indptr[-1], max(_STRETCH, bags.width)))
    for first, last in pairwise([*firsts.tolist(), len(indptr) - 1]):
        own = slice(indptr[first], indptr[last])
        bounds = indptr[first : last + 1] - own.start
        yield slice(first, last), bounds, bags.indices[own], bags.values[own].astype(np.int64)


def _hashed(words: Codes, counts: Ints) -> Array:
    mixed: Array = words.astype(np.uint64) << 32 | counts.astype(np.uint64)
    for _ in range(2):
        mixed *= np.uint64(0x9E3779B97F4A7C15)
        mixed ^= mixed >> 29
    return mixed


def _sums(values: Array, bounds: Ints) -> Array:
    return np.diff(np.append(values.dtype.type(0), values.cumsum())[bounds])


def _even_groups(held: Ints, groups: int) -> Ints:
    """Each owner's group, when runs of consecutive owners get about as many tokens each."""
    group: Ints = (held.cumsum() - held) * groups // max(held.sum(), 1)
    return group.clip(max=groups - 1)


def _tally(owners: Codes, topics: Codes, n: int, width: int) -> Codes:
    """Each owner's tokens in each topic, in rows that start where lines of the cache do."""
    room = np.zeros(n * width + LANES, np.int32)
    table = aligned(room, 4 * LANES)[: n * width]
    for start in range(0, len(owners), _STRETCH):
        own = slice(start, start + _STRETCH)
        np.add.at(table, owners[own] * width + topics[own], np.int32(1))
    return table.reshape(n, width)


def _with_progress(sweeps: range) -> Iterable[int]:
    if sys.stderr is None or not sys.stderr.isatty():
        return sweeps
    from tqdm import tqdm

    bar: Iterable[int] = tqdm(sweeps, "Fitting topics", unit="sweep", delay=2, leave=False)
    return bar
