"""The solver for q = 1."""
