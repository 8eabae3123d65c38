"""Several activations on the same data, best first."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from analytic.formulas.activations import ACTIVATIONS
from analytic.inputs import checked_order
from analytic.laws.family import Family
from analytic.laws.latent import resolve_latent
from analytic.one_d import report
from analytic.one_d.data import data_sets
from analytic.one_d.fit import Fit
from analytic.one_d.free.family import Bounds, FreeFamily, checked_family, require_bounded_names
from analytic.one_d.free.inference import chance_gain
from analytic.one_d.solve import checked_constraints, fit_sets
from analytic.text import table


@dataclass(frozen=True)
class Ranking:
    """Fits in order of `adjusted` distance, and why any activation of "all" was left out.

    That is the distance, with what each free parameter could gain by luck added in squares.
    """

    fits: tuple[Fit, ...]
    skipped: tuple[tuple[str, str], ...]  # names and reasons
    adjusted: tuple[float, ...]

    def __getitem__(self, place: int) -> Fit:
        return self.fits[place]

    def __iter__(self) -> Iterator[Fit]:
        return iter(self.fits)

    def __len__(self) -> int:
        return len(self.fits)

    def to_dict(self) -> dict[str, Any]:
        fits = [fit.to_dict() for fit in self]
        return {"fits": fits, "skipped": dict(self.skipped), "adjusted": [*self.adjusted]}

    def __str__(self) -> str:
        rows = [{"h": fit.h} | report.cells(fit.optima()[0], fit.q) for fit in self]
        if any(fit.free for fit in self):
            for row, fit, adjusted in zip(rows, self, self.adjusted, strict=True):
                row |= report.free_cells(fit, adjusted)
        return "\n".join([table(rows), *(f"skipped: {why}" for _, why in self.skipped)])


def rank_activations(
    data: Any,
    h: Sequence[Any] | str = "all",
    q: int = 2,
    *,
    weights: Any = None,
    latent: Any = "normal",
    theta1: float | None = None,
    sign: int | None = None,
    bounds: Bounds | None = None,
    progress: bool = True,
) -> Ranking:
    """Fit each h as `solve1d` would, sorting the data only once. "all" stands for every name."""
    q, constraints = checked_order(q), checked_constraints(theta1, sign)
    families, skipped = usable_families(h, latent, q, bounds)
    (prepared,) = data_sets(data, weights, None, q, progress)
    with prepared.watched(progress):
        if len(families) > 1:
            prepared.expect_many_fits()
        fits = [fit_sets(iter([prepared]), family, q, constraints, None) for family in families]
    luck = chance_gain(fits[0].evidence[0], q) if any(fit.free for fit in fits) else 0.0

    def adjusted(fit: Fit) -> float:
        return math.hypot(fit.distance, luck * math.sqrt(fit.free.fitted if fit.free else 0))

    fits.sort(key=adjusted)
    return Ranking(tuple(fits), tuple(skipped.items()), tuple(map(adjusted, fits)))


def usable_families(
    h: Any, latent: Any, q: int, bounds: Bounds | None = None
) -> tuple[list[Family | FreeFamily], dict[str, str]]:
    """An h that was asked for by name must work. One that "all" brought in may be skipped."""
    resolve_latent(latent)
    families: dict[Family | str, Family | FreeFamily] = {}
    skipped = {}
    for entry in h if isinstance(h, list | tuple) else [h]:
        everything = means_all(entry)
        for one in ACTIVATIONS if everything else [entry]:
            try:
                family = checked_family(one, latent, q, bounds)
                families[family.h if isinstance(family, FreeFamily) else family] = family
            except ValueError as error:
                if not everything:
                    raise
                skipped[one] = str(error)
    if not families:
        raise ValueError(next(iter(skipped.values()), "h is empty; give at least one activation"))
    require_bounded_names(bounds, [*families.values()])
    return [*families.values()], skipped


def means_all(h: Any) -> bool:
    return isinstance(h, str) and h.strip().lower() == "all"
