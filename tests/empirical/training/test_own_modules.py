"""Users' modules: what comes back is what was trained, whatever they do and wherever they run."""

from concurrent.futures import ThreadPoolExecutor
from threading import Thread

import numpy as np
import pytest

torch = pytest.importorskip("torch")
nn = torch.nn


class Rebinding(nn.Module):
    """Replaces its state as it runs, in each of the ways that people do."""

    latent_dim = 2

    def __init__(self, way):
        super().__init__()
        self.way, self.layer = way, nn.Linear(2, 1)
        first = {"tensor": torch.zeros(()), "number": 0.0, "none": None, "array": np.zeros(1)}
        if way in first:
            self.mean = first[way]
        else:
            self.register_buffer("mean", None if way == "empty buffer" else torch.zeros(()))

    def forward(self, z):
        if self.way == "weight" and self.training:
            self.layer.weight.data = self.layer.weight.data.renorm(2, 0, 0.3)
        x = self.layer(z)
        if self.training:
            mean = (
                0.9 * torch.as_tensor(0 if self.mean is None else self.mean) + 0.1 + x.mean(0) / 20
            )
            mean = mean.detach().float()
            if self.way == "data":
                self.mean.data = mean
            else:
                self.mean = {"number": mean.item(), "array": mean.numpy()}.get(self.way, mean)
        return x + torch.as_tensor(0 if self.mean is None else self.mean)


WAYS = ["data", "buffer", "empty buffer", "weight", "tensor", "number", "none", "array"]


@pytest.mark.parametrize("way", WAYS)
def test_a_module_that_rebinds_its_state(train, rng, same, tmp_path, way):
    from empirical import load_runs

    data, module, file = rng.normal(3, 0.5, 2000), Rebinding(way), tmp_path / "run.safetensors"
    options = {"objective": "direct", "generator_rate": 0.03, "steps": 120, "seeds": [0, 1]}
    options |= {"generator": module, "batch_size": 128, "record_every": 60}
    runs = train(data, **options)

    def interrupt(run):
        if run.step == 120:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(data, checkpoint=file, save_every=0, callback=interrupt, **options)
    assert all(map(same, runs, train(data, checkpoint=file, **options)))
    for run in (*runs, *load_runs(file, generator=module)):
        samples = run.sample(5000, rng=0)
        expected = 3, 0.3 if way == "weight" else 0.5
        assert (samples.mean(), samples.std()) == pytest.approx(expected, abs=0.05)


def test_state_that_cannot_be_kept_is_refused_unless_it_is_harmless(train, skewed):
    class Keeping(nn.Linear):
        def __init__(self, way):
            super().__init__(1, 1)
            self.way, self.sizes, self.source = way, [], np.random.default_rng(0)

        def forward(self, z):
            if self.training:
                self.sizes.append(len(z))
            shifts = {"state": len(self.sizes), "log": 0, "noise": self.source.normal()}
            return super().forward(z) + shifts[self.way]

    with pytest.raises(ValueError, match="register_buffer"):
        train(skewed, generator=Keeping("state"), latent_dim=1)
    for way in "log", "noise":
        assert not train(skewed, generator=Keeping(way), latent_dim=1, steps=1)[0].diverged


def test_a_critic_that_rebinds_its_weight_keeps_learning(train, skewed):
    class Projected(nn.Linear):
        def forward(self, x):
            if self.project:
                self.weight.data = self.weight.data.clone()
            return super().forward(x)

    weights = []
    for Projected.project in True, False:
        (run,) = train(skewed, critic=lambda: Projected(1, 1), h="identity", steps=10)
        weights.append((run.critic.net.weight.item(), run.theta1))
    assert weights[0] == weights[1]


class Unusual(nn.Module):
    latent_dim = 2

    def __init__(self, kind, outputs):
        super().__init__()
        self.kind, self.last = kind, nn.Linear(4, outputs)
        self.first = nn.LazyLinear(4) if kind == "lazy" else nn.Linear(2, 4)
        self.register_buffer("mask", torch.full((2,), -torch.inf))
        self.part = {
            "lazy": nn.Linear(4, 4),
            "attention": nn.TransformerEncoderLayer(4, 1, 4, dropout=0, batch_first=True),
            "lstm": nn.LSTM(2, 2, batch_first=True),
            "sparse": nn.Embedding(2, 4, sparse=True),
            "complex": nn.Linear(4, 4, dtype=torch.complex128),
        }[kind]

    def forward(self, rows):
        x = self.first(rows).tanh()
        match self.kind:
            case "attention":
                x = self.part(torch.stack([x, x * x], 1)).mean(1)
            case "lstm":
                x = self.part(x.view(-1, 2, 2))[0].flatten(1)
            case "sparse":
                x = x * self.part((rows[:, 0] > 0).long())
            case "complex":
                x = self.part(x + 0j).abs()
            case "lazy":
                x = self.part(x)
        return self.last(x)


@pytest.mark.parametrize("kind", ["lazy", "attention", "lstm", "sparse", "complex"])
def test_unusual_layers_are_trained_and_saved(train, two_modes, tmp_path, kind):
    from empirical import load_runs

    nets = {"generator": Unusual(kind, 2), "critic": Unusual(kind, 1)}
    file = tmp_path / "run.safetensors"
    train(two_modes, steps=2, seeds=[0, 1], checkpoint=file, weight_decay=0, **nets)
    for run in load_runs(file, **nets):
        assert not run.diverged
        for role, net in nets.items():
            first, last = (next(each.part.parameters()) for each in (net, getattr(run, role).net))
            change = (last - first).detach().numpy()
            assert 1e-5 < abs(change.imag if kind == "complex" else change).max() < 0.05


def test_autocast_changes_nothing(train, two_modes, same):
    (plain,) = train(two_modes, steps=3)
    with torch.autocast("cpu"):
        (cast,) = train(two_modes, steps=3)
        samples = cast.sample(5, rng=0)
    assert same(plain, cast)
    np.testing.assert_array_equal(samples, plain.sample(5, rng=0))


def test_four_threads_give_the_serial_result(train, two_modes, same):
    def noisy():
        return nn.Sequential(nn.Linear(2, 8), nn.Dropout(), nn.Linear(8, 2))

    def run(_):
        return train(two_modes, generator=noisy, latent_dim=2, steps=10)[0]

    threads = torch.get_num_threads()
    torch.set_num_threads(2)
    try:
        alone, state = run(None), torch.get_rng_state()
        with ThreadPoolExecutor(4) as pool:
            assert all(same(alone, each) for each in pool.map(run, range(4)))
        with ThreadPoolExecutor(1) as pool:
            assert pool.submit(torch.get_num_threads).result() == 2
    finally:
        torch.set_num_threads(threads)
    assert torch.equal(state, torch.get_rng_state())


def test_a_module_s_own_noise_follows_rng(train, two_modes):
    class Jittered(nn.Linear):
        def forward(self, z):
            return super().forward(z) + torch.randn_like(z)

    (run,) = train(two_modes, generator=Jittered(2, 2), latent_dim=2, steps=0)
    np.testing.assert_array_equal(run.sample(5, rng=0), run.sample(5, rng=0))


def test_two_threads_that_build_a_run_s_generator_do_not_deadlock(train, two_modes):
    from empirical.randomness import seeded

    (run,) = train(two_modes, steps=0)
    waiting = Thread(target=lambda: run.generator, daemon=True)

    def inside_a_draw():
        with seeded(0):
            waiting.start()
            waiting.join(0.05)
            run.sample(1)

    drawing = Thread(target=inside_a_draw, daemon=True)
    drawing.start()
    drawing.join(30)
    assert not drawing.is_alive()
    waiting.join()
