"""solve1d on samples, beside its peers: `python benchmarks/samples.py [SECTION ...]`."""

import itertools
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import sympy
from scipy import optimize, special, stats
from timing import Rows, duration, race, run_sections, span

from analytic import ACTIVATIONS, solve1d
from analytic.formulas.activations import parse_activation
from analytic.formulas.numeric import NUMPY

RNG = np.random.default_rng(20270102)
# Every kind of h: each name, formulas, a SymPy expression, callables, and other latents.
KINDS: list[dict[str, Any]] = [
    *({"h": h} for h in [*ACTIVATIONS, "z**3", "sin(z)", "floor(2*z)"]),
    {"h": sympy.atan(sympy.Symbol("z"))},
    {"h": np.arcsinh},
    {"h": lambda z: z * np.cos(z)},
    {"h": "square", "latent": "uniform"},
    {"h": "relu", "latent": stats.t(7)},
]
SHAPES: dict[str, Callable[[int], Any]] = {
    "normal": lambda n: RNG.normal(3, 2, n),
    "gamma": lambda n: RNG.gamma(3, size=n),
    "lognormal": lambda n: RNG.lognormal(size=n),
    "Student t(2.5)": lambda n: RNG.standard_t(2.5, n),
    "two far clusters": lambda n: RNG.normal(size=n) + 1e5 * (RNG.random(n) < 0.2),
    "counts": lambda n: RNG.negative_binomial(4, 0.3, n),
    "half zeros": lambda n: RNG.weibull(1.2, n) * (RNG.random(n) < 0.5),
    "sorted": lambda n: np.sort(RNG.gumbel(size=n)),
    "periodic": lambda n: np.sin(np.arange(n) * 0.37) ** 2,
}


def speedups(peer: Callable[[], object], ours: list[Any], **effort: int) -> tuple[str, list[float]]:
    peer_time, *times = race(peer, *ours, **effort)
    return duration(peer_time), [peer_time / seconds for seconds in times]


def sizes() -> Rows:
    for n in 10**3, 10**4, 10**5, 10**6, 3 * 10**6:
        data, lengths = SHAPES["gamma"](n), itertools.cycle(range(n, n - 97, -1))
        same = [partial(solve1d, data, **kind) for kind in KINDS]
        changing = [lambda k=kind, x=data, m=lengths: solve1d(x[: next(m)], **k) for kind in KINDS]
        effort = {"rounds": 5, "calls": max(1, 10**5 // n)}
        peer, ratios = speedups(partial(stats.probplot, data), same, **effort)
        _, cold = speedups(partial(stats.probplot, data), changing, **effort)
        yield [f"{n:,}", peer, span(ratios), span(cold)]


def shapes() -> Rows:
    for name, draw in SHAPES.items():
        data, ratios, orders = draw(10**7), [], []
        (peer,) = race(partial(stats.probplot, data), rounds=3)
        for kind in KINDS:
            second, first = race(*(partial(solve1d, data, q=q, **kind) for q in (2, 1)), rounds=3)
            ratios.append(peer / second)
            orders.append(first / second)
        yield [name, duration(peer), span(ratios), span(orders)]


def nelder_mead(data: Any, generated: Any) -> float:
    """One search, for one sign only, from the moment fit, with SciPy's default tolerances."""
    slope = data.std() / generated.std()
    return optimize.minimize(
        lambda theta: stats.wasserstein_distance(data, theta[0] + theta[1] * generated),
        [data.mean() - slope * generated.mean(), slope],
        method="Nelder-Mead",
    ).fun


def first_order() -> Rows:
    n = 10**5
    for name in "normal", "gamma", "lognormal", "counts", "half zeros":
        data, peers, ratios = SHAPES[name](n), [], []
        for h in *ACTIVATIONS, "z**3", "sin(z)":
            generated = parse_activation(h)[1](special.ndtri((np.arange(n) + 0.5) / n), NUMPY)
            start = time.perf_counter()
            nelder_mead(data, generated)
            peers.append(time.perf_counter() - start)
            ratios.append(peers[-1] / race(partial(solve1d, data, h, 1), rounds=5)[0])
        yield [name, span(peers, duration), span(ratios)]


def command() -> Rows:
    def run(*arguments: Any) -> Callable[[], object]:
        return partial(subprocess.run, arguments, check=True, capture_output=True)

    program, peer = Path(sys.executable).with_name("solve1d"), "import scipy.stats"
    with tempfile.TemporaryDirectory() as folder:
        for n, suffix in itertools.product([10**3, 10**6], ["npy", "csv"]):
            path = Path(folder, f"data.{suffix}")
            (np.save if suffix == "npy" else np.savetxt)(path, SHAPES["gamma"](n))
            commands = [
                run(program, "--data", path, "--h", h, "--q", q)
                for h in ("relu", "gelu", "sin(z)")
                for q in "12"
            ]
            peer_time, *times = race(run(sys.executable, "-c", peer), *commands, rounds=5)
            ratios = span(peer_time / seconds for seconds in times)
            yield [f"{n:,}, .{suffix}", duration(peer_time), span(times, duration), ratios]


def costs() -> Rows:
    data, weights = SHAPES["normal"](10**7), RNG.random(10**7)
    own_quantiles = special.ndtri((np.arange(10**7) + 0.5) / 10**7)
    for label, call in {
        "q = 2": partial(solve1d, data),
        "q = 1": partial(solve1d, data, q=1),
        "q = 2, weighted": partial(solve1d, data, weights=weights),
        "q = 1, weighted": partial(solve1d, data, q=1, weights=weights),
        "q = 2, exactly symmetric data, ReLU": partial(solve1d, own_quantiles, "relu"),
        "q = 1, the generator's own quantiles": partial(solve1d, own_quantiles, q=1),
    }.items():
        (seconds,) = race(call, rounds=2)
        tracemalloc.start()
        call()
        yield [label, duration(seconds), f"{tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB"]
        tracemalloc.stop()


def first_call() -> Rows:
    data, fresh = SHAPES["gamma"](1000), itertools.count()
    for h in "relu(z)", "tanh(z)", "gelu(z)", "sin(z)", "sin(20*z)":
        (first,) = race(lambda h=h: solve1d(data, f"{h} + 0*{next(fresh)}"), rounds=5)
        yield [f"`{h}`", duration(first)]


SECTIONS: dict[str, tuple[Callable[[], Rows], list[str]]] = {
    "sizes": (sizes, ["n", "probplot", "speed-up", "speed-up when n changes every call"]),
    "shapes": (shapes, ["data, n = 10⁷", "probplot", "q = 2 speed-up", "q = 1 time / q = 2 time"]),
    "first-order": (first_order, ["data, n = 10⁵", "Nelder-Mead", "speed-up"]),
    "command": (command, ["n, file", "importing scipy.stats", "the command", "speed-up"]),
    "costs": (costs, ["n = 10⁷", "time", "extra memory"]),
    "first-call": (first_call, ["h", "first call"]),
}

if __name__ == "__main__":
    run_sections(SECTIONS)
