"""The two samples as views and checks see them: in robust units, and split to learn and to measure.

Nothing here depends on a column's scale, offset or place among the others.
"""

import math
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from analytic.arrays import Floats, Indices, Numbers
from empirical.validation.differences import Difference, Sizes, separation, transport
from empirical.validation.groups import (
    Groups,
    Hashes,
    overlapping_windows,
    repeated_rows,
    row_hashes,
)
from empirical.validation.scale import decimals, is_single
from empirical.validation.variables import Category, Number, Variable

Singles = NDArray[np.float32]

# Single columns and exact copies are judged on all rows. The rest takes this many rows at most,
# and fewer of a wide table.
_MOST_ROWS, _MOST_VALUES, _LEAST_ROWS = 100_000, 2 * 10**7, 10_000
# More rows would only resolve what is far below the tolerance.
_MOST_LEARNT, _MOST_HELD = 6000, 12_000
# Distances between rows are taken on this many principal axes, found from this many rows.
_AXES, _AXIS_ROWS = 64, 1024
_LEVEL_AXES = 8  # the bytes of a hash
NOTABLE_DESIGN_EFFECT = 1.5  # Chance repeats in discrete data give up to 1.2.
_FINE_ROUNDING = 1e-3  # in units


@dataclass(frozen=True)
class Part:
    """Some rows of one side."""

    rows: Indices  # their places in the table
    numbers: Singles  # (rows, numeric variables), compressed
    blurred: Singles  # the same with normal noise as wide as the tolerance
    codes: Indices  # (rows, categorical variables)
    ranks: Indices  # the same levels, by how common they are in the learning rows

    def __len__(self) -> int:
        return len(self.rows)

    def first(self, count: int) -> "Part":
        return Part(*(rows[:count] for rows in vars(self).values()))


@dataclass(frozen=True)
class Side:
    """The shuffled rows of one table. Those before `split` share no group with those after."""

    size: int  # of the whole table
    groups: Groups | None
    rows: Indices
    split: int
    numbers: Singles
    codes: Indices


class Samples:
    """Real and generated rows. Pairs of anything are in that order.

    Attributes:
        numbers, categories: The variables, in the order of the columns of a `Side`.
        label: Which of the categories is the class that a conditional generator was given.
    """

    def __init__(
        self,
        variables: Sequence[Variable],
        tolerance: float,
        q: int,
        seed: int,
        groups: tuple[Groups | None, Groups | None] = (None, None),
        label: str | None = None,
        *,
        find_groups: bool = True,
    ) -> None:
        self.variables, self.tolerance, self.q, self.seed = variables, tolerance, q, seed
        self.numbers = sorted((v for v in variables if isinstance(v, Number)), key=_fingerprint)
        self.categories = sorted(
            (v for v in variables if isinstance(v, Category)), key=_fingerprint
        )
        self.label = next((i for i, v in enumerate(self.categories) if v.column == label), None)
        real_groups = groups[0] or (self._found_groups(0) if find_groups else None)
        # A generator that repeats itself where the data does not is at fault.
        fake_groups = groups[1] or (self._like_groups(groups[0]) if groups[0] else None)
        fake_groups = fake_groups or (self._found_groups(1) if real_groups else None)
        self.real = self._side([v.real for v in self.ordered], real_groups, "real")
        self.fake = self._side([v.fake for v in self.ordered], fake_groups, "generated")

    @property
    def ordered(self) -> list[Variable]:
        return [*self.numbers, *self.categories]

    @cached_property
    def discrete(self) -> list[Category]:
        """The categories, and the numbers that may be codes for one."""
        coded = (number.as_category() for number in self.numbers)
        return [*self.categories, *filter(None, coded)]

    def stream(self, name: str) -> np.random.Generator:
        return named_stream(self.seed, name)

    @cached_property
    def hashes(self) -> tuple[Hashes, Hashes]:
        """Of every row."""
        pairs = [_in_one_precision(v) for v in self.numbers]
        pairs += [(v.real, v.fake) for v in self.categories]
        return row_hashes(x for x, _ in pairs), row_hashes(y for _, y in pairs)

    @cached_property
    def learn(self) -> tuple[Part, Part]:
        real, fake = (slice(min(side.split, _MOST_LEARNT)) for side in (self.real, self.fake))
        return self._part(self.real, real, "real"), self._part(self.fake, fake, "generated")

    @cached_property
    def held(self) -> tuple[Part, Part]:
        real, fake = (slice(side.split, side.split + _MOST_HELD) for side in (self.real, self.fake))
        return self._part(self.real, real, "held real"), self._part(self.fake, fake, "held")

    def sizes(self, x: Numbers, y: Numbers, rows: Sequence[Indices] | None = None) -> Sizes:
        """The effective sizes for a view's values in these rows of the tables, or in all."""
        effects = [
            side.groups.design_effect(values, rows[i] if rows else slice(None))
            if side.groups
            else 1
            for i, (side, values) in enumerate([(self.real, x), (self.fake, y)])
        ]
        n, m = (len(values) - np.count_nonzero(np.isnan(values)) for values in (x, y))
        return n / effects[0], m / min(effects[1], 2 * effects[0])

    @cached_property
    def design_effects(self) -> tuple[float, float]:
        """What counts of rows are divided by: the worst design effect of any variable."""
        effects = [1.0, 1.0]
        for i, side in enumerate([self.real, self.fake]):
            if side.groups:
                columns = [*side.numbers.T[:_AXES], *np.minimum(side.codes.T[:_AXES], 1)]
                effects[i] = max(side.groups.design_effect(x, side.rows) for x in columns)
        return effects[0], min(effects[1], 2 * effects[0])

    def transport(self, x: Numbers, y: Numbers, rows: Sequence[Indices] = ()) -> Difference:
        """Between two sets of values of the held-out rows, or of those given."""
        sizes = self.sizes(x, y, rows or [part.rows for part in self.held])
        return transport(np.sort(x), np.sort(y), sizes, self.q)

    def separation(self, x: Numbers, y: Numbers, rows: Sequence[Indices] = ()) -> Difference:
        """As `transport`, for scores that are meant to be higher for generated rows."""
        return separation(x, y, self.sizes(x, y, rows or [part.rows for part in self.held]))

    def reduced(self, numbers: Singles) -> Singles:
        """Many columns as the data's leading principal components."""
        return numbers if numbers.shape[1] <= _AXES else numbers @ self._principal_axes

    @property
    def fitted(self) -> int:
        """How many of the first real rows the principal axes rest on, which then stand out."""
        return min(self.real.split, _AXIS_ROWS) if len(self.numbers) > _AXES else 0

    def points(self, numbers: Singles, codes: Indices) -> Singles:
        """Rows as points, with two levels of a category about as far apart as two values are."""
        levels = [
            places[column] for places, column in zip(self._level_places, codes.T, strict=True)
        ]
        return np.hstack([self.reduced(numbers), *levels])

    @cached_property
    def _principal_axes(self) -> Singles:
        rows = self.real.numbers[: self.fitted]
        rows = rows - rows.mean(axis=0)
        start = self.stream("axes").standard_normal((rows.shape[1], _AXES), np.float32)
        # Two steps of subspace iteration.
        return np.linalg.qr(rows.T @ (rows @ np.linalg.qr(rows.T @ (rows @ start))[0]))[0]

    @cached_property
    def _level_places(self) -> list[Singles]:
        """One-hot, or else unit vectors drawn from the levels' names.

        Codes would not do: a level that only the generator has would then give its side away.
        """
        places = []
        for category in self.categories:
            if category.known <= _LEVEL_AXES:
                places.append(np.eye(len(category.levels), category.known, dtype=np.float32))
            else:
                vectors = _name_hashes(category).view(np.int8).reshape(-1, _LEVEL_AXES) + 0.5
                vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
                places.append(vectors.astype(np.float32))
        return places

    @cached_property
    def _level_ranks(self) -> list[Indices]:
        ranks = []
        for index, category in enumerate(self.categories):
            learnt = np.concatenate([s.codes[: s.split, index] for s in (self.real, self.fake)])
            counts = np.bincount(learnt, minlength=len(category.levels))
            ranks.append(np.lexsort((_name_hashes(category), -counts)).argsort())
        return ranks

    def _found_groups(self, side: int) -> Groups | None:
        numbers = [v for v in self.variables if isinstance(v, Number)]
        columns = [(v.real, v.fake)[side] for v in numbers]
        windows = overlapping_windows(columns) if columns else None
        return windows or repeated_rows(self.hashes[side], self.hashes[1 - side])

    def _like_groups(self, groups: Groups) -> Groups | None:
        """Generated groups, by the columns that never change within a real one, if they tell."""
        first = np.zeros(groups.ids.max() + 1, np.intp)
        first[groups.ids] = np.arange(len(groups.ids))
        fixed = [
            v
            for v in self.variables
            if np.array_equal(v.real, v.real[first[groups.ids]], equal_nan=True)
        ]
        count = len(np.unique(groups.ids))
        if not fixed or len(np.unique(row_hashes(v.real for v in fixed))) < count / 2:
            return None
        ids = np.unique(row_hashes(v.fake for v in fixed), return_inverse=True)[1]
        return Groups(ids, groups.reason)

    def _side(self, columns: list[Numbers], groups: Groups | None, name: str) -> Side:
        size, rng, count = len(columns[0]), self.stream(name), len(self.numbers)
        most = min(_MOST_ROWS, max(_MOST_VALUES // len(columns), _LEAST_ROWS))
        rows = rng.choice(size, min(size, most), replace=False)
        split = len(rows) // 2
        if groups:
            turns = rng.random(groups.ids.max() + 1)[groups.ids[rows]]
            is_held = turns >= np.sort(turns)[split]
            rows, split = rows[is_held.argsort(kind="stable")], int(np.count_nonzero(~is_held))
        numbers = np.empty((count, len(rows)), np.float32)
        for row, variable, column in zip(numbers, self.numbers, columns, strict=False):
            row[:] = variable.scale.compressed(column[rows])
        codes = np.array([column[rows] for column in columns[count:]], np.intp)
        return Side(size, groups, rows, split, numbers.T, codes.reshape(-1, len(rows)).T)

    def _part(self, side: Side, part: slice, name: str) -> Part:
        numbers = np.ascontiguousarray(side.numbers[part])
        blurred = self.stream(f"blur {name}").standard_normal(numbers.shape, np.float32)
        blurred *= self.tolerance
        blurred += numbers
        codes = side.codes[part]
        ranks = np.array([r[c] for r, c in zip(self._level_ranks, codes.T, strict=True)], np.intp)
        return Part(side.rows[part], numbers, blurred, codes, ranks.reshape(codes.T.shape).T)


def named_stream(seed: int, name: str) -> np.random.Generator:
    """Random numbers that no other part of the work disturbs."""
    return np.random.default_rng([seed, zlib.crc32(name.encode())])


def _fingerprint(variable: Variable) -> float:
    """An order for the columns that follows from their contents."""
    first = variable.real[:256].astype(np.float64)
    values = variable.scale.compressed(first) if isinstance(variable, Number) else first
    return abs(float(values @ np.sin(math.e * np.arange(len(values)) ** 2)))


def _name_hashes(category: Category) -> Hashes:
    sums = [zlib.crc32(level.encode(errors="replace")) for level in category.levels]
    return row_hashes([np.array(sums), np.zeros(1)])


def _in_one_precision(number: Number) -> tuple[Numbers, Numbers]:
    """A copy is still one after it has been written with fewer digits, or as float32."""
    sides = number.ordered_real, number.ordered_fake
    fewer, more = sorted(map(decimals, sides))
    if fewer < more and 10**-fewer < _FINE_ROUNDING * number.scale.unit:
        return number.real.round(int(fewer)), number.fake.round(int(fewer))
    if not any(map(is_single, sides)):
        return number.real, number.fake
    with np.errstate(over="ignore"):
        return number.real.astype(np.float32), number.fake.astype(np.float32)


def some_rows(rows: Floats, most: int, rng: np.random.Generator) -> Floats:
    return rows if len(rows) <= most else rows[rng.choice(len(rows), most, replace=False)]
