import numpy as np
import pytest
from scipy.spatial.distance import pdist

import analytic.mixtures
from analytic.mixtures import cross, grid, read_centres, ring, sample_mixture


def test_every_export_exists():
    assert all(getattr(analytic.mixtures, name) for name in analytic.mixtures.__all__)


def test_a_ring_of_eight_has_eight_distinct_centres():
    assert ring(8, 2).shape == (8, 2)
    assert pdist(ring(8, 2)).min() == pytest.approx(4 * np.sin(np.pi / 8))


def test_grid_and_cross():
    assert grid(2, 3).tolist() == [[-1.5, -1.5], [-1.5, 1.5], [1.5, -1.5], [1.5, 1.5]]
    assert cross(2).tolist() == [[0, 0], [2, 0], [-2, 0], [0, 2], [0, -2]]


def test_samples_follow_the_weights_and_the_width():
    draws = sample_mixture([[0, 0], [10, 0], [0, 10]], 0.5, 40_000, rng=0, weights=[1, 3, 0])
    far = draws[:, 0] > 5
    assert far.mean() == pytest.approx(0.75, abs=0.01)
    assert draws[far].std(axis=0) == pytest.approx([0.5, 0.5], abs=0.01)
    assert draws[:, 1].max() < 5
    assert (sample_mixture(cross(), 1, 9, rng=4) == sample_mixture(cross(), 1, 9, rng=4)).all()


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("cross", cross()),
        ("Cross:2", cross(2)),
        ("ring:8", ring(8)),
        ("ring(8, 2.5)", ring(8, 2.5)),
        ("grid:3,2", grid(3, 2)),
        ("0,0; -1,2e1;", [[0, 0], [-1, 20]]),
        ("0 0; 1 2", [[0, 0], [1, 2]]),
        ("[[0, 0], [1, 2]]", [[0, 0], [1, 2]]),
        ("(0, 0) (1, 2)", [[0, 0], [1, 2]]),
        ("0,8,9", [[0], [8], [9]]),
        ("0;8", [[0], [8]]),
    ],
)
def test_centres_from_text(source, expected):
    np.testing.assert_array_equal(read_centres(source)[0], expected)


def test_centres_from_a_file(tmp_path):
    (path := tmp_path / "modes.csv").write_text("x,y,size\n0,0.5,7\n,,\n4,1.5,9\n")
    centres, _ = read_centres(str(path), dimension=3, columns=["x,y"])
    assert centres.tolist() == [[0, 0.5, 0], [4, 1.5, 0]]


@pytest.mark.parametrize("name", ["weight", "Mixing weights", "w", "sigma_x", "radius"])
def test_weights_and_widths_are_not_coordinates(tmp_path, name):
    (path := tmp_path / "modes.csv").write_text(f"x,y,{name}\n0,0.5,0.5\n4,1.5,0.5\n")
    centres, notes = read_centres(str(path))
    assert centres.tolist() == [[0, 0.5], [4, 1.5]]
    assert "columns 'x', 'y'; the theorems need modes of equal weights and widths" in notes[-1]
    path.write_text(f"x,y,{name}\n0,0.5,0.9\n4,1.5,0.1\n")
    with pytest.raises(ValueError, match=f"'{name}'.*equal weights and widths.*'x', 'y'"):
        read_centres(str(path))
    assert read_centres(str(path), columns=["1-3"])[0].shape == (2, 3)


def test_an_empty_column_of_weights_is_left_out(tmp_path):
    (path := tmp_path / "modes.csv").write_text("x,y,weight\n0,0.5,\n4,1.5,\n")
    assert read_centres(str(path))[0].tolist() == [[0, 0.5], [4, 1.5]]


def test_w_may_be_a_fourth_coordinate(tmp_path):
    (path := tmp_path / "modes.csv").write_text("x,y,z,w\n0,0.5,3,2.5\n4,1.5,1,0.5\n")
    assert read_centres(str(path))[0].shape == (2, 4)


def test_a_file_never_loses_a_mode_to_a_missing_cell(tmp_path):
    (path := tmp_path / "modes.csv").write_text("x,y\n0,0.5\n4,\n2,3.5\n")
    with pytest.raises(ValueError, match="row 2"):
        read_centres(str(path))


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("ring", "needs a size"),
        ("ring:2.5", "cannot read the layout"),
        ("ring:8,1,1", "cannot read the layout"),
        ("grid:100000", "limit"),
        ("ring:8,-1", "radius must be positive"),
        ("0,0; 1", "differ in length"),
        ("1..2", "cannot read"),
        ("modes.csv", "no file named"),
    ],
)
def test_refusals(source, message):
    with pytest.raises(ValueError, match=message):
        read_centres(source)
