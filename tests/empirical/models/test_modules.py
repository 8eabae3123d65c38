"""Sampling torch modules, and leaving them as they were found."""

import copy
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from empirical.models import draw, examine_critic

torch = pytest.importorskip("torch")
nn = torch.nn
on_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
DEVICES = ["cpu", pytest.param("cuda", marks=on_gpu)]


def noise(n, width):
    return torch.from_numpy(draw(lambda z: z, n, latent_dim=width, rng=0))


class Restless(nn.Module):
    """Changes everything that a forward pass can change."""

    def __init__(self, failure=None):
        super().__init__()
        self.layers = nn.Sequential(
            nn.utils.spectral_norm(nn.Linear(3, 8)),
            nn.BatchNorm1d(8),
            nn.Dropout().eval(),
            nn.utils.parametrizations.spectral_norm(nn.Linear(8, 2)),
        )
        self.register_buffer("rebound", torch.zeros(1))
        self.register_buffer("counted", torch.zeros(1))
        self.calls, self.failure = 0, failure

    def forward(self, z):
        output = self.layers(z)
        self.calls += 1
        self.last = z
        self.rebound = self.rebound + 1
        self.counted += 1
        self.layers[1].bias.data = self.layers[1].bias.data + 1
        self.layers[1].weight.data.mul_(2)
        if self.calls == 2 and self.failure:
            raise self.failure
        return output + torch.randn_like(output)


def condition(model):
    tensors = model.state_dict(keep_vars=True)
    return (
        {name: (id(each), each.data_ptr(), each.tolist()) for name, each in tensors.items()},
        [(each.training, {k: id(v) for k, v in vars(each).items()}) for each in model.modules()],
        torch.get_rng_state().tolist(),
        torch.cuda.get_rng_state().tolist() if torch.cuda.is_initialized() else None,
        torch.is_grad_enabled(),
        len(nn.modules.module._global_forward_pre_hooks),
    )


WRAPPERS = {
    "module": lambda model: model,
    "method": lambda model: model.forward,
    "function": lambda model: lambda z: model(z),
}


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_left_as_found_and_repeatable(wrapper, device):
    model = Restless().to(device)
    before = condition(model)
    first = draw(WRAPPERS[wrapper](model), 600, latent_dim=3, rng=1)
    assert condition(model) == before
    torch.randn(3, device=device)
    np.testing.assert_array_equal(first, draw(WRAPPERS[wrapper](model), 600, latent_dim=3, rng=1))
    assert (first != draw(WRAPPERS[wrapper](model), 600, latent_dim=3, rng=2)).all()


@pytest.mark.parametrize("failure", [ZeroDivisionError, KeyboardInterrupt])
@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_left_as_found_after_an_exception(wrapper, failure):
    model = Restless(failure)
    before = condition(model)
    with pytest.raises(failure):
        draw(WRAPPERS[wrapper](model), 600, latent_dim=3)
    assert condition(model) == before


def test_a_pending_backward_pass_is_unharmed():
    model = nn.Sequential(nn.Linear(3, 4), nn.BatchNorm1d(4), nn.Linear(4, 1))
    twin, z = copy.deepcopy(model), torch.randn(9, 3)
    loss = model(z).square().sum()
    draw(model, 10)
    loss.backward()
    twin(z).square().sum().backward()
    assert torch.equal(model[0].weight.grad, twin[0].weight.grad)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("dtype", [torch.float64, torch.float32, torch.bfloat16])
def test_a_module_runs_in_eval_mode_with_its_own_dtype(dtype, device):
    model = nn.Sequential(nn.Linear(3, 4), nn.BatchNorm1d(4), nn.Dropout()).to(device, dtype)
    samples = draw(model, 256, rng=0)
    expected = model.eval()(noise(256, 3).to(device, dtype))
    np.testing.assert_array_equal(samples, expected.double().numpy(force=True))


class Reshaping(nn.Module):
    def __init__(self):
        super().__init__()
        self.up = nn.ConvTranspose2d(5, 2, 4)

    def forward(self, z):
        return self.up(z[:, :, None, None])


def test_convolutional_noise_takes_the_shape_that_is_needed():
    model = Reshaping()
    expected = model(noise(256, 5).float()).flatten(1).numpy(force=True)
    unflattening = nn.Sequential(nn.Unflatten(1, (5, 1, 1)), model.up)
    for generator in (model, unflattening, nn.Sequential(model.up)):
        np.testing.assert_array_equal(draw(generator, 256, rng=0), expected)
    np.testing.assert_array_equal(draw(lambda z: model.up(z), 256, latent_dim=5, rng=0), expected)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_a_function_of_tensors(dtype, device):
    weight = torch.randn(3, 2, dtype=dtype, device=device, requires_grad=True)
    samples = draw(lambda z: torch.mm(z, weight), 256, latent_dim=3, rng=0)
    np.testing.assert_array_equal(samples, (noise(256, 3).to(weight) @ weight).numpy(force=True))


def test_a_declared_width_beats_the_first_layer():
    model = nn.Sequential(nn.ZeroPad1d((0, 2)), nn.Linear(5, 1))
    with pytest.raises(ValueError, match="pass the right latent_dim"):
        draw(model, 10)
    model.latent_dim = 3
    assert draw(model, 10).shape == (10, 1)


@pytest.mark.parametrize(
    ("model", "error", "message"),
    [
        (nn.Tanh(), ValueError, "pass latent_dim"),
        (nn.Sequential(nn.Embedding(3, 4), nn.Linear(4, 1)), ValueError, "pass latent_dim"),
        (nn.LazyLinear(2), ValueError, "lazy layers"),
        (nn.Linear(2, 2).state_dict(), TypeError, "state dict.*torch.export.save"),
    ],
)
def test_refusals(model, error, message):
    with pytest.raises(error, match=message):
        draw(model, 10)


def test_four_threads_share_one_module():
    model = Restless()
    before, alone = condition(model), draw(model, 9000, rng=0)
    with ThreadPoolExecutor(4) as pool:
        for samples in pool.map(lambda _: draw(model, 9000, rng=0), range(8)):
            np.testing.assert_array_equal(samples, alone)
    assert condition(model) == before


def test_a_module_that_overrides_train():
    class Merging(nn.Linear):
        """Folds an adapter into its weight for evaluation, as LoRA layers do."""

        def train(self, mode=True):
            if mode != self.training:
                self.weight.data += -1 if mode else 1
            return super().train(mode)

    model = nn.Sequential(Merging(2, 1))
    before, samples = condition(model), draw(model, 256, rng=0)
    assert condition(model) == before
    np.testing.assert_array_equal(samples, model.eval()(noise(256, 2).float()).detach())


@pytest.mark.parametrize("layer", [nn.BatchNorm1d(4), nn.Dropout()])
def test_a_function_around_a_critic_in_train_mode(rng, layer):
    net, data = nn.Sequential(nn.Linear(1, 4), layer, nn.Linear(4, 1)), rng.normal(size=500)
    with pytest.raises(ValueError, match="in train mode"):
        examine_critic(lambda x: net(x), data, data + 1)
    assert examine_critic(net, data, data + 1).lipschitz < 4
