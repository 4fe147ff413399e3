"""The shapes in a window, by MiniRocket's filters."""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from hitherto.columns.blocks import Block
from hitherto.columns.columns import Column, as_numbers
from hitherto.columns.fields import Field
from hitherto.errors import ColumnError, PlanError
from hitherto.graph.binding import Bound, Context, Historic, State, Training
from hitherto.graph.step import Input, Inputs, Step
from hitherto.kernels import convolutions
from hitherto.kernels.arrays import Floats, Ints
from hitherto.kernels.convolutions import TAPS
from hitherto.kernels.simd import WIDTH, aligned_rows
from hitherto.steps.arguments import check_whole
from hitherto.steps.history.filters import Filter, learn_filters, sample_windows, usable_windows
from hitherto.steps.history.options import refuse_rereading
from hitherto.time.queries import Queries
from hitherto.time.spans import parse_window

MAX_FEATURES = 100_000
MAX_ROWS = 1_000_000
# Each thread takes this many windows at a time.
_PART_ROWS = 32 * WIDTH


class Rocket(Step):
    """Describes the shape of each window with many random features, for a linear classifier.

    >>> import numpy as np, polars as pl, hitherto as ht
    >>> waves = pl.DataFrame({"x": np.sin(np.arange(100)), "y": np.cos(np.arange(100) / 5)})
    >>> features = ht.Plan([ht.Rocket(["x", "y"], 32, features=84)]).fit_transform(waves)
    >>> features.shape, features.columns[0]
    ((100, 84), 'x_y_rocket_0_32')

    This is MiniRocket (Dempster, Schmidt and Webb, 2021). The window is convolved with 84 fixed
    filters of nine taps, each at several dilations and summed over a random few of the inputs.
    A feature is the share of one filter's responses that exceed a bias. `fit` takes each bias from
    a quantile of the responses to a training window. Scale the features, and fit a ridge model.

    All are missing if the window holds a missing or infinite value, or fewer than nine rows. Inputs
    are added as they are, so put those of different units through `Scale`.

    The cost is the window's length times `features` for each row, so ask for few rows:
    `table(df, max_overlap=0.5)`, or `table(df, rows="last")` with `over="all"`.

    Args:
        xs: A numeric column or step, or a list of them: the channels of one signal.
        over: The window: 9 to 1,000,000 rows, a clock time, or `"all"` for the whole recording so
            far. Rows are taken as evenly spaced.
        features: The number of columns. The paper uses 10,000.
        seed: Picks the inputs and the training window of each filter.
        by: As for `Rolling`, and so is `where`.
    """

    def __init__(
        self,
        xs: Inputs,
        over: int | str,
        features: int = 2000,
        seed: int = 0,
        *,
        by: Inputs | None = None,
        where: Input | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__(xs, over=over, by=by, where=where, name=name)
        if (span := parse_window(over)) is not None and span.rows:
            check_whole(over, "over", TAPS, MAX_ROWS)
        self.over = over
        self.features = check_whole(features, "features", 1, MAX_FEATURES)
        self.seed = check_whole(seed, "seed", 0, 2**32 - 1)

    def learn(self, context: Context, training: Training) -> State:
        context.numbers()
        window = context.windows[0]
        if not (examples := sample_windows(training, window, self.seed)):
            raise ColumnError(
                f"No training window holds {max(window.rows, TAPS)} rows with no value missing, "
                "so there is nothing to learn from. Give longer recordings, or fill the gaps, as "
                "in Fill('x', how='last')."
            )
        return learn_filters(examples, self.features, self.seed)

    def bind(self, context: Context, state: State) -> Bound:
        window, names = context.windows[0], [field.name for field in context.numbers()]
        bank, dilation = _as_arrays(state, len(names)), state[-1]["dilation"]
        width = len(bank[2])

        def compute(queries: Queries, columns: list[Column]) -> list[Block]:
            signals = list(map(as_numbers, columns))
            starts, ends = window.bounds(queries)
            if window.over is None:
                refuse_rereading(starts, ends, MAX_ROWS)
            first, stop = (starts.min(), ends.max()) if queries.n else (0, 0)
            stacked = np.stack([signal[first:stop] for signal in signals])
            starts, ends = starts - first, ends - first
            usable = usable_windows(list(stacked), starts, ends, window.rows)

            def write(part: Queries, out: Floats) -> None:
                own = np.arange(part.start, part.start + part.n)
                out[:, own[~usable[own]]] = np.nan
                if len(rows := own[usable[own]]):
                    # Windows side by side all take as long as the longest.
                    lengths = ends[rows] - starts[rows]
                    rows = rows[lengths.argsort(kind="stable")]
                    heights = convolutions.scratch_heights(len(names), lengths.max(), dilation)
                    samples, sums, responses, sizes = aligned_rows(*heights)
                    windows = (stacked, starts[rows], ends[rows], rows)
                    convolutions.shares(*windows, *bank, samples, sums, responses, sizes, out)

            size = min(_PART_ROWS, WIDTH * (queries.n // (8 * WIDTH) + 1))
            return [queries.fill(width, write, size)]

        stem = "_".join(names) if len(names) <= 3 else f"{names[0]}_to_{names[-1]}"
        labels = (f"{stem}_rocket_{k}_{self.over}{context.suffix}" for k in range(width))
        return Historic(list(map(Field, labels)), compute)


def _as_arrays(filters: Sequence[Filter], inputs: int) -> tuple[Ints, Ints, Floats]:
    """The table of filters, then all their channels and all their biases."""
    table = np.column_stack(
        [
            [[each["dilation"], each["padded"], *each["taps"]] for each in filters],
            list(accumulate(len(each["channels"]) for each in filters)),
            list(accumulate(len(each["biases"]) for each in filters)),
        ]
    ).astype(np.int64)
    channels = np.array([k for each in filters for k in each["channels"]], np.int64)
    biases = np.array([bias for each in filters for bias in each["biases"]], np.float64)
    # They may come from a file, and the kernel checks no index.
    dilations, taps = table[:, convolutions.DILATION], table[:, 2:-2]
    if not (
        taps.shape[1] == 3
        and np.isin(taps, range(TAPS)).all()
        and np.isin(channels, range(inputs)).all()
        and (np.diff(dilations, prepend=1, append=MAX_ROWS) >= 0).all()
    ):
        raise PlanError("Its saved filters are damaged. Fit the plan again.")
    return table, channels, biases
