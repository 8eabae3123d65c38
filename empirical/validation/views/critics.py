"""Learned critics, for whatever no named view shows.

They see blurred rows, so nothing finer than the tolerance can fail a generator.
"""

import numpy as np

from analytic.arrays import Floats, Numbers
from empirical.neighbours import nearest_neighbours
from empirical.validation.findings import ANY_CAUSE, Finding, Rank
from empirical.validation.samples import Part, Samples
from empirical.validation.views.view import View, joined

_TREES, _WIDEST = 40, 128
_BOOSTING = {
    "objective": "binary",
    "learning_rate": 0.2,
    "num_leaves": 24,
    "max_bin": 63,
    "min_data_in_leaf": 20,
    "lambda_l2": 5.0,
    "deterministic": True,
    "force_col_wise": True,
    "num_threads": 1,
    "verbosity": -1,
}
_RAREST_LEVEL = 255
_NEIGHBOURS, _NEIGHBOUR_ROWS = 4, 2500
# A column is named if it has this share of the best one's gain.
_NAMED_GAIN = 0.3


def tree_views(samples: Samples, rng: np.random.Generator) -> list[View]:
    """Gradient-boosted trees, on the columns whose mean and spread are furthest off."""
    if len(samples.ordered) < 2:
        return []
    import lightgbm

    real, fake = (part.numbers for part in samples.learn)
    changes = np.hypot(real.mean(axis=0) - fake.mean(axis=0), real.std(axis=0) - fake.std(axis=0))
    numeric = np.sort(np.argsort(-changes)[:_WIDEST])
    variables = [*(samples.numbers[i] for i in numeric), *samples.categories[:_WIDEST]]

    def features(part: Part) -> Numbers:
        codes = np.minimum(part.ranks[:, :_WIDEST], _RAREST_LEVEL)
        return np.hstack([part.blurred[:, numeric], codes], dtype=np.float32)

    sizes = [len(real), len(fake)]
    rows = lightgbm.Dataset(
        np.vstack([*map(features, samples.learn)]),
        np.repeat([0, 1], sizes),
        weight=np.repeat(min(sizes) / np.array(sizes), sizes),
        categorical_feature=list(range(len(numeric), len(variables))),
    )
    model = lightgbm.train({**_BOOSTING, "seed": int(rng.integers(2**31))}, rows, _TREES)
    x, y = (
        np.asarray(model.predict(features(part), raw_score=True, num_threads=1))
        for part in samples.held
    )
    gains = model.feature_importance("gain")
    telling = [
        variables[i].label for i in np.argsort(-gains)[:3] if gains[i] >= _NAMED_GAIN * gains.max()
    ]
    return [_critic_view(samples, "boosted trees", f"mostly by {joined(telling)}", x, y)]


def neighbour_views(samples: Samples, rng: np.random.Generator) -> list[View]:
    """Whether a row is nearer to generated rows than to real ones, as beside a thin surface."""
    if len(samples.ordered) < 2:
        return []
    few = slice(_NEIGHBOUR_ROWS)
    learn, held = (
        [samples.points(part.blurred[few], part.codes[few]) for part in parts]
        for parts in (samples.learn, samples.held)
    )
    queries = np.vstack(held)
    to_real, to_fake = (
        np.log(nearest_neighbours(queries, rows, _NEIGHBOURS, device="cpu")[0] + samples.tolerance)
        for rows in learn
    )
    x, y = np.split((to_real - to_fake).mean(axis=1), [len(held[0])])
    return [_critic_view(samples, "nearest neighbours", "by the rows that they lie near", x, y)]


def _critic_view(samples: Samples, critic: str, how: str, x: Floats, y: Floats) -> View:
    real, fake = samples.held
    difference = samples.separation(x, y, [real.rows[: len(x)], fake.rows[: len(y)]])
    message = (
        f"a critic ({critic}) tells generated rows from real ones, {how}: "
        f"{difference.observed[0]:.0%} of the rows would have to change"
    )
    finding = Finding("joint", message, rank=Rank.CRITIC, symptom_of=ANY_CAUSE)
    return View("score", f"the critic's score ({critic})", (), difference, (finding,), (x, y))
