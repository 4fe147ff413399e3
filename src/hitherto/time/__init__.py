"""Spans, the grid, delays, timelines, queries and windows."""
