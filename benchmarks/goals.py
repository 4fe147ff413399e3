"""The jobs that `python -m benchmarks` runs when it is given no words.

Each entry is the start of a job's name, and stands for the first job that has it.
"""

# Each has a least ratio to its fastest peer, or a longest time.
GOALS = [
    "Windows at cutoffs",
    "Point-in-time join",
    "Filtered windows at cutoffs",
    "By hand: where=, beside a column",
    "By hand: where=, beside a log",
    "By hand: Columns",
    "Suggesting over sources: dnf",
    "Suggesting over sources: top3",
    "Suggesting over sources: position",
    "Direct forecast",
    "Recursive forecast",
    "Rolling correlation",
    "Rocket",
    "Text: embeddings",
    "Row windows, sorted by time",
    "Row windows, shuffled",
    "One live row; each call at a time of its own",
    "Durable observe",
    "Start: the README's example, first run",
]

# Their ratios move too much from machine to machine to be goals. Each is to take at most a tenth
# longer than in the last release, which `--against` checks.
KEPT = [
    "Row windows, sorted by entity",
    "Clock windows",
    "Rolling median of 100 rows",
    "One-hot, 1.5M rows of 25 levels",
    "Calendar waves and one-hots, 3M times",
    "Spectrum, every row: 600,000 samples, window 100",
    "Spectrum, half overlap: 12,000,000 samples, window 100",
    "Patterns: 800,000 rows",
    "Text: TF-IDF with stems, 25 MB",
    "Text: 10 topics of the news",
]

# These stand for every job that has them.
BOUNDS = ["Read CSV", "A call on 1,000 rows", "Ten times", "Start: import", "Start: hitherto"]
