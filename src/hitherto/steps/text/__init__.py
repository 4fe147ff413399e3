"""Steps that read one row's text."""
