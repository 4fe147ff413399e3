"""What the steps that read other rows give. Each function orders columns as its step does."""

from collections.abc import Callable

from hitherto.io.meaning.phrases import Described, Phrases, Runs
from hitherto.io.meaning.spans import as_known, length, stretch, window
from hitherto.time.windows import Point, Window

STATISTICS = {
    "count": "number of values",
    "sum": "sum",
    "mean": "mean",
    "min": "minimum",
    "max": "maximum",
    "var": "variance",
    "std": "standard deviation",
    "rms": "root mean square",
    "range": "range",
    "skew": "skewness",
    "kurt": "kurtosis",
    "slope": "slope",
    "first": "first value",
    "last": "last value",
    "median": "median",
    "iqr": "interquartile range",
    "mad": "median absolute deviation",
    "distinct": "number of distinct values",
    "mode": "commonest value",
    "entropy": "entropy",
    "crossings": "number of mean crossings",
    "longest_run": "longest run above the mean",
    "abs_change": "mean absolute change",
    "asymmetry": "skewness of the changes",
    "since_max": "age of the maximum",
    "since_min": "age of the minimum",
}
_SPECTRA = {
    "peak": "strongest frequency",
    "centroid": "mean frequency",
    "entropy": "spectral entropy",
    "power": "power",
}


def windows(of: Described) -> list[str]:
    return [window(reach) for reach in of.node.reaches if isinstance(reach, Window)]


def _statistics(of: Described) -> Phrases:
    def run(x: Phrases, is_rows: bool) -> Phrases:
        words = STATISTICS | {"count": "number"} if is_rows else STATISTICS
        stats = [
            f"percentile {name[1:]}" if name[1:2].isdigit() and name[0] == "q" else name
            for name in of.step.stats
        ]
        return Phrases(
            lambda x, stat, over: f"{stat} of {x} over {over}{of.scope}",
            x,
            [words.get(name, name) for name in stats],
            windows(of),
        )

    are_rows = _are_rows(of)
    if len(set(are_rows)) == 1:
        return run(of.x, are_rows[0])
    return Runs(list(map(run, of.inputs, are_rows)))


def _lag(of: Described) -> Phrases:
    def when(point: Point) -> str:
        words = f"{length(point.back)} earlier"
        if point.from_origin:
            words = f"{length(point.back)} before the origin" if point.back else "at the origin"
        elif not point.back:
            words = "at the same time"
        elif point.back.rows and of.node.source is not None:
            words = f"{length(point.back)} back{as_known(point.delay)}"
        return words + (f" (give or take {length(point.within)})" if point.within else "")

    lags = [when(reach) for reach in of.node.reaches if isinstance(reach, Point)]
    return Phrases(lambda x, lag: f"{x} {lag}{of.scope}", of.x, lags)


def _change(of: Described) -> Phrases:
    delay = of.node.reaches[0].delay
    spans = [stretch(span, delay, not delay.strict) for span in of.step.spans]
    return Phrases("change in {} over {}".format, of.x, spans)


def _ewm(of: Described) -> Phrases:
    over = windows(of)[0]
    return Phrases(
        lambda x, half: f"weighted mean of {x} over {over}, with a half-life of {half}{of.scope}",
        of.x,
        list(map(length, of.step.spans)),
    )


def _last(of: Described) -> Phrases:
    reach = of.node.reaches[0]
    when = as_known(reach.delay) if of.step.within is None else f" in {windows(of)[0]}"
    return Phrases(lambda x: f"latest value of {x}{when}{of.scope}", of.x)


def _since(of: Described) -> Phrases:
    end = of.scope + as_known(of.node.reaches[0].delay)
    if not of.inputs:
        return Phrases(str, [f"days since the previous row{end}"])
    return _timed(of, "days since the latest row of {}{}", "days since {} was last true{}", end)


def _until(of: Described) -> Phrases:
    return _timed(of, "days until the next row of {}{}", "days until {} is next true{}", of.scope)


def _timed(of: Described, of_rows: str, of_flag: str, end: str) -> Phrases:
    forms = (of_rows if is_rows else of_flag for is_rows in _are_rows(of))
    return Runs([Phrases(form.format, x, [end]) for form, x in zip(forms, of.inputs, strict=True)])


def _direction(of: Described) -> Phrases:
    """Its input is each column's slope and spread."""
    slopes = [phrase.removeprefix("(").removesuffix(")") for phrase in list(of.x)[::2]]
    return Phrases("direction of the {}".format, slopes)


def _correlation(of: Described) -> Phrases:
    x = of.x
    pairs = [
        f"{x[first]} with {x[second]}" + f" {lag:,} row{'s' * (lag > 1)} earlier" * (lag > 0)
        for first, second, lag in of.step._pairs(len(x))
    ]
    return Phrases(
        lambda pair, over: f"correlation of {pair} over {over}{of.scope}", pairs, windows(of)
    )


def _spectrum(of: Described) -> Phrases:
    step, over = of.step, windows(of)[0]
    own = of.node.bound.fields[: len(of.node.fields) // max(len(of.x), 1)]
    # A note says where an amplitude or a band lies.
    amplitudes = len(own) - len(step.bands) - sum(word in _SPECTRA for word in step.give)
    words = [w for give in step.give for w in ([give] if give in _SPECTRA else [""] * amplitudes)]
    whats = [
        _SPECTRA.get(word) or f"amplitude {field.note}"
        for word, field in zip(words, own, strict=False)
    ]
    whats += [f"power from {field.note}" for field in own[len(words) :]]
    return Phrases(lambda x, what: f"{what} of {x} over {over}{of.scope}", of.x, whats)


def _rocket(of: Described) -> Phrases:
    end = f"of {of.x.summary} over {windows(of)[0]}{of.scope}"
    numbers = list(map(str, range(len(of.node.fields))))
    say = "random shape feature {} {}".format
    return Phrases(say, numbers, [end], summary=f"random shape features {end}")


def _patterns(of: Described) -> Phrases:
    over, start = windows(of)[0], "how often " * (of.step.give == "count")
    patterns = [field.note.rpartition("; support")[0] for field in of.node.bound.fields]
    return Phrases(
        lambda pattern: f"{start}{pattern}, in {over}",
        patterns,
        summary=f"frequent patterns of {of.x.summary} in {over}",
    )


def _are_rows(of: Described) -> list[bool]:
    """Whether each input is a source's rows, and no column."""
    return [child.alias is not None and not child.inputs for child in of.node.inputs]


PHRASERS: dict[str, Callable[[Described], Phrases]] = {
    "Ahead": _statistics,
    "Change": _change,
    "Correlation": _correlation,
    "Direction": _direction,
    "Ewm": _ewm,
    "Lag": _lag,
    "Last": _last,
    "Patterns": _patterns,
    "Rocket": _rocket,
    "Rolling": _statistics,
    "Since": _since,
    "Spectrum": _spectrum,
    "StepsAhead": lambda _: Phrases(str, ["steps from the forecast's origin"]),
    "Until": _until,
}
