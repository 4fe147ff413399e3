"""How often a step's training rows are sampled."""

from hitherto.graph.binding import Part, Training
from hitherto.time.sampling import Sampling, Sizes, gap_sizes, sampling_of


def learn_sampling(training: Training) -> Sampling | None:
    return sampling_of(training.map(_tally))


def _tally(part: Part) -> Sizes:
    assert part.queries is not None
    return gap_sizes(part.queries.timeline)
