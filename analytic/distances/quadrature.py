"""W_q for any q where one side is continuous, by adaptive quadrature of |Q_x − Q_y|^q."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from analytic.arrays import Floats, chunks
from analytic.distances.coupling import Half, power_mean
from analytic.laws.cells import LAST_CHEBYSHEV, NODES, POWERS, VANDERMONDE
from analytic.laws.curve import Curve
from analytic.laws.sample import Sample
from analytic.laws.tails import tail_reach

_WEIGHTS = (1 / (POWERS + 1)) @ np.linalg.inv(VANDERMONDE)
# Further out, a table is accurate enough only for q up to 2.
_FAR_TAIL = 2.0**-20
_TOLERANCE = 1e-13
_MOST_SPLITS = 24
_QUARTERS = np.linspace(0, 1, 5)


@dataclass(frozen=True)
class Continuous:
    """A tabulated law, with the function that was tabulated if that is at hand."""

    curve: Curve
    untabulated: Callable[[Floats], Floats] | None

    def shape(self, levels: Floats) -> Floats:
        """The quantiles before `origin` and `unit` are applied, and NaN where they are unknown."""
        table = self.curve.table
        values, far = table.quantile(levels), np.abs(levels) < _FAR_TAIL
        if self.untabulated is None:
            # A tail that was cut off ends in one tiny cell.
            last = table.cells.mass[np.where(levels > 0, 0, -1)]
            values[(np.abs(levels) < last) & (last < _FAR_TAIL)] = np.nan
        elif far.any():
            with np.errstate(all="ignore"):
                values[far] = self.untabulated(levels[far])
        return values

    def depths(self, q: float) -> list[int]:
        """How many halvings of the level each tail needs, from the lower one to the upper."""
        median = self.curve.median
        order, depths = tail_reach(self.shape, median, self.curve.mean_distance(median), [q])
        if not order:
            raise ValueError(no_moment(q))
        return depths


def no_moment(q: float) -> str:
    return (
        f"the distribution has no finite moment of order {q:g}, or a tail too heavy to integrate "
        "in floating point; use a smaller q"
    )


def integrated_distance(x: Sample | Continuous, y: Continuous, q: float) -> float:
    laws = [y] if isinstance(x, Sample) else [x, y]
    # A tail is followed as far as the law that needs most, and where the other stops it is flat.
    depths = np.array([law.depths(q) for law in laws])
    halves = [_half(x, y, laws, side, depths[:, int(side < 0)], q) for side in (1, -1)]
    return float(power_mean([norm for half in halves for norm in half], q))


def _half(
    x: Sample | Continuous,
    y: Continuous,
    laws: list[Continuous],
    side: int,
    depths: Floats,
    q: float,
) -> Iterator[float]:
    """The distance over each stretch of the levels between one end and ½."""
    half = Half.of(x, side) if isinstance(x, Sample) else None
    edges = [law.curve.table.edges for law in laws] + ([half.knots] if half else [])
    knots = np.unique(np.concatenate([*edges, 2.0 ** -np.arange(1, depths.max() + 1)]))

    def quantile(index: int, levels: Floats) -> Floats:
        law, known = laws[index], np.maximum(levels, 2.0 ** -depths[index])
        return law.curve.unit * law.shape(side * known.ravel()).reshape(levels.shape)

    def sides(levels: Floats) -> tuple[Floats, Floats]:
        if half is None:
            offset = laws[0].curve.origin - y.curve.origin
            return offset + quantile(0, levels), quantile(1, levels)
        ranks = half.knots.searchsorted(levels[:, :1], side="right") - 1
        return half.values.take(ranks, mode="clip") - y.curve.origin, quantile(0, levels)

    for part in chunks(len(knots) - 1, 2**13):
        yield _adaptive(sides, knots[part], np.diff(knots[part.start : part.stop + 1]), q)


def _adaptive(
    sides: Callable[[Floats], tuple[Floats, Floats]], starts: Floats, widths: Floats, q: float
) -> float:
    """Clenshaw-Curtis on each piece. Those where the quantile functions meet or jump are split."""
    total, unit = 0.0, 0.0
    for splits in range(_MOST_SPLITS + 1):
        first, second = sides(starts[:, None] + widths[:, None] * NODES)
        # With the widths inside the power, far tails neither overflow nor underflow.
        root = widths[:, None] ** (1 / q)
        gaps = np.abs(first - second) * root
        unit = unit or float(gaps.max()) or 1.0
        terms = (gaps / unit) ** q
        areas, errors = terms @ _WEIGHTS, np.abs(terms @ LAST_CHEBYSHEV.T).sum(axis=1)
        rounding = _TOLERANCE * np.abs(second) * root
        noise = ((gaps + rounding) / unit) ** q - terms
        rough = errors > _TOLERANCE * (total + areas.sum()) + noise.max(axis=1)
        rough &= splits < _MOST_SPLITS
        total += areas[~rough].sum()
        if not rough.any():
            break
        starts = (starts[rough, None] + widths[rough, None] * _QUARTERS[:-1]).ravel()
        widths = widths[rough].repeat(4) / 4
    return unit * total ** (1 / q)
