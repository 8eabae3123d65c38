"""The gap to a family's optimum: the usual views, with its samples in the data's place."""

from dataclasses import replace

import numpy as np

from analytic.arrays import Floats
from analytic.files import Column
from analytic.progress import progress_bar
from empirical.validation.differences import Difference, bounds, quantile_means
from empirical.validation.findings import Finding
from empirical.validation.gap import Drift, Gap
from empirical.validation.references.reference import Matrices, Reference
from empirical.validation.samples import Samples
from empirical.validation.variables import Number
from empirical.validation.views import all_views
from empirical.validation.views.view import View

_REDRAWS = 64


def gap_to_optimum(
    samples: Samples, matrices: Matrices, reference: Reference, *, progress: bool
) -> tuple[Samples, Gap]:
    """The generator beside the optimum, and its gap.

    A generator may be optimal for the law and not for this sample of it. So one that does not pass
    is judged again, allowing for how far the optimum drifts over bootstrap samples.
    """
    assert reference.rows is not None
    narrow = narrow_columns(samples, matrices, reference)
    least = np.zeros(matrices.d)
    least[[number.position for number in narrow]] = matrices.scales.max()
    judged, tolerance = (
        _beside(samples, matrices.restored(reference.rows), least),
        samples.tolerance,
    )
    views = all_views(judged)
    if samples.q == 2:  # Then the optimum has the data's mean, however narrow the column.
        views += [_mean_view(n) for n in narrow]
    gap = Gap.of(views, tolerance)
    if gap.verdict != "pass":
        again = Gap.of(views, tolerance, _drift(judged, matrices, reference, progress))
        gap = again if again.verdict == "pass" else replace(again, views=gap.views)
    if reference.doubt and gap.verdict != "fail":
        judged = _beside(samples, matrices.restored(reference.doubt.rows), least)
        shown = Gap.of(all_views(judged), tolerance)
        gap = Gap(shown.views, "inconclusive", reference.doubt.reason, max(gap.growth, 4))
    return judged, gap


def narrow_columns(samples: Samples, matrices: Matrices, reference: Reference) -> list[Number]:
    least = matrices.scales * reference.narrow
    return [n for n, unit in zip(_in_order(samples), least, strict=True) if 0 < n.scale.unit < unit]


def _mean_view(number: Number) -> View:
    x, y = number.scale.standard(number.real), number.scale.standard(number.given)
    shift, variance = y.mean() - x.mean(), x.var() / len(x) + y.var() / len(y)
    difference = Difference(*np.outer([abs(shift), variance, 2**0.5 * variance], np.ones(3)))
    message = (
        f"the mean of {number.label} is {number.show(number.given.mean())} instead of "
        f"{number.show(number.real.mean())}"
    )
    finding = Finding("location", message, columns=(number.column,))
    return View("tail", number.label, (number,), difference, (finding,))


def _beside(samples: Samples, rows: Floats, least_units: Floats) -> Samples:
    """Units are no finer than the data's, since an optimum may be nearly constant in a column."""
    numbers = []
    for data, values, least in zip(_in_order(samples), rows.T, least_units, strict=True):
        own = Number.of(Column(data.column, "number", values), data.position, data.label)
        unit = max(own.scale.unit, data.scale.unit, float(least))
        reach = max(own.scale.reach * own.scale.unit / unit, 4.0) if unit else 1.0
        scale = replace(own.scale, unit=unit, reach=reach, step=0.0, rounding=data.scale.rounding)
        fake = {"fake": data.given, "ordered_fake": np.sort(data.given)}
        numbers.append(replace(own, scale=scale, **fake))  # type: ignore[arg-type]
    return Samples(numbers, samples.tolerance, samples.q, samples.seed, find_groups=False)


def _drift(judged: Samples, matrices: Matrices, reference: Reference, progress: bool) -> Drift:
    assert reference.redraw
    rng, numbers = judged.stream("drift"), _in_order(judged)
    columns, moves = [], []
    with progress_bar(_REDRAWS, "the data's own noise", shown=progress) as bar:
        for _ in range(_REDRAWS):
            x, y = (
                np.array([n.scale.standard(c) for n, c in zip(numbers, rows.T, strict=True)])
                for rows in map(matrices.restored, reference.redraw(rng))
            )
            means = (np.array([*map(quantile_means, np.sort(side))]) for side in (x, y))
            columns.append(bounds(next(means), next(means), judged.q, 0.0))
            moves.append(np.sqrt(np.square(x - y).sum(axis=0).mean()))
            bar.update()
    by_column = np.swapaxes(columns, 0, 1)
    return Drift(
        {n.position: own for n, own in zip(numbers, by_column, strict=True)}, np.array(moves)
    )


def _in_order(samples: Samples) -> list[Number]:
    return sorted(samples.numbers, key=lambda number: number.position)
