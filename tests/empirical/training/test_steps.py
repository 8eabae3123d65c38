"""Whole steps against a textbook loop that uses autograd, torch.optim and torch's spectral norm."""

import copy
from types import SimpleNamespace

import numpy as np
import pytest

torch = pytest.importorskip("torch")
from torch import nn  # noqa: E402
from torch.nn.functional import softplus  # noqa: E402

from empirical.training.critics import AnyCritic, MlpCritic  # noqa: E402
from empirical.training.dataset import dataset_of  # noqa: E402
from empirical.training.draws import Draws  # noqa: E402
from empirical.training.engine import Engine  # noqa: E402
from empirical.training.objectives import OBJECTIVES  # noqa: E402
from empirical.training.objectives.protocol import Adversarial, Cost  # noqa: E402
from empirical.training.plan import make_plan  # noqa: E402

DEVICES = [
    "cpu",
    pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")),
]
# The critic's two terms, as in Nowozin et al. (2016) with the score as the log density ratio.
TERMS = {
    None: (lambda v: v, lambda v: v),
    "js": (lambda v: -softplus(-v), softplus),
    "reverse-kl": (lambda v: -torch.exp(-v), lambda v: v),
    "hellinger": (lambda v: -torch.exp(-v / 2), lambda v: torch.exp(v / 2)),
    "least-squares": (lambda v: -((v - 1) ** 2), lambda v: (v + 1) ** 2),
    "tv": (lambda v: v.tanh() / 2, lambda v: v.tanh() / 2),
}
SIZE, STEPS, CPU = 16, 6, torch.device("cpu")


class LeastSquares(Adversarial):
    def divergence(self, real, fake):
        return -(real - 1).square().mean(1) - (fake + 1).square().mean(1)

    def generator_loss(self, fake):
        return (fake - 1).square().mean(1)


class Normalised(nn.Module):
    """W/σ, where σ = |Wᵀu| and u follows a power iteration that starts at the exact vector."""

    def __init__(self, weight):
        super().__init__()
        self.left = torch.linalg.svd(weight.detach()).U[:, 0]

    def iterate(self, weight):
        self.left = nn.functional.normalize(weight.detach() @ weight.detach().T @ self.left, dim=0)

    def forward(self, weight):
        return weight / (self.left @ weight).norm()


def textbook(plan, data, seed):
    """The generator after the plan's steps, in float64, on the minibatches that `train` draws."""
    s, shape = plan.blueprint.settings, plan.blueprint.shape
    generator, critic = (plan.network(role, seed).double() for role in ("generator", "critic"))
    layers = [m for m in critic.modules() if isinstance(m, nn.Linear)] if s.lipschitz else []
    for layer in layers:
        nn.utils.parametrize.register_parametrization(layer, "weight", Normalised(layer.weight))
    of_generator, of_critic = (
        torch.optim.AdamW(net.parameters(), rate, s.betas, weight_decay=s.weight_decay)
        for net, rate in ((generator, s.generator_rate), (critic, s.critic_rate))
    )
    draws, (first, second) = (
        Draws(data, plan.blueprint, [seed]),
        TERMS.get(s.objective) or TERMS[s.f],
    )
    for step in range(s.steps):
        draws.load(step)
        reals, noises, blends = (p[0].cpu().double().split(s.batch_size) for p in draws.batch()[:3])
        low, high = (s.lipschitz or (1,))[0], (s.lipschitz or (1,))[-1]
        gain = low * (high / low) ** (step / s.steps)

        def score(x, gain=gain):
            return gain * critic(x if s.critic == "mlp" else x.reshape(-1, *shape))

        for turn, real in enumerate(reals):
            for layer in layers:
                layer.parametrizations.weight[0].iterate(layer.parametrizations.weight.original)
            fake = generator(noises[turn]).detach().flatten(1)
            loss = second(score(fake)).mean() - first(score(real)).mean()
            if s.penalty:
                between = real.lerp(fake, blends[turn][:, None]).requires_grad_()
                (slope,) = torch.autograd.grad(score(between).sum(), between, create_graph=True)
                excess = slope.norm(dim=1) - 1
                excess = excess.relu() if s.penalty == "one-sided" else excess
                loss = loss + s.penalty_weight * excess.square().mean()
            of_critic.zero_grad()
            loss.backward()
            of_critic.step()
            for weight in critic.parameters():
                if s.clip and weight.ndim > 1:
                    weight.data.clamp_(-s.clip, s.clip)
        term = second if s.loss == "minimax" else first
        of_generator.zero_grad()
        (-term(score(generator(noises[-1]).flatten(1))).mean()).backward()
        of_generator.step()
    return generator


def steep_critic():
    critic = nn.Sequential(nn.Linear(2, 8), nn.Tanh(), nn.Linear(8, 1))
    critic[2].weight.data *= 10
    return critic


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(
    "options",
    [
        {"objective": "wgan-gp", "critic_rate": 0.05},
        {"objective": "wgan-gp", "penalty": "two-sided", "penalty_weight": 3},
        {"objective": "wgan-gp", "critic": steep_critic},
        {"objective": "wgan-clip"},
        {"objective": "least-squares"},
        {"objective": "js"},
        {"objective": "js", "loss": "minimax"},
        {"objective": "reverse-kl"},
        {"objective": "hellinger", "loss": "minimax"},
        {"objective": "tv"},
        {"objective": "hybrid", "lipschitz": (2, 20)},
        {"objective": "hybrid", "critic": steep_critic},
        {"objective": "wgan-gp", "penalty": "two-sided", "generator": "conv", "widths": (4, 4)},
    ],
    ids=lambda options: " ".join(getattr(v, "__name__", str(v)) for v in options.values()),
)
def test_steps_match_a_textbook_loop(options, device, two_modes, images, monkeypatch):
    monkeypatch.setitem(OBJECTIVES, "least-squares", LeastSquares)
    data = images if "generator" in options else two_modes
    common = {"steps": STEPS, "batch_size": SIZE, "critic_steps": 3, "decay": 0, "widths": (8, 8)}
    common |= {"critic_rate": 0.01, "generator_rate": 0.01, "weight_decay": 0.1}
    if "generator" in options:
        common |= {"critic_widths": (8,), "critic_rate": 1e-3, "generator_rate": 1e-3}
    plan = make_plan(dataset_of(data, None, None, {}), common | options, (3, 5), {}, True, "auto")
    engine = Engine(plan.data.to(device), plan.blueprint, plan.seeds, plan.network)
    before = copy.deepcopy(engine.generator.weights)
    with torch.backends.cudnn.flags(enabled=False):
        for step in range(STEPS):
            engine.advance(step)
    expected = dict(textbook(plan, engine.data, 5).named_parameters())
    weights = engine.generator.weights
    error = torch.cat([(weights[n][1].cpu() - expected[n]).flatten() for n in weights]).norm()
    moved = torch.cat([(weights[n][1] - before[n][1]).cpu().flatten() for n in weights]).norm()
    assert error < 2e-3 * moved


@pytest.mark.parametrize("width", [8, 128])
def test_the_mlp_critics_gradients_are_those_of_autograd(width, two_modes):
    options = {"objective": "wgan-gp", "widths": (width,) * 3}
    plan = make_plan(dataset_of(two_modes, None, None, {}), options, (3, 5), {}, True, "auto")
    stack = Engine(plan.data, plan.blueprint, plan.seeds, plan.network).game.stack
    points, found = torch.randn(2, 384, 2), []
    for kind in MlpCritic, AnyCritic:
        kind(stack, (2,)).differentiate(points, 256, torch.cos, lambda slopes: slopes + 1)
        found.append(copy.deepcopy(stack.gradients))
    torch.testing.assert_close(*found, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("q", [1, 2])
def test_the_sliced_loss_is_the_sorted_cost(q):
    source = torch.Generator().manual_seed(0)
    real, fake, directions = (torch.randn(2, n, 3, generator=source) for n in (20, 20, 4))
    loss = OBJECTIVES["sliced"](SimpleNamespace(q=q), CPU).loss
    gaps = (fake @ directions.mT).sort(1).values - (real @ directions.mT).sort(1).values
    torch.testing.assert_close(loss(real, fake, directions), gaps.abs().pow(q).mean((1, 2)))
    # Where the two samples coincide, a root of the cost would give NaN.
    same = real.clone().requires_grad_()
    assert not torch.autograd.grad(loss(real, same, directions).sum(), same)[0].any()


@pytest.mark.parametrize("penalty", ["one-sided", "two-sided"])
def test_the_shortcuts_agree_with_autograd(penalty):
    objective = OBJECTIVES["wgan-gp"](SimpleNamespace(penalty=penalty, batch_size=5), CPU)
    scores, slopes = torch.randn(1, 10), torch.randn(2, 5, 2)
    torch.testing.assert_close(
        objective.critic_derivative(scores).expand_as(scores),
        Adversarial.critic_derivative(objective, scores),
    )
    torch.testing.assert_close(
        objective.penalty_derivative(slopes, 3),
        Adversarial.penalty_derivative(objective, slopes, 3),
    )


class Energy(Cost):
    def loss(self, real, fake, directions):
        return 2 * torch.cdist(real, fake).mean((1, 2)) - torch.cdist(fake, fake).mean((1, 2))


def test_a_new_cost_needs_only_its_loss(train, rng, monkeypatch):
    monkeypatch.setitem(OBJECTIVES, "new", Energy)
    options = {"generator": "linear", "steps": 400, "batch_size": 64, "generator_rate": 0.03}
    (run,) = train(rng.normal(2, 0.5, 2000), objective="new", units="none", **options)
    assert run.parameters["mean"][0] == pytest.approx(2, abs=0.1)
    assert abs(run.parameters["theta"][0, 0]) == pytest.approx(0.5, abs=0.1)
    assert "new" in str(run)


def linear_critic(weight):
    critic = nn.Sequential(nn.Flatten(), nn.Linear(4, 1))
    nn.init.constant_(critic[1].weight, weight)
    return critic


def test_the_penalty_takes_the_norm_over_a_whole_sample(train, rng):
    options = {"penalty": "two-sided", "penalty_weight": 1e6, "units": "none", "weight_decay": 0}
    (run,) = train(rng.normal(size=(50, 1, 2, 2)), critic=linear_critic(0.5), steps=0, **options)
    assert run.history["penalty"][0] == 0
    assert run.history["slope"][0] == 1


@pytest.mark.parametrize("kind", ["module", "mlp"])
def test_the_penalty_at_zero_slope_is_one_with_a_finite_gradient(kind, rng):
    critic = linear_critic(0) if kind == "module" else kind
    options = {"objective": "wgan-gp", "penalty": "two-sided", "critic": critic}
    plan = make_plan(
        dataset_of(rng.normal(size=(50, 1, 2, 2)), None, None, {}), options, None, {}, True, "auto"
    )
    engine = Engine(plan.data, plan.blueprint, plan.seeds, plan.network)
    for weight in engine.stacks[1].weights.values():
        weight.zero_()
    engine.advance(0)
    assert all(rows.isfinite().all() for rows in engine.state().values())
    assert OBJECTIVES["wgan-gp"](plan.blueprint.settings, CPU).penalty(torch.zeros(1, 3, 4)) == 1


@pytest.mark.parametrize("objective", ["wgan-gp", "hybrid"])
def test_batch_normalisation_in_a_constrained_critic_is_refused(objective, train, two_modes):
    critic = nn.Sequential(nn.Linear(2, 4), nn.BatchNorm1d(4), nn.Linear(4, 1))
    with pytest.raises(ValueError, match="batch normalisation"):
        train(two_modes, objective=objective, critic=critic)
    assert not train(two_modes, objective="js", critic=critic, steps=2)[0].diverged


def test_the_spectral_norm_is_one_before_any_training(train, rng):
    options = {"objective": "hybrid", "lipschitz": 1, "units": "none", "steps": 0}
    (run,) = train(rng.normal(size=(50, 4)), critic=linear_critic(9.9), **options)
    assert run.history["slope"][0] == pytest.approx(1)
    assert (
        run.critic.eval()(torch.eye(4)) - run.critic(torch.zeros(4))
    ).norm().item() == pytest.approx(1)


@pytest.mark.parametrize("critic", ["mlp", "mixer"])
def test_the_hybrid_critic_keeps_to_its_scheduled_bound(critic, train, images):
    def steepest(run):
        points = torch.tensor(images, dtype=torch.float32, requires_grad=True)
        run.critic(points).sum().backward()
        return {"found": points.grad.flatten(1).norm(dim=1).max(), "gain": run.critic.gain}

    options = {"critic": critic, "widths": (16,), "batch_size": 8, "critic_steps": 1}
    (run,) = train(
        images, objective="hybrid", lipschitz=(1, 9), steps=20, callback=steepest, **options
    )
    np.testing.assert_allclose(run.history["gain"], [1, 3, 9])
    assert (run.history["found"] * run.blueprint.units.length <= run.history["gain"]).all()
    # Later the power iteration lags a little, while the exported critic is normalised exactly.
    assert run.history["slope"][0] == pytest.approx(run.history["found"][0], rel=0.02)
