"""Plain columns, blocks of them, their fields, and tables."""
