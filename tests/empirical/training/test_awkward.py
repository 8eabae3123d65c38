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


@pytest.mark.parametrize("spread", [1, 0.1])
def test_a_mixture_that_starts_far_away_arrives(train, rng, spread):
    (run,) = train(rng.normal(3, spread, 4000), centres=[[0.0]], critic_widths=(16, 16))
    assert run.parameters["centres"].item() == pytest.approx(3, abs=spread / 5)
    assert not run.still_moving


def test_a_run_that_was_cut_short_says_so(train, rng):
    data = rng.normal(3, 1, 4000)
    runs = train(data, centres=[[0.0]], objective="direct", steps=100, generator_rate=0.01)
    assert runs[0].to_dict()["still_moving"]
    assert "still moving" in str(runs)


def test_weights_beyond_the_machine_s_memory_are_refused(train, skewed, monkeypatch):
    monkeypatch.setattr("empirical.training.checks._machine_memory", lambda: 64e9)
    with pytest.raises(ValueError, match="about 79 GB"):
        train(skewed, widths=(30_000, 30_000))
