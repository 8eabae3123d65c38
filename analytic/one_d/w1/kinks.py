"""The lines a + b·c = x, on which an atom c of h(Z) lands on a data value x.

The W1 objective has a crease along each, and its optimum usually lies on one. Central cuts would
only approach it, so the search tries the nearest crease exactly.
"""

from analytic.laws.sample import Sample
from analytic.laws.table import Table
from analytic.one_d.w1.polygon import Point, Polygon

_ATOMS_TRIED = 12


def nearby_kink(
    sample: Sample, law: Table, region: Polygon, near: Point, fixed_a: float | None
) -> Point | None:
    """A point of the region on the crease nearest to `near`, or on the nearest two."""
    a, b = near
    lines = []
    for c, lower, upper in law.atoms[:_ATOMS_TRIED]:
        # Only the values whose levels overlap the atom's make a crease.
        values = sample.values[sample.rank(lower) : sample.rank(upper) + 1]
        above = int(values.searchsorted(a + b * c))
        for x in set(values[max(above - 1, 0) : above + 1].tolist()):
            heights = region.heights((1, c), (x, 0))
            if min(heights) < 0 < max(heights):
                lines.append((abs(a + b * c - x) / (max(heights) - min(heights)), c, x))
    if not lines:
        return None
    (_, c, x), *others = sorted(lines)
    if fixed_a is not None:
        return fixed_a, (x - fixed_a) / c
    for _, other_c, other_x in others:
        if other_c != c:
            b = (x - other_x) / (c - other_c)
            if region.contains((x - b * c, b)):
                return x - b * c, b
            break
    low, high = region.span_along((1, c), (x, 0))
    return x - c * (low + high) / 2, (low + high) / 2
