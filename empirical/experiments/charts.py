"""What the figures of the two-phase experiments share."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes


def draw_band(axes: Axes, steps: Any, spread: dict[str, Any], **style: Any) -> None:
    """The median over the seeds, inside their quartiles and, more faintly, their range."""
    at = {level: np.array(values, float) for level, values in spread.items()}
    (curve,) = axes.plot(steps, at["median"], linewidth=1.2, **style)
    for low, high, alpha in ("min", "max", 0.1), ("lower_quartile", "upper_quartile", 0.25):
        axes.fill_between(steps, at[low], at[high], color=curve.get_color(), alpha=alpha, lw=0)
