"""Precision and recall (Kynkäänniemi et al., 2019), density and coverage (Naeem et al., 2020)."""

from dataclasses import asdict, dataclass
from typing import Any

from analytic.arrays import Floats
from analytic.inputs import whole_number
from analytic.progress import progress_bar
from analytic.text import line
from empirical.neighbours.points import Sample, checked_samples
from empirical.neighbours.search import Search, choose_search


@dataclass(frozen=True)
class DensityCoverage:
    precision: float
    recall: float
    density: float
    coverage: float
    nearest_k: int
    n_real: int
    n_fake: int

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        names = ("precision", "recall", "density", "coverage")
        sizes = f"{self.n_real:,} real, {self.n_fake:,} fake, k = {self.nearest_k}"
        scores = [line(name, f"{getattr(self, name):.4f}") for name in names]
        return "\n".join([*scores, line("samples", sizes)])


def density_coverage(
    real: Any, fake: Any, nearest_k: int = 5, *, device: Any = "auto", progress: bool = False
) -> DensityCoverage:
    """Compare two samples through the closed ball about each point that reaches the k-th
    nearest other point of its own sample.

    Precision is the share of fake points in some real ball, and recall the share of real points
    in some fake ball. Density is the mean number of real balls that hold a fake point, over k.
    Coverage is the share of real balls that hold a fake point.
    """
    k = whole_number(nearest_k, "nearest_k", 1)
    reals, fakes, _ = checked_samples(real=real, fake=fake)
    n_real, n_fake = len(reals.point_of_row), len(fakes.point_of_row)
    for name, size in (("real", n_real), ("fake", n_fake)):
        if k >= size:
            raise ValueError(
                f"nearest_k={k} needs more than {k} samples, and {name} has n={size}; "
                "lower nearest_k or pass more samples"
            )
    (n, d), m = reals.points.shape, len(fakes.points)
    with progress_bar(2 * n + m, "density and coverage", shown=progress) as bar:
        search = choose_search(n * n + n * m + m * m, d, device, bar)
        overlap = search.overlap(reals, fakes, _radii(reals, k, search), _radii(fakes, k, search))
    return DensityCoverage(
        precision=int(fakes.counts[overlap.precise].sum()) / n_fake,
        recall=int(reals.counts[overlap.recalled].sum()) / n_real,
        density=int(overlap.held @ reals.counts) / (k * n_fake),
        coverage=int(reals.counts[overlap.held > 0].sum()) / n_real,
        nearest_k=k,
        n_real=n_real,
        n_fake=n_fake,
    )


def _radii(sample: Sample, k: int, search: Search) -> Floats:
    """Squared. Each point is its own nearest neighbour, so the k-th other is number k + 1."""
    points = sample.points
    return sample.kth_square(search.nearest(points, points, min(k + 1, len(points))), k + 1)
