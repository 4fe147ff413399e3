"""Fits topics to bags of words, on several threads and with the same result on any number.

Texts and words are each cut into as many groups as the amount of text warrants. Tokens that differ
in both groups touch different counts, so a sweep is a few rounds of blocks that run side by side.
Only the topics' sizes are shared, and those are merged after each round.
"""

import sys
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from hitherto.core.blocks import Sparse
from hitherto.core.errors import PlanError
from hitherto.kernels.arrays import Array, Codes, Ints
from hitherto.kernels.gibbs import BATCH, LANES, drawing_order, resampler
from hitherto.kernels.threads import thread_count

MAX_CELLS = 2**29
# A smaller block would take less time to sample than to hand to a thread.
_BLOCK_TOKENS = 25_000
_MAX_GROUPS = 16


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
    counts = bags.values.astype(np.int64)
    rows = _ranks_by_content(bags).repeat(np.diff(bags.indptr))
    groups = 1
    while groups < _MAX_GROUPS and counts.sum() >= _BLOCK_TOKENS * (2 * groups) ** 2:
        groups *= 2
    block = _even_groups(bags.indices, counts, groups) * groups + _even_groups(rows, counts, groups)
    # The limit on cells leaves words and texts under 2**25.
    keys = block << 55 | bags.indices.astype(np.int64) << 30 | rows
    keys = np.sort(keys.repeat(counts))
    edges = [0, *np.bincount(block, counts, groups**2).cumsum().astype(np.int64).tolist()]
    blocks = list(map(slice, edges, edges[1:]))
    for own in blocks:
        # Each batch takes its tokens from far apart, and each stream of them runs through the
        # words in order, which spares the cache.
        size = own.stop - own.start
        mixed = np.arange(size + -size % BATCH).reshape(BATCH, -1).T.ravel()
        keys[own] = keys[own][mixed[mixed < size]]
    texts, words = keys & 2**30 - 1, keys >> 30 & 2**25 - 1
    by_words = [blocks[first : first + groups] for first in range(0, groups**2, groups)]
    return texts.astype(np.int32), words.astype(np.int32), by_words


def _ranks_by_content(bags: Sparse) -> Ints:
    """An order of the texts that owes nothing to the order of the rows."""
    mixed = bags.indices.astype(np.uint64) << 32 | bags.values.astype(np.uint64)
    for _ in range(2):
        mixed *= np.uint64(0x9E3779B97F4A7C15)
        mixed ^= mixed >> 29
    sums = np.append(np.uint64(0), mixed.cumsum())
    return np.diff(sums[bags.indptr]).argsort().argsort()


def _even_groups(owners: Array, counts: Ints, groups: int) -> Ints:
    """Each entry's group, when runs of consecutive owners get about as many tokens each."""
    held = np.bincount(owners, counts).astype(np.int64)
    group: Ints = (held.cumsum() - held) * groups // max(held.sum(), 1)
    return group[owners]


def _tally(owners: Codes, topics: Codes, n: int, width: int) -> Codes:
    """Each owner's tokens in each topic, in rows that start where lines of the cache do."""
    room = np.zeros(n * width + LANES, np.int32)
    table = room[-room.ctypes.data % (4 * LANES) // 4 :][: n * width]
    np.add.at(table, owners.astype(np.int64) * width + topics, np.int32(1))
    return table.reshape(n, width)


def _with_progress(sweeps: range) -> Iterable[int]:
    if sys.stderr is None or not sys.stderr.isatty():
        return sweeps
    from tqdm import tqdm

    bar: Iterable[int] = tqdm(sweeps, "Fitting topics", unit="sweep", delay=2, leave=False)
    return bar
