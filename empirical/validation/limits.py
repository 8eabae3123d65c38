"""Whether it is the training or the generator that falls short: what its slope or width allows."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from analytic import solve_relu
from empirical.models import generator_slope
from empirical.validation.findings import Finding
from empirical.validation.references.lipschitz import slope_floor
from empirical.validation.references.reference import MOST_ROWS, Matrices, Reference
from empirical.validation.samples import some_rows

# Training has converged once theory forces this share of what is wrong. Trained GANs reach 0.85.
_CONVERGED = 0.75
_DISCONNECTED = "a disconnected generator, such as train's with components"


@dataclass(frozen=True)
class SlopeLimit:
    lipschitz: float
    source: str  # "stated", "measured" or "a proven bound"

    @classmethod
    def of(cls, model: Any, stated: float | None, **drawing: Any) -> "SlopeLimit | None":
        """None for samples, and for a model that jumps or has randomness of its own."""
        if stated is not None:
            return cls(stated, "stated")
        if model is None or not (slope := generator_slope(model, **drawing)) or not slope.lipschitz:
            return None
        return cls(slope.lipschitz, "a proven bound" if slope.proven else "measured")

    def __str__(self) -> str:
        return f"slope {self.lipschitz:.3g} ({self.source})"

    def advice(self, cause: str, forced: float, found: float, shown: str) -> str:
        """`forced` of the fault `found` is beyond any training. `shown` is the same in words."""
        if forced < _CONVERGED * found:
            remedy = "Training may still do better"
            remedy += f", but to avoid it use {_DISCONNECTED}" if cause == "between" else ""
        elif cause in ("between", "shape"):
            remedy = f"Training has converged: use a steeper or {_DISCONNECTED}"
        else:
            # A collapsed generator is flat, and as good as its flatness allows.
            remedy = "Only a steeper generator can do better"
        return f"at {self} no generator can have under {shown}. {remedy}"


def with_slope_floor(
    diagnosis: list[Finding],
    slope: SlopeLimit,
    matrices: Matrices,
    reference: Reference,
    q: int,
    rng: np.random.Generator,
) -> tuple[list[Finding], dict[str, Any]]:
    """The diagnosis, whose first sentence says what the slope forces, and the report's figures."""
    is_known = reference.kind == "lipschitz"
    floor = reference.floor if is_known else slope_floor(matrices, slope.lipschitz, q, rng)
    figures = {"lipschitz": slope.lipschitz, "source": slope.source, "floor": matrices.unit * floor}
    is_about_fit = diagnosis and diagnosis[0].cause not in ("finite", "columns", "copies")
    if (
        is_about_fit
        and reference.rows is None
        and not any(str(slope) in f.message for f in diagnosis)
    ):
        advice = slope.advice(
            diagnosis[0].cause, floor, reference.distance, f"{figures['floor']:.3g}"
        )
        distance = matrices.unit * reference.distance
        message = f"{diagnosis[0].message}. The distance is {distance:.3g}; {advice}"
        diagnosis = [replace(diagnosis[0], message=message), *diagnosis[1:]]
    return diagnosis, figures


def attainable(matrices: Matrices, units: int, q: int, rng: np.random.Generator) -> dict[str, Any]:
    """The distance that a ReLU network of this width reaches. It is not a floor."""
    fit = solve_relu(some_rows(matrices.real, MOST_ROWS, rng)[:, 0], units, q, progress=False)
    return {"units": units, "distance": matrices.unit * fit.distance}


def width_remark(reached: dict[str, Any], distance: float) -> Finding:
    said = "a ReLU network of {units} units can reach a distance of {distance:.3g}".format(
        **reached
    )
    if reached["distance"] < _CONVERGED * distance:
        return Finding("width", f"{said}, so a network of that width could do better", "remark")
    return Finding("width", f"{said}, which is little better: try a wider one", "remark")
