"""Frames, data files, plan files and saved plans, in and out."""
