"""From a file to a sample: format loader → table of columns → column choice → numbers."""

from analytic.files.sample import FileSample, read_sample, read_samples

__all__ = ["FileSample", "read_sample", "read_samples"]
