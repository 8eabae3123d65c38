"""From a file to samples: format loader → table of columns → column choice → numbers."""

from analytic.files.matrix import FileMatrix, read_matrix
from analytic.files.sample import FileSample, read_sample, read_samples
from analytic.files.streamed import open_sample, open_samples

__all__ = [
    "FileMatrix",
    "FileSample",
    "open_sample",
    "open_samples",
    "read_matrix",
    "read_sample",
    "read_samples",
]
