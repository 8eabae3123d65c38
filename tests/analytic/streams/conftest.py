import numpy as np
import pytest

from analytic.streams import outliner, stream, windows


@pytest.fixture
def small_limits(monkeypatch):
    """Tens of thousands of values take the routes of hundreds of millions."""
    monkeypatch.setattr(stream, "STREAMED_ABOVE", 5000)
    monkeypatch.setattr(stream, "BLOCK", 2**13)
    monkeypatch.setattr(outliner, "NEW_GROUPS", 2**14)
    monkeypatch.setattr(windows, "WINDOW", 2**14)


@pytest.fixture
def passes(monkeypatch):
    """The streams that were read, once for each pass."""
    made, fold = [], stream.Stream.fold
    monkeypatch.setattr(stream.Stream, "fold", lambda s, *work: made.append(s) or fold(s, *work))
    return made


@pytest.fixture
def mapped(tmp_path):
    def save_and_map(array, mode="r"):
        np.save(path := tmp_path / f"{len([*tmp_path.iterdir()])}.npy", array)
        return np.load(path, mmap_mode=mode)

    return save_and_map


@pytest.fixture
def assert_same():
    """To 1e-8 standard deviations for q = 2. For q = 1, the cost to rounding, with its proof."""

    def check(found, expected, spread):
        assert (found.n, found.case, found.unique) == (expected.n, expected.case, expected.unique)
        assert found.cost == pytest.approx(
            expected.cost, abs=1e-8 * spread**2 if found.q == 2 else 1e-11 * spread
        )
        # For q = 1 the share is that of θ1 as rounded, which beside a huge offset is coarse.
        rounding = 2 * np.spacing(abs(expected.theta1))
        share = pytest.approx(expected.variance_explained, abs=1e-7 + rounding / spread)
        assert found.variance_explained == share
        if found.q == 1:
            assert np.abs(found.residuals).max() <= 1e-11 + np.abs(expected.residuals).max()
        if found.q == 2 or found.unique:
            assert found.theta1 == pytest.approx(expected.theta1, abs=1e-8 * spread + rounding)
            assert found.theta2 == pytest.approx(expected.theta2, abs=1e-8 * spread)

    return check
