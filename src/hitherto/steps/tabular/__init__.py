"""Steps that read one row's numbers and categories."""
