"""Searches in many dimensions: a screen rules out most pairs, and the rest are computed directly.

Only the screening runs on the device, so every device gives the same bits.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from analytic.arrays import Floats, Indices
from empirical.neighbours.devices import Device
from empirical.neighbours.points import Nearest, Overlap, Sample, closest_pairs, squared_distances
from empirical.neighbours.screen import GROUP, Screen, put_off_crowded, sweep


@dataclass(frozen=True)
class BlockedSearch:
    device: Device
    bar: Any

    def nearest(self, points: Floats, reference: Floats, k: int) -> Nearest:
        device, xp = self.device, self.device.xp
        found = Nearest(np.empty((len(points), k)), np.empty((len(points), k), np.intp))
        # The k-th least of the groups' minima bounds the k-th distance, closely if groups are many.
        depth = next(size for size in (GROUP, 4, 1) if size == 1 or len(reference) >= 8 * k * size)

        def settle(screen: Screen, strip: slice, rows: Indices, patience: int) -> Indices:
            groups = screen.estimates(strip).reshape(len(rows), depth, -1)
            minima, norms = xp.amin(groups, 1), screen.row_norms[strip]
            reach = screen.greatest_square(device.kth_smallest(minima, k), norms)
            high = device.put(screen.bounds(reach, norms)[1])[:, None]
            hopeful = minima <= high
            anchors = put_off_crowded(hopeful, patience + 2 * k, device)
            if (crowded := np.flatnonzero(anchors >= 0)).size:
                # A group is not a point: name the member that is near.
                members = groups[device.put(crowded), :, device.put(anchors[crowded])]
                anchors[crowded] += device.fetch(members.argmin(1)) * groups.shape[2]

            row, group = device.pairs(hopeful)
            at = device.put(row)
            pair, member = device.pairs(groups[at, :, device.put(group)] <= high[at])
            i, j = row[pair], member * groups.shape[2] + group[pair]
            squares = squared_distances(points, reference, rows[i], j)
            done = rows[anchors < 0]
            found.squares[done], found.indices[done] = closest_pairs(i, j, squares, k)
            return anchors

        sweep(settle, points, reference, np.arange(len(points)), device, self.bar)
        return found

    def overlap(
        self, real: Sample, fake: Sample, real_radii: Floats, fake_radii: Floats
    ) -> Overlap:
        """Radii are squared."""
        device, xp = self.device, self.device.xp
        n, m = len(real.points), len(fake.points)
        found = Overlap(np.zeros(n), np.zeros(m, bool), np.zeros(n, bool))
        counts = fake.counts.astype(np.float64)

        def settle(screen: Screen, strip: slice, rows: Indices, patience: int) -> Indices:
            estimates = screen.estimates(strip)
            row_bounds = screen.bounds(real_radii[rows], screen.row_norms[strip])
            column_bounds = screen.bounds(fake_radii, screen.column_norms)
            least = device.fetch(xp.amin(estimates, 0))[:m]
            live = np.flatnonzero(least <= np.maximum(column_bounds[1], row_bounds[1].max()))
            near = device.columns(estimates, live)
            in_real, maybe_real = (near <= device.put(bound)[:, None] for bound in row_bounds)
            in_fake, maybe_fake = (near <= device.put(bound[live]) for bound in column_bounds)
            recalled = in_fake.any(1)
            maybe_fake[recalled] = False
            unsure = (maybe_real ^ in_real) | maybe_fake
            anchors = put_off_crowded(unsure, patience, device)
            anchors[anchors >= 0] = live[anchors[anchors >= 0]]

            row, column = device.pairs(unsure)
            i, j = rows[row], live[column]
            squares = squared_distances(real.points, fake.points, i, j)
            in_real[device.put(row), device.put(column)] = device.put(squares <= real_radii[i])
            held = xp.asarray(in_real, dtype=xp.float64) @ device.put(counts[live])
            found.held[rows] = device.fetch(held)
            found.precise[live[device.fetch(in_real.any(0))]] = True
            found.recalled[rows[device.fetch(recalled)]] = True
            found.recalled[i[squares <= fake_radii[j]]] = True
            return anchors

        # With like radii in a strip, one pass over its columns finds the few that matter.
        sweep(settle, real.points, fake.points, np.argsort(real_radii), device, self.bar)
        return found
