"""Trained generators against answers that training never sees."""

import numpy as np
import pytest
from scipy import special, stats

from analytic import solve1d

torch = pytest.importorskip("torch")


def w1(run, data):
    noise = torch.tensor(special.ndtri((np.arange(50_000) + 0.5) / 50_000))[:, None]
    return stats.wasserstein_distance(run.generator(noise).detach().ravel(), data)


@pytest.mark.parametrize(("h", "sign"), [("relu", 1), ("softplus", -1)])
def test_the_defaults_reach_the_least_w1_on_either_branch(h, sign, train, skewed):
    data = 3e6 + sign * 2e-4 * skewed
    (run,), best = train(data, h=h), solve1d(data, h, q=1)
    assert np.sign(run.theta2) == np.sign(best.theta2) == sign
    assert w1(run, data) - best.distance < 0.005 * data.std()
    assert run.history["distance"][0] - best.distance > 0.1 * data.std()
    assert run.distance == pytest.approx(w1(run, data), rel=0.01)
    # The critic is a Kantorovich potential in the data's units.
    fake, real = run.generator(torch.randn(50_000, 1)), torch.tensor(data)
    estimate = (run.critic(real).mean() - run.critic(fake).mean()).item()
    assert estimate == pytest.approx(best.distance, rel=0.25)
    assert run.history["divergence"][-1] == pytest.approx(best.distance, rel=0.1)


def test_the_defaults_settle_where_the_family_holds_the_data(train, rng):
    data = rng.normal(-40, 7, 5000)
    for run in train(data, h="identity", seeds=range(2)):
        assert w1(run, data) - solve1d(data, q=1).distance < 0.005 * 7
        assert run.theta2 == pytest.approx(solve1d(data, q=1).theta2, rel=0.01)


@pytest.mark.parametrize(
    ("h", "q", "batch_size"),
    [("relu", 2, 512), ("sigmoid", 2, 16), ("abs", 2, 512), ("softplus", 1, 512)],
)
def test_the_direct_loss_reaches_the_exact_optimum(h, q, batch_size, train, skewed):
    (run,) = train(-skewed, h=h, objective="direct", q=q, batch_size=batch_size)
    best = solve1d(-skewed, h, q)
    # Independent minibatches of 16 would shrink θ2 by about a tenth.
    assert run.theta2 == pytest.approx(best.theta2, rel=0.015 if batch_size == 16 else 0.003)
    assert run.theta1 == pytest.approx(best.theta1, rel=0.01 if batch_size == 16 else 0.002)


@pytest.mark.parametrize("h", [np.tanh, torch.tanh, "sympy"])
def test_every_form_of_h_gives_the_same_run(h, train, skewed):
    if h == "sympy":
        import sympy

        h = sympy.tanh(sympy.Symbol("x"))
    named, other = (train(skewed, h=form, objective="direct", steps=30)[0] for form in ("tanh", h))
    assert (other.theta1, other.theta2) == pytest.approx((named.theta1, named.theta2))


def test_a_linear_generator_finds_a_covariance_that_one_column_dominates(train, rng):
    data = rng.normal(size=(4000, 30)) * np.r_[100, [0.1] * 29] + 7
    (run,) = train(data, generator="linear", latent_dim=1, objective="sliced", batch_size=256)
    theta, mean = run.parameters["theta"], run.parameters["mean"]
    np.testing.assert_allclose(abs(theta[:, 0]), np.r_[data[:, 0].std(), [0] * 29], atol=2)
    np.testing.assert_allclose(mean, data.mean(axis=0), atol=2)
    z = torch.tensor([[0.0], [1.0]])
    np.testing.assert_allclose(run.generator(z).detach(), [mean, mean + theta[:, 0]], atol=1e-3)


def test_a_mixture_finds_its_centres_and_width(train, two_modes):
    (run,) = train(50 * two_modes, centres=2, objective="sliced", q=1, steps=600)
    centres = np.array(sorted(run.parameters["centres"].tolist()))
    np.testing.assert_allclose(centres, [[-50, -25], [50, 25]], atol=1)
    assert run.parameters["sigma"] == pytest.approx(5, rel=0.1)
    (held,) = train(50 * two_modes, centres=[[1, 2], [3, 4]], sigma=2, generator_rate=0, steps=3)
    np.testing.assert_allclose(held.parameters["centres"], [[1, 2], [3, 4]], atol=1e-5)
    assert held.parameters["sigma"] == pytest.approx(2)


@pytest.mark.parametrize("objective", ["wgan-gp", "js", "hybrid", "sliced"])
def test_an_mlp_learns_columns_in_different_units(objective, train, rng):
    data = rng.normal([5e8, -3], [1e6, 1e-3], (4000, 2))
    (run,) = train(data, objective=objective, widths=(32, 32), steps=600)
    standard = (run.sample(4000, rng=0) - data.mean(axis=0)) / data.std(axis=0)
    for column in standard.T:
        assert stats.wasserstein_distance(column, rng.normal(size=4000)) < 0.25


def test_an_f_gan_critic_estimates_the_log_density_ratio(train, rng):
    data = rng.normal(1, 1, 20_000)
    generator = torch.nn.Linear(1, 1, bias=False)
    torch.nn.init.ones_(generator.weight)
    options = {"generator": generator, "latent_dim": 1, "generator_rate": 0, "steps": 200}
    (run,) = train(data, objective="kl", **options)
    x = torch.linspace(-1, 2, 7)
    np.testing.assert_allclose(run.critic(x).detach(), x - 0.5, atol=0.15)
    assert run.history["divergence"][-1] == pytest.approx(0.5, abs=0.05)


def test_the_convolutional_generator_learns_an_image(train, rng):
    picture = np.add.outer(np.arange(7), np.arange(10)) * 15
    data = picture + rng.integers(0, 10, (100, 7, 10))
    options = {"widths": (8, 8), "critic_widths": (16,), "batch_size": 16, "critic_steps": 1}
    (run,) = train(data, generator="conv", steps=300, generator_rate=2e-3, **options)
    samples = run.sample(50, rng=0)
    assert samples.shape == (50, 7, 10)
    assert np.corrcoef(samples.mean(axis=0).ravel(), picture.ravel())[0, 1] > 0.8
