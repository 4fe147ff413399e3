"""Plain columns, spans, timelines and the contract that every step keeps."""
