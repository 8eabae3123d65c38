import matplotlib
import numpy as np
import pytest
from matplotlib import pyplot
from scipy import stats

from analytic import solve1d

matplotlib.use("agg")


def drawn(figure, label):
    (line,) = [line for axes in figure.axes for line in axes.lines if line.get_label() == label]
    return line.get_xydata()


@pytest.mark.parametrize("q", [1, 2])
def test_what_is_drawn(rng, q):
    rain = rng.gamma(2, size=3000) * (np.arange(3000) % 5 < 2)
    fit = solve1d(rain, "relu", q)
    figure = fit.plot()
    pyplot.close(figure)
    assert drawn(figure, "data: atom") == pytest.approx(np.array([[0, 0.6]]))
    assert drawn(figure, "fit: atom") == pytest.approx(np.array([[fit.theta1, 0.5]]))
    assert np.trapezoid(*drawn(figure, "fit").T[::-1]) == pytest.approx(0.5, abs=0.005)
    assert set(drawn(figure, "quantiles")[:, 1]) <= set(rain)
    for label, sign in ("Case I", 1), ("Case II", -1):
        least = solve1d(rain, "relu", q, sign=sign).cost
        assert drawn(figure, label)[:, 1].min() == pytest.approx(least, rel=0.01)


@pytest.mark.parametrize("data", [[4, 4], 1e15 + np.arange(5), stats.poisson(3), stats.t(3)])
def test_awkward_data_is_drawn_to_a_file(tmp_path, data):
    solve1d(data, "hardtanh").plot(tmp_path / "fit.png")
    assert (tmp_path / "fit.png").read_bytes().startswith(b"\x89PNG")


def test_a_name_is_not_read_as_markup(tmp_path):
    def h(z):
        return z

    h.__name__ = r"$\nonsense{$"
    assert h.__name__ in solve1d([1, 2], h).plot(tmp_path / "fit.svg").get_suptitle()


def test_only_an_image_is_overwritten(tmp_path):
    with pytest.raises(ValueError, match=r"\.png"):
        solve1d([1, 2]).plot(tmp_path / "data.csv")
