import numpy as np
import pandas as pd
import polars as pl
import pytest

from analytic import lipschitz_floor, solve1d, solve_sliced
from analytic.mixtures import certified_probability

COUNTS = [3, 0, 1, 1, 12, 100]


@pytest.mark.parametrize("q", [1, 2])
@pytest.mark.parametrize(
    "data",
    [
        tuple(COUNTS),
        *(np.array(COUNTS, dtype) for dtype in ["i1", "u1", "f2", "f4", ">f8", np.longdouble]),
        np.array([COUNTS]),
        np.array([COUNTS]).T,
        np.ma.array(COUNTS),
        pd.Series(COUNTS, index=range(6, 0, -1), dtype="Int64"),
        pd.DataFrame({"filled": COUNTS}),
    ],
    ids=lambda data: type(data).__name__,
)
def test_containers_and_number_formats_agree(data, q):
    assert solve1d(data, "relu", q) == solve1d([float(x) for x in COUNTS], "relu", q)


def test_a_frame_with_nullable_columns():
    frame = pd.DataFrame({"a": pd.array(COUNTS, dtype="Int64"), "b": np.sqrt(COUNTS)})
    assert solve1d(frame, axis=0) == solve1d(np.c_[COUNTS, np.sqrt(COUNTS)], axis=0)


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_tensors(device):
    torch = pytest.importorskip("torch")
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("needs a GPU")
    for dtype in torch.float64, torch.float32, torch.bfloat16:
        data = torch.tensor(COUNTS, dtype=dtype, device=device, requires_grad=True)
        assert solve1d(data, "relu", weights=data + 1) == solve1d(
            COUNTS, "relu", weights=np.add(COUNTS, 1)
        )


@pytest.mark.parametrize("q", [1, 2])
@pytest.mark.parametrize("weights", [None, [1, 2, 1, 1, 2, 1]])
def test_integers_too_large_for_floats_keep_their_differences(q, weights):
    moved = solve1d(np.array(COUNTS) + 2**62, "relu", q, weights=weights)
    assert moved.theta2 == pytest.approx(solve1d(COUNTS, "relu", q, weights=weights).theta2)


@pytest.mark.parametrize("q", [1, 2])
def test_inputs_are_left_alone(q):
    data, weights = 1e6 + np.array(COUNTS, float), np.arange(6.0)
    solve1d(data, q=q)
    solve1d(data, q=q, weights=weights)
    assert (data - 1e6).tolist() == COUNTS
    assert weights.tolist() == list(range(6))


@pytest.mark.parametrize("scale", [1e-320, 1e307])
def test_weights_of_any_size(scale):
    assert solve1d(COUNTS, weights=[scale] * 6).theta2 == pytest.approx(solve1d(COUNTS).theta2)


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ([1, np.nan, 2], {}, r"NaN in row 2 \(index 1\)"),
        ([1, 2, -np.inf], {"q": 1}, "infinity in row 3"),
        ([1, np.nan], {"weights": [1, 0]}, "NaN in row 2"),
        ([1, 1e200], {}, "beyond the limit"),
        ([[1, 2], [3, np.nan]], {"axis": 0}, "sample at index 1, data has NaN in row 2"),
        ([], {}, "empty"),
        (5.0, {}, "single number"),
        ([1j, 2], {}, "complex"),
        ([1, None], {}, "Python objects"),
        (["1", "2"], {}, "text"),
        ([[1], [2, 3]], {}, "unequal length"),
        (np.ones((3, 2)), {}, "axis=0"),
        (np.ones((3, 2)), {"axis": 2}, "does not suit"),
        (np.ma.array([1, 2], mask=[0, 1]), {}, "masked"),
        ([0, 1], {"weights": [1, 1, 1]}, "3 weights for 2 values"),
        ([0, 1], {"weights": [1, -1]}, "weight in row 2"),
        ([0, 1], {"weights": [np.nan, 1]}, "weight in row 1"),
        ([0, 1], {"weights": [0, 0]}, "all weights are zero"),
        ([0, 1], {"q": 3}, "1 or 2"),
        ([0, 1], {"sign": 2}, "sign must be"),
        ([0, 1], {"theta1": np.nan}, "theta1 must be"),
    ],
)
def test_bad_input_names_its_cause(data, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        solve1d(data, **options)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_a_frame_s_column_of_text_is_named(frame):
    with pytest.raises(TypeError, match="column 'kind' of data must hold real numbers"):
        solve_sliced(frame({"x": [1.0, 2, 4], "kind": ["a", "b", "c"]}), 1)


def test_counts_that_would_never_finish_are_refused():
    points = [[0, 0], [1, 2], [3, 1]]
    for work in (
        lambda: certified_probability(points, 0.01, starts=10**11),
        lambda: solve_sliced(points, 1, n_projections=10**9),
        lambda: lipschitz_floor(points, 1, n_projections=10**9),
    ):
        with pytest.raises(ValueError, match="the limit is"):
            work()
