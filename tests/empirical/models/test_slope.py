import numpy as np
import pytest

from analytic import solve_lipschitz, solve_relu
from empirical import generator_slope

torch = pytest.importorskip("torch")
nn = torch.nn


def network(*middle, latent=3, outputs=2):
    torch.manual_seed(0)
    return nn.Sequential(nn.Linear(latent, 16), *middle, nn.Linear(16, outputs))


@pytest.mark.parametrize("activation", [nn.ReLU(), nn.SiLU()], ids=str)
def test_the_measured_slope_is_autograd_s_and_lies_under_the_bound(activation):
    model = network(nn.BatchNorm1d(16), activation, nn.Dropout())
    slope = generator_slope(model, rng=0)
    assert model.training
    z = torch.randn(20_000, 3, requires_grad=True)
    outputs = model.eval()(z).sum(dim=0)
    rows = [torch.autograd.grad(output, z, retain_graph=True)[0] for output in outputs]
    steepest = float(torch.linalg.matrix_norm(torch.stack(rows, dim=1), 2).max())
    assert 0.99 * steepest < slope.lipschitz < min(1.1 * steepest, slope.bound)
    assert "measured" in str(slope)


def test_a_linear_map_s_bound_is_tight_and_follows_the_scales():
    model = nn.Sequential(nn.utils.parametrizations.spectral_norm(nn.Linear(4, 6))).eval()
    norm = np.linalg.norm(model[0].weight.detach().double(), 2)
    slope = generator_slope(model, scales=[0.5] * 6, rng=0)
    assert (slope.lipschitz, slope.proven) == (pytest.approx(2 * norm), True)
    model.register_forward_hook(lambda module, inputs, output: 3 * output)
    hooked = generator_slope(model, rng=0)
    assert (hooked.lipschitz, hooked.bound) == (pytest.approx(3 * norm, rel=1e-2), None)


def test_the_bound_covers_convolutions():
    torch.manual_seed(0)
    model = nn.Sequential(nn.ConvTranspose2d(4, 3, 3), nn.LeakyReLU(), nn.Conv2d(3, 1, 2))
    slope = generator_slope(model, rng=0)
    assert slope.lipschitz < slope.bound < 30 * slope.lipschitz


@pytest.mark.parametrize("lipschitz", [0.5, 20, 5000])
def test_the_optimal_generator_has_its_slope(lipschitz):
    slope = generator_slope(solve_lipschitz([-1, 1], lipschitz), latent_dim=1, rng=0)
    assert slope.lipschitz == pytest.approx(lipschitz, rel=1e-3)


@pytest.mark.parametrize(
    "model",
    [
        lambda z: z + 1e-3 * np.random.default_rng().normal(size=z.shape),
        lambda z: z + np.random.default_rng(0).normal(size=z.shape),
        lambda z: torch.nn.functional.dropout(torch.as_tensor(z)),
        lambda z: z - z.mean(axis=0),
        lambda z: np.sign(z[:, :1]) + z[:, 1:] / 20,
        lambda z: np.tanh(5 * z) + 0.01 * (z[:, :1] > 1),
        lambda z: z.round(2),
        np.sqrt,
    ],
    ids=["noise", "seeded noise", "dropout", "batch", "discrete", "small jump", "rounded", "NaN"],
)
def test_a_model_to_which_no_floor_applies_has_no_slope(model):
    with np.errstate(invalid="ignore"):
        assert generator_slope(model, latent_dim=2, rng=0) is None


def test_the_module_computes_the_fitted_network():
    from empirical import draw, relu_module

    fitted = solve_relu([0, 0, 1, 5, 6], 5)
    module, z = relu_module(fitted), torch.randn(1000, 1)
    assert module(z).detach().numpy() == pytest.approx(fitted(z), abs=1e-7)
    assert draw(module, 4, rng=0).shape == (4, 1)
    assert sum(part.numel() for part in module.parameters()) == 3 * 5 + 1
