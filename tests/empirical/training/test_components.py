import numpy as np
import pytest
from scipy.stats import wasserstein_distance

torch = pytest.importorskip("torch")
from empirical import PROBLEMS  # noqa: E402
from empirical.training import load_runs  # noqa: E402
from empirical.training.components import find_components  # noqa: E402

NO_GROUPS = np.zeros(0, np.intp)


def found(rows, wanted="auto"):
    return find_components(rows, NO_GROUPS, wanted, is_table=False)


@pytest.mark.parametrize("size", [1, 3, 20, 150])
def test_unequal_modes_are_found_with_their_weights_and_widths(size, rng):
    weights, widths = np.array([0.03, 0.17, 0.8]), np.array([0.01, 0.3, 0.1])
    labels = rng.choice(3, 1500, p=weights)
    components = found(3.0 * labels[:, None] + widths[labels, None] * rng.normal(size=(1500, size)))
    order = components.means[:, 0].argsort()
    np.testing.assert_allclose(components.weights[order], np.bincount(labels) / 1500)
    np.testing.assert_allclose(components.factors[order, 0, 0], widths, rtol=0.3)


def test_one_normal_is_one_component_and_a_count_is_obeyed(rng):
    rows = rng.normal(size=(1000, 2)) @ [[1, 1], [0, 0.1]]
    assert [len(found(rows, wanted).weights) for wanted in ("auto", 1, 7)] == [1, 1, 7]


def test_the_cross_passes(train):
    (run,) = train(PROBLEMS["cross"].data(4000, rng=5), components="auto", steps=200)
    assert run.settings.components == 5
    assert PROBLEMS["cross"].validate(run.generator, rng=0).verdict == "pass"


def test_the_network_learns_a_shape_that_the_mixture_lacks(train, rng):
    data = rng.choice([0, 50], 4000, p=[0.3, 0.7]) + rng.exponential(size=4000)

    def error(steps):
        samples = train(data, components=2, steps=steps, widths=(32, 32))[0].sample(20_000, rng=0)
        assert not ((samples > 15) & (samples < 40)).any()
        return wasserstein_distance(samples[samples > 25] - 50, data[data > 25] - 50)

    assert error(600) < 0.5 * error(0)


@pytest.mark.parametrize("objective", ["wgan-gp", "hybrid", "sliced"])
def test_a_checkpoint_keeps_the_components(objective, train, two_modes, tmp_path, same):
    options = {"components": "auto", "steps": 4, "objective": objective, "seeds": [0, 1]}
    runs = train(two_modes[:400], checkpoint=tmp_path / "run.safetensors", **options)
    loaded = load_runs(tmp_path / "run.safetensors")[1]
    assert same(runs[1], loaded)
    np.testing.assert_array_equal(loaded.sample(9, rng=1), runs[1].sample(9, rng=1))
    if objective != "sliced":
        assert loaded.critic(torch.tensor(two_modes[:5])).isfinite().sum() == 5


def test_a_later_phase_takes_its_own_weights(train, two_modes):
    first = train(two_modes[:400], components=2, steps=0)
    kept = two_modes[(two_modes[:, 0] > 0) | (np.arange(4000) % 9 == 0)]
    (second,) = train(kept, start=first, steps=1)
    assert np.mean(second.sample(20_000, rng=0)[:, 0] > 0) == pytest.approx(0.9, abs=0.015)


def test_images_keep_their_shape(train, images):
    assert train(images, components=2, steps=1, widths=(8,))[0].sample(3).shape == (3, 3, 7, 10)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"components": "many"}, "a count or 'auto'"),
        ({"components": 0}, "components must"),
        ({"components": 9}, "too few distinct rows"),
        ({"components": 2, "generator": "linear"}, "no effect"),
        ({"components": 2, "latent_dim": 1}, "2 or more"),
        ({"components": 2, "objective": "direct"}, "use 'sliced'"),
        ({"components": 2, "critic": lambda: torch.nn.Linear(1, 1)}, "must be 'mlp'"),
    ],
)
def test_refusals(options, message, train):
    with pytest.raises(ValueError, match=message):
        train(np.arange(30) % 3, **options)
