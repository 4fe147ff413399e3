"""What the calendar's steps give. Each function orders columns as its step does."""

from collections.abc import Callable, Sequence
from typing import Any

from hitherto.io.meaning.phrases import Described, Phrases, Words, summary_of

_PARTS = {
    "second": "second of the minute",
    "minute": "minute of the hour",
    "hour": "hour of the day",
    "weekday": "day of the week",
    "day": "day of the month",
    "dayofyear": "day of the year",
    "week": "week of the year",
}
_GIVES = {
    "flag": "is {a}",
    "count": "number of days that are {a}",
    "name": "name of the {word}",
    "until": "days until the next {word}",
    "since": "days since the latest {word}",
    "workday": "is a working day",
}


def _parts(calendar: Any, of: Described) -> list[str]:
    fiscal = ("year", "quarter") if calendar.year_starts > 1 else ()
    end = f" in steps of {calendar.every}" * (calendar.every > 1) + _column(calendar, of)
    return ["fiscal " * (word in fiscal) + _PARTS.get(word, word) + end for word in calendar.words]


def _column(step: Any, of: Described) -> str:
    """Said only if it is not the plan's time."""
    return "" if step.of is None else f" of {of.inputs[0].summary}"


def _waves(cycles: Words, harmonics: int) -> Phrases:
    return Phrases(
        lambda cycle, harmonic, wave: f"{wave} of {cycle}{harmonic}",
        cycles,
        ["", *(f", harmonic {k}" for k in range(2, harmonics + 1))],
        ["sine", "cosine"],
        summary=f"sine and cosine of {summary_of(cycles)}",
    )


def _cyclic(of: Described) -> Phrases:
    step = of.step
    return _waves(of.x if step.calendar is None else _parts(step.calendar, of), step.harmonics)


def _seasonal(of: Described) -> Phrases:
    cycles = [f"a cycle of {period}{_column(of.step, of)}" for period in of.step.periods]
    return _waves(cycles, of.step.harmonics)


def _trend(of: Described) -> Phrases:
    end = " in time" if of.step.of is None else f" in {of.x.summary}"
    kinds = ["linear", "quadratic", "cubic", *(f"degree-{k}" for k in range(4, of.step.degree + 1))]
    return Phrases(lambda kind: f"{kind} trend{end}", kinds[: of.step.degree])


def _special_days(of: Described, article: str, word: str, titles: Sequence[str]) -> Phrases:
    phrases: list[str] = []
    for give in of.step.gives:
        if give == "each":
            phrases += [f"is {title}" for title in titles]
        else:
            phrases.append(_GIVES[give].format(a=f"{article} {word}", word=word))
    start = "" if of.step.of is None else f"{of.inputs[0].summary}: "
    return Phrases(lambda phrase: start + phrase, phrases)


def _holidays(of: Described) -> Phrases:
    columns = iter(of.inputs[1:])
    place = [
        each if isinstance(each, str) else f"the row's {next(columns).summary}"
        for each in of.step.place
        if each is not None
    ]
    return _special_days(of, "a", f"holiday in {', '.join(reversed(place))}", of.node.state)


PHRASERS: dict[str, Callable[[Described], Phrases]] = {
    "Calendar": lambda of: Phrases(str, _parts(of.step, of)),
    "Cyclic": _cyclic,
    "Events": lambda of: _special_days(of, "a", "listed event", of.step.titles),
    "Holidays": _holidays,
    "Seasonal": _seasonal,
    "Trend": _trend,
}
