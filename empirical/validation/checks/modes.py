"""Modes that are missing, underweight or collapsed, mass between them, and holes within one."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from analytic import least_share_between
from analytic.arrays import Indices, Numbers
from empirical.validation.checks.cells import Cells, dithered, given_cells, labelled_cells
from empirical.validation.checks.evidence import Evidence
from empirical.validation.findings import ANY_CAUSE, Finding, Rank
from empirical.validation.report import Mode
from empirical.validation.samples import Samples

FALSE_ALARMS = 0.003  # for each of the five tests
# Generated mass over real mass, below which a mode is missing, is underweight, or is underweight
# enough to be named once the gap has failed.
MISSING, UNDERWEIGHT, LIGHT = 0.15, 0.5, 0.8
# The share of the samples between modes that fails, beyond the data's, in tolerances.
_STRAYS = 0.25
# With more of the samples off the modes than this, they are in the wrong place and not left out.
_MOSTLY_ASTRAY = 0.5
# Leaving out a share s moves a column's W₂ by at most about this many times √s, as its values are
# clipped at 4 units on either side.
_MOST_MOVED = 8.0
_COLLAPSED = 0.5  # a mode's radius, over the data's
_POINT = 1e-4  # the radius, in units, of a mode that has no width to lose
# A hole has under this share of its mass after the blur, and holds at least this much of the data,
# so that a thin tail is not called a mode.
_EMPTY, _LEAST_HOLE = 0.25, 0.015
_MOST_COUNTED, _MOST_SEPARATED, _NAMED = 20_000, 1000, 3


def check_modes(evidence: Evidence, rng: np.random.Generator) -> list[Finding]:
    samples = evidence.judged
    # A family's optimum has what modes it can, which need not be the data's.
    if not samples.numbers or (evidence.has_family and evidence.centres is None):
        return []
    if evidence.centres is not None:
        cells = given_cells(samples, evidence.centres)
    elif evidence.classes is not None:
        cells = labelled_cells(samples, evidence.classes.of_row)
    else:
        cells = evidence.found_cells
    fake = samples.fake.numbers[:_MOST_COUNTED]
    findings = _Counts(evidence, cells, fake).findings()
    real = samples.real.numbers[:_MOST_COUNTED]
    if any(finding.role == "fault" for finding in findings) and evidence.gap.verdict == "fail":
        # Modes that are all in order once each column's mean and spread are put right are only
        # displaced, which the columns' own views say.
        stretch = real.std(axis=0) / np.maximum(fake.std(axis=0), 1e-3)
        moved = real.mean(axis=0) + stretch * (fake - fake.mean(axis=0))
        in_place = _Counts(evidence, cells, moved).findings()
        return in_place if all(finding.role != "fault" for finding in in_place) else findings
    return findings


class _Placed:
    """Rows, each with its nearest cell and mode, and whether it is inside that cell's ball."""

    def __init__(self, cells: Cells, numbers: Numbers, points: Numbers) -> None:
        self.numbers, self.points, self.size = numbers, points, len(points)
        self.cells, distances = cells.nearest(points)
        self.modes = cells.owners[self.cells]
        self.inside = distances <= cells.radii[self.cells]
        self.strays = self.size - int(np.count_nonzero(self.inside))

    def count(self, modes: int, *, inside: bool) -> Indices:
        chosen = self.modes[self.inside] if inside else self.modes
        return np.bincount(chosen + 1, minlength=modes + 1)[1:]


class _Counts:
    """The held-out real rows and these generated ones, counted in the cells."""

    def __init__(self, evidence: Evidence, cells: Cells, fake: Numbers) -> None:
        samples = evidence.judged
        self.evidence, self.samples, self.cells = evidence, samples, cells
        self.is_search = evidence.centres is None and evidence.classes is None
        self.held = slice(samples.real.split, samples.real.split + _MOST_COUNTED)
        self.real = self._placed(samples.real.numbers[self.held], "real")
        self.fake = self._placed(fake, "generated")
        self.count = len(evidence.classes.names) if evidence.classes else cells.n_modes
        self.count *= not self.is_search or self.count > 1

    def _placed(self, numbers: Numbers, name: str) -> _Placed:
        if self.is_search:
            return _Placed(self.cells, numbers, dithered(self.samples, numbers, f"dither {name}"))
        return _Placed(self.cells, numbers, self.samples.reduced(numbers))

    def findings(self) -> list[Finding]:
        modes, count = self._modes(), self.count
        covered = f"all {count} are covered" if count else "no separate modes, and no empty region"
        findings = [Finding("modes", covered, "clear", details={"modes": tuple(modes)})]
        for state in "missing", "underweight":
            if chosen := [mode for mode in modes if mode.state == state]:
                findings.append(self._short_of(chosen, state))
        if len(findings) == 1:
            findings += [*self._collapsed(modes), *self._holes()]
        return [*findings, self._between()]

    @cached_property
    def _excess_of_strays(self) -> float:
        return self.fake.strays / self.fake.size - self.real.strays / self.real.size

    @cached_property
    def _is_table(self) -> bool:
        """The clusters of a table with levels or counts are mostly one column's own."""
        is_mixed = self.samples.categories or any(n.scale.step for n in self.samples.numbers)
        return bool(self.is_search and is_mixed and len(self.samples.variables) > _NAMED)

    def _is_below(self, share: float, fake: Any, m: int, real: Any, n: int) -> NDArray[np.bool_]:
        """For each place, whether its count in m is surely below that share of its count in n."""
        level = FALSE_ALARMS / max(len(real), 1)
        return (fake * n < share * real * m) & (self.evidence.too_few(fake, m, real, n) <= level)

    def _modes(self) -> list[Mode]:
        if not self.count:
            return []
        n, m = self.real.size, self.fake.size
        real, fake = (side.count(self.count, inside=True) for side in (self.real, self.fake))
        # A blurred mode loses its samples to the space around it, and not to other modes.
        near_real, near_fake = (s.count(self.count, inside=False) for s in (self.real, self.fake))
        around = near_fake * n / np.maximum(near_real * m, 1)
        missing = self._is_below(MISSING, fake, m, real, n) & (around < UNDERWEIGHT)
        least = LIGHT if self.evidence.gap.verdict == "fail" else UNDERWEIGHT
        light = self._is_below(least, fake, fake.sum(), real, real.sum()) & (around < LIGHT)
        states = np.where(missing, "missing", np.where(light, "underweight", "covered")).tolist()
        modes = []
        for i, state in enumerate(states):
            centre, place = self._centre(self.real.modes == i)
            if self.evidence.centres is not None:
                centre = tuple(map(float, self.evidence.centres[i]))
                place = _place(self.samples, centre)
            name = self.evidence.classes.names[i] if self.evidence.classes else f"{i} at {place}"
            modes.append(Mode(name, centre, float(real[i] / n), float(fake[i] / m), state))
        return modes

    def _centre(self, members: NDArray[np.bool_]) -> tuple[tuple[float, ...], str]:
        """The mean of these real rows in the data's units and the table's order, and in words."""
        rows = self.real.numbers[members]
        means = rows.mean(axis=0, dtype=np.float64) if len(rows) else np.zeros(rows.shape[1])
        pairs = sorted(zip(self.samples.numbers, means, strict=True), key=lambda p: p[0].position)
        centre = tuple(number.scale.restored(float(mean)) for number, mean in pairs)
        return centre, _place(self.samples, centre)

    def _short_of(self, modes: list[Mode], state: str) -> Finding:
        listed = "; ".join(
            f"mode {mode.name} has {mode.generated_share:.1%} instead of {mode.real_share:.1%}"
            for mode in modes[:_NAMED]
        )
        verb, more = "is" if len(modes) == 1 else "are", "; and more" if modes[_NAMED:] else ""
        message = f"{len(modes)} of {self.count} modes {verb} {state}: {listed}{more}"
        lacking = sum(mode.real_share - mode.generated_share for mode in modes)
        finding = Finding("modes", message, rank=Rank.MODES, size=lacking)
        # A mode's samples may have been moved elsewhere, or its column may be wrong as a whole.
        columns = self.evidence.gap.by_column.values()
        worst = max((view.size for view in columns if view.fails), default=0.0)
        is_slight = worst > _MOST_MOVED * np.sqrt(lacking)
        is_own = worst and self._is_table
        if self._excess_of_strays > min(_MOSTLY_ASTRAY, lacking / 2) or is_slight or is_own:
            return replace(
                finding, rank=Rank.DIVERSITY, symptom_of=ANY_CAUSE - {"between", "modes"}
            )
        return finding

    def _between(self) -> Finding:
        real, fake, tolerance = self.real, self.fake, self.samples.tolerance
        place = "between or outside the modes" if self.count else "away from the data"
        message = (
            f"{fake.strays / fake.size:.1%} of the samples lie {place}, against "
            f"{real.strays / real.size:.1%} of real ones"
        )
        pvalue = self.evidence.too_few(real.strays, real.size, fake.strays, fake.size)
        if self._excess_of_strays <= _STRAYS * tolerance or pvalue > FALSE_ALARMS:
            return Finding("between", message, "clear")
        if not self.count:
            return Finding("between", message, rank=Rank.HOLE, symptom_of=ANY_CAUSE)
        message += self._forced_between()
        # It is the better name for wrong columns, unless they are one of several or a table's.
        sizes = [view.size for view in self.evidence.gap.by_column.values() if view.size]
        if (len(sizes) == 1 and len(self.samples.numbers) > 2) or (sizes and self._is_table):
            return Finding("between", message, rank=Rank.DIVERSITY, symptom_of=ANY_CAUSE)
        size, causes = 1.005 * max([*sizes, tolerance]), frozenset({"support", "dependence"})
        return Finding("between", message, size=size, symptom_of=causes)

    def _forced_between(self) -> str:
        """What Gaussian isoperimetry forces, from the gaps between the modes' cells."""
        scales, slope = [number.scale for number in self.samples.numbers], self.evidence.slope
        is_moved = len(scales) > len(self.cells.weights) or any(scale.step for scale in scales)
        if not slope or is_moved or len(self.cells.centres) > _MOST_SEPARATED:
            return ""
        regions, gaps = self.cells.regions(np.array([scale.unit for scale in scales]))
        counts = np.bincount(regions[self.fake.cells[self.fake.inside]], minlength=len(gaps))
        if np.count_nonzero(counts) < 2:
            return ""
        forced = least_share_between(counts, gaps, slope.lipschitz)
        found = self.fake.strays / self.fake.size
        return "; " + slope.advice("between", forced, found, f"{forced:.1%}")

    def _collapsed(self, modes: list[Mode]) -> list[Finding]:
        """Modes that are all there, but far too narrow. The data's own unit cannot show that."""
        ratios = {}
        for index, mode in enumerate(modes):
            x, y = (side.points[side.modes == index] for side in (self.real, self.fake))
            if min(len(x), len(y)) < 2:
                continue
            real, fake = (np.linalg.norm(z - np.median(z, axis=0), axis=1) for z in (x, y))
            radius = np.median(real)
            wide = np.count_nonzero(real >= radius), np.count_nonzero(fake >= radius)
            pvalue = self.evidence.too_few(wide[1], len(y), wide[0], len(x))
            is_narrow = radius > _POINT and np.quantile(fake, 0.75) < _COLLAPSED * np.quantile(
                real, 0.75
            )
            if is_narrow and pvalue <= FALSE_ALARMS / len(modes):
                ratios[mode.name] = np.median(fake) / radius
        if not ratios:
            return []
        name = min(ratios, key=lambda name: ratios[name])
        message = (
            f"{len(ratios)} of {len(modes)} modes have collapsed: mode {name} is "
            f"{ratios[name]:.2g} times as wide as in the data"
        )
        causes = frozenset({"scale", "support"})
        return [Finding("diversity", message, rank=Rank.DIVERSITY, symptom_of=causes)]

    def _holes(self) -> list[Finding]:
        """Modes that overlap are found as one. A missing one still leaves cells empty."""
        if not self.is_search:
            return []
        rng, k = self.samples.stream("holes"), len(self.cells.centres)
        real_cells, fake_cells = (
            self.cells.nearest(points + rng.normal(0, self.samples.tolerance, points.shape))[0]
            for points in (self.real.points, self.fake.points)
        )
        real, fake = (np.bincount(cells, minlength=k) for cells in (real_cells, fake_cells))
        n, m = self.real.size, self.fake.size
        empty = self._is_below(_EMPTY, fake, m, real, n)
        if real[empty].sum() / n < _LEAST_HOLE:
            return []
        message = (
            f"a region is missing near {self._centre(real_cells == np.argmax(real * empty))[1]}: "
            f"{fake[empty].sum() / m:.1%} of the samples lie where {real[empty].sum() / n:.1%} of "
            "the data does"
        )
        return [Finding("modes", message, rank=Rank.HOLE, symptom_of=ANY_CAUSE - {"between"})]


def _place(samples: Samples, centre: tuple[float, ...]) -> str:
    """A point by all its columns, or by those in which it stands out most."""
    pairs = [*zip(sorted(samples.numbers, key=lambda n: n.position), centre, strict=True)]
    if len(pairs) <= _NAMED and all(n.label.startswith("column ") for n, _ in pairs):
        return f"({', '.join(number.show(value) for number, value in pairs)})"
    pairs.sort(
        key=lambda pair: -abs(pair[1] - pair[0].scale.centre) / (pair[0].scale.unit or np.inf)
    )
    shown = ", ".join(f"{number.label} = {number.show(value)}" for number, value in pairs[:_NAMED])
    return f"({shown}{', ...' if pairs[_NAMED:] else ''})"
