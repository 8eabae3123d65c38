import json

import numpy as np
import pytest

from analytic.mixtures import (
    certify_descent,
    compare_descents,
    cross,
    descend,
    ring,
    theorem2_constant,
)
from analytic.mixtures.transport import ASSIGNMENT, LINE, TRANSPORT

TRAPPING = ["js", "reverse-kl", "hellinger"]


def certified_instances(rng, count):
    """Random starts, with modes as wide as the cycle-mean test allows."""
    while count:
        targets, start = rng.normal(size=(2, rng.integers(2, 6), rng.integers(1, 5)))
        radius = 0.999 * certify_descent(targets, start, 1).largest_radius
        if radius > 0.03:
            count -= 1
            yield targets, start, radius, certify_descent(targets, start, radius)


@pytest.mark.parametrize("share", [1, 0.3])
def test_certified_starts_end_within_a_step_of_the_modes(share, rng):
    for targets, start, radius, certificate in certified_instances(rng, 20):
        step = share * certificate.largest_step
        run = descend(targets, start, radius=radius, step=step)
        misses = np.linalg.norm(run.path[-50:, certificate.assignment] - targets, axis=2)
        assert misses.max() <= step / len(targets)
        assert dict(run.solvers) == {ASSIGNMENT: len(run.path)}


def test_a_transport_solver_that_is_told_nothing_takes_the_same_path(rng):
    for targets, start, radius, _ in certified_instances(rng, 3):
        quick = descend(targets, start, radius=radius, steps=60)
        solved = descend(targets, start, radius=radius, steps=60, transport=True)
        assert dict(solved.solvers) == {TRANSPORT: 61}
        np.testing.assert_allclose(solved.values, quick.values, atol=1e-8)
        np.testing.assert_allclose(solved.path, quick.path, atol=1e-6)


def test_decaying_steps_converge(rng):
    for targets, start, radius, _ in certified_instances(rng, 3):
        run = descend(targets, start, radius=radius, decay=0.5, steps=2500)
        assert run.error <= radius / 50
        assert not run.settled


def test_slow_steps_are_not_mistaken_for_a_trap():
    assert descend([0, 10], [8, 11], radius=0.1, step=2, decay=1).error < 0.01


@pytest.mark.parametrize(
    ("targets", "width", "solvers"),
    [
        ([0, 12], {"sigma": 1}, {LINE}),
        ([0, 1, 2, 5], {"radius": 0.05}, {LINE, ASSIGNMENT}),
        (cross(), {"sigma": 0.05}, {TRANSPORT}),
        (ring(8), {"sigma": 0.02}, {TRANSPORT}),  # two centres meet between two modes
        (np.eye(4), {"radius": 0.02}, {TRANSPORT, ASSIGNMENT}),
    ],
)
def test_a_collapsed_start_escapes_under_w1(targets, width, solvers):
    run = descend(targets, "collapsed", **width)
    assert run.modes_found == len(targets)
    assert set(dict(run.solvers)) == solvers


@pytest.mark.parametrize("f", TRAPPING)
@pytest.mark.parametrize("layout", [np.array([[0.0], [1]]), cross()], ids=["line", "cross"])
def test_a_collapsed_start_stays_trapped_beyond_the_separation(f, layout):
    n, m = layout.shape
    separation = theorem2_constant(f, m, n).separation
    for options in ({}, {"step": 1.0, "steps": 30}):
        run = descend(1.001 * separation * layout, "collapsed", f, sigma=1, **options)
        assert run.modes_found == 1
        assert np.linalg.norm(run.path, axis=2).max() < separation / 2
        assert (np.diff(run.values) <= 1e-14).all()


@pytest.mark.parametrize("f", TRAPPING)
def test_the_same_divergences_find_close_modes(f):
    assert descend([0, 4], "collapsed", f, sigma=1).error < 1e-4
    assert descend([0, 3], "collapsed", f, sigma=1, step=2, decay=0.1).error < 1e-2
    assert descend(cross(), "collapsed", f, sigma=0.3).error < 1e-4


@pytest.mark.parametrize("f", ["kl", "pearson", "tv"])
def test_divergences_outside_the_theorem_escape(f):
    assert descend([0, 10], "collapsed", f, sigma=1).error < 1e-4


@pytest.mark.parametrize(("scale", "shift"), [(1e-100, 0), (1e100, 0), (1, 1e7)])
def test_units_and_offsets_change_nothing(scale, shift):
    for objective in ("w1", "kl"):
        run = descend(scale * cross() + shift, "collapsed", objective, sigma=scale / 10)
        assert run.modes_found == 5


def test_comparison_shares_its_start_and_repeats_with_its_seed():
    first, again = (compare_descents([0, 5, 9], "random", sigma=0.5, rng=3) for _ in range(2))
    assert (first.w1.path[0] == first.f.path[0]).all()
    assert json.dumps(first.to_dict(), allow_nan=False) == json.dumps(again.to_dict())
    assert LINE in str(first)
    assert not first.w1.path.flags.writeable
    assert compare_descents(np.eye(3), radius=0.1, steps=1).f is None


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        (([0, 0],), {"sigma": 1}, "duplicate"),
        (([0, 1], [0, 1, 2]), {"sigma": 1}, "one starting centre for each"),
        (([0, 1], "middle"), {"sigma": 1}, "'collapsed' or 'random'"),
        (([0, 1],), {"radius": -1}, "radius must be positive"),
        (([0, 1],), {"sigma": 1, "step": 0}, "step must be positive"),
        (([0, 1],), {"sigma": 1, "decay": 2}, "from 0 to 1"),
        (([0, 1],), {"sigma": 1, "steps": 10**9}, "fewer steps"),
        (([0, 1],), {"sigma": 1e-20}, "widths from the origin"),
        (([0, 1],), {"sigma": 1, "step": 1e30}, "smaller step"),
        (([0, 1], "collapsed", "js"), {"radius": 1}, "give sigma"),
        (([0, 1], "collapsed", "js"), {"sigma": 1, "decay": 0.5}, "needs a step"),
        ((np.eye(3), "collapsed", "js"), {"sigma": 1}, "one or two dimensions"),
        (([0, 1], "collapsed", "log(t)"), {"sigma": 1}, "not define an f-divergence"),
        (([0, 1], "collapsed", "exp(t - 1) - 1"), {"sigma": 1}, "faster than any power"),
        (([0, 100], "collapsed", "pearson"), {"sigma": 1}, "overflows"),
    ],
)
def test_refusals(arguments, options, message):
    with pytest.raises(ValueError, match=message):
        descend(*arguments, **options)
