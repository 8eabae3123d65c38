"""One report on a given mixture: which theorem applies to it, and what that predicts."""

from dataclasses import dataclass
from typing import Any

from analytic.arrays import Seed
from analytic.mixtures.centres import distinct_centres, matching_start, spacings
from analytic.mixtures.certificate import Certificate, certify_descent
from analytic.mixtures.chance import Chance, certified_probability
from analytic.mixtures.modes import mode_of
from analytic.mixtures.overview import UNBOUNDED, theorem1_failure
from analytic.mixtures.traps import Traps, traps_for
from analytic.text import line, printable


@dataclass(frozen=True)
class Assessment:
    m: int
    n: int
    theorem1_failure: str | None
    certificate: Certificate | None
    chance: Chance | None
    traps: Traps

    @property
    def predictions(self) -> tuple[str, ...]:
        """What is proved about this mixture, in sentences."""
        return (*self._under_w1(), self._under_f())

    def _under_w1(self) -> list[str]:
        said = []
        if self.certificate:
            certain = self.certificate.cycle_certified
            outcome = "finds every mode" if certain else "has no guarantee"
            said.append(f"W1 descent from the given start {outcome}.")
        if self.chance and self.chance.cycle_mean.count:
            percent = int(1000 * self.chance.cycle_mean.low) / 10
            said.append(
                f"W1 descent finds every mode from at least {percent}% of random starts "
                f"({100 * self.chance.confidence:.6g}% confidence)."
            )
        elif self.chance:
            said.append("W1 descent has no guarantee: no random start was certified.")
        return said or ["W1 descent has no guarantee, since the modes are unbounded."]

    def _under_f(self) -> str:
        trapped = [printable(entry.conditions.f) for entry in self.traps.entries if entry.trapped]
        if trapped:
            return f"A collapsed start stays trapped under {', '.join(trapped)}."
        if any(entry.constant for entry in self.traps.entries):
            return "The modes are too close for Theorem 2 to prove a trap; there may still be one."
        return "Theorem 2 predicts nothing for this f."

    def to_dict(self) -> dict[str, Any]:
        return {
            "m": self.m,
            "n": self.n,
            "mode": self.traps.mode.to_dict(),
            "separation": self.traps.separation,
            "theorem1": {
                "failed_hypothesis": self.theorem1_failure,
                "certificate": self.certificate and self.certificate.to_dict(),
                "random_starts": self.chance and self.chance.to_dict(),
            },
            "theorem2": [entry.to_dict() for entry in self.traps.entries],
            "predictions": list(self.predictions),
        }

    def __str__(self) -> str:
        mixture = [
            line("mixture", f"n = {self.n} modes in m = {self.m} dimensions"),
            line("modes", str(self.traps.mode)),
            line("separation", f"delta = {self.traps.separation:.6g}"),
        ]
        heading = "Theorem 1 applies"
        if self.theorem1_failure:
            heading = f"Theorem 1 does not apply: {self.theorem1_failure}"
            if self.traps.mode.bounded:
                heading += ". Its certificate holds in any dimension"
        evidence = [str(part) for part in (self.certificate, self.chance) if part]
        sections = [mixture, [heading, *evidence], [str(self.traps)], self.predictions]
        return "\n\n".join("\n".join(section) for section in sections)


def assess_mixture(
    centres: Any,
    *,
    radius: float | None = None,
    sigma: float | None = None,
    start: Any = None,
    f: Any = (),
    ball: float | None = None,
    starts: int | None = None,
    confidence: float = 0.95,
    rng: Seed = None,
    progress: bool = False,
) -> Assessment:
    """Apply both theorems to modes that are uniform balls of `radius`, or Gaussians of `sigma`.

    A given `start` is certified. Otherwise, or if `starts` or `ball` asks, random starts are, as in
    `certified_probability`. `f` names one or several divergences; the default is the catalogue.
    """
    targets, mode = distinct_centres(centres, "centres"), mode_of(sigma, radius)
    n, m = targets.shape
    if n < 2:
        raise ValueError("the theorems are about two or more modes; give at least two centres")
    random = starts is not None or ball is not None
    if not mode.bounded and (random or start is not None):
        raise ValueError(f"Theorem 1 cannot certify starts: {UNBOUNDED}. Give a radius, not sigma")
    start = None if start is None else matching_start(start, targets)
    traps = traps_for(f, m, n, mode, float(spacings(targets).min()))
    certificate = None if start is None else certify_descent(targets, start, mode.width)
    chance = None
    if mode.bounded and (random or start is None):
        chance = certified_probability(
            targets,
            mode.width,
            ball=ball,
            starts=starts,
            confidence=confidence,
            rng=rng,
            progress=progress,
        )
    return Assessment(m, n, theorem1_failure(m, bounded=mode.bounded), certificate, chance, traps)
