"""Seeds, phases, callbacks, reports and refusals."""

import copy
import dataclasses
import json
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

torch = pytest.importorskip("torch")
from torch import nn  # noqa: E402

import empirical  # noqa: E402


def noisy_generator():
    return nn.Sequential(nn.Linear(3, 8), nn.BatchNorm1d(8), nn.Dropout(0.3), nn.Linear(8, 2))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"objective": "hellinger"},
        {"objective": "hybrid"},
        {"objective": "sliced", "centres": 3},
        {"h": "softplus"},
        {"h": "identity"},
        {"h": "identity", "objective": "hybrid"},
        {"generator": noisy_generator, "latent_dim": 3},
    ],
)
def test_a_seed_does_not_depend_on_its_company(options, train, two_modes, same):
    data = two_modes[:, 0] if "h" in options else two_modes
    state = torch.get_rng_state()
    (alone,), together = (train(data, seeds=s, steps=20, **options) for s in ([7], [2, 7, 1]))
    assert torch.equal(state, torch.get_rng_state())
    assert [run.seed for run in together] == [2, 7, 1]
    assert same(alone, together[1])
    assert not same(alone, together[0])


def test_at_odd_sizes_the_company_changes_only_the_rounding(train, two_modes):
    options = {"widths": (7, 5), "batch_size": 13, "steps": 20}
    (alone,), together = (train(two_modes, seeds=s, **options) for s in ([7], [2, 7, 1]))
    # Matrix products round by where their operands lie in memory, and Adam amplifies that.
    other, own, _ = (abs(run.sample(50, 0) - alone.sample(50, 0)).max() for run in together)
    assert own < 1e-3 * other


@settings(max_examples=8)
@given(shift=st.floats(-1e4, 1e4), power=st.integers(-100, 100))
def test_units_change_nothing(shift, power):
    data, scale = np.random.default_rng(0).gamma(2, size=200), 10.0**power
    plain, moved = (
        empirical.train(x, h="relu", steps=5, device="cpu")[0]
        for x in (data, (data + shift) * scale)
    )
    assert moved.theta2 / scale == pytest.approx(plain.theta2, rel=1e-4)
    np.testing.assert_allclose(moved.sample(9, 0) / scale - shift, plain.sample(9, 0), atol=1e-4)


def test_any_container_of_data_gives_the_same_run(train, rng, same):
    counts = rng.poisson(5, 100)
    forms = [counts, counts.tolist(), counts[None], counts[:, None], torch.tensor(counts).float()]
    before = counts.copy()
    first, *others = (train(form, h="exp", steps=3)[0] for form in forms)
    assert all(same(first, other) for other in others)
    np.testing.assert_array_equal(counts, before)


def test_training_ignores_the_callers_modes(train, two_modes):
    torch.set_default_dtype(torch.float64)
    try:
        with torch.inference_mode():
            for options in {}, {"objective": "hybrid"}, {"centres": 2, "objective": "sliced"}:
                (run,) = train(two_modes, steps=20, **options)
                assert run.distance < run.history["distance"][0]
    finally:
        torch.set_default_dtype(torch.float32)


def test_a_later_phase_continues_both_networks(train, two_modes, same):
    one_mode, points = two_modes[two_modes[:, 0] > 0], torch.tensor(two_modes[:9]).float()
    first = train(one_mode, objective="js", seeds=[4, 2], widths=(8,), steps=10, units=two_modes)
    np.testing.assert_allclose(first[0].blueprint.units.centre, two_modes.mean(axis=0))
    (held,) = train(two_modes, start=first, seeds=[2], objective="hellinger", steps=0)
    np.testing.assert_array_equal(held.sample(9, 0), first[1].sample(9, 0))
    assert torch.equal(held.critic(points), first[1].critic(points))
    (fresh,) = train(two_modes, start=first[1], objective="js", steps=0, keep_critic=False)
    assert not torch.equal(fresh.critic(points), first[1].critic(points))
    for objective in "wgan-gp", "hybrid", "sliced":
        second = train(two_modes, start=first, objective=objective, steps=60)
        assert [run.seed for run in second] == [4, 2]
        assert all(run.distance < run.history["distance"][0] for run in second)
    assert train(two_modes, start=second, steps=1)[0].critic(points).shape == (9,)
    for options, message in [
        ({"widths": (9,)}, "differs from the start's"),
        ({"seeds": [3]}, "no run for seed 3"),
        ({"units": "none"}, "keeps the start's units"),
    ]:
        with pytest.raises(ValueError, match=message):
            train(two_modes, start=first, **options)


def test_a_users_module_is_copied_and_keeps_its_frozen_weights(train, two_modes):
    module = nn.Sequential(nn.Linear(3, 4).requires_grad_(False), nn.Linear(4, 2))
    module.latent_dim, before = 3, module[1].weight.clone()
    (run,) = train(two_modes, generator=module, steps=5)
    assert torch.equal(module[1].weight, before)
    assert torch.equal(run.generator.net[0].weight, module[0].weight)
    assert not torch.equal(run.generator.net[1].weight, before)
    assert run.generator.latent_dim == 3


def test_a_callback_adds_to_the_history_without_changing_the_run(train, two_modes):
    def watch(run):
        torch.randn(3)
        return {"mean": run.sample(50, rng=0).mean(axis=0), "at": run.step} if run.step else None

    options = {"steps": 25, "seeds": [0, 1], "widths": (8,)}
    watched, plain = train(two_modes, callback=watch, **options), train(two_modes, **options)
    history = watched[1].history
    np.testing.assert_array_equal(history["step"], [0, 10, 20, 25])
    np.testing.assert_array_equal(history["at"], [np.nan, 10, 20, 25])
    np.testing.assert_array_equal(history["mean"][-1], plain[1].sample(50, rng=0).mean(axis=0))


class Fragile(nn.Linear):
    """Blows up in training if its first weight was positive."""

    def __init__(self):
        super().__init__(2, 2)
        self.register_buffer("doomed", (self.weight[0, 0] > 0).float())
        self.register_buffer("calls", torch.zeros(()))

    def forward(self, z):
        self.calls += self.training
        return super().forward(z) * (torch.nan if self.doomed and self.calls > 90 else 1)


@pytest.mark.parametrize("objective", ["wgan-gp", "hybrid"])
def test_a_diverged_seed_is_reported_and_spoils_no_other(
    objective, train, two_modes, same, tmp_path
):
    options = {"generator": Fragile, "latent_dim": 2, "steps": 30, "critic_widths": (8,)}
    runs = train(two_modes, objective=objective, seeds=range(6), **options)
    assert [run.diverged for run in runs] == [bool(run.generator.net.doomed) for run in runs]
    good, bad = (next(run for run in runs if run.diverged == side) for side in (False, True))
    assert same(good, train(two_modes, objective=objective, seeds=[good.seed], **options)[0])
    assert bad.diverged_at == 20
    assert np.isnan(bad.history["distance"]).tolist() == [False, False, True, True]
    assert np.isfinite(bad.sample(5)).all()
    assert "diverged by step 20" in str(runs)
    report = json.loads(json.dumps(runs.to_dict(), allow_nan=False))["runs"][bad.seed]
    assert (report["diverged"], report["distance"]) == (True, None)
    assert len(runs.plot(tmp_path / "history.png").axes) == len(bad.history) - 1


def test_a_runaway_counts_as_diverged(train, skewed):
    (run,) = train(skewed, h="relu", generator_rate=1e6, steps=10**6, record_every=100)
    assert run.diverged_at == 100


def test_results_are_immutable_and_print_as_ascii(train, skewed):
    runs = train(skewed, h="relu", steps=5, seeds=[3])
    assert str(runs).isascii()
    assert f"{runs[0].theta2:.6g}" in str(runs)
    assert runs.to_dict()["runs"][0]["theta1"] == runs[0].theta1 == runs[0].history["theta1"][-1]
    assert copy.deepcopy(runs).to_dict() == runs.to_dict()
    with pytest.raises(dataclasses.FrozenInstanceError):
        runs[0].seed = 1
    with pytest.raises(ValueError, match="read-only"):
        runs[0].history["distance"][0] = 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"data": [1.0, np.nan]}, "NaN in row 2"),
        ({"data": [2.0, 2.0]}, "no spread"),
        ({"data": [2.0]}, "at least two"),
        ({"objective": "wgan"}, "Did you mean 'wgan-gp'"),
        ({"objective": None}, "unknown objective"),
        ({"data": [1e7, 1e7 + 1], "units": "none"}, "varies too little"),
        ({"generator": lambda z: z, "latent_dim": 2}, "function of no arguments"),
        ({"objective": "direct"}, "use 'sliced'"),
        ({"h": "relu"}, "pick one column"),
        ({"data": [1, 2], "h": "sqrt(z)"}, "undefined"),
        ({"data": [1, 2], "h": "exp(z^2/4)", "objective": "direct"}, "second moment"),
        ({"q": 2}, "q has no effect"),
        ({"objective": "js", "penalty": "two-sided"}, "penalty has no effect"),
        ({"batchsize": 8}, "Did you mean 'batch_size'"),
        ({"seeds": 20}, r"range\(20\)"),
        ({"seeds": [1, 1]}, "all different"),
        ({"seeds": range(10**12)}, "1 to 4096"),
        ({"steps": 2.5}, "whole number"),
        ({"critic_rate": float("nan")}, "critic_rate must be a number"),
        ({"widths": (10**9,)}, "the limit is"),
        ({"widths": (60_000, 60_000)}, "weights"),
        ({"device": "cuda:99"}, "GPUs"),
        ({"device": "tpu"}, "device must be"),
        ({"generator": "conv"}, "need images"),
        ({"generator": "mixture"}, "needs centres"),
        ({"centres": [[1, 2, 3]]}, "3 columns"),
        ({"generator": nn.Linear(2, 2)}, "needs latent_dim"),
        ({"generator": nn.Linear(2, 3), "latent_dim": 2}, r"shape \(2, 2\), not"),
        ({"critic": nn.Linear(5, 1)}, "but it failed"),
        ({"generator": nn.Linear(2, 2).state_dict()}, "is a state dict"),
        ({"callback": lambda run: 3}, "must return None"),
        ({"callback": lambda run: {"distance": 3}}, "its own 'distance'"),
        ({"start": [1]}, "what train returned"),
    ],
)
def test_bad_input_is_refused_with_its_remedy(options, message, train, two_modes):
    with pytest.raises((ValueError, TypeError), match=message):
        train(**{"data": two_modes} | options)


def test_without_pytorch_the_error_names_the_extra():
    code = "import sys; sys.modules['torch'] = None; import empirical; empirical.train"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "pip install '.[gan]'" in result.stderr.splitlines()[-1]
