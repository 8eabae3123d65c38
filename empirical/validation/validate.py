"""`validate`: sample the generator, hold it against its reference, and run every check."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from analytic.arrays import Floats, Seed
from analytic.distances.sliced import sliced_wasserstein
from analytic.inputs import LARGEST_VALUE
from analytic.sliced.solve import solve_sliced
from empirical.models import examine_critic
from empirical.neighbours import density_coverage
from empirical.validation import arguments
from empirical.validation.checks.check import Check
from empirical.validation.checks.copies import check_copies
from empirical.validation.checks.gap import judge_gap, name_causes
from empirical.validation.checks.modes import Mode, check_modes
from empirical.validation.plots import Pictures
from empirical.validation.references.data import against_data
from empirical.validation.references.line import against_line
from empirical.validation.references.linear import against_linear
from empirical.validation.report import Validation
from empirical.validation.samples import Samples, some_rows

_NEIGHBOURS = 5
# Density and coverage take at most the work of 50,000 rows of 64 columns.
_NEIGHBOUR_WORK = 50_000**2 * 64
_BASELINE_RANK = 64


def validate(
    generator: Any,
    data: Any,
    *,
    h: Any = None,
    rank: int | None = None,
    q: int = 2,
    latent_dim: int | None = None,
    modes: Any = None,
    labels: Any = None,
    tolerance: float = 0.1,
    critic: Any = None,
    n_samples: int | None = None,
    standardise: bool = False,
    names: Sequence[str] | None = None,
    scores: bool = True,
    rng: Seed = None,
    progress: bool = True,
) -> Validation:
    """How far a generator is from the best possible one, and what is wrong with it.

    Args:
        generator: Generated samples, or a module or callable of standard normal noise
            (n, latent_dim), or a fit from `analytic`.
        data: Real samples, of shape (n,) or (n, d). Further axes are flattened.
        h: The generator's family is θ1 + θ2·h(Z), in one dimension.
        rank: The generator's family is mean + ΘZ with this rank. With neither, the generator is
            held against the data itself.
        q: The order of the distance, 1 or 2.
        modes: The centres of the data's modes, one in each row.
        labels: Instead, the class of each real sample. With neither, modes are looked for.
        tolerance: The largest gap that passes, in standard deviations of the data.
        critic: A critic of 1-D samples to examine. It does not affect the verdict.
        n_samples: How many to draw from a model. By default, from 10,000 to 100,000.
        standardise: Measure each column in its own standard deviations.
        names: The columns' names, by default those of a data frame.
        scores: Also compute density, coverage and the baseline, which the verdict does not use.
        progress: Show progress bars for work that takes over a second.
    """
    # Noise straight from the seed would copy data that was simulated from the same seed.
    random = np.random.default_rng(np.random.default_rng(rng).integers(2**63, size=2))
    cloud, names = arguments.checked_data(data, names)
    q, tolerance = arguments.checked_settings(cloud.d, h, rank, q, tolerance, critic)
    solved = h is not None or rank is not None
    centres, classes = arguments.checked_modes(modes, labels, cloud, solved=solved)
    # The gap is resolved to a twentieth of the tolerance with this many rows.
    most = max(100_000, math.ceil(1000 / tolerance**2))
    # Draws in one dimension are cheap, and against an exact optimum they are the only noise.
    count = most if h is not None else min(max(cloud.n, most // 10), most)
    width = 1 if h is not None else rank
    drawn = arguments.generated(
        generator,
        data,
        cloud,
        count if n_samples is None else n_samples,
        latent_dim,
        width,
        random,
        progress,
    )
    finite = (np.abs(drawn, dtype=np.float64) <= LARGEST_VALUE).all(axis=1)
    broken = len(drawn) - int(finite.sum())
    checks = {"finite": Check(not broken, f"{broken} of {len(drawn)} samples hold NaN or infinity")}
    kept = drawn[finite] if broken else drawn
    samples = Samples.of(cloud, kept, standardise=standardise, names=names)
    settings: dict[str, Any] = {
        "q": q,
        "tolerance": tolerance,
        "n_real": cloud.n,
        "n_generated": len(drawn),
    }
    if not len(kept):
        return Validation("fail", checks, d=cloud.d, **settings)

    if h is not None:
        reference = against_line(samples, h, q, tolerance, most, random, progress=progress)
    elif rank is not None:
        reference = against_linear(samples, rank, tolerance, most, random, progress=progress)
    else:
        reference = against_data(samples, q, most, random, progress=progress)
    gap = judge_gap(reference, q, tolerance)
    causes = name_causes(samples, reference, gap, tolerance)
    checks["copies"] = check_copies(samples, tolerance, random)
    found: list[Mode] = []
    # A solved family's optimum has what modes it can, which need not be the data's.
    if not solved or centres is not None:
        given = classes if centres is None else samples.scaled(centres)
        blamed = {name for name, check in causes.items() if not check}
        mode_checks, found, displaced = check_modes(
            samples, reference.rows, given, tolerance, blamed, random
        )
        checks |= mode_checks
        if displaced:
            causes = name_causes(samples, reference, gap, tolerance, displaced=True)
    checks |= causes | {"gap": Check(gap.verdict != "fail", gap.reason)}
    verdict = gap.verdict if all(checks.values()) else "fail"
    size = 2 / (1 / cloud.n + 1 / len(kept))
    examined = None if critic is None else examine_critic(critic, cloud.values, kept).to_dict()
    return Validation(
        verdict,
        checks,
        d=cloud.d,
        **settings,
        distance=samples.unit * reference.distance,
        floor=samples.unit * reference.floor,
        floor_kind=reference.kind,
        floor_description=reference.description,
        gap=gap.size,
        noise=gap.noise,
        samples_needed=_rounded_up(size * gap.growth) if verdict == "inconclusive" else None,
        modes=tuple(found),
        optimum=reference.optimum,
        baseline=_baseline(samples, q, most, random, progress) if scores and not solved else None,
        scores=_scores(samples.real, samples.fake, random, progress) if scores else None,
        critic=examined,
        pictures=Pictures.of(samples, reference, random),
    )


def _baseline(
    samples: Samples, q: int, most: int, rng: np.random.Generator, progress: bool
) -> dict[str, Any]:
    """The best linear generator, sampled as often as the user's, so that the two compare."""
    real, rank = some_rows(samples.real, most, rng), min(samples.d, _BASELINE_RANK)
    fit = solve_sliced(real, rank, tolerance=0.02, n_projections=64, rng=rng, progress=progress)
    distance = sliced_wasserstein(real, fit.sample(min(len(samples.fake), most), rng), q, rng=rng)
    return {"rank": rank, "distance": samples.unit * distance.distance}


def _scores(
    real: Floats, fake: Floats, rng: np.random.Generator, progress: bool
) -> dict[str, Any] | None:
    most = min(math.isqrt(_NEIGHBOUR_WORK // real.shape[1]), 50_000)
    if min(len(real), len(fake)) <= _NEIGHBOURS:
        return None
    real, fake = some_rows(real, most, rng), some_rows(fake, most, rng)
    return density_coverage(real, fake, _NEIGHBOURS, progress=progress).to_dict()


def _rounded_up(count: float) -> int:
    step = 10 ** max(int(math.log10(count)) - 1, 0)
    return int(step * math.ceil(count / step))
