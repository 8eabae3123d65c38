"""Directions along which the two samples differ most, for faults that a rotation hides.

A direction has length 1 in robust units, so its distance is a lower bound on the unsliced one.
"""

import numpy as np

from analytic.arrays import Floats, Numbers
from empirical.validation.differences import moments, parts_of_distance, quantile_means
from empirical.validation.findings import ANY_CAUSE, Finding, Rank
from empirical.validation.samples import Samples
from empirical.validation.views.pairs import WIDEST
from empirical.validation.views.view import View, cell_scores

# With more columns than this, covariances are compared within a subspace of this size.
_SUBSPACE = 256
# Projection pursuit compares characteristic functions at this frequency, where skewness and
# kurtosis weigh most. It climbs from several starts.
_FREQUENCY, _STARTS, _EVEN_STARTS, _STEPS, _PURSUED_ROWS = 1.8, 16, 11, 16, 4000
_FLAT = 0.05  # a whitened variance below this is not stretched further
_RADIUS_BINS = 16
_NAMED_WEIGHTS, _NEARLY_A_COLUMN = 3, 0.97


def direction_views(samples: Samples, rng: np.random.Generator) -> list[View]:
    if len(samples.numbers) < 2:
        return []
    real, fake = (part.numbers[:, :WIDEST] for part in samples.learn)
    centres = real.mean(axis=0), fake.mean(axis=0)
    x, y, shift = real - centres[0], fake - centres[1], centres[1] - centres[0]
    basis = _subspace(x, y, shift, rng)
    x, y = (x, y) if len(basis) <= _SUBSPACE else (x @ basis, y @ basis)
    first, second = ((z.T @ z).astype(np.float64) / len(z) for z in (x, y))
    # The ridge is the blur's variance, and what sampling leaves open of a covariance.
    ridge = samples.tolerance**2 + len(first) / min(len(x), len(y))
    variances, axes = np.linalg.eigh((first + second) / 2)
    whitening = axes / np.sqrt(np.maximum(variances, 0) + ridge)
    generalised = whitening @ np.linalg.eigh(whitening.T @ (second - first) @ whitening)[1]
    plain = np.linalg.eigh(second - first)[1]
    white = [z[:_PURSUED_ROWS] @ whitening.astype(np.float32) for z in (x, y)]
    within = [
        whitening @ (whitening.T @ (shift @ basis)),
        *generalised.T[[0, -1]],
        *plain.T[[0, -1]],
        whitening @ _pursued(white[0], white[1], rng),
    ]
    directions = [shift, *(basis @ direction for direction in within)]
    views = [
        direction_view(samples, direction) for direction in directions if _is_oblique(direction)
    ]
    return [*views, _radius_view(samples, centres[0], (basis @ whitening).astype(np.float32))]


def _is_oblique(direction: Numbers) -> bool:
    """One that is nearly a column's is measured better by that column, on all rows."""
    return bool(np.abs(direction).max() < _NEARLY_A_COLUMN * np.linalg.norm(direction))


def _subspace(x: Numbers, y: Numbers, shift: Numbers, rng: np.random.Generator) -> Numbers:
    """Where the covariances differ most, by a block Krylov iteration on their difference."""
    d = x.shape[1]
    if d <= _SUBSPACE:
        return np.eye(d, dtype=np.float32)
    block, blocks = rng.standard_normal((d, _SUBSPACE // 8), np.float32), [shift[:, None]]
    for _ in range(8):
        block = np.linalg.qr(y.T @ (y @ block) / len(y) - x.T @ (x @ block) / len(x))[0]
        blocks.append(block)
    return np.linalg.qr(np.hstack(blocks))[0]


def _pursued(x: Numbers, y: Numbers, rng: np.random.Generator) -> Floats:
    """Of the least normal directions of each whitened sample, that in which the two differ most."""
    directions = np.hstack([_independent_components(rows, rng) for rows in (x, y)])
    directions /= np.maximum(np.linalg.norm(directions, axis=0), 1e-20)
    real, fake = (np.exp(1j * _FREQUENCY * (rows @ directions)).mean(axis=0) for rows in (x, y))
    return directions[:, np.abs(real - fake).argmax()].astype(np.float64)


def _independent_components(rows: Numbers, rng: np.random.Generator) -> Numbers:
    """FastICA's fixed-point iteration, on E cos for kurtosis and on E sin for skewness."""
    variances, axes = np.linalg.eigh(rows.T @ rows / len(rows))
    whitening = axes / np.sqrt(np.maximum(variances, _FLAT))
    rows, d = rows @ whitening, len(axes)
    directions = rng.standard_normal((d, _STARTS), np.float32)
    # The extreme axes of the fourth moments are good places to start.
    fourth = np.linalg.eigh((rows * np.square(rows).sum(axis=1, keepdims=True)).T @ rows)[1]
    directions[:, :4] = fourth[:, np.array([0, 1, -2, -1]) % d]
    quarter_turns = np.float32(np.pi / 2) * (np.arange(_STARTS) >= _EVEN_STARTS)
    for _ in range(_STEPS):
        directions /= np.maximum(np.linalg.norm(directions, axis=0), 1e-20)
        phases = rows @ (_FREQUENCY * directions) - quarter_turns
        pull = _FREQUENCY * np.cos(phases).mean(axis=0)
        directions = pull * directions - rows.T @ np.sin(phases) / len(rows)
    return whitening @ directions


def direction_view(samples: Samples, direction: Numbers) -> View:
    direction = direction.astype(np.float64) / np.abs(direction).max()
    direction = (direction / np.linalg.norm(direction)).astype(np.float32)
    direction *= np.sign(direction[np.abs(direction).argmax()])
    learnt = samples.learn[0].numbers[:, : len(direction)] @ direction
    # Correlated columns would otherwise add up their small errors.
    unit = max(float(learnt.std()), 1.0)
    x, y = (
        (p.numbers[:, : len(direction)] @ direction - learnt.mean()) / unit for p in samples.held
    )
    heaviest = np.argsort(-np.abs(direction))[:_NAMED_WEIGHTS]
    terms = " ".join(f"{direction[i]:+.2f} {samples.numbers[i].label}" for i in heaviest)
    name = f"the direction {terms.lstrip('+')}{' ...' if len(direction) > _NAMED_WEIGHTS else ''}"
    message = f"along {name}, {describe(x, y)}"
    finding = Finding("direction", message, rank=Rank.DIRECTION, symptom_of=ANY_CAUSE)
    return View("projection", name, (), samples.transport(x, y), (finding,), (x, y))


def describe(x: Numbers, y: Numbers) -> str:
    """The main way in which generated values y differ from real values x, both in units."""
    real, fake = quantile_means(np.sort(x)), quantile_means(np.sort(y))
    (x_mean, x_spread), (y_mean, y_spread) = moments(real), moments(fake)
    parts = parts_of_distance(real, fake)
    side = "high" if y_mean > x_mean else "low"
    return {
        "location": f"the mean is {parts['location']:.3g} standard deviations too {side}",
        "scale": f"the spread is {y_spread:.3g} standard deviations instead of {x_spread:.3g}",
        "shape": f"the shape is off by {parts['shape']:.3g} standard deviations",
    }[max(parts, key=lambda cause: parts[cause])]


def _radius_view(samples: Samples, centre: Numbers, whitening: Numbers) -> View:
    """The Mahalanobis distance from the centre, which adds up small changes in many columns."""
    radii = [
        np.linalg.norm((part.blurred[:, : len(centre)] - centre) @ whitening, axis=1)
        for part in (*samples.learn, *samples.held)
    ]
    # Rows that the whitening was fitted to lie nearer, so only their ranks carry over.
    learn, held = (np.sort(np.concatenate(pair)) for pair in (radii[:2], radii[2:]))
    cells = [
        pooled.searchsorted(own) * _RADIUS_BINS // len(pooled)
        for pooled, own in zip((learn, learn, held, held), radii, strict=True)
    ]
    scores = cell_scores(cells[0], cells[1], _RADIUS_BINS)
    wanted, found = (
        "{:.3g} to {:.3g}".format(*np.quantile(own, [0.05, 0.95])) for own in radii[2:]
    )
    message = (
        f"the rows lie at the wrong distance from the data's centre: nine in ten from {found} "
        f"standard deviations, instead of {wanted}"
    )
    finding = Finding("joint", message, rank=Rank.RADIUS, symptom_of=ANY_CAUSE)
    difference = samples.separation(scores[cells[2]], scores[cells[3]])
    name = "the distance from the data's centre"
    return View("score", name, (), difference, (finding,), (radii[2], radii[3]))
