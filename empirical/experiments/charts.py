"""What the figures of the two-phase experiments share."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes


def draw_band(axes: Axes, steps: Any, spread: dict[str, Any], **style: Any) -> None:
    """The median over the seeds, inside their range."""
    low, median, high = (np.array(spread[level], float) for level in ("min", "median", "max"))
    (curve,) = axes.plot(steps, median, linewidth=1.2, **style)
    axes.fill_between(steps, low, high, color=curve.get_color(), alpha=0.18, linewidth=0)
