"""Each column alone: a number in its own robust unit, and a category by its shares."""

import math
from dataclasses import replace

import numpy as np

from analytic.arrays import Floats
from empirical.validation.differences import (
    Difference,
    moments,
    parts_of_distance,
    quantile_means,
    transport,
    worst_level,
)
from empirical.validation.findings import Finding, Rank
from empirical.validation.samples import Samples
from empirical.validation.variables import Category, Number
from empirical.validation.views.view import View, ViewKind, cell_scores

# The view of the tails clips only this share at each end, and no fewer values than this.
_TAIL_SHARE, _LEAST_TAIL = 0.002, 3
_NAMED = 0.01  # the level at which a shape is beyond chance, once its column has failed
_NARROWEST = 0.5  # in units: a narrower optimum is resolved as if it were this wide
_STUCK = 1e-3  # the spread, in units, below which a column is called constant


def column_views(samples: Samples, rng: np.random.Generator) -> list[View]:
    views = [view for number in samples.numbers for view in _number_views(number, samples)]
    if samples.real.split and samples.fake.split:
        views += [_category_view(i, samples) for i in range(len(samples.categories))]
    return views


def _number_views(number: Number, samples: Samples) -> list[View]:
    scale = number.scale
    x, y = scale.standard(number.ordered_real), scale.standard(number.ordered_fake)
    if not (len(x) and len(y)):
        return []
    sizes: tuple[float, float] = len(x), len(y)
    if samples.real.groups:
        sizes = samples.sizes(scale.compressed(number.real), scale.compressed(number.fake))
        sizes = sizes[0] * len(x) / len(number.real), sizes[1] * len(y) / len(number.fake)

    def view(low: float, high: float, *, is_tail: bool) -> View:
        real, fake = x.clip(low, high), y.clip(low, high)
        spread = max(float(real.std()), 1.0) if is_tail else 1.0
        step = scale.step / scale.unit / spread if scale.unit else 1.0
        difference = transport(real / spread, fake / spread, sizes, samples.q, step)
        means = quantile_means(real), quantile_means(fake)
        parts = parts_of_distance(
            *means, spread * difference.limit(_NAMED), samples.q, step * spread
        )
        findings = _findings(number, *means, parts, samples.tolerance * spread)
        # Rare values and gaps leave few rows to go by, and so few rows are at stake.
        pooled = math.sqrt((real.var() + fake.var()) / 2)
        slack = max(pooled, _NARROWEST) * math.sqrt(len(number.real) / len(x))
        kind: ViewKind = "tail" if is_tail else "column"
        return View(kind, number.label, (number,), difference, findings, slack=slack)

    # The generator's own bulk is never clipped, so the gap keeps growing as it moves away.
    quartiles = y[len(y) // 4], y[-1 - len(y) // 4]
    low, high = min(-scale.reach, quartiles[0]), max(scale.reach, quartiles[1])
    views = [view(low, high, is_tail=False)]
    extreme = min(max(int(_TAIL_SHARE * len(x)), _LEAST_TAIL), len(x) // 2)
    if x[extreme] < low or x[-1 - extreme] > high:
        views.append(view(min(low, x[extreme]), max(high, x[-1 - extreme]), is_tail=True))
    return views


def _findings(
    number: Number, x: Floats, y: Floats, parts: dict[str, float], tolerance: float
) -> tuple[Finding, ...]:
    """From the quantile means of the two sides, the parts of their distance that matter."""
    scale, label, columns = number.scale, number.label, (number.column,)
    real, fake = number.ordered_real, number.ordered_fake
    if not scale.unit:
        message = (
            f"{label} is always {number.show(scale.centre)} in the data, but the generated values "
            f"run from {fake[0]:.6g} to {fake[-1]:.6g}"
        )
        return (Finding("support", message, columns=columns),)
    if len(fake) > 1 and fake[-1] - fake[0] <= _STUCK * scale.unit:
        value = number.show(fake[0]) if number.is_date else f"{fake[0]:.9g}"
        message = (
            f"{label} is stuck at {value}, where the data runs from "
            f"{number.show(real[0])} to {number.show(real[-1])}"
        )
        return (Finding("scale", message, rank=Rank.STUCK, columns=columns),)

    def shown(standard: Floats) -> str:
        return number.show(scale.centre + scale.unit * float(standard))

    def message_for(cause: str) -> str:
        (x_mean, x_spread), (y_mean, y_spread) = moments(x), moments(y)
        if cause == "location":
            return (
                f"the mean is {abs(y_mean - x_mean):.3g} standard deviations too "
                f"{'high' if y_mean > x_mean else 'low'} in {label}: {shown(y_mean)} instead of "
                f"{shown(x_mean)}"
            )
        if cause == "scale":
            found, wanted = (
                number.show_spread(scale.unit * float(s)) for s in (y_spread, x_spread)
            )
            ratio = y_spread / max(float(x_spread), _STUCK)
            return (
                f"the spread is {ratio:.3g} times what it should be in {label}: {found} instead of "
                f"{wanted}"
            )
        level, cell = worst_level(x, y)
        return (
            f"the shape of {label} is wrong: its {100 * level:.3g}% quantile is {shown(y[cell])} "
            f"instead of {shown(x[cell])}"
        )

    least = max(min(2 * tolerance, max(parts.values()) / 2), tolerance / 2)
    causes = sorted((c for c in parts if parts[c] >= least), key=lambda cause: -parts[cause])
    return tuple(
        Finding(cause, message_for(cause), columns=columns) for cause in causes or ["shape"]
    )


def _category_view(index: int, samples: Samples) -> View:
    category, sides = samples.categories[index], (samples.real, samples.fake)
    learn = [side.codes[: side.split, index] for side in sides]
    scores = cell_scores(learn[0], learn[1], len(category.levels))
    x, y = (scores[side.codes[side.split :, index]] for side in sides)
    difference: Difference = samples.separation(x, y, [side.rows[side.split :] for side in sides])
    return View("column", category.label, (category,), difference, (share_finding(category),))


def share_finding(category: Category, code: int | None = None) -> Finding:
    """The share of this level, or else of the one that is furthest off."""
    real, fake = (counts / counts.sum() for counts in category.counts())
    code = int(np.abs(real - fake).argmax()) if code is None else code
    if category.aspect == "gap" and "empty" in (shown := [*map(category.show, range(len(real)))]):
        code = shown.index("empty")
    level = category.show(code)
    finding = Finding(
        "missing" if level == "empty" else "shares",
        f"{category.label} is {level} in {fake[code]:.1%} of the rows, instead of {real[code]:.1%}",
        columns=(category.column,),
    )
    if category.aspect == "level" and fake.max() == 1:
        code = int(fake.argmax())
        message = (
            f"{category.label} is stuck at {category.show(code)}, which the data has in "
            f"{real[code]:.1%} of the rows"
        )
        return replace(finding, message=message, rank=Rank.STUCK)
    return finding
