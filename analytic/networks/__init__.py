"""Generators that are networks: the floor for a bounded slope, and what k ReLU units attain."""
