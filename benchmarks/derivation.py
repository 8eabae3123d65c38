"""How long `derive` and `evalf(50)` take, over the six continuous laws of the catalogue."""

import time

from timing import Rows, duration, run_sections, span

from analytic import ACTIVATIONS
from analytic.symbolic import derive, parse_random_variable

LAWS = ["normal", "uniform", "exponential", "laplace", "logistic", "lognormal"]
GROUPS = {
    "the catalogue's six": ["identity", "relu", "leaky_relu", "abs", "square", "exp"],
    "`gelu`, `silu`, `sin(z)`": ["gelu", "silu", "sin(z)"],
}
GROUPS["the other names"] = [h for h in ACTIVATIONS if not any(h in g for g in GROUPS.values())]


def times() -> Rows:
    for name, activations in GROUPS.items():
        deriving, evaluating = [], []
        for h in activations:
            for law in LAWS:
                start = time.perf_counter()
                result = derive(h, parse_random_variable(law))
                deriving.append(time.perf_counter() - start)
                result.evalf(50)
                evaluating.append(time.perf_counter() - start - deriving[-1])
        yield [name, span(deriving, duration), span(evaluating, duration)]


if __name__ == "__main__":
    run_sections({"times": (times, ["h", "`derive`", "`evalf(50)`"])})
