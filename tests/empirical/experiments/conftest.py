import struct

import numpy as np
import pytest


@pytest.fixture(scope="session", autouse=True)
def needs_torch():
    pytest.importorskip("torch")


@pytest.fixture(scope="session")
def blobs():
    """Bright spots on black, of shape (n, 8, 8) in bytes."""
    rng = np.random.default_rng(0)
    y, x = np.mgrid[:8, :8]
    row, column = rng.uniform(2, 5, (2, 1000, 1, 1))
    spots = np.exp(-((y - row) ** 2 + (x - column) ** 2) / rng.uniform(2, 6, (1000, 1, 1)))
    return np.round(255 * spots).astype(np.uint8)


@pytest.fixture(scope="session")
def tinted(blobs):
    """The same spots in strong colours, of shape (n, 8, 8, 3)."""
    colours = np.eye(3)[np.random.default_rng(1).integers(3, size=len(blobs))]
    return (blobs[..., None] * colours[:, None, None]).astype(np.uint8)


@pytest.fixture(scope="session")
def idx_file(blobs, tmp_path_factory):
    path = tmp_path_factory.mktemp("idx") / "blobs-idx3-ubyte"
    path.write_bytes(struct.pack(">2xBB3I", 8, 3, *blobs.shape) + blobs.tobytes())
    return path
