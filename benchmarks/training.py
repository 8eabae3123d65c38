"""Time `train` against a plain eager PyTorch WGAN-GP loop that does the same work.

python benchmarks/training.py [cpu] [autograd] [gpu]

Both sides get one CPU thread. `autograd` shows what each hand-written derivative gains.
"""

import sys
import time
from contextlib import ExitStack
from functools import partial
from itertools import pairwise
from typing import Any
from unittest.mock import patch

import numpy as np
import torch
from timing import Rows, duration, race, ratio, run_sections
from torch import nn

from empirical import train
from empirical.training import game
from empirical.training.objectives.protocol import Adversarial
from empirical.training.objectives.wgan_gp import WganGp

LATENT, CRITIC_STEPS, PENALTY = 2, 5, 10.0
RATES, BETAS, WEIGHT_DECAY = (1e-4, 4e-4), (0.5, 0.999), 1e-4
DATA, PLAIN_STEPS = np.random.default_rng(0).normal(size=(10_000, 2)), 50


def mlp(*sizes: int) -> nn.Module:
    layers = [part for pair in pairwise(sizes) for part in (nn.Linear(*pair), nn.LeakyReLU(0.2))]
    return nn.Sequential(*layers[:-1])


def plain_loop(samples: np.ndarray, width: int, batch: int, steps: int, device: str) -> None:
    """One seed, with the data on the device and no value read back until the end."""
    data = torch.tensor(samples, dtype=torch.float32, device=device)
    generator = mlp(LATENT, width, width, width, data.shape[1]).to(device)
    critic = mlp(data.shape[1], width, width, width, 1).to(device)
    of_generator, of_critic = (
        torch.optim.AdamW(net.parameters(), rate, BETAS, weight_decay=WEIGHT_DECAY)
        for net, rate in zip((generator, critic), RATES, strict=True)
    )
    for _ in range(steps):
        for _ in range(CRITIC_STEPS):
            real = data[torch.randint(len(data), (batch,), device=device)]
            with torch.no_grad():
                fake = generator(torch.randn(batch, LATENT, device=device))
            between = real.lerp(fake, torch.rand(batch, 1, device=device)).requires_grad_()
            (slopes,) = torch.autograd.grad(critic(between).sum(), between, create_graph=True)
            penalty = (slopes.norm(dim=1) - 1).relu().square().mean()
            of_critic.zero_grad()
            (critic(fake).mean() - critic(real).mean() + PENALTY * penalty).backward()
            of_critic.step()
        of_generator.zero_grad()
        loss = -critic(generator(torch.randn(batch, LATENT, device=device))).mean()
        loss.backward(inputs=list(generator.parameters()))
        of_generator.step()
    loss.item()


def whole_call(device: str, width: int, batch: int, seeds: int, steps: int) -> None:
    """`train`, with its set-up and records."""
    options = {
        "widths": (width,) * 3,
        "latent_dim": LATENT,
        "batch_size": batch,
        "critic_steps": CRITIC_STEPS,
        "generator_rate": RATES[0],
        "critic_rate": RATES[1],
        "betas": BETAS,
    }
    train(DATA, seeds=range(seeds), steps=steps, device=device, progress=False, **options)


def compare(device: str, width: int, batch: int, seeds: int, steps: int) -> list[str]:
    theirs, ours = race(
        lambda: plain_loop(DATA, width, batch, PLAIN_STEPS, device),
        lambda: whole_call(device, width, batch, seeds, steps),
        rounds=3,
        clock=time.process_time if device == "cpu" else time.perf_counter,
    )
    theirs, ours = theirs / PLAIN_STEPS, ours / steps / seeds
    sizes = [f"{width}, {batch}", str(seeds)]
    return [*sizes, duration(theirs), duration(ours), ratio(theirs / ours)]


def cpu() -> Rows:
    for case in (32, 64, 1, 300), (32, 64, 8, 200), (32, 64, 32, 200), (128, 256, 1, 100):
        yield compare("cpu", *case)


def autograd() -> Rows:
    """How much longer a call takes with autograd in place of each, still on stacked seeds."""
    for case in (32, 64, 1, 100), (32, 64, 32, 40), (128, 256, 1, 40):

        def call(*patches: Any, case: tuple[int, int, int, int] = case) -> None:
            with ExitStack() as stack:
                for owner, name, replacement in patches:
                    stack.enter_context(patch.object(owner, name, replacement))
                whole_call("cpu", *case)

        names = "critic_derivative", "penalty_derivative"
        ours, *others = race(
            call,
            partial(call, (game, "MlpCritic", game.AnyCritic)),
            partial(call, *((WganGp, name, getattr(Adversarial, name)) for name in names)),
            rounds=3,
            clock=time.process_time,
        )
        yield [f"{case[0]}, {case[1]}", str(case[2]), *(ratio(each / ours) for each in others)]


def gpu() -> Rows:
    for case in (32, 64, 1, 2000), (32, 64, 32, 2000), (32, 64, 256, 2000), (128, 256, 32, 1000):
        yield compare("cuda", *case)


if __name__ == "__main__":
    torch.set_num_threads(1)
    header = ["width, batch", "seeds", "plain loop, a step", "`train`, a step and seed", "ratio"]
    sections = {"cpu": (cpu, header), "autograd": (autograd, [*header[:2], "MLP critic", "losses"])}
    if torch.cuda.is_available():
        sections["gpu"] = gpu, header
        print(torch.cuda.get_device_name(), file=sys.stderr)
    run_sections(sections)
