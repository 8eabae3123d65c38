"""However a stream is cut and merged, its groups must be exact for the values in them."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from analytic.laws.family import resolve_family
from analytic.streams.groups import COUNT, EXCESS, HIGH, LOW, SQUARES, WEIGHT, Cuts
from analytic.streams.outliner import Outliner
from analytic.streams.stream import LocalStream, Part

NUMBERS = st.one_of(st.integers(-3, 3).map(float), st.floats(-1e9, 1e9))


def assert_exact(groups, values, weights):
    owners = groups[LOW].searchsorted(values, side="right") - 1
    assert (groups[LOW, 1:] > groups[HIGH, :-1]).all()
    assert (owners >= 0).all()
    assert (values <= groups[HIGH, owners]).all()
    excess = weights * (values - groups[LOW, owners])
    for row, terms in (WEIGHT, weights), (SQUARES, weights**2), (EXCESS, excess):
        assert np.allclose(groups[row], np.bincount(owners, terms), rtol=1e-9, atol=1e-12)


@given(
    st.lists(st.lists(NUMBERS, min_size=1, max_size=30), min_size=1, max_size=4),
    st.lists(NUMBERS, max_size=8),
    st.integers(1, 5),
    st.integers(0, 99),
)
def test_any_cuts_shards_and_refinement(shards, points, shares, seed):
    rng, values = np.random.default_rng(seed), np.concatenate(shards)
    weights = [rng.integers(1, 4, len(shard)) for shard in shards]
    parts = [Part.of(np.array(x), w) for x, w in zip(shards, weights, strict=True)]
    outliner, points = Outliner(LocalStream(parts, shares)), np.unique(points)
    weights = np.concatenate(weights) / outliner.scale.heaviest
    cells = len(points) + 1
    outline = outliner.between(Cuts(points, np.ones(cells, bool), rng.random(cells) < 0.3))
    for _ in range(3):
        assert_exact(outline.groups, values, weights)
        assert outline.groups[COUNT].sum() == len(values)
        pieces = rng.choice([1.0, 1, 3, 99], outline.groups.shape[1])
        starts = np.r_[True, (pieces[1:] + pieces[:-1] > 2) | (rng.random(len(pieces) - 1) < 0.5)]
        outline = outliner.between(*outliner.recut(outline, pieces, starts))


@pytest.mark.parametrize("offset", [0, 0.1, -1e3])
@pytest.mark.parametrize("h", ["identity", "exp"])
def test_bins_know_their_ends_to_the_last_bit(rng, offset, h):
    # Values on a lattice fall on the very edges of bins.
    values = offset + rng.gamma(2, size=60_000).round(2) - 1
    outliner = Outliner(LocalStream([Part.of(values, None)]))
    bins = outliner.binned(resolve_family(h, "normal").table, 1e-8)
    assert_exact(outliner.opened(bins).groups, values, np.ones(len(values)))
