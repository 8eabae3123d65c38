"""Missing and underweight modes, and mass between them.

The cells are drawn from half of the data and counted on the other half, so each test is exact.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from analytic.arrays import Floats, Indices
from empirical.neighbours import nearest_neighbours
from empirical.validation.checks.cells import Cells, found_cells, labelled_cells
from empirical.validation.checks.check import Check, too_few
from empirical.validation.samples import Samples

FALSE_ALARMS = 0.005  # for each of the four tests
# Generated mass over real mass, below which a mode is missing, is underweight, or is underweight
# enough to be named once the gap has failed.
MISSING, UNDERWEIGHT, LIGHT = 0.15, 0.5, 0.8
_MOST_DRAWN_FROM = 6000


@dataclass(frozen=True)
class Mode:
    name: str
    centre: tuple[float, ...]
    real_share: float
    generated_share: float
    state: str  # "covered", "underweight" or "missing"


class ModeFindings(NamedTuple):
    checks: dict[str, Check]
    modes: list[Mode]
    # Whether the modes are in order only once the generator's mean and spread are put right.
    displaced: bool = False


def check_modes(
    samples: Samples,
    real: Floats,
    given: Floats | tuple[Sequence[str], Indices] | None,
    tolerance: float,
    causes: set[str],
    rng: np.random.Generator,
) -> ModeFindings:
    """`given` is centres, or the classes with each real row's. `causes` are the failed gap's."""
    order, fake = rng.permutation(len(real)), samples.fake
    drawn, held = np.split(order, [min((len(real) + 1) // 2, _MOST_DRAWN_FROM)])
    slack, names = tolerance * samples.d**0.5, None
    if given is None:
        cells = found_cells(real[drawn], slack, rng)
        count = cells.owners.max() + 1
    elif isinstance(given, tuple):
        cells = labelled_cells(real[drawn], given[1][drawn], slack, rng)
        names, count = given[0], len(given[0])
    else:
        cells = Cells.around(given, np.arange(len(given)), real[drawn], slack)
        count = len(given)
    settings = cells, real[held], names, count, given is None, tolerance, causes
    found = _findings(samples, *settings)
    if all(found.checks.values()) or not (spread := fake.var(axis=0).sum()):
        return found
    moved = (fake - fake.mean(axis=0)) * (real.var(axis=0).sum() / spread) ** 0.5
    in_place = _findings(replace(samples, fake=moved + real.mean(axis=0)), *settings)
    return in_place._replace(displaced=True) if all(in_place.checks.values()) else found


def _findings(
    samples: Samples,
    cells: Cells,
    held: Floats,
    names: Sequence[str] | None,
    count: int,
    searched: bool,
    tolerance: float,
    causes: set[str],
) -> ModeFindings:
    fake = samples.fake
    real_cells, fake_cells = cells.locate(held), cells.locate(fake)
    in_real, in_fake = cells.count(real_cells), cells.count(fake_cells)
    separate = not searched or count > 1
    modes = _modes(samples, cells, in_real, in_fake, names, count * separate, bool(causes))
    faults = [_described(modes, state) for state in ("missing", "underweight")]
    # In one lump of data, a wrong mean or spread is the better name for what is empty or outside.
    explained = not separate and bool(causes & {"location", "scale"})
    if searched and not any(faults) and not explained:
        faults = [_holes(samples, cells, held, real_cells, fake_cells, tolerance)]
    covered = f"all {len(modes)} are covered" if modes else "no separate modes, and no empty region"
    outside, usual = in_fake[0] / len(fake), in_real[0] / len(held)
    strays = outside - usual > tolerance / 4 and not explained
    strays &= too_few(in_real[0], len(held), in_fake[0], len(fake)) <= FALSE_ALARMS
    place = "between or outside the modes" if separate else "away from the data"
    checks = {
        "modes": Check(not any(faults), ". ".join(filter(None, faults)) or covered),
        "between": Check(
            not strays,
            f"{outside:.1%} of the samples lie {place}, against {usual:.1%} of real ones",
        ),
    }
    return ModeFindings(checks, modes)


def _modes(
    samples: Samples,
    cells: Cells,
    in_real: Indices,
    in_fake: Indices,
    names: Sequence[str] | None,
    count: int,
    gap_failed: bool,
) -> list[Mode]:
    members = cells.owners == np.arange(count)[:, None]
    real, fake, level = members @ in_real[1:], members @ in_fake[1:], FALSE_ALARMS / max(count, 1)
    n, m = int(in_real.sum()), int(in_fake.sum())
    missing = _is_missing(fake, m, real, n)
    # Weight is judged among the samples that reach a mode, so that blur is not blamed twice.
    light = fake * real.sum() < (LIGHT if gap_failed else UNDERWEIGHT) * real * fake.sum()
    light &= too_few(fake, fake.sum(), real, real.sum()) <= level
    states = np.where(missing, "missing", np.where(light, "underweight", "covered")).tolist()
    weights = members * (in_real[1:] + 0.5)
    centres = samples.restored(weights @ cells.centres / weights.sum(axis=1).clip(0.5)[:, None])
    return [
        Mode(
            names[i] if names else f"{i} at {_place(centres[i], samples)}",
            tuple(centres[i].tolist()),
            float(real[i] / n),
            float(fake[i] / m),
            states[i],
        )
        for i in range(count)
    ]


def _is_missing(fake: Indices, m: int, real: Indices, n: int) -> NDArray[np.bool_]:
    """For each place, from its counts among m generated and n real samples."""
    level = FALSE_ALARMS / max(len(real), 1)
    return (fake * n < MISSING * real * m) & (too_few(fake, m, real, n) <= level)


def _described(modes: list[Mode], state: str) -> str:
    found = [mode for mode in modes if mode.state == state]
    listed = "; ".join(
        f"mode {mode.name} has {mode.generated_share:.1%} instead of {mode.real_share:.1%}"
        for mode in found[:3]
    )
    verb, more = "is" if len(found) == 1 else "are", "; and more" * (len(found) > 3)
    return f"{len(found)} of {len(modes)} modes {verb} {state}: {listed}{more}" * bool(found)


def _holes(
    samples: Samples,
    cells: Cells,
    held: Floats,
    held_cells: Indices,
    fake_cells: Indices,
    tolerance: float,
) -> str:
    """Modes that overlap are found as one. A missing one still leaves cells empty."""
    real, fake = (cells.count(found)[1:] for found in (held_cells, fake_cells))
    n, m, owners = len(held), len(samples.fake), np.r_[cells.owners, -2]
    empty = _is_missing(fake, m, real, n)
    for cell in np.flatnonzero(empty):
        # A mode that is only shifted or too narrow has empty cells too, at its fringe.
        x = held[owners[held_cells] == owners[cell]]
        y = samples.fake[owners[fake_cells] == owners[cell]]
        y = y if len(y) else samples.fake
        spread = y.std(axis=0) / np.maximum(x.std(axis=0), 1e-12)
        moved = y.mean(axis=0) + spread * (held[held_cells == cell][:100] - x.mean(axis=0))
        empty[cell] = np.median(nearest_neighbours(moved, y)[0]) > tolerance / 2 * samples.d**0.5
    if not empty.any():
        return ""
    centre = samples.restored(cells.centres[np.argmax(real * empty)])
    return (
        f"a mode is missing near {_place(centre, samples)}: {fake[empty].sum() / m:.1%} of the "
        f"samples lie where {real[empty].sum() / n:.1%} of the data does"
    )


def _place(point: Floats, samples: Samples) -> str:
    """To a tenth of a standard deviation or better, whatever the offset."""
    digits = 1 - np.floor(np.log10(samples.scales[:3])).astype(int)
    shown = [
        f"{round(x, k) + 0.0:.12g}" for x, k in zip(point.tolist(), digits.tolist(), strict=False)
    ]
    return f"({', '.join(shown)}{', ...' * (len(point) > 3)})"
