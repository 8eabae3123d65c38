"""Statistics and features as variables, and their views in the words that suit images."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from analytic.arrays import Floats, Numbers
from analytic.files import Column
from empirical.images.pyramid import Form, Statistic
from empirical.validation.findings import ANY_CAUSE, Finding, Rank
from empirical.validation.groups import Groups
from empirical.validation.images.survey import Survey
from empirical.validation.samples import Samples, Singles
from empirical.validation.variables import Number, Variable
from empirical.validation.views import all_views
from empirical.validation.views.view import View

# What is said of the images for each fault.
_FAULTS = {
    "checkerboard": "have a checkerboard or stripes",
    "compression": "have compression blocks, as from JPEG",
    "levels": "have too few grey levels",
    "noise": "are noisy",
    "blur": "are blurred",
    "colour": "have a colour cast or the wrong saturation",
    "brightness": "are too dark or too bright",
    "contrast": "have the wrong contrast",
    "texture": "have the wrong texture",
}
NAMED_FAULTS = frozenset({*_FAULTS, "dead"})
IMAGE_CAUSES = NAMED_FAULTS | ANY_CAUSE | {"pixels", "features"}
# The faults that bring each about. Any of them changes the texture.
_SIDE_EFFECT_OF = {
    "checkerboard": {"noise", "compression", "levels"},
    "compression": {"levels"},
    "levels": {"contrast", "colour", "brightness"},
    "noise": {"checkerboard", "compression", "levels"},
    "blur": {"compression", "contrast"},
    "colour": {"contrast", "noise", "compression", "levels"},
    "brightness": {"levels", "noise", "colour"},
    "contrast": {"noise", "blur", "levels", "brightness", "compression", "checkerboard"},
    "texture": NAMED_FAULTS,
}
# A statistic's unit is its spread between real images, and at least this: a share of the pixels'
# unit for a level, and else in its own terms. So an amplitude may be 4% off at the usual tolerance.
_LEAST_UNITS: dict[Form, float] = {"level": 0.4, "amplitude": 0.4, "ratio": 0.4, "share": 1.0}
_ONE_SIDED = 0.6  # the share of W₁ that is a shift of the mean, for there to be too much or little
_MOST_LEVELS = 0.4  # No other fault leaves this share more of the grey levels unused.
_SOME = 0.3  # Only some images have a fault if the median moves by this share of the mean's move.
_AXES = 64
_REACH = 4.0  # the least distance, in units, at which values are clipped


class ImageSamples(Samples):
    """Samples whose one category, if any, is the label, and whose groups are known."""

    def __init__(
        self,
        variables: Sequence[Variable],
        tolerance: float,
        q: int,
        seed: int,
        groups: tuple[Groups | None, Groups | None],
    ) -> None:
        label = None if isinstance(variables[-1], Number) else variables[-1].column
        super().__init__(variables, tolerance, q, seed, groups, label, find_groups=False)

    @cached_property
    def _principal_axes(self) -> Singles:
        """Of both sides alike. Rows lie further out on axes that were fitted to them."""
        from scipy.linalg import eigh

        size = max(min(self.real.split, self.fake.split), 1)
        rows = np.vstack([self.real.numbers[:size], self.fake.numbers[:size]])
        rows -= rows.mean(axis=0)
        d = rows.shape[1]
        return eigh(rows.T @ rows, subset_by_index=(max(d - _AXES, 0), d - 1))[1]


def in_unit(number: Number, least: float) -> Number:
    """With a unit of at least this, and no lattice of grey levels to round to."""
    scale = number.scale
    unit = max(scale.unit, least)
    span = max(scale.centre - number.ordered_real[0], number.ordered_real[-1] - scale.centre)
    reach = max(_REACH, min(scale.reach * scale.unit, span) / unit)
    return replace(number, scale=replace(scale, unit=unit, reach=reach, step=0.0))


def numbers(
    pairs: Mapping[str, tuple[Floats, Floats, float]], first: int, tolerance: float
) -> list[Variable]:
    """From each name's real values, generated values and least unit, placed from `first` on."""
    return [
        in_unit(Number.of(Column(name, "number", real), place, name), least).beside(
            Column(name, "number", fake), tolerance
        )
        for place, (name, (real, fake, least)) in enumerate(pairs.items(), first)
    ]


def alongside(pixels: Samples, variables: Sequence[Variable]) -> Samples:
    """Other variables of the same images, with the same groups, labels and halves."""
    groups, both = (pixels.real.groups, pixels.fake.groups), [*variables, *pixels.categories]
    return ImageSamples(both, pixels.tolerance, pixels.q, pixels.seed, groups)


def statistic_samples(pixels: Samples, real: Survey, fake: Survey, unit: float) -> Samples:
    """Levels are in grey levels. What no image has, such as a grey one's tint, is left out."""
    pairs = {}
    for statistic, x in real.statistics.items():
        y, least = fake.statistics[statistic], _LEAST_UNITS[statistic.form]
        if statistic.form == "level":
            x, y, least = 255 * x, 255 * y, 255 * least * unit
        if np.ptp(np.r_[x, y]) > 1e-4 * least or statistic.name == "brightness":
            pairs[statistic.name] = x, y, least
    return alongside(pixels, numbers(pairs, len(pixels.variables), pixels.tolerance))


def feature_samples(pixels: Samples, real: Numbers, fake: Numbers) -> Samples:
    x, y = (side.T.astype(np.float64, order="C") for side in (real, fake))
    least = 1e-3 * math.sqrt(x.var(axis=1).mean()) or 1.0
    pairs = {f"feature {i + 1}": (x[i], y[i], least) for i in range(len(x))}
    return alongside(pixels, numbers(pairs, 2 * len(pixels.variables) + 100, pixels.tolerance))


def plain_views(samples: Samples, cause: str) -> list[View]:
    """Of pixels or features. What any one of so many shows is said only if nothing else is."""

    def renamed(view: View) -> View:
        first = view.findings[0]
        if view.group is not None or first.cause == "shares":
            return replace(view, findings=(replace(first, symptom_of=IMAGE_CAUSES - {"labels"}),))
        rank = Rank.TRIPLE if view.kind in ("column", "tail") else Rank.CRITIC
        finding = Finding(cause, first.message, rank=rank, symptom_of=IMAGE_CAUSES)
        return replace(view, findings=(finding,))

    return [*map(renamed, all_views(samples))]


def statistic_views(
    samples: Samples, statistics: Sequence[Statistic], by_content: Mapping[str, float]
) -> list[View]:
    """`by_content` is the shift in each mean that comes of what the images show."""
    by_name, views = {statistic.name: statistic for statistic in statistics}, []
    for view in plain_views(samples, "texture"):
        number = view.variables[0] if view.kind in ("column", "tail") else None
        if isinstance(number, Number):
            finding = _finding(number, by_name[number.column], by_content[number.column])
            view = replace(view, findings=(finding,))
        views.append(view)
    return views


def _finding(number: Number, statistic: Statistic, by_content: float) -> Finding:
    x, y = number.ordered_real, number.ordered_fake
    shift, places = float(y.mean() - x.mean()), np.linspace(0, 1, 201)[1:-1]
    moves = np.quantile(y, places) - np.quantile(x, places)
    if abs(shift) <= _ONE_SIDED * np.abs(moves).mean():
        cause = "colour" if statistic.high == "colour" else "texture"
        how = "less" if y.std() < x.std() else "more"
        message = (
            f"'{statistic.name}' varies {how} between images than in the data: by {y.std():.3g} "
            f"instead of {x.std():.3g}"
        )
        return Finding(cause, message, rank=Rank.DIVERSITY, symptom_of=IMAGE_CAUSES)
    cause = statistic.high if shift > 0 else statistic.low
    if statistic.form == "level":
        size = f"{y.mean():.1f} grey levels instead of {x.mean():.1f}"
    elif statistic.form == "share":
        size = f"{y.mean():.0%} instead of {x.mean():.0%}"
    else:
        size = f"{math.exp(shift):.2f} times the data's"
    causes = {cause, "dead", *_SIDE_EFFECT_OF[cause]}
    causes |= {"modes"} if by_content / shift > 1 / 2 else set()
    rank = Rank.DIVERSITY if cause == "texture" else Rank.SPECIFIC
    rank = Rank.STUCK if cause == "levels" and shift > _MOST_LEVELS else rank
    which = "some" if np.median(moves) / shift < _SOME else "the"
    message = f"{which} images {_FAULTS[cause]}: the mean of '{statistic.name}' is {size}"
    return Finding(cause, message, rank=rank, symptom_of=frozenset(causes))
