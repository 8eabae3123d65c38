"""From a file or a frame to data: format → grid of cells → kinds → the columns that a job wants."""

from analytic.files.kinds import Column, Kind
from analytic.files.matrix import FileMatrix, read_matrix
from analytic.files.sample import FileSample, open_sample, open_samples, read_sample, read_samples
from analytic.files.table import Table, as_table, read_table

__all__ = [
    "Column",
    "FileMatrix",
    "FileSample",
    "Kind",
    "Table",
    "as_table",
    "open_sample",
    "open_samples",
    "read_matrix",
    "read_sample",
    "read_samples",
    "read_table",
]
