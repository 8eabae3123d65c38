"""W₁ between two mixtures and its gradient in the centres, by the quickest route that is valid."""

from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from analytic.arrays import Floats, Indices
from analytic.mixtures.certificate import FORMULA_MARGIN
from analytic.mixtures.lattice import nodes_near
from analytic.mixtures.matching import Matchings
from analytic.mixtures.modes import Mode

ASSIGNMENT, LINE, TRANSPORT = "assignment formula", "exact 1-D transport", "POT on samples"
_NODES_PER_WIDTH = 64
_ATOMS, _FEWEST_PAIRS = 240, 4


class Evaluation(NamedTuple):
    value: float
    gradient: Floats
    method: str


class Wasserstein:
    """W₁ from the mixture on `targets`. With `transport`, POT does all of the work."""

    def __init__(
        self, targets: Floats, mode: Mode, rng: "np.random.Generator", *, transport: bool = False
    ) -> None:
        self._targets, self._mode, self._rng, self._transport = targets, mode, rng, transport
        # The last matching, where it was found, and how far its margin is above the threshold.
        self._known: tuple[Indices, Floats, float] | None = None

    def __call__(self, centres: Floats) -> Evaluation:
        if self._transport:
            return self._by_transport(centres)
        if self._mode.bounded and (assignment := self._certified(centres)) is not None:
            gradient = np.empty_like(centres)
            lengths, gradient[assignment] = polar(centres[assignment] - self._targets)
            return Evaluation(float(lengths.mean()), gradient / len(centres), ASSIGNMENT)
        return self._on_line(centres) if centres.shape[1] == 1 else self._by_transport(centres)

    def _certified(self, centres: Floats) -> Indices | None:
        if len(centres) == 1:
            return np.zeros(1, np.intp)
        if self._known:
            assignment, place, slack = self._known
            # The margin falls by at most twice the longest move.
            if 2 * np.linalg.norm(centres - place, axis=1).max() < slack:
                return assignment
        matchings = Matchings(self._targets, centres[None])
        margins = matchings.cycle_means() - matchings.rounding
        slack = float(margins[0]) - FORMULA_MARGIN * self._mode.width
        self._known = (matchings.assignments[0], centres, slack)
        return matchings.assignments[0] if slack > 0 else None

    def _on_line(self, centres: Floats) -> Evaluation:
        """∫|F − G|. Between the modes F − G is constant, so one trapezium spans each gap."""
        mode, n = self._mode, len(centres)
        everything = np.vstack([self._targets, centres])
        x = nodes_near(everything, mode.reach * mode.width, mode.width / _NODES_PER_WIDTH)[:, 0]
        pairs = zip(np.sort(self._targets[:, 0]), np.sort(centres[:, 0]), strict=True)
        excess = np.zeros_like(x)
        for target, centre in pairs:
            excess += (mode.line_cdf(x - target) - mode.line_cdf(x - centre)) / n
        sizes = np.abs(excess[:-1]) + np.abs(excess[1:])
        # The mean of sign(F − G) over each cell, with the crossing interpolated.
        signs = np.divide(excess[:-1] + excess[1:], sizes, out=0 * sizes, where=sizes > 0)
        gradient = [[(signs * np.diff(mode.line_cdf(x - c))).sum() / n] for c in centres[:, 0]]
        return Evaluation(float((sizes * np.diff(x)).sum() / 2), np.array(gradient), LINE)

    def _by_transport(self, centres: Floats) -> Evaluation:
        import ot

        n, m = centres.shape
        atoms = self._atoms()
        data, model = ((c[:, None] + atoms).reshape(-1, m) for c in (self._targets, centres))
        # POT's tolerances are absolute, and whole masses keep its plan free of rounding.
        masses, costs = np.ones(len(data)), cdist(data, model)
        plan = ot.emd(masses, masses, costs / (costs.max() or 1), numItermax=10**8)
        sources, sinks = np.nonzero(plan)
        lengths, directions = polar(model[sinks] - data[sources])
        shares, gradient = plan[sources, sinks] / len(data), np.zeros((n, m))
        np.add.at(gradient, sinks // len(atoms), shares[:, None] * directions)
        return Evaluation(float(shares @ lengths), gradient, TRANSPORT)

    def _atoms(self) -> Floats:
        """A symmetric sample of one mode, stratified by radius, which every mode shares.

        It is drawn afresh each time, because a fixed one has flat spots where descent would stall.
        """
        n, m = self._targets.shape
        pairs = max(_ATOMS // (2 * n), _FEWEST_PAIRS)
        levels = (np.arange(pairs) + 0.5) / pairs
        directions = polar(self._rng.standard_normal((pairs, m)))[1]
        half = directions * np.array([[self._mode.tail_radius(level, m)] for level in levels])
        return np.vstack([half, -half])


def polar(vectors: Floats) -> tuple[Floats, Floats]:
    """Each row's length and direction. A row of zeros has direction zero."""
    lengths = np.hypot.reduce(vectors, axis=1, initial=0)  # a square could overflow
    return lengths, vectors / np.where(lengths > 0, lengths, 1)[:, None]
