"""Steps, and how a plan resolves them into nodes."""
