"""What benchmarks/everything.py times: a small and a large job for each function and command."""

import itertools
from collections.abc import Callable
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np

import analytic
import empirical
from analytic import files, mixtures


class Job(NamedTuple):
    label: str
    small: int
    large: int
    arguments: Callable[[int, np.random.Generator], tuple[Any, ...]]
    ours: Callable[..., object]
    peer_name: str = ""
    peer: Callable[..., object] | None = None


def later(path: str, *first: Any, **options: Any) -> Callable[..., Any]:
    """A function by its dotted name, imported only by the process that times it."""
    module, _, name = path.rpartition(".")
    return lambda *given: getattr(import_module(module), name)(*first, *given, **options)


def draws(n: int, d: int, rng: np.random.Generator) -> np.ndarray:
    """Three skewed clusters with correlated columns."""
    shape = np.random.default_rng(d)
    centres, mixing = 4 * shape.normal(size=(3, d)), np.eye(d) + shape.normal(size=(d, d)) / d
    return centres[rng.integers(3, size=n)] + rng.gumbel(size=(n, d)) @ mixing


def one(n, rng):
    return (rng.weibull(1.3, n),)


def two(n, rng):
    return rng.weibull(1.3, n), rng.logistic(size=n * 3 // 4)


def fitted(n, rng):
    return (analytic.solve1d(rng.weibull(1.3, n), "softplus"),)


def clouds(d, count=1):
    return lambda n, rng: tuple(draws(n, d, rng) for _ in range(count))


def size(n, rng):
    return (n,)


def centres(count):
    return lambda n, rng: tuple(rng.uniform(-1, 1, (count, n, 3)))


def table_file(n, rng):
    import polars

    polars.DataFrame(draws(n, 8, rng), schema=list("abcdefgh")).write_csv("table.csv")
    return ("table.csv",)


def model(n, rng):
    from torch import nn

    return nn.Sequential(nn.Linear(16, n), nn.ReLU(), nn.Linear(n, n)), 20_000


def model_file(n, rng):
    import torch

    torch.export.save(torch.export.export(model(n, rng)[0], (torch.ones(8, 16),)), "model.pt2")
    return ("model.pt2",)


def checkpoint(n, rng):
    path = f"run{n}.safetensors"
    empirical.train(draws(500, 2, rng), seeds=range(n), steps=2, checkpoint=path)
    return (path,)


def tree_search(points, reference):
    return later("scipy.spatial.KDTree")(reference).query(points, 5, workers=-1)


def bootstrap(fit):
    data = fit.sample(fit.n, 0)

    def statistic(sample):
        return analytic.solve1d(sample, "softplus").theta2

    return later("scipy.stats.bootstrap", n_resamples=999, method="basic")((data,), statistic)


def thin(n, rng):
    return rng.normal(size=(n, min(n // 4, 64))), 1.0


def small_matrix(n, rng):
    return rng.integers(1, 9, (n, n)).tolist(), 1


# A new formula for each call, since results are remembered.
FRESH = itertools.count(2)
THIN_SVD = later("numpy.linalg.svd", full_matrices=False)
FUNCTIONS = [
    Job(
        "`solve1d`, q = 2",
        10**3,
        10**7,
        one,
        lambda x: analytic.solve1d(x, "softplus"),
        "`probplot`",
        later("scipy.stats.probplot"),
    ),
    Job("`solve1d`, q = 1", 10**3, 10**7, one, lambda x: analytic.solve1d(x, "softplus", 1)),
    Job("`rank_activations`", 10**3, 10**7, one, later("analytic.rank_activations")),
    Job(
        "`Fit.confidence_interval`",
        10**3,
        10**5,
        fitted,
        lambda fit: fit.confidence_interval(),
        "`bootstrap`",
        bootstrap,
    ),
    Job("`Fit.goodness_of_fit`", 10**3, 10**6, fitted, lambda fit: fit.goodness_of_fit()),
    Job("`Fit.sample`", 10**3, 10**7, fitted, lambda fit: fit.sample(fit.n)),
    Job("`Fit.plot`", 10**3, 10**7, fitted, lambda fit: fit.plot("fit.png")),
    Job(
        "`derive`, to n digits",
        15,
        50,
        size,
        lambda n: analytic.derive(
            "softplus", later("sympy.stats.Exponential")("X", next(FRESH))
        ).evalf(n),
    ),
    Job(
        "`wasserstein1d`",
        10**3,
        10**7,
        two,
        later("analytic.wasserstein1d"),
        "`ot.emd2_1d`",
        later("ot.emd2_1d", metric="cityblock"),
    ),
    Job(
        "`wasserstein1d`, a law, q = 3",
        10**3,
        10**6,
        one,
        lambda x: analytic.wasserstein1d(x, later("scipy.stats.gamma")(2), 3),
    ),
    Job(
        "`sliced_wasserstein`, d = 20",
        500,
        10**5,
        clouds(20, 2),
        later("analytic.sliced_wasserstein", n_projections=100),
        "POT",
        later("ot.sliced_wasserstein_distance", n_projections=100),
    ),
    Job(
        "`sliced_objective`, n rows",
        40,
        10**5,
        thin,
        later("analytic.sliced_objective"),
        "thin SVD",
        lambda theta, _: THIN_SVD(theta),
    ),
    Job(
        "`sliced_objective_gradient`",
        40,
        10**5,
        thin,
        later("analytic.sliced_objective_gradient"),
        "thin SVD",
        lambda theta, _: THIN_SVD(theta),
    ),
    Job("`precise_objective`, n × n", 2, 20, small_matrix, later("analytic.precise_objective")),
    Job("`precise_gradient`", 2, 20, small_matrix, later("analytic.precise_gradient")),
    Job("`symbolic_objective`", 2, 4, small_matrix, later("analytic.symbolic_objective")),
    Job("`symbolic_gradient`", 2, 4, small_matrix, later("analytic.symbolic_gradient")),
    Job(
        "`determinant_derivative`",
        2,
        4,
        small_matrix,
        lambda theta, _: analytic.determinant_derivative(theta, later("sympy.Symbol")("z")),
    ),
    Job(
        "`stand_in_optimum`, rank n",
        3,
        10**6,
        size,
        lambda n: analytic.stand_in_optimum(2 * n, n, 1, 1),
    ),
    Job(
        "`solve_sliced`, d = 20, rank 4",
        500,
        10**6,
        clouds(20),
        later("analytic.solve_sliced", rank=4, rng=0),
    ),
    Job(
        "`compare_sliced`, d = n, rank 4",
        10,
        1000,
        lambda n, rng: (draws(2000, n, rng),),
        later("analytic.compare_sliced", rank=4, rng=0),
    ),
    Job(
        "`linear_distance`, d = 20",
        500,
        10**6,
        clouds(20),
        lambda x: analytic.linear_distance(x, np.eye(20, 4)),
    ),
    Job(
        "`lqg_optimum`, d = n",
        10,
        2000,
        lambda n, rng: (np.cov(draws(50, n, rng).T),),
        later("analytic.lqg_optimum", rank=4),
    ),
    Job("`theorem1_constant`, m = n", 3, 1000, size, lambda n: analytic.theorem1_constant(n, n)),
    Job("`corollary3_constant`", 3, 1000, size, lambda n: analytic.corollary3_constant(n, n)),
    Job("`theorem2_constant`", 3, 1000, size, lambda n: analytic.theorem2_constant("js", n, n)),
    Job("`constants_overview`", 3, 1000, size, lambda n: mixtures.constants_overview(n, n)),
    Job(
        "`check_divergence`, of degree n",
        2,
        4,
        size,
        lambda n: mixtures.check_divergence(f"(t - 1)**2/(t + {next(FRESH)})**{n}"),
    ),
    Job("`certify_descent`", 5, 1000, centres(2), later("analytic.certify_descent", radius=1e-4)),
    Job(
        "`certified_probability`",
        5,
        100,
        centres(1),
        later("analytic.mixtures.certified_probability", radius=1e-4, starts=1000),
    ),
    Job(
        "`assess_mixture`",
        5,
        100,
        centres(1),
        later("analytic.mixtures.assess_mixture", radius=1e-4),
    ),
    Job(
        "`descend`, W₁, n on a ring",
        3,
        30,
        size,
        lambda n: mixtures.descend(mixtures.ring(n, n / 3), sigma=0.1, steps=100),
    ),
    Job(
        "`compare_descents`",
        3,
        30,
        size,
        lambda n: mixtures.compare_descents(mixtures.ring(n, n / 3), sigma=0.1, steps=100),
    ),
    Job(
        "`two_centre_landscape`, δ = n",
        4,
        40,
        size,
        later("analytic.mixtures.two_centre_landscape"),
    ),
    Job(
        "`trapping_threshold`, σ = n",
        1,
        10,
        size,
        lambda n: mixtures.trapping_threshold(f"(t - 1)**2/(t + 1/{next(FRESH)})", sigma=n),
    ),
    Job(
        "`sample_mixture`",
        10**3,
        10**7,
        size,
        lambda n: mixtures.sample_mixture(mixtures.grid(5), 0.1, n),
    ),
    Job(
        "`read_sample`, CSV",
        10**3,
        10**6,
        table_file,
        lambda path: files.read_sample(path, column="c"),
        "pandas",
        later("pandas.read_csv", usecols=["c"]),
    ),
    Job(
        "`read_matrix`, 8 columns",
        10**3,
        10**6,
        table_file,
        files.read_matrix,
        "pandas",
        later("pandas.read_csv"),
    ),
    Job(
        "`density_coverage`, d = 32",
        500,
        10**4,
        clouds(32, 2),
        later("empirical.density_coverage"),
        "prdc",
        later("prdc.compute_prdc", nearest_k=5),
    ),
    Job(
        "`nearest_neighbours`, d = 32",
        500,
        20_000,
        clouds(32, 2),
        later("empirical.nearest_neighbours", k=5),
        "`KDTree`",
        tree_search,
    ),
    Job("`draw`, width n", 16, 1000, model, later("empirical.draw")),
    Job(
        "`load_model`, width n",
        16,
        4000,
        model_file,
        later("empirical.load_model"),
        "PyTorch",
        later("torch.export.load"),
    ),
    Job("`examine_critic`", 10**3, 10**6, two, later("empirical.examine_critic", np.tanh)),
    Job("`validate`, d = 4", 1000, 10**5, clouds(4, 2), later("empirical.validate", rng=0)),
    Job("`validate`, with `h`", 1000, 10**5, two, later("empirical.validate", h="softplus", rng=0)),
    Job(
        "`validate`, d = 4, with `rank`",
        1000,
        10**5,
        clouds(4, 2),
        later("empirical.validate", rank=2, rng=0),
    ),
    Job(
        "`train`, 100 steps, n seeds",
        1,
        40,
        lambda n, rng: (draws(5000, 2, rng), range(n)),
        lambda x, seeds: empirical.train(x, seeds=seeds, steps=100),
    ),
    Job("`load_runs`, n seeds", 1, 100, checkpoint, later("empirical.load_runs")),
]

COMMANDS = [
    ("solve1d --h softplus --data line.npy", 10**3, 10**7),
    ("solve1d --h softplus --q 1 --data line.npy", 10**3, 10**7),
    ("derive --h softplus --dist exponential(2) --digits {n}", 15, 50),
    ("sliced --rank 2 --data real.npy", 10**3, 10**6),
    ("constants -m {n} -n {n}", 3, 1000),
    ("certify --centres ring:{n} -m 3 -r 1e-4", 5, 100),
    ("landscape --delta {n} --plot plot.png", 4, 40),
    ("problem ring --save ring.npy", 20_000, 20_000),
    ("validate --generated fake.npy --data real.npy", 10**3, 10**5),
    ("train --data line.npy --h softplus --seeds {n}", 1, 10),
    ("reproduce gaussians --quick --seeds {n}", 1, 10),
]


def write_inputs(line: str, n: int) -> None:
    rng, rows = np.random.default_rng(n), 5000 if "{n}" in line else n
    if "line.npy" in line:
        np.save("line.npy", *one(rows, rng))
    for name in "real.npy", "fake.npy":
        if name in line:
            np.save(name, draws(rows, 4, rng))
