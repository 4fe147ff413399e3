"""Steps that read the clock and the calendar."""
