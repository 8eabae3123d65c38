"""Linear generators ΘZ under the sliced distance."""
