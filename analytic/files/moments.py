"""A mean and a covariance, as the tools for FID save them in an .npz."""

import os
from zipfile import ZipFile, is_zipfile

from analytic.arrays import Numbers
from analytic.files.arrays import load_npy
from analytic.files.matrix import read_matrix
from analytic.files.request import naming_source, reporting_damage

_MEMBERS = "mu.npy", "sigma.npy"
_MOST_BYTES = 2**32


def read_samples_or_moments(source: str | os.PathLike[str]) -> Numbers | tuple[Numbers, Numbers]:
    """The pair (mu, sigma) if the file holds them, and else its samples as (n, d)."""
    return read_moments(source) or read_matrix(source).values


def read_moments(source: str | os.PathLike[str]) -> tuple[Numbers, Numbers] | None:
    if not (os.path.isfile(source) and is_zipfile(source)):
        return None
    with naming_source(os.fspath(source)):
        with reporting_damage(".npz file"), ZipFile(source) as archive:
            if not {*_MEMBERS} <= {*archive.namelist()}:
                return None
            fits = all(archive.getinfo(name).file_size <= _MOST_BYTES for name in _MEMBERS)
            members = [archive.read(name) for name in _MEMBERS if fits]
        if not fits:
            raise ValueError(f"mu or sigma unpacks to over {_MOST_BYTES >> 30} GiB")
        mu, sigma = map(load_npy, members)
        if mu.ndim != 1 or sigma.shape != 2 * mu.shape:
            raise ValueError(
                f"mu has shape {mu.shape} and sigma {sigma.shape}, not (d,) and (d, d)"
            )
    return mu, sigma
