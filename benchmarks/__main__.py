"""Times jobs beside their fastest peers, and compares their values.

With no words, it runs those of `goals.py`, and then measures peak memory.
"""

import argparse
import importlib
import pkgutil
import time
import traceback
from pathlib import Path

from benchmarks import goals, harness, memory
from benchmarks.harness import JOBS
from benchmarks.release import beside_release

COLUMNS = "| Job | Hitherto, ms | Fastest peer | Peer, ms | Ratio | {} |\n|---|--:|---|--:|--:|--:|"


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("words", nargs="*", help="run the jobs whose names hold all of these")
    parser.add_argument("--rows", type=int, help="the size of the tables of most jobs")
    parser.add_argument("--against", type=Path, help="a checkout of a release, to time jobs in too")
    asked = parser.parse_args()
    harness.asked_rows, start = asked.rows, time.monotonic()
    for module in pkgutil.iter_modules([str(Path(__file__).parent / "jobs")]):
        importlib.import_module(f"benchmarks.jobs.{module.name}")

    if asked.words:
        names = [name for name in JOBS if all(w.lower() in name.lower() for w in asked.words)]
        print_table(names, asked.against)
        return
    print("## Goals\n")
    print_table(map(first_job, goals.GOALS))
    print("\n## Kept\n")
    print_table(map(first_job, goals.KEPT), asked.against, has_goals=False)
    print("\n## Bounds\n")
    print_table(name for name in JOBS if name.startswith(tuple(goals.BOUNDS)))
    print("\n## Peak memory\n")
    memory.print_table(memory.MAIN_CASES)
    print(f"\nThis took {(time.monotonic() - start) / 60:.1f} minutes.")


def first_job(start):
    return next((name for name in JOBS if name.startswith(start)), start)


def print_table(names, release=None, has_goals=True):
    print(COLUMNS.format("Time over the release's" if release else "Goal"))
    for name in names:
        try:
            cells = measure(name, release, has_goals) if name in JOBS else [name, "no such job"]
        except FileNotFoundError as error:
            cells = [name, f"skipped: {Path(error.filename).name} is absent"]
        except ModuleNotFoundError as error:
            cells = [name, f"skipped: the peer {error.name} is absent"]
        except Exception as error:  # The other jobs still run.
            traceback.print_exc()
            cells = [name, f"FAILED: {type(error).__name__}"]
        print("|", " | ".join([*cells, *[""] * (6 - len(cells))]), "|", flush=True)


def measure(name, release, has_goals):
    build, goal = JOBS[name]
    race = build()
    ours, *others = race.best_seconds()
    cells = ["; ".join([name, *race.notes]), milliseconds(ours)]
    if not others:
        return [*cells, "", "", "", verdict(f"{milliseconds(race.limit)} ms", ours <= race.limit)]
    theirs, peer = min(zip(others, race.peers, strict=True))
    cells += [peer, milliseconds(theirs), f"{theirs / ours:.3g}"]
    if release:
        share = beside_release(release, name, race)
        return [*cells, verdict(f"{share:.2f}", share <= 1.1)]
    return [*cells, verdict(f"{goal:.3g}", theirs / ours >= goal) if goal and has_goals else ""]


def milliseconds(seconds):
    return f"{seconds * 1e3:,.0f}" if seconds >= 0.1 else f"{seconds * 1e3:.3g}"


def verdict(text, is_met):
    return text if is_met else f"{text} missed"


if __name__ == "__main__":
    main()
