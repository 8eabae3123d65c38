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
    data, options = rng.normal(2, 1, (500, 2)), {"generator": generator, "latent_dim": 2}
    (run,) = train(data, objective="sliced", steps=300, generator_rate=0.03, **options)
    assert run.sample(5000, rng=0).mean(axis=0) == pytest.approx(data.mean(axis=0), abs=0.2)
    # Against a generator that stands still, the critic must learn which side the data is on.
    options |= {"critic": critic, "critic_rate": 0.02, "generator_rate": 1e-9}
    (run,) = train(data, objective="js", steps=50, **options)
    with torch.no_grad():
        on_data, elsewhere = run.critic(torch.tensor([[2.0, 2], [0, 0]])).ravel().tolist()
    assert on_data > elsewhere
