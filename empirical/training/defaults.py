"""Fill in the options that the caller left out, and refuse those that would have no effect."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from analytic.arrays import Numbers
from analytic.formulas.divergences import DIVERGENCES
from analytic.formulas.syntax import suggestion
from empirical.training.components import MOST_WHITENED
from empirical.training.objectives import OBJECTIVES
from empirical.training.objectives.protocol import Adversarial, Options
from empirical.training.settings import MODULE, OPTIONS, PARAMETRIC, Settings, checked
from empirical.training.tables.encoding import Encoding
from empirical.training.units import Units

GENERATOR_OPTIONS = ("generator", "h", "latent_dim", "widths", "components", "centres", "sigma")
CRITIC_OPTIONS = ("critic", "critic_widths")
_RECORDS = 50
_PARAMETRIC_STEPS = 1000
_LARGE_TABLE = 2000  # rows


def resolve(
    options: Options, shape: tuple[int, ...], earlier: Settings | None, presets: Options
) -> Settings:
    """The settings for samples of this shape. A later phase keeps the `earlier` networks.

    `presets` replace the usual defaults, where they apply.
    """
    for name in options.keys() - OPTIONS:
        hint = " Pass seeds=[0]." if name in ("rng", "seed") else suggestion(name, OPTIONS)
        raise TypeError(f"train has no option {name!r}.{hint}")
    if isinstance(f := options["objective"], str) and f in DIVERGENCES:
        if options.get("f") not in (None, f):
            raise ValueError(f"objective={f!r} and f={options['f']!r} disagree; give one of them")
        options = options | {"objective": "f-gan", "f": f}
    given = {name: checked(name, value) for name, value in options.items() if value is not None}
    checked("objective", options["objective"])
    known = presets | (_inherited(earlier, given) if earlier else {}) | given

    objective = OBJECTIVES[known["objective"]]
    chosen = _generator(known, shape) | objective.defaults(known, math.prod(shape))
    chosen["objective"] = known["objective"]
    if issubclass(objective, Adversarial):
        chosen |= _critic(known, chosen["generator"])
    chosen = _overridden(chosen, known)
    chosen = _overridden(_optimiser(chosen), known) | chosen
    for name in given.keys() - chosen.keys() - {"record_every"}:
        raise ValueError(
            f"{name} has no effect with objective={chosen['objective']!r} and the "
            f"{chosen['generator']} generator; leave it out"
        )
    every = given.get("record_every", max(math.ceil(chosen["steps"] / _RECORDS), 10))
    unused: Options = dict.fromkeys(OPTIONS)
    return Settings(**(unused | chosen | {"record_every": every}))


def table_defaults(encoding: Encoding, rows: int, options: Options) -> Options:
    """A small table gets a small network and few steps, since more would only learn its noise."""
    picks = 1 + len(encoding.groups)  # The noise picks the component and a level in each group.
    if (
        options.get("latent_dim") is not None
        and checked("latent_dim", options["latent_dim"]) <= picks
    ):
        raise ValueError(f"this table needs a latent_dim above {picks}; leave it out")
    is_small = rows < _LARGE_TABLE
    return {
        "components": "auto",
        "latent_dim": picks + encoding.scores + (4 if is_small else 16),
        "widths": (64, 64) if is_small else (128, 128),
        "batch_size": 128 if is_small else 256,
        "critic_steps": 3,
        "steps": min(max(rows // 2, 200), 5000),
    }


def within_reach(settings: Settings, data: Numbers, units: Units) -> Settings:
    """A default generator rate raised, for a mixture that starts far from the data's mean.

    Adam moves a weight by about its rate a step. This rate can go four times as far as that mean,
    since steps shrink as the gradient does.
    """
    if not isinstance(settings.centres, tuple) or len(settings.centres[0]) != data.shape[1]:
        return settings
    offset = np.mean(settings.centres, axis=0) - data.mean(axis=0, dtype=np.float64)
    # The rate falls to zero over the default steps, so on average it is half of its first value.
    needed = 4 * np.abs(offset / units.scale).max() / (_PARAMETRIC_STEPS / 2)
    return replace(settings, generator_rate=max(settings.generator_rate, float(needed)))


def _overridden(defaults: Options, known: Options) -> Options:
    return {name: known.get(name, default) for name, default in defaults.items()}


def _inherited(earlier: Settings, given: Options) -> Options:
    for name in given.keys() & GENERATOR_OPTIONS:
        is_found = name == "components" and given[name] == "auto" and earlier.components
        if given[name] != getattr(earlier, name) and not is_found:
            raise ValueError(
                f"{name}={given[name]!r} differs from the start's {getattr(earlier, name)!r}; "
                "a later phase keeps the generator, so leave it out"
            )
    same_critic = given.get("critic", earlier.critic) == earlier.critic
    names = GENERATOR_OPTIONS + CRITIC_OPTIONS * same_critic
    return {name: value for name in names if (value := getattr(earlier, name)) is not None}


def _generator(known: Options, shape: tuple[int, ...]) -> Options:
    implied = "affine" if "h" in known else "mixture" if "centres" in known else "mlp"
    kind, size = known.get("generator", implied), math.prod(shape)
    chosen: Options = {"generator": kind}
    match kind:
        case "affine":
            if size != 1:
                raise ValueError(f"h is for 1-D data, not {size} columns; pick one column")
            chosen |= {"h": "identity", "latent_dim": 1}
        case "linear":
            chosen |= {"latent_dim": size}
        case "mixture":
            if "centres" not in known:
                raise ValueError("a mixture needs centres: how many, or where they start")
            chosen |= {"centres": None, "sigma": None, "latent_dim": size + 1}
        case "mlp":
            width = 64 if size <= 16 else 256
            chosen |= {"widths": (width,) * 3, "latent_dim": min(size + 3, 64)}
            if "components" in known:
                if known.get("latent_dim", 2) < 2:
                    raise ValueError("with components, latent_dim must be 2 or more")
                latent_dim = size + 3 if size <= MOST_WHITENED else 64
                chosen |= {"components": None, "latent_dim": latent_dim}
        case "conv":
            chosen |= {"widths": (64, 32, 16), "latent_dim": 64}
        case _:
            if "latent_dim" not in known:
                raise ValueError("your generator needs latent_dim, the length of its noise vector")
            chosen |= {"latent_dim": None}
    needed = chosen["latent_dim"]
    if kind in ("affine", "mixture") and known.get("latent_dim", needed) != needed:
        raise ValueError(f"the {kind} generator's latent_dim is {needed}; leave it out")
    return chosen


def _critic(known: Options, generator: str) -> Options:
    kind = known.get("critic", "mixer" if generator == "conv" else "mlp")
    if kind != "mlp" and "components" in known:
        raise ValueError(
            "with components the critic sees each row's component, so it must be 'mlp'"
        )
    if kind == MODULE:
        return {"critic": kind}
    if kind == "mixer":
        return {"critic": kind, "critic_widths": (64, 64)}
    widths = (32, 32) if generator == "affine" else (64, 64, 64)
    return {"critic": kind, "critic_widths": known.get("widths", widths)}


def _optimiser(known: Options) -> Options:
    kind, has_critic = known["generator"], "critic" in known
    options: Options
    if kind in PARAMETRIC:
        options = {
            "steps": _PARAMETRIC_STEPS,
            "weight_decay": 0.0,
            "decay": 1.0,
            "betas": (0.5, 0.999),
        }
        options["generator_rate"] = 1e-2 if kind == "affine" else 3e-2
        if has_critic:
            # With momentum, a generator that can match the data circles it and never settles.
            options |= {"generator_rate": 5e-3, "betas": (0.0, 0.99)}
    else:
        options = {"steps": 2000, "weight_decay": 1e-4, "decay": 0.5, "betas": (0.5, 0.9)}
        options["generator_rate"] = _rate(kind, known.get("widths"))
        if "components" in known:
            # It starts near the data, so it has to settle more than to travel.
            rate = min(options["generator_rate"], 1.5e-3)
            options |= {"steps": 1000, "decay": 1.0, "generator_rate": rate}
    if has_critic:
        rate = _rate(known["critic"], known.get("critic_widths"))
        options["critic_rate"] = 1e-2 if kind in PARAMETRIC else rate
    return options


def _rate(kind: str, widths: Any) -> float:
    """A wider layer sums more of Adam's equal steps, so it needs smaller ones."""
    return 1e-3 if kind == MODULE else min(3e-3 if kind == "mlp" else 2e-3, 0.25 / max(widths))
