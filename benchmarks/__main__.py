"""Times each job beside its fastest peer: `python -m benchmarks [WORD ...] [--rows N]`."""

import argparse
import importlib
import pkgutil
from pathlib import Path

from benchmarks import harness
from benchmarks.harness import JOBS, best_seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="run only the jobs whose names hold all of these")
    parser.add_argument("--rows", type=int, help="the size of the time, history and tabular steps")
    asked = parser.parse_args()
    words, harness.asked_rows = asked.words, asked.rows
    for module in pkgutil.iter_modules([str(Path(__file__).parent / "jobs")]):
        importlib.import_module(f"benchmarks.jobs.{module.name}")

    print("| Job | Hitherto, ms | Fastest peer | Peer, ms | Ratio | Goal |")
    print("|---|--:|---|--:|--:|--:|")
    for name, (build, goal) in JOBS.items():
        if all(word.lower() in name.lower() for word in words):
            print(row(name, build, goal), flush=True)


def row(name, build, goal):
    try:
        race = build()
    except FileNotFoundError as error:
        return f"| {name} | skipped: {Path(error.filename).name} is absent | | | | {goal:.3g} |"
    if race.check:
        race.check(race.ours(), next(iter(race.peers.values()))())
    ours, *others = best_seconds([race.ours, *race.peers.values()], race.runs)
    theirs, peer = min(zip(others, race.peers, strict=True))
    label = "; ".join([name, *race.notes])
    verdict = "" if theirs / ours >= goal else " missed"
    return (
        f"| {label} | {ours * 1e3:.4g} | {peer} | {theirs * 1e3:.4g} "
        f"| {theirs / ours:.2f} | {goal:.3g}{verdict} |"
    )


if __name__ == "__main__":
    main()
