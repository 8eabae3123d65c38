"""Copies of real images: exact, or through a small shift, a flip, and mild noise.

Every shift and flip of a sample is held against every real image on a few principal axes, and the
best matches again in full. A copy is far nearer to one real image than to any other.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from analytic.arrays import Floats, Indices, Numbers, chunks, map_on_threads
from empirical.images.pyramid import smoothed
from empirical.validation.checks.copies import check_copies, copy_finding
from empirical.validation.checks.evidence import Evidence, too_few
from empirical.validation.findings import Finding, Role
from empirical.validation.images.survey import Survey
from empirical.validation.images.views import numbers
from empirical.validation.samples import Samples

FALSE_ALARMS = 2e-4  # at each closeness
# A sample sits on a real image if it is within one of these shares of its distance to the next.
# The last is of its distance to the eighth, since an original may have twins in the data.
_CLOSENESS, _RIVALS = np.array([0.6, 0.4, 0.2, 0.3]), np.array([1, 1, 1, 7])
_LEAST_EXCESS = np.array([0.02, 0.005, 0.002, 0.02])  # of the samples, beyond chance, at each
_REACH = 3  # the longest shift, in pixels of a thumbnail, and at most an eighth of its side
_AXES, _AXIS_ROWS, _CANDIDATES = 22, 1000, 8
# This many images decide. If they are guilty, as many are listed as this many pairs allow.
_TESTED, _PAIRS, _LEAST_ROWS = 2000, 2.5e7, 20
_MOSTLY = 0.5
_TWINNED = 0.01  # the level at which a holdout overrules the data's own matches
_QUERIES, _BLOCK = 16, 1024  # images at a time, so that their scores stay in the cache
_ROUNDING = 1.0  # in grey levels: two real images this near to a sample are as near as each other


@dataclass(frozen=True)
class Matches:
    """For some images, the nearest real one, and that distance over those to the rivals."""

    hosts: Indices
    closeness: Floats  # (images, rivals)

    @property
    def sitting(self) -> Numbers:
        return (self.closeness <= _CLOSENESS).T


class Originals:
    """The distinct real images, ready to be searched."""

    def __init__(self, real: Survey, rng: np.random.Generator) -> None:
        self.real, self.keys = real, _keys(real)
        self.rows = rng.permutation(np.unique(self.keys, return_index=True)[1])
        sides = real.thumbnails.shape[2:]
        self.reach = min(_REACH, min(sides) // 8)
        self.examined = max(int(_PAIRS / len(self.rows)), _TESTED)

    @cached_property
    def own_matches(self) -> Matches:
        """Of some real images among the others, which is what chance gives."""
        probes = np.arange(min(len(self.rows), _TESTED))
        return self.matches(self.real.thumbnails[self.rows[probes]], probes)

    def novel(self, survey: Survey, rng: np.random.Generator) -> Indices:
        """Some of its finite images that equal no real one."""
        return rng.permutation(np.flatnonzero(~np.isin(_keys(survey), self.keys)))[: self.examined]

    def matches(self, thumbnails: Numbers, own: Indices | None = None) -> Matches:
        """`own` is the place of each among the real images, where it must not find itself."""
        _ = self._points  # Made once, before the threads need them.
        found = map_on_threads(
            lambda part: self._match(thumbnails[part], None if own is None else own[part]),
            [*chunks(len(thumbnails), _QUERIES)],
        )
        hosts, closeness = map(np.concatenate, zip(*found, strict=True))
        return Matches(self.rows[hosts], closeness)

    def _centres(self, places: Indices | slice) -> Numbers:
        """What is left of these real images after any shift, as rows."""
        images, r = self._smooth[places], self.reach
        inner = images[..., r : images.shape[2] - r, r : images.shape[3] - r]
        return inner.astype(np.float32).reshape(len(inner), -1)

    @cached_property
    def _smooth(self) -> Numbers:
        smooth = np.empty((len(self.rows), *self.real.thumbnails.shape[1:]), np.uint8)
        for part in chunks(len(smooth), _BLOCK):
            smooth[part] = _smooth(self.real.thumbnails[self.rows[part]]) + 0.5
        return smooth

    @cached_property
    def _axes(self) -> tuple[Numbers, Numbers]:
        """The leading principal axes, and the centre along them."""
        rows = self._centres(slice(_AXIS_ROWS))
        centred = rows - rows.mean(axis=0)
        axes = np.linalg.qr(centred.T @ np.linalg.eigh(centred @ centred.T)[1][:, -_AXES:])[0]
        return axes, rows.mean(axis=0) @ axes

    @cached_property
    def _points(self) -> list[Numbers]:
        """Blocks whose product with (x, 1, |x|²/2) is half of each squared distance from x."""
        axes, centre = self._axes
        parts = chunks(len(self.rows), _BLOCK)
        blocks = (self._centres(part) @ axes - centre for part in parts)
        return [np.vstack([-x.T, np.square(x).sum(1) / 2, np.ones_like(x[:, 0])]) for x in blocks]

    def _match(self, thumbnails: Numbers, own: Indices | None) -> tuple[Indices, Floats]:
        images, (axes, centre), count = _smooth(thumbnails), self._axes, len(thumbnails)
        inner = tuple(side - 2 * self.reach for side in images.shape[2:])
        flips = np.stack([images, images[..., ::-1], images[..., ::-1, :]], axis=1)
        # (images, flips, shifts down, shifts across, channels, height, width)
        windows = np.moveaxis(sliding_window_view(flips, inner, axis=(3, 4)), 2, 4)
        hosts, closeness = np.zeros(count, np.intp), np.zeros((count, len(_RIVALS)))
        for i in range(count):
            moved = windows[i].reshape(-1, len(axes))
            points = moved @ axes - centre
            lengths = np.square(points).sum(axis=1, keepdims=True) / 2
            queries = np.hstack([points, np.ones_like(lengths), lengths])
            best = np.concatenate([(queries @ block).min(axis=0) for block in self._points])
            if own is not None:
                best[own[i]] = np.inf
            near = best.argpartition(_CANDIDATES)[:_CANDIDATES]
            # The few axes may mistake the shift, so all are tried again.
            rows = self._centres(near)
            squares = np.vecdot(moved, moved)[:, None] - 2 * moved @ rows.T
            distances = np.sqrt(np.square(moved[squares.argmin(axis=0)] - rows).mean(axis=1))
            ordered = np.maximum(np.sort(distances), _ROUNDING)
            hosts[i], closeness[i] = near[distances.argmin()], ordered[0] / ordered[_RIVALS]
        return hosts, closeness


def check_image_copies(
    evidence: Evidence,
    originals: Originals,
    fake: Survey,
    holdout: Survey | None,
    rng: np.random.Generator,
) -> list[Finding]:
    """Rows in the findings are indices into all of the images."""
    samples = evidence.samples
    whole = replace(
        evidence,
        generated=replace(evidence.generated, kept=fake.finite),
        samples=_hashed(samples, originals.real, fake),
        holdout=_hashed(samples, originals.real, holdout) if holdout else None,
    )
    findings = check_copies(whole, rng)
    rows = originals.novel(fake, rng)
    if len(originals.rows) < _LEAST_ROWS or not len(rows):
        return findings
    found = originals.matches(fake.thumbnails[rows[:_TESTED]])
    shares = found.sitting.mean(axis=1)
    if (shares <= _LEAST_EXCESS).all():
        return findings
    usual, size = _chance(originals, holdout, rng)
    # A generator with an atom hits one real image many times, which is no memory of the data.
    copied = np.array([len(np.unique(found.hosts[row])) for row in found.sitting])
    # Real images sit on each other in pairs, which halves their evidence.
    pvalues = too_few(np.ceil(usual * size / 2), size / 2, copied, len(found.hosts))
    excess = (shares - usual) * (pvalues <= FALSE_ALARMS) * (shares - usual > _LEAST_EXCESS)
    if not excess.any():
        if not holdout and usual[-1] > _MOSTLY and shares[-1] > _LEAST_EXCESS[-1]:
            message = (
                f"{shares[-1]:.0%} of the samples look like copies, but most real images have near "
                "twins too; pass a holdout to tell"
            )
            role: Role = "doubt" if shares[-1] > _MOSTLY / 2 else "remark"
            findings.append(Finding("copies", message, role))
        return findings
    if len(rows) > _TESTED:
        rest = originals.matches(fake.thumbnails[rows[_TESTED:]])
        found = Matches(np.r_[found.hosts, rest.hosts], np.r_[found.closeness, rest.closeness])
    worst = int(excess.argmax())
    chosen = np.flatnonzero(found.sitting[worst])
    chosen = chosen[found.closeness[chosen, worst].argsort(kind="stable")]
    how = "are real images, but for a shift, a flip or slight changes"
    share, sources = len(chosen) / len(rows), found.hosts[chosen]
    return [*findings, copy_finding(whole, how, share, float(usual[worst]), rows[chosen], sources)]


def _chance(
    originals: Originals, holdout: Survey | None, rng: np.random.Generator
) -> tuple[Floats, int]:
    """At each closeness, the share of real images that sit on another, and out of how many."""
    sitting = originals.own_matches.sitting
    if holdout and len(held := originals.novel(holdout, rng)[:_TESTED]):
        new = originals.matches(holdout.thumbnails[held]).sitting
        # Data that comes in near twins, as after augmentation, says little of a new image.
        pvalue = too_few(new[0].sum(), len(held), sitting[0].sum() / 2, sitting.shape[1] / 2)
        sitting = new if pvalue <= _TWINNED else np.hstack([sitting, new])
    return sitting.mean(axis=1), sitting.shape[1]


def _smooth(thumbnails: Numbers) -> Numbers:
    """Noise loses more by this than shapes do."""
    return smoothed(thumbnails.astype(np.float32))


def _keys(survey: Survey) -> Numbers:
    return survey.hashes.view(np.uint64)[:, 0]


def _hashed(like: Samples, real: Survey, fake: Survey) -> Samples:
    """A table in which two rows are equal just if their images are."""
    x, y = (survey.hashes.T.astype(np.float64) for survey in (real, fake))
    variables = numbers({f"hash {i}": (x[i], y[i], 1.0) for i in (0, 1)}, 0, like.tolerance)
    return Samples(variables, like.tolerance, like.q, like.seed, find_groups=False)
