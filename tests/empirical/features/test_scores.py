import json

import numpy as np
import pytest
from click.testing import CliRunner

import cli
from analytic import frechet_distance
from empirical import density_coverage, score


def test_the_values_are_the_usual_ones(rng):
    real, fake = rng.normal(size=(700, 6)), rng.normal(0.2, 1.1, (600, 6))
    found = score(fake, real, rng=0)
    xx, yy, xy = ((a @ b.T / 6 + 1) ** 3 for a, b in [(real, real), (fake, fake), (real, fake)])
    within = sum(k[~np.eye(len(k), dtype=bool)].mean() for k in (xx, yy))
    assert found.kernel.value == pytest.approx(within - 2 * xy.mean(), rel=1e-10)
    assert found.frechet.value == frechet_distance(real, fake)
    near = density_coverage(real, fake)
    assert (found.density.value, found.coverage.value) == (near.density, near.coverage)


@pytest.mark.parametrize(("n", "m", "d", "shift"), [(120, 80, 100, 0), (300, 300, 24, 0.5)])
def test_intervals_hold_the_mean_and_perfect_is_what_real_samples_get(rng, n, m, d, shift):
    def skewed(size):
        return rng.gamma(4, 0.5, (size, d)) / np.sqrt(np.arange(1, d + 1))

    found = [score(skewed(m) + shift / d**0.5, skewed(n), rng=rng).found() for _ in range(12)]
    for name in found[0]:
        mean = np.mean([one[name].value for one in found])
        assert sum(one[name].low <= mean <= one[name].high for one in found) >= 10
    real = np.mean([frechet_distance(skewed(n), skewed(m)) for _ in range(40)])
    assert np.mean([one["frechet"].perfect for one in found]) == pytest.approx(real, rel=0.12)
    if not shift:
        mean = np.mean([one["coverage"].value for one in found])
        assert found[0]["coverage"].perfect == pytest.approx(mean, abs=0.04)


def test_moments_are_a_reference_for_the_frechet_distance_alone(rng, tmp_path):
    np.savez(tmp_path / "stats.npz", mu=np.zeros(30), sigma=np.eye(30))
    np.save(tmp_path / "fake.npy", rng.normal(size=(1000, 30)))
    files = ["--data", tmp_path / "stats.npz", "--generated", tmp_path / "fake.npy"]
    printed = json.loads(CliRunner().invoke(cli.wgan, ["score", "--json", *files]).stdout)
    assert (printed["kernel"], printed["n_real"]) == (None, None)
    # To second order, d/m for the mean and d(d + 1)/4m for the covariance.
    assert printed["frechet"]["perfect"] == pytest.approx((30 + 30 * 31 / 4) / 1000, rel=0.05)
    assert "Frechet distance" in CliRunner().invoke(cli.wgan, ["score", *files]).stdout
    refused = CliRunner().invoke(cli.wgan, ["validate", *files])
    assert refused.exit_code == 2
    assert "wgan score" in refused.stderr


def test_images_need_an_encoder(rng):
    real, fake = rng.integers(256, size=(2, 40, 8, 8, 3), dtype=np.uint8)
    with pytest.raises(ValueError, match="name an encoder"):
        score(fake, real)
    found = score(fake, real, encoder=lambda batch: batch.mean(axis=(2, 3)))
    expected = frechet_distance(real.mean(axis=(1, 2)) / 255, fake.mean(axis=(1, 2)) / 255)
    assert found.frechet.value == pytest.approx(expected, rel=1e-3)
