"""A convex polygon in the plane of (θ1, θ2), which cutting planes shrink around the optimum."""

from dataclasses import dataclass
from itertools import pairwise

Point = tuple[float, float]


@dataclass(frozen=True)
class Polygon:
    """Vertices in order. It may have collapsed to a segment or a point, or be empty."""

    vertices: list[Point]

    def heights(self, normal: Point, through: Point) -> list[float]:
        """normal·(vertex − through) for each vertex."""
        (nx, ny), (px, py) = normal, through
        return [nx * (x - px) + ny * (y - py) for x, y in self.vertices]

    def cut(self, normal: Point, through: Point, slack: float = 0.0) -> "Polygon":
        """The part on which normal·(point − through) ≤ slack."""
        heights = [height - slack for height in self.heights(normal, through)]
        kept = []
        (x0, y0), before = self.vertices[-1], heights[-1]
        for (x, y), height in zip(self.vertices, heights, strict=True):
            if before < 0 < height or height < 0 < before:
                share = before / (before - height)
                kept.append((x0 + share * (x - x0), y0 + share * (y - y0)))
            if height <= 0:
                kept.append((x, y))
            x0, y0, before = x, y, height
        return Polygon(kept)

    def span_along(self, normal: Point, through: Point) -> tuple[float, float]:
        """The range of the second coordinate on the chord made by a line through the inside."""
        corners = list(zip(self.vertices, self.heights(normal, through), strict=True))
        ends = [
            y0 + (y1 - y0) * before / (before - height)
            for ((_, y0), before), ((_, y1), height) in pairwise([corners[-1], *corners])
            if (before < 0) != (height < 0)
        ]
        return min(ends), max(ends)

    def size_and_centre(self) -> tuple[float, Point]:
        """The area and the centroid; for a segment, the length and the middle."""
        (x0, y0), *others = self.vertices
        area = moment_x = moment_y = x1 = y1 = 0.0
        for x, y in others:
            x2, y2 = x - x0, y - y0
            triangle = abs(x1 * y2 - x2 * y1)
            area += triangle
            moment_x += triangle * (x1 + x2)
            moment_y += triangle * (y1 + y2)
            x1, y1 = x2, y2
        if area:
            return area / 2, (x0 + moment_x / (3 * area), y0 + moment_y / (3 * area))
        (x0, y0), (x1, y1) = min(self.vertices), max(self.vertices)
        return abs(y1 - y0), ((x0 + x1) / 2, (y0 + y1) / 2)

    def extent(self) -> float:
        """The largest coordinate, which sets the rounding of a cut."""
        return max(max(abs(x), abs(y)) for x, y in self.vertices)

    def box(self, margin_x: float, margin_y: float) -> "Polygon":
        """The enclosing rectangle with margins, as far as it lies in y ≥ 0."""
        xs, ys = zip(*self.vertices, strict=True)
        left, right = min(xs) - margin_x, max(xs) + margin_x
        bottom, top = max(min(ys) - margin_y, 0), max(ys) + margin_y
        return Polygon([(left, bottom), (right, bottom), (right, top), (left, top)])

    def contains(self, point: Point, margin: float = 0.0) -> bool:
        """Whether the point is inside, or within about `margin` of it."""
        (px, py), (x0, y0) = point, self.vertices[-1]
        for x, y in self.vertices:
            if (x - x0) * (py - y0) - (y - y0) * (px - x0) < -margin * (abs(x - x0) + abs(y - y0)):
                return False
            x0, y0 = x, y
        # Edges alone do not bound a segment.
        heights = self.heights((0, 1), point)
        return min(heights) <= margin and max(heights) >= -margin
