import json
import subprocess
import sys

import numpy as np
import pytest

from empirical.neighbours import density_coverage, nearest_neighbours


@pytest.mark.parametrize(("n", "d", "k"), [(500, 64, 5), (900, 2, 3), (300, 5, 1)])
def test_equal_to_prdc_on_ordinary_data(n, d, k, rng):
    prdc = pytest.importorskip("prdc")
    real, fake = rng.normal(size=(n, d)), 0.2 + 0.9 * rng.normal(size=(n - 37, d))
    ours = density_coverage(real, fake, k).to_dict()
    for name, value in prdc.compute_prdc(real, fake, k).items():
        assert ours[name] == pytest.approx(value, rel=1e-14)


def test_a_ball_of_radius_zero_holds_its_copies():
    sample = [0] * 10 + [1] * 10
    result = density_coverage(sample, sample, 5)
    assert (result.precision, result.recall, result.density, result.coverage) == (1, 1, 2, 1)


def test_density_is_not_clipped():
    result = density_coverage([0, 2, 10], [0.9, 1, 1.1], 1)
    assert (result.density, result.coverage) == (2, 2 / 3)
    assert "coverage            0.6667" in str(result)
    assert json.loads(json.dumps(result.to_dict()))["n_real"] == 3


@pytest.mark.parametrize("d", [1, 2, 64])
@pytest.mark.parametrize(("scale", "offset"), [(1, 1e7), (2.0**-700, 0), (2.0**400, 0)])
def test_neither_offset_nor_scale_matters(scale, offset, d, rng):
    real, fake = np.round(rng.normal(size=(2, 800, d)) * 2**25) / 2**25
    moved = real * scale + offset, fake * scale + offset
    assert density_coverage(*moved) == density_coverage(real, fake)
    distances = nearest_neighbours(real, fake, 2)[0]
    np.testing.assert_array_equal(nearest_neighbours(*moved, 2)[0], distances * scale)


def test_repeats_cost_nothing(rng):
    # Pair by pair, this would be 10¹⁰ close calls.
    sample = np.eye(16, dtype=np.uint8)[rng.permutation(100_000) % 16]
    assert density_coverage(sample, sample).density == 100_000 / 16 / 5
    distances, indices = nearest_neighbours(sample, sample, 2, skip_self=True)
    assert not distances.any()
    assert (sample[indices[:, 1]] == sample).all()


def test_images_integers_and_tensors_are_read_as_float64_rows(rng):
    real, fake = rng.integers(256, size=(2, 60, 3, 4, 4), dtype=np.uint8)
    expected = density_coverage(real.reshape(60, -1) / 1, np.asfortranarray(fake.reshape(60, -1)))
    assert density_coverage(real, fake) == expected
    torch = pytest.importorskip("torch")
    device = "cuda" if torch.cuda.is_available() else "cpu"
    tensors = (torch.tensor(x / 1, device=device, requires_grad=True) for x in (real, fake))
    assert density_coverage(*tensors, device=torch.device(device)) == expected


def test_torch_is_not_imported_for_small_inputs():
    code = (
        "import sys, numpy; from empirical import density_coverage as score;"
        "score(numpy.eye(300), numpy.eye(300)); sys.exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize(
    ("real", "fake", "options", "message"),
    [
        (range(5), range(9), {}, "nearest_k=5 .* real has n=5"),
        (range(9), range(3), {"nearest_k": 4}, "nearest_k=4 .* fake has n=3"),
        (range(9), range(9), {"nearest_k": 0}, "whole number"),
        (np.eye(9), np.eye(8), {}, "same number of columns"),
        (range(9), [np.nan] * 9, {}, "fake has NaN in row 1"),
        ([], range(9), {}, "real is empty"),
        (range(9), range(9), {"device": "gpu"}, "device must be"),
        (range(2000), range(9), {"device": "gpu"}, "device must be"),
        (range(9), range(9), {"device": "cuda:99"}, "needs PyTorch and that GPU"),
    ],
)
def test_refusals(real, fake, options, message):
    with pytest.raises(ValueError, match=message):
        density_coverage(real, fake, **options)


def test_too_few_reference_points():
    assert nearest_neighbours([0], [3, 1], 2)[1].tolist() == [[1, 0]]
    with pytest.raises(ValueError, match=r"k=2 needs 3 or more .* n=2"):
        nearest_neighbours([3, 1], [3, 1], 2, skip_self=True)


@pytest.mark.parametrize("driver_works", [False, True])
def test_a_gpu_that_cannot_be_used_leaves_the_work_to_the_cpu(rng, monkeypatch, driver_works):
    torch = pytest.importorskip("torch")

    def full(device, array):
        assert driver_works
        raise torch.OutOfMemoryError

    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.cuda, "current_device", lambda: 0)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: driver_works)
    monkeypatch.setattr("empirical.neighbours.devices._worth_asking", lambda _: True)
    monkeypatch.setattr("empirical.neighbours.devices.TorchDevice.put", full)
    real, fake = rng.normal(size=(2, 100, 12))
    assert density_coverage(real, fake) == density_coverage(real, fake, device="cpu")
