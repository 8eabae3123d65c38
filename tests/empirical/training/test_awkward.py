import numpy as np
import pytest

from analytic import solve1d

torch = pytest.importorskip("torch")


@pytest.mark.parametrize("outlier", [1e6, -1e9])
def test_one_wild_outlier_does_not_move_the_w1_generator(train, rng, outlier):
    data = np.r_[rng.lognormal(0, 0.5, 4000), outlier]
    best = solve1d(data, "relu", q=1)
    for run in train(data, h="relu", seeds=range(2), steps=1000):
        assert [run.theta1, run.theta2] == pytest.approx([best.theta1, best.theta2], abs=0.05)


@pytest.mark.filterwarnings("ignore:.*weight_norm.*:FutureWarning")
def test_modules_with_the_older_norm_hooks_train(train, rng):
    nn = torch.nn
    critic = nn.Sequential(nn.utils.spectral_norm(nn.Linear(2, 4)), nn.ReLU(), nn.Linear(4, 1))
    critic(torch.ones(3, 2))
    generator = nn.utils.weight_norm(nn.Linear(2, 2))
    options = {"objective": "js", "latent_dim": 2, "steps": 200, "generator_rate": 0.02}
    (run,) = train(rng.normal(2, 1, (500, 2)), generator=generator, critic=critic, **options)
    assert run.distance < run.history["distance"][0] / 2
