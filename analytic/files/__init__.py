"""From a file to samples: format loader → table of columns → column choice → numbers."""

from analytic.files.matrix import FileMatrix, read_matrix
from analytic.files.sample import FileSample, read_sample, read_samples

__all__ = ["FileMatrix", "FileSample", "read_matrix", "read_sample", "read_samples"]
