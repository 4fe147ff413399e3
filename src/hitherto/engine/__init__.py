"""Resolves steps into a graph, evaluates it and decides which rows are history."""
