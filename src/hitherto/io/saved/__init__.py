"""Fitted plans as versioned, readable JSON. Nothing in a file is ever executed."""

from hitherto.io.saved.plans import decode_plan, encode_plan, write_plan

__all__ = ["decode_plan", "encode_plan", "write_plan"]
