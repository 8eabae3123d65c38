"""The image experiment of Li, Zhang and Farnia: which data, networks and losses it has."""

from functools import partial
from typing import Any, NamedTuple

from analytic.inputs import whole_number
from analytic.mixtures.centres import positive
from empirical.experiments.design import Design, Request, several
from empirical.experiments.images.arm import Trial, real_scores, run_arm
from empirical.experiments.images.classifier import accuracy, train_classifier
from empirical.experiments.images.constructions import CONSTRUCTIONS, make_modes
from empirical.experiments.images.sources import fashion_mnist, source_name, training_images
from empirical.experiments.rows import plain
from empirical.training.settings import one_of


class Network(NamedTuple):
    options: dict[str, Any]
    size: int
    seeds: int
    steps: int
    # How far the scores of hybrids L and H may differ across the distance between the modes.
    rises: tuple[float, float]


_NETWORKS = {
    "mlp": Network({"generator": "mlp", "widths": (64, 64, 64)}, 14, 20, 4000, (10, 200)),
    "conv": Network({"generator": "conv", "critic": "mixer"}, 28, 4, 4000, (20, 2000)),
}
_MAX_SIZE, _MAX_PIXELS = 256, 2**30


def design(
    request: Request,
    data: Any = None,
    second: Any = None,
    construction: str | None = None,
    network: str = "mlp",
    size: int | None = None,
    limit: int | None = None,
    lipschitz: Any = None,
) -> Design:
    quick, usual = request.quick, _NETWORKS[one_of(network, "network", tuple(_NETWORKS))]
    construction = _construction(construction, second)
    size = whole_number((8 if quick else usual.size) if size is None else size, "size", 4)
    limit = whole_number((2000 if quick else 60_000) if limit is None else limit, "limit", 1)
    if size > _MAX_SIZE or limit * size**2 > _MAX_PIXELS:
        raise ValueError(
            f"size is at most {_MAX_SIZE}, and limit times size squared at most {_MAX_PIXELS:,}; "
            f"they are {size} and {limit:,}, so lower one"
        )
    scales = None if lipschitz is None else _scales(lipschitz)
    seeds, steps = request.seeds_or(usual.seeds, 2), request.steps_or(usual.steps, 800)

    sources = [fashion_mnist() if data is None else data, *([] if second is None else [second])]
    images, *others = (
        training_images(source, size, limit, request.rng(number), request.progress)
        for number, source in enumerate(sources)
    )
    modes = make_modes(construction, images, others[0] if others else None)
    low, high = scales or plain([rise / modes.distance for rise in usual.rises], digits=2)
    classifier = train_classifier(modes.train, 150 if quick else 600, request.seed)
    setting = {
        "sources": [*map(source_name, sources)],
        "construction": construction,
        "network": network,
        "shape": modes.train.shape[2:],
        "training_images_per_mode": modes.train.shape[1],
        "held_out_per_mode": modes.held_out.shape[1],
        "mode_distance": modes.distance,
        "first_steps": max(steps // 2, 1),
        "second_steps": steps,
        "classifier_accuracy": accuracy(classifier, modes.held_out),
        "real": real_scores(modes, request),
    }
    trial = Trial(request, seeds, setting, usual.options, modes, classifier)
    # Each loss's options in the first phase, and what changes in the second.
    falling = {"lipschitz": (high, low, low)}
    arms: dict[str, tuple[dict[str, Any], dict[str, Any]]] = {
        "JS": ({"objective": "js"}, {}),
        "hybrid H": ({"objective": "hybrid", "lipschitz": high}, {}),
        "scheduled": ({"objective": "hybrid", "lipschitz": high}, falling),
        "hybrid L": ({"objective": "hybrid", "lipschitz": low}, {}),
        "WGAN": ({"objective": "wgan-gp"}, {}),
    }
    return Design(seeds, setting, [partial(run_arm, trial, loss, *arms[loss]) for loss in arms])


def _construction(name: str | None, second: Any) -> str:
    if name is None:
        return "invert" if second is None else "two-source"
    if (one_of(name, "construction", CONSTRUCTIONS) == "two-source") != (second is not None):
        raise ValueError("the two-source construction, and no other, takes a second set of images")
    return name


def _scales(lipschitz: Any) -> list[float]:
    scales = [positive(scale, "lipschitz") for scale in several(lipschitz, "lipschitz")]
    if len(scales) != 2 or scales[0] > scales[1]:
        raise ValueError(f"lipschitz takes a low scale and then a higher one, not {lipschitz!r}")
    return scales
