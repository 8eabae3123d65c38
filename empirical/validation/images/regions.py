"""Kinds of image that only one side has, and parts of the frame that are dead or marked.

A lost class is seldom a separate cluster, and a tenth of the images is within any critic's
tolerance. It does leave real images whose neighbours are nearly all real too.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from analytic.arrays import Indices, Numbers
from empirical.neighbours import nearest_neighbours
from empirical.validation.checks.evidence import Evidence
from empirical.validation.checks.modes import UNDERWEIGHT
from empirical.validation.findings import Finding, Rank
from empirical.validation.images.survey import Survey
from empirical.validation.images.views import IMAGE_CAUSES, NAMED_FAULTS
from empirical.validation.samples import Samples

FALSE_ALARMS = 0.005  # for each of the four tests
_NEIGHBOURS, _LEAST_ROWS = 48, 50
# A region holds one of these shares of its side's images.
_SHARES = np.array([0.01, 0.02, 0.04, 0.08, 0.16, 0.32])
_INVENTED = 0.25  # the data's share of a region over the generator's, below which it is invented
_PILED_UP = 0.6
# Axes are divided by these powers of their spreads. Some kinds differ in bulk, and some in detail.
_WHITENINGS = 0.0, 0.5
_GROSS = frozenset({"dead", "levels"})  # faults that leave no real image with generated neighbours
_SELDOM_LIT = 0.6  # bounds such a pixel's spread in units, and its mean's shift in spreads
_DEAD = 0.25  # a pixel's spread over the data's
_CHAINED = 5  # neighbours, itself included, that a lost image is of one kind with
_MATCHED, _MATCHED_ROWS = 3, 2500
_SCATTERED = 0.9  # the share of the frame beyond which a fault is no longer in one place


@dataclass(frozen=True)
class Region:
    """Where one side has far more images than the other.

    Attributes:
        rows: That side's rows in it, the most typical first.
        share, other: The share of each side that lies in it.
    """

    rows: Indices
    share: float
    other: float


class _Neighbourhoods:
    """For each image of both sides, how many of its neighbours are generated.

    Each half of the rows is scored by its neighbours in the other half, so whether an image is real
    has no bearing on its own score.
    """

    def __init__(self, evidence: Evidence, samples: Samples, points: Sequence[Numbers]) -> None:
        self.evidence, self.sides = evidence, (samples.real, samples.fake)
        spreads = np.maximum(np.vstack(points).std(axis=0), samples.tolerance)
        halves = [n for side in self.sides for n in (side.split, len(side.rows) - side.split)]
        powers = _WHITENINGS if min(halves) >= _LEAST_ROWS else ()
        self.scores = [self._scored([x / spreads**power for x in points]) for power in powers]

    def _scored(self, points: Sequence[Numbers]) -> list[Numbers]:
        halves = [np.split(x, [side.split]) for x, side in zip(points, self.sides, strict=True)]
        scores: list[list[Numbers]] = [[], []]
        for half in 0, 1:
            size = min(len(side[1 - half]) for side in halves)
            known, k = np.vstack([x[1 - half][:size] for x in halves]), min(_NEIGHBOURS, size // 5)
            for own, side in zip(scores, halves, strict=True):
                nearest = nearest_neighbours(side[half], known, k, device="cpu")[1]
                # Nearer neighbours weigh more, which also leaves few ties.
                own.append((nearest >= size) @ np.linspace(1.5, 0.5, k))
        return [*map(np.concatenate, scores)]

    def region(self, side: int, ratio: float) -> Region | None:
        """Where the other side most surely has less than `ratio` times this one's share."""
        found, best = None, FALSE_ALARMS / len(_SHARES) / len(_WHITENINGS)
        for x, y in self.scores:
            own, other = (-y, -x) if side else (x, y)
            order, n, m = own.argsort(kind="stable"), len(own), len(other)
            for edge in own[order[(_SHARES * n).astype(np.intp)]]:
                wanted, count = np.count_nonzero(own <= edge), np.count_nonzero(other <= edge)
                # Each image also scores its neighbours, which at most halves the evidence.
                pvalue = self.evidence.too_few(count / 2, m, wanted / 2, n)
                if count * n < ratio * wanted * m and pvalue < best:
                    rows = self.sides[side].rows[order[:wanted]]
                    found, best = Region(rows, float(wanted / n), float(count / m)), pvalue
        return found


def check_kinds(evidence: Evidence, samples: Samples) -> tuple[list[Finding], list[Region | None]]:
    """The findings, and the region that the generator has lost and the one that it has invented."""
    real, fake = samples.reduced(samples.real.numbers), samples.reduced(samples.fake.numbers)
    near = _Neighbourhoods(evidence, samples, (real, fake))
    regions = lost, invented = [near.region(0, UNDERWEIGHT), near.region(1, _INVENTED)]
    findings = [Finding("modes", "no kind of image is lost or invented", "clear")]
    if lost:
        # Images that are only displaced pile up elsewhere, and come back once each axis's mean and
        # spread are put right.
        stretch = real.std(axis=0) / np.maximum(fake.std(axis=0), samples.tolerance)
        moved = real, real.mean(axis=0) + stretch * (fake - fake.mean(axis=0))
        is_cause = not near.region(1, _PILED_UP) or _Neighbourhoods(
            evidence, samples, moved
        ).region(0, UNDERWEIGHT)
        message = (
            f"a kind of image is missing or rare{_classes(evidence, lost.rows)}: {lost.share:.0%} "
            f"of the real images lie where only {lost.other:.1%} of the generated ones do"
        )
        rank, causes = (Rank.MODES, _GROSS) if is_cause else (Rank.HOLE, NAMED_FAULTS | {"modes"})
        findings.append(Finding("modes", message, rank=rank, size=lost.share, symptom_of=causes))
    if invented:
        message = (
            f"{invented.share:.0%} of the generated images are of a kind that only "
            f"{invented.other:.1%} of the real ones are"
        )
        causes = NAMED_FAULTS | {"modes", "diversity"}
        findings.append(Finding("between", message, rank=Rank.DIVERSITY, symptom_of=causes))
    return findings, regions


def by_kind(samples: Samples, lost: Region) -> dict[str, Indices]:
    """The lost rows in sets that chains of neighbours join, the largest first."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import connected_components

    points = samples.reduced(samples.real.numbers[samples.real.rows.argsort()[lost.rows]])
    n, k = len(points), min(_CHAINED, len(points))
    nearest = nearest_neighbours(points, points, k, device="cpu")[1]
    graph = csr_array((np.ones(n * k), nearest.ravel(), k * np.arange(n + 1)), (n, n))
    kinds = connected_components(graph, directed=False)[1]
    largest = np.argsort(-np.bincount(kinds), kind="stable")
    return {f"kind {i}": lost.rows[kinds == kind] for i, kind in enumerate(largest, 1)}


def _classes(evidence: Evidence, rows: Indices) -> str:
    if not evidence.classes:
        return ""
    counts = np.bincount(evidence.classes.of_row[rows])
    main = np.flatnonzero(counts >= counts.max() / 2)[:5]
    return f", mostly of class {' and '.join(evidence.classes.names[i] for i in main)}"


def shifts_by_content(pixels: Samples, statistics: Samples) -> dict[str, float]:
    """For each statistic, how far its mean would move if each image were a real one like it."""
    real, fake = pixels.real, pixels.fake
    known = pixels.reduced(real.numbers[: real.split])
    if len(known) < _MATCHED:
        return {number.column: 0.0 for number in statistics.numbers}
    queries = (
        pixels.reduced(z[:_MATCHED_ROWS]) for z in (real.numbers[real.split :], fake.numbers)
    )
    x, y = (real.rows[nearest_neighbours(z, known, _MATCHED, device="cpu")[1]] for z in queries)
    return {n.column: float(n.real[y].mean() - n.real[x].mean()) for n in statistics.numbers}


def check_frame(evidence: Evidence, real: Survey, fake: Survey, unit: float) -> list[Finding]:
    """Each pixel at full size, where a fault too small for the table of pixels still shows."""
    samples = evidence.samples
    n, m = (len(s.judged) / e for s, e in zip((real, fake), samples.design_effects, strict=True))
    if min(n, m) < _LEAST_ROWS:
        return []
    least = samples.tolerance * np.maximum(real.spread, unit)
    errors = NormalDist().inv_cdf(1 - FALSE_ALARMS / 2 / real.mean.size)
    # A pixel that is seldom lit may be dark in every sample by chance. A real one is at most 1.
    is_sure = (real.spread**2 * min(n, m) > errors**2) | (real.spread > unit / 2)
    is_live = (real.spread > 2 * least) & is_sure
    dead = is_live & (fake.spread < _DEAD * real.spread)
    noise = np.maximum(real.spread, fake.spread) * np.sqrt(1 / n + 1 / m)
    marked = np.abs(fake.mean - real.mean) - errors * noise > least
    findings = [Finding("dead", "every pixel varies that does in the data", "clear")]
    if dead.any():
        where = "a region is" if dead.sum() < _SCATTERED * is_live.sum() else "most pixels are"
        message = f"{where} dead: the images hardly vary in {_place(dead)}"
        finding = Finding("dead", message, rank=Rank.STUCK, size=math.inf)
        # Pixels that few real images light go dark when their class is lost.
        spreads, shifts = real.spread[dead], np.abs(real.mean - fake.mean)[dead]
        if np.median(spreads) < _SELDOM_LIT * unit and np.median(shifts / spreads) < _SELDOM_LIT:
            finding = replace(finding, rank=Rank.SPECIFIC, symptom_of=frozenset({"modes"}))
        findings.append(finding)
    if marked.any():
        worst = 255 * np.abs(fake.mean - real.mean)[marked].max()
        message = f"the mean image is off by up to {worst:.3g} grey levels in {_place(marked)}"
        findings.append(
            Finding("pixels", message, rank=Rank.PATTERN, size=math.inf, symptom_of=IMAGE_CAUSES)
        )
    return findings


def _place(chosen: NDArray[np.bool_]) -> str:
    rows, columns = (places + 1 for places in np.nonzero(chosen.any(axis=0)))
    return (
        f"{len(rows)} pixel{'s' if len(rows) > 1 else ''} within rows {rows.min()} to "
        f"{rows.max()} and columns {columns.min()} to {columns.max()}"
    )
