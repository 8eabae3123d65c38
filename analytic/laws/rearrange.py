"""The quantile function of f(U): the increasing rearrangement of f."""

import numpy as np

from analytic.arrays import EPS, Floats, Indices, chunks
from analytic.laws.cells import NODES, Cells, cells_through, concatenate, invert, straight_cells
from analytic.laws.tabulate import UnusableFunction

MAX_OVERLAPS = 20_000_000
_FEW_EDGES = 2000


def direction(cells: Cells) -> int:
    """1 if the function never falls, -1 if it never rises, and otherwise 0."""
    path = np.column_stack([cells.start, cells.end]).ravel()
    steps, rounding = np.diff(path), 4 * EPS * np.abs(path[1:])
    return 1 if (steps >= -rounding).all() else -1 if (steps <= rounding).all() else 0


def rearrange(cells: Cells) -> Cells:
    """Cells of the nondecreasing function that has the same law as the given one."""
    if sense := direction(cells):
        cells = cells if sense > 0 else cells.backwards()
        end = np.maximum.accumulate(np.maximum(cells.start, cells.end))
        return Cells(cells.mass, np.r_[cells.start[0], end[:-1]], end, cells.shape)
    flat = cells.start == cells.end
    atoms, atom_of = np.unique(cells.start[flat], return_inverse=True)
    atom_cells = straight_cells(np.bincount(atom_of, cells.mass[flat]).astype(float), atoms, atoms)
    # Between two neighbouring edges the same cells overlap, so the quantile function is smooth.
    edges = np.unique(np.r_[cells.start, cells.end])
    if len(edges) < _FEW_EDGES:
        edges = np.unique(np.r_[edges, (edges[:-1] + edges[1:]) / 2])
    bands = _bands(cells.turned(cells.end < cells.start)[~flat], edges)
    merged = concatenate([atom_cells, bands])
    return merged[np.lexsort([merged.end, merged.start])]


def _bands(rising: Cells, edges: Floats) -> Cells:
    """One cell for each band of values, from the mass that each rising cell spends in it."""
    first, last = edges.searchsorted(rising.start), edges.searchsorted(rising.end)
    overlaps = (last - first).cumsum()
    if overlaps[-1] > MAX_OVERLAPS:
        raise UnusableFunction("oscillates too often to follow (the limit is about 1,000 turns)")
    below = np.zeros((len(NODES), len(edges) - 1))
    for part in chunks(overlaps[-1], 2048):
        overlap = np.arange(part.start, part.stop)
        cell = overlaps.searchsorted(overlap, side="right")
        band = last[cell] - (overlaps[cell] - overlap)
        for total, spent in zip(below, _mass_in_band(rising[cell], edges, band), strict=True):
            np.add.at(total, band, spent)
    return cells_through(below, edges[:-1], edges[1:])


def _mass_in_band(cells: Cells, edges: Floats, band: Indices) -> Floats:
    """Each cell's mass between the bottom of its band and each of the band's nodes."""
    heights = edges[band] - cells.start + NODES[:, None] * (edges[band + 1] - edges[band])
    fractions, _ = invert(cells.shape[:, None], heights / (cells.end - cells.start))
    return (fractions - fractions[0]) * cells.mass
