"""The lengths after which the target repeats itself."""

from dataclasses import dataclass

import numpy as np

from hitherto.analysis.suggest.clock import MONTH, spell_nanos
from hitherto.analysis.suggest.setting import Setting
from hitherto.kernels.arrays import Floats
from hitherto.time.spans import DAY, HOUR, SECOND, Span
from hitherto.time.workdays import workday_numbers

YEAR = Span(months=12).usual_nanos
_CALENDAR = (HOUR, DAY, 7 * DAY, MONTH, YEAR)
_MOST_STEPS = 1 << 17
_PADDING = 8


@dataclass(frozen=True)
class Cycles:
    """Lengths in steps of the pace."""

    # Peaks of the periodogram, strongest first, without their harmonics.
    periods: list[float]
    # Peaks of the autocorrelation, highest first.
    echoes: list[int]


def spell_period(steps: float, step: int) -> str:
    """A period as clock time, given the step in nanoseconds."""
    nanos = steps * step
    for length in _CALENDAR:
        if abs(nanos / length - 1) < 1e-9:
            return {MONTH: "1mo", YEAR: "1y"}.get(length) or spell_nanos(length)
    # Finely enough to stay in phase for a thousand cycles.
    unit = next((unit for unit in (HOUR, HOUR // 60, SECOND) if nanos > 1e4 * unit), 10**6)
    return spell_nanos(round(nanos / unit) * unit)


def find_cycles(setting: Setting) -> Cycles:
    series = _on_grid(setting)
    if series is None:
        return Cycles([], [])
    size = 1 << (_PADDING * len(series)).bit_length()
    power = np.abs(np.fft.rfft(series * np.hanning(len(series)), size)) ** 2
    nanos = setting.pace.nanos
    usual = [length / nanos for length in _CALENDAR if 0 < 2 * nanos <= length]
    return Cycles(_periods(power, len(series), usual), _echoes(series))


def _on_grid(setting: Setting) -> Floats | None:
    """The entities' standardised targets, averaged at each step, less a straight trend."""
    timeline, pace, target = setting.timeline, setting.pace, setting.target
    if not setting.is_timed or len(target.classes) > 2:
        return None
    positions = np.arange(timeline.offsets[-1])
    entities, values = timeline.groups_at(positions), target.values[timeline.rows_at(positions)]
    if timeline.time is None or (timeline.time.unit and not pace.nanos):
        places = positions - timeline.offsets[entities]
    elif pace.in_workdays:
        places = workday_numbers(timeline.time.local() // timeline.time.per_day, None) - 1
    else:
        ticks = timeline.time.local()
        step = pace.nanos / timeline.time.unit if pace.nanos else 1
        places = np.rint((ticks - ticks.min()) / step).astype(np.int64)
    kept = ~np.isnan(values) & (places > places.max() - _MOST_STEPS)
    if not kept.any():
        return None
    entities, values, places = entities[kept], values[kept], places[kept] - places[kept].min()
    sizes = np.bincount(entities).clip(1)
    values = values - (np.bincount(entities, values) / sizes)[entities]
    spreads = np.sqrt(np.bincount(entities, values**2) / sizes)
    counts = np.bincount(places)
    filled = np.flatnonzero(counts)
    if len(filled) < max(24, len(counts) / 10):
        return None
    sums = np.bincount(places, values / np.where(spreads, spreads, 1)[entities])
    means = sums[filled] / counts[filled]
    series = np.zeros(len(counts))
    series[filled] = means - np.polyval(np.polyfit(filled, means, 1), filled)
    return series


def _periods(power: Floats, n: int, usual: list[float]) -> list[float]:
    """Peaks that stand far above the frequencies around them. `usual` periods are preferred."""
    size = 2 * (len(power) - 1)
    per_bin = size / n
    peaks = np.flatnonzero((power[1:-1] > power[:-2]) & (power[1:-1] >= power[2:])) + 1
    peaks = peaks[peaks >= 2.5 * per_bin]
    found: list[float] = []
    for peak in peaks[np.argsort(-power[peaks])[:30]].tolist():
        reach = int(max(peak / 2, min(12 * per_bin, peak)))
        around = np.median(power[peak - reach : peak + max(reach, int(12 * per_bin))])
        if power[peak] < max(30 * around, 0.01 * power[peaks].max()):
            continue
        low, top, high = np.log(power[peak - 1 : peak + 2] + 1e-300)
        period = size / (peak + (high - low) / (4 * top - 2 * low - 2 * high))
        if abs(n / period - n / round(period)) < 0.05:
            period = round(period)
        period = next((own for own in usual if _is_harmonic(period, own, n)), float(period))
        # A cycle whose strength varies has lesser peaks to either side.
        if all(abs(n / period - n / own) > max(2, 0.02 * n / own) for own in found):
            found.append(period)
    others = [period for period in found if period not in usual]
    harmonics = [p for p in others if any(_is_harmonic(p, own, n) for own in others if own > p)]
    return [period for period in found if period not in harmonics][:4]


def _is_harmonic(period: float, base: float, n: int) -> bool:
    """The base itself counts. High multiples do only if the series is long enough to be sure."""
    multiple, cycles = round(base / period), n / base
    slack = max(0.5, 0.005 * min(multiple, 4) * cycles) if multiple <= 12 else 0.5
    is_near = abs(n / period - multiple * cycles) < slack
    return is_near and cycles >= 1.5 and 1 <= multiple <= min(max(cycles, 4), 48)


def _echoes(series: Floats) -> list[int]:
    """Lags at which the series' steps agree with their own past, beyond chance."""
    steps = np.diff(series)
    agreement = np.fft.irfft(np.abs(np.fft.rfft(steps, 2 * len(steps))) ** 2)[: len(steps) // 3]
    if not agreement[0] > 0:
        return []
    agreement /= agreement[0]
    middle = agreement[2:-1]
    is_peak = (middle > agreement[1:-2]) & (middle >= agreement[3:])
    lags = np.flatnonzero(is_peak & (middle > max(0.1, 5 / np.sqrt(len(steps))))) + 2
    return [int(lag) for lag in lags[np.argsort(-agreement[lags])[:3]]]
