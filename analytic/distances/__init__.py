"""Wasserstein distances: on the line, and sliced."""
