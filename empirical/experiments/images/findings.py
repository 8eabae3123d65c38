"""The paper's claims about the mode ratio, and those of its table of density and coverage."""

from itertools import pairwise

from empirical.experiments.claims import Claim, in_most_seeds
from empirical.experiments.rows import Row, Setting, measured, summary, with_range

_ACCURACY, _TRAPPED, _BALANCE = 0.95, 0.05, 0.15
_CONSTRUCTIONS = {"invert": ", half inverted", "grey": ", half grey", "two-source": ""}


def title(setting: Setting) -> str:
    data = " and ".join(setting["sources"]) + _CONSTRUCTIONS[setting["construction"]]
    _, height, width = setting["shape"]
    return f"Two phases on {data}, {height} x {width}, {setting['network']} networks"


def claims(setting: Setting, rows: list[Row]) -> list[Claim]:
    by_loss = {row["loss"]: row for row in rows}
    ratios = {loss: measured(row, "ratio") for loss, row in by_loss.items()}
    balanced = {loss: abs(ratio - 0.5) <= _BALANCE for loss, ratio in ratios.items()}
    accuracy = setting["classifier_accuracy"]
    return [
        Claim(
            f"The classifier tells the modes apart ({_ACCURACY:.0%}), as the mode ratios require",
            accuracy >= _ACCURACY,
            f"it is right on {accuracy:.2%} of {2 * setting['held_out_per_mode']} held-out images",
        ),
        in_most_seeds(
            f"JS stays on the first mode (ratio at most {_TRAPPED})",
            {"JS": ratios["JS"] <= _TRAPPED},
        ),
        in_most_seeds(
            f"WGAN and hybrid L balance the modes (ratio within {_BALANCE} of 0.5)",
            {loss: balanced[loss] for loss in ("WGAN", "hybrid L")},
        ),
        in_most_seeds(
            "Hybrid H ends with a lower ratio than hybrid L",
            {"H below L": ratios["hybrid H"] < ratios["hybrid L"]},
        ),
        in_most_seeds(
            f"The scheduled scale leaves the first mode (ratio above {_TRAPPED})",
            {"scheduled": ratios["scheduled"] > _TRAPPED},
        ),
        _ranking(by_loss, "density", ["JS", "scheduled", "WGAN"]),
        _ranking(by_loss, "coverage", ["WGAN", "scheduled", "JS"]),
    ]


def table(setting: Setting, rows: list[Row]) -> list[dict[str, str]]:
    trained = [
        {
            "loss": row["loss"],
            "scale": scale_text(row) or "-",
            "slope": f"{summary(row, 'slope'):.3g}",
            "mode ratio": with_range(row, "ratio", ".2f"),
            **{name: with_range(row, name, ".2f") for name in ("density", "coverage")},
        }
        for row in rows
    ]
    real = [
        dict.fromkeys(trained[0], "-")
        | {"loss": f"real, {which}"}
        | {name: f"{scores[name]:.2f}" for name in ("density", "coverage")}
        for which, scores in setting["real"].items()
    ]
    return trained + real


def scale_text(row: Row) -> str:
    """A hybrid's Lipschitz scale, or the ends of its schedule."""
    scales = dict.fromkeys(row["training"].get("lipschitz", ()))
    return " to ".join(f"{scale:g}" for scale in scales)


def _ranking(by_loss: dict[str, Row], score: str, order: list[str]) -> Claim:
    ahead = {
        f"{high} > {low}": measured(by_loss[high], score) > measured(by_loss[low], score)
        for high, low in pairwise(order)
    }
    return in_most_seeds(f"By {score}, {' > '.join(order)}", ahead)
