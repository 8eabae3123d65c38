"""Quadrature nodes near the centres only, so that distant modes cost no more than close ones."""

import math

import numpy as np

from analytic.arrays import Floats

# Beyond this many widths, a float places a node to less than a thousandth of the spacing.
MAX_SPAN = 1e10


def nodes_near(centres: Floats, reach: float, spacing: float) -> Floats:
    """The points (k, m) of one fixed lattice that lie within `reach` of a centre. m is 1 or 2."""
    m, steps = centres.shape[1], math.ceil(reach / spacing) + 1
    cube = np.indices((2 * steps + 1,) * m).reshape(m, -1).T - steps
    # A complex number holds both coordinates, which lets NumPy sort and merge points quickly.
    packing = np.array([1j, 1])[-m:]
    disc = cube[(cube**2).sum(axis=1) <= steps**2] @ packing
    anchors = np.unique(np.rint(centres / spacing) @ packing)
    packed = np.sort((anchors[:, None] + disc).ravel(), kind="stable")
    packed = packed[np.append(True, packed[1:] != packed[:-1])]
    return spacing * np.column_stack([packed.imag, packed.real])[:, -m:]
