import numpy as np
import pytest

from analytic import solve1d

torch = pytest.importorskip("torch")
from torch import nn  # noqa: E402

from empirical.training import engine, load_runs, train  # noqa: E402
from empirical.training.plan import make_plan  # noqa: E402

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")
KINDS = [
    {"objective": "wgan-gp"},
    {"objective": "wgan-gp", "h": "gelu"},
    {"objective": "wgan-clip", "generator": "linear"},
    {"objective": "tv", "centres": 3},
    {"objective": "hybrid", "lipschitz": (1, 9)},
    {"objective": "sliced", "q": 1},
    {"objective": "direct", "h": "where(z > 0, z, pi*z)"},
    {"objective": "wgan-gp", "generator": "conv", "critic_steps": 1},
    {"objective": "hybrid", "generator": "conv", "critic_steps": 1},
]


@pytest.fixture(params=KINDS, ids=lambda options: " ".join(map(str, options.values())))
def case(request, skewed, two_modes, images):
    options = request.param
    conv = options.get("generator") == "conv"
    return skewed if "h" in options else images if conv else two_modes, options


def test_a_graph_gives_what_eager_steps_give(case, monkeypatch):
    data, options = case
    with torch.backends.cudnn.flags(enabled=True, deterministic=True):
        graphed = train(data, seeds=[0, 1], steps=60, **options)
        monkeypatch.setattr(engine, "Graph", lambda device: None)
        eager = train(data, seeds=[0, 1], steps=60, **options)
    assert not graphed[1].diverged
    np.testing.assert_allclose(graphed[1].sample(50, 0), eager[1].sample(50, 0), atol=1e-4)


@pytest.mark.filterwarnings("ignore:Synchronization debug mode")
def test_no_step_waits_for_the_host(case):
    data, options = case
    plan = make_plan(data, options, [0, 1], None, True, "auto")
    trainer = engine.Engine(plan.data.cuda(), plan.blueprint, plan.seeds, plan.network)
    for step in range(5):
        trainer.advance(step)
    torch.cuda.set_sync_debug_mode("error")
    try:
        for step in range(5, 60):
            trainer.advance(step)
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert trainer.generator.updates.item() == 60


def test_every_seed_reaches_the_optimum(skewed):
    best = solve1d(skewed, "relu", q=1)
    runs = train(torch.tensor(skewed).cuda(), h="relu", seeds=range(20))
    assert max(run.distance for run in runs) < best.distance + 0.01 * skewed.std()


def test_a_seed_depends_on_its_company_only_through_rounding(two_modes):
    (alone,), together = (train(two_modes, seeds=seeds, steps=5) for seeds in ([7], [2, 7, 1]))
    np.testing.assert_allclose(alone.sample(50, 0), together[1].sample(50, 0), atol=1e-3)


def test_a_users_module_and_a_callable_h_run_on_the_gpu(two_modes, skewed, same):
    def generator():
        return nn.Sequential(nn.Linear(2, 8), nn.Dropout(), nn.Linear(8, 2)).cuda()

    options = {"generator": generator, "latent_dim": 2, "steps": 20}
    assert same(train(two_modes, **options)[0], train(two_modes, **options)[0])
    named, other = (train(skewed, h=h, objective="direct", steps=20)[0] for h in ("tanh", np.tanh))
    assert other.theta2 == pytest.approx(named.theta2)


def test_a_checkpoint_resumes_on_the_gpu_and_continues_on_the_cpu(two_modes, tmp_path, same):
    def interrupt(run):
        if run.step == 20:
            raise KeyboardInterrupt

    path, options = tmp_path / "run.safetensors", {"objective": "hybrid", "steps": 40}
    with pytest.raises(KeyboardInterrupt):
        train(two_modes, checkpoint=path, save_every=0, callback=interrupt, **options)
    assert same(train(two_modes, checkpoint=path, **options)[0], train(two_modes, **options)[0])
    (later,) = train(two_modes, start=path, device="cpu", steps=0)
    np.testing.assert_array_equal(later.sample(5, 0), load_runs(path)[0].sample(5, 0))
