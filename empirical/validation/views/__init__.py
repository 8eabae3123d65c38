"""Every view of the two samples. To add one, write its function and list it here."""

from collections.abc import Callable

import numpy as np

from analytic.arrays import map_on_threads
from empirical.validation.samples import Samples
from empirical.validation.views.classes import class_views
from empirical.validation.views.columns import column_views
from empirical.validation.views.critics import neighbour_views, tree_views
from empirical.validation.views.directions import direction_views
from empirical.validation.views.pairs import correlation_views, grid_views
from empirical.validation.views.view import View

ViewMaker = Callable[[Samples, np.random.Generator], list[View]]

# These choose what to look at on one part of the rows and measure on the other, so overfitting
# costs power and never raises a false alarm. The slowest come first.
LEARNT: tuple[ViewMaker, ...] = (
    tree_views,
    grid_views,
    direction_views,
    neighbour_views,
    correlation_views,
    class_views,
)
_LEAST_ROWS = 10  # in each half of each side, for anything to be learnt


def all_views(samples: Samples) -> list[View]:
    halves = [n for s in (samples.real, samples.fake) for n in (s.split, len(s.rows) - s.split)]
    makers: list[ViewMaker] = [column_views]
    if len(samples.variables) > 1 and min(halves) >= _LEAST_ROWS:
        makers += LEARNT
        _ = samples.learn, samples.held  # Made once, before the threads need them.
    made = map_on_threads(lambda make: make(samples, samples.stream(make.__name__)), makers)
    return [view for views in made for view in views]
