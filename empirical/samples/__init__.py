"""Write any saved generator's samples to a file, a few at a time."""

from empirical.samples.writing import Written, write_samples

__all__ = ["Written", "write_samples"]
