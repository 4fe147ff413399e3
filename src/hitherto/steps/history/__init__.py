"""Steps that read earlier rows."""
