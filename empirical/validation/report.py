"""The validator's result, as text and JSON."""

import os
import textwrap
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import asdict, dataclass, field, fields
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from analytic.storage import JsonFormat
from analytic.text import line
from empirical.validation.checks.check import Check
from empirical.validation.checks.modes import Mode
from empirical.validation.page import write_page
from empirical.validation.plots import Pictures, plot_validation

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FORMAT = JsonFormat("wgan-theory/validation", 1, "validation")
EXIT_CODES = {"pass": 0, "fail": 1, "inconclusive": 3}
_MAPPINGS = "optimum", "baseline", "scores", "critic", "sources"


@dataclass(frozen=True)
class Validation:
    """A verdict of "pass", "fail" or "inconclusive", with the figures behind it.

    Attributes:
        checks: By name, whether each holds and what it found.
        distance: W_q from the generator to the data, sliced in more than one dimension. Like the
            other figures, it is None if no generated sample is finite.
        floor: With `floor_kind` "family", the family's least distance. With "noise", the distance
            between two real samples of these sizes.
        gap: The distance to the nearest optimal generator, or to the data if no family is given,
            in standard deviations of the data, with `noise` taken out.
        noise: What sampling alone keeps that distance below, 95 times in 100.
        samples_needed: For "inconclusive", about how many real and generated samples would decide.
        optimum: The nearest optimal generator of a solved family.
        baseline: Otherwise, the rank and the distance of the best linear generator.
        scores: Precision, recall, density and coverage.
    """

    verdict: str
    checks: Mapping[str, Check] = field(repr=False)
    q: int
    tolerance: float
    n_real: int
    n_generated: int
    d: int
    distance: float | None = None
    floor: float | None = None
    floor_kind: str | None = None
    floor_description: str = field(default="", repr=False)
    gap: float | None = None
    noise: float | None = None
    samples_needed: int | None = None
    modes: tuple[Mode, ...] = field(default=(), repr=False)
    optimum: Mapping[str, Any] | None = field(default=None, repr=False)
    baseline: Mapping[str, Any] | None = field(default=None, repr=False)
    scores: Mapping[str, Any] | None = field(default=None, repr=False)
    critic: Mapping[str, Any] | None = field(default=None, repr=False)
    # Where each input came from, if from a file.
    sources: Mapping[str, str] = field(default_factory=dict, repr=False)
    # A loaded report has none.
    pictures: Pictures | None = field(default=None, repr=False, compare=False)

    def __post_init__(self) -> None:
        for name in "checks", *_MAPPINGS:
            if (entries := getattr(self, name)) is not None:
                object.__setattr__(self, name, MappingProxyType(dict(entries)))

    @property
    def missing_modes(self) -> list[int]:
        """Indices into the centres given, the sorted labels, or else `modes`."""
        return [index for index, mode in enumerate(self.modes) if mode.state == "missing"]

    @property
    def underweight_modes(self) -> list[int]:
        return [index for index, mode in enumerate(self.modes) if mode.state == "underweight"]

    @property
    def causes(self) -> list[str]:
        """The checks that failed. The gap itself is left out, since others say why it did."""
        return [name for name, check in self.checks.items() if not check and name != "gap"]

    @property
    def diagnosis(self) -> list[str]:
        """What went wrong or what is lacking, in sentences. It is empty for a pass."""
        if self.verdict == "inconclusive":
            needed = (
                f"about {self.samples_needed:,} real and as many generated samples would decide"
            )
            return [f"{self.checks['gap'].message}; {needed}"]
        return [f"{name}: {self.checks[name].message}" for name in self.causes]

    @property
    def exit_code(self) -> int:
        return EXIT_CODES[self.verdict]

    def figures(self) -> dict[str, str]:
        """The labelled lines that the terminal and the page share."""
        dimensions = f"{self.d} dimension{'s' * (self.d > 1)}"
        rows = {"samples": f"{self.n_generated} generated, {self.n_real} real, {dimensions}"}
        if self.distance is not None:
            rows[f"distance {'S' * (self.d > 1)}W{self.q}"] = f"{self.distance:.4g}"
            rows["floor"] = f"{self.floor:.4g}: {self.floor_description}"
            rows["gap"] = (
                f"{self.gap:.3g} standard deviations beyond a noise of {self.noise:.2g} "
                f"(tolerance {self.tolerance:g})"
            )
        if self.baseline:
            rows["baseline"] = "{distance:.4g}: the best linear generator of rank {rank}".format(
                **self.baseline
            )
        if self.scores:
            names = "precision", "recall", "density", "coverage"
            rows["neighbours"] = ", ".join(f"{name} {self.scores[name]:.3f}" for name in names)
        if critic := self.critic:
            rows["critic"] = (
                f"Lipschitz constant {critic['lipschitz']:.3g}; estimates W1 as "
                f"{critic['estimate']:.4g}, against the exact {critic['w1']:.4g}"
            )
            if critic["agreement"] is not None:
                flipped = "; it is higher on generated samples" * critic["opposite_sign"]
                agreement = f"has the optimal sign over {critic['agreement']:.0%} of W1"
                rows["critic's slope"] = agreement + flipped
        return {**self.sources, **rows}

    def __str__(self) -> str:
        held = ", ".join(name for name, check in self.checks.items() if check and name != "gap")
        lines = [line("verdict", self.verdict.upper())]
        for sentence in self.diagnosis:
            lines += textwrap.wrap(sentence, 100, initial_indent="  - ", subsequent_indent="    ")
        lines += [line(*row) for row in self.figures().items()]
        return "\n".join([*lines, line("no fault found in", held or "-")])

    def to_dict(self) -> dict[str, Any]:
        stored = {one.name: getattr(self, one.name) for one in fields(self) if one.compare}
        stored |= {
            name: deepcopy({**stored[name]}) for name in _MAPPINGS if stored[name] is not None
        }
        stored["checks"] = {name: asdict(check) for name, check in self.checks.items()}
        stored["modes"] = [asdict(mode) | {"centre": [*mode.centre]} for mode in self.modes]
        derived = "missing_modes", "underweight_modes", "causes", "diagnosis"
        return FORMAT.stamped(stored | {name: getattr(self, name) for name in derived})

    @classmethod
    def from_dict(cls, stored: Any) -> "Validation":
        """The inverse of `to_dict`."""
        with FORMAT.decoding(stored):
            own = {one.name: stored[one.name] for one in fields(cls) if one.compare}
            own["checks"] = {name: Check(**check) for name, check in own["checks"].items()}
            own["modes"] = tuple(Mode(**m | {"centre": (*m["centre"],)}) for m in own["modes"])
            return cls(**own)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the report as JSON. Of existing files, only an earlier report is replaced."""
        FORMAT.write(self.to_dict(), path)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Validation":
        """Read what `save` wrote, or what `wgan validate --json` printed."""
        return cls.from_dict(FORMAT.read(path))

    def plot(self, path: str | os.PathLike[str] | None = None) -> "Figure":
        """The samples, their quantiles, the gap among chance's, and any modes and critic."""
        return plot_validation(self, path)

    def html(self, path: str | os.PathLike[str]) -> None:
        """Write one page that holds everything. Of existing files, only such a page is replaced."""
        write_page(self, path)

    def __reduce__(self) -> tuple[Any, ...]:
        return Validation.from_dict, (self.to_dict(),), {"pictures": self.pictures}
