"""The data as its own reference. Chance is what dealing out the pooled rows afresh gives."""

import numpy as np

from analytic.arrays import CHUNK, THREADS, Floats, chunks, map_on_threads, one_blas_thread
from analytic.distances.coupling import even_distance, even_pieces
from analytic.distances.sliced import sliced_wasserstein
from analytic.progress import progress_bar
from empirical.validation.references.contrast import (
    REPLICATES,
    Reference,
    contrast,
    even_directions,
    rooted,
)
from empirical.validation.samples import Samples, some_rows

# A wild generated value is in every deal. Beyond this many floors it is not excused as noise.
_MOST_FLOORS = 3


def against_data(
    samples: Samples, q: int, most: int, rng: np.random.Generator, *, progress: bool
) -> Reference:
    real, fake = some_rows(samples.real, most, rng), some_rows(samples.fake, most, rng)
    n, m, directions = len(real), len(fake), even_directions(samples.d, rng)
    pooled, pieces = np.vstack([real, fake]), list(even_pieces(n, m))
    # The first deal is the true one.
    is_real = np.tile(np.arange(n + m) < n, (REPLICATES + 1, 1))
    rng.permuted(is_real[1:], axis=1, out=is_real[1:])
    redraws = max(64 // len(directions), 4)
    first, second = (np.sort(rng.integers(n, size=(redraws, size))) for size in (n, m))

    def along(direction: Floats) -> tuple[Floats, float]:
        values = pooled @ direction
        order = values.argsort()
        ordered, own, powers = values[order], np.sort(values[:n]), []
        for part in chunks(len(is_real), max(2 * CHUNK // (n + m), 1)):
            dealt = is_real[part].take(order, axis=1)
            x, y = (
                np.array([ordered.take(np.flatnonzero(row)) for row in side])
                for side in (dealt, ~dealt)
            )
            powers.append(contrast(x, y, pieces, q))
        floors = even_distance(own[first], own[second], pieces, q)
        return np.concatenate(powers), float(np.mean(floors**q))

    results: list[tuple[Floats, float]] = []
    with one_blas_thread(), progress_bar(len(directions), "sampling noise", shown=progress) as bar:
        for part in chunks(len(directions), 2 * THREADS):
            results += map_on_threads(along, list(directions[part]))
            bar.update(part.stop - part.start)
    powers, floors = zip(*results, strict=True)
    deals, floor = rooted(np.mean(powers, axis=0), q), float(np.mean(floors) ** (1 / q))
    margin = (1 / n + 1 / m) ** 0.5
    return Reference(
        kind="noise",
        description=f"sampling noise between {n} and {m} real samples",
        distance=sliced_wasserstein(samples.real, samples.fake, q, rng=rng).distance,
        floor=floor,
        observed=deals[0],
        sampling=deals[1:],
        simulate=lambda: deals[1:],
        margins=(margin, margin),
        rows=samples.real,
        most_noise=_MOST_FLOORS * floor,
    )
