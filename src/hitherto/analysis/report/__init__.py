"""Reports: pages of plots that work offline.

`page`, `tables`, `style`, `comparison` and `errors` take plain values, and serve any kind of
report. `evaluation` fills a page from the other modules, which read a backtest's `Results`.
"""
