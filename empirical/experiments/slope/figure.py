"""Every record against the floor's curve, and free training as it goes on."""

from matplotlib.figure import Figure

from analytic.figures import DATA_COLOUR, FIT_COLOUR
from empirical.experiments.charts import draw_band
from empirical.experiments.rows import Row, Setting, measured
from empirical.experiments.slope.findings import case_name


def size(setting: Setting) -> tuple[float, float]:
    return 14, 4.4


def draw(figure: Figure, setting: Setting, rows: list[Row]) -> None:
    plane, distances, shares = figure.subplots(1, 3)
    curve, free = setting["curve"], rows[0]
    plane.plot(curve["lipschitz"], curve["distance"], color="black", linewidth=1, label="floor")
    for row in rows:
        slopes, found = (measured(row, name)[:, 1:] for name in ("lipschitz", "w2"))
        plane.scatter(slopes, found, s=10, alpha=0.6, linewidths=0, label=case_name(row))
    plane.set(title="Each record after the start", xlabel="measured slope", ylabel="W₂")
    plane.set(xscale="log", yscale="log")
    plane.legend()
    for axes, trained, best, label in (
        (distances, "w2", "floor", "W₂"),
        (shares, "between", "optimal_between", f"share with |x| < {setting['between']}"),
    ):
        for name, colour, text in (
            (trained, FIT_COLOUR, "trained"),
            (best, DATA_COLOUR, "optimum at that slope"),
        ):
            later = {level: values[1:] for level, values in free["spread"][name].items()}
            draw_band(axes, free["steps"][1:], later, color=colour, label=text, marker=".")
        axes.set(title="Free training", xlabel="step", ylabel=label, ylim=(0, None))
        axes.legend()
