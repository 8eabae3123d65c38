"""A small convolutional network that says which mode an image belongs to."""

import torch
from torch import nn

from analytic.arrays import Numbers, chunks
from empirical.randomness import seeded, stream

_BATCH, _RATE, _NOISE, _CHUNK = 32, 1e-2, 0.05, 500


def train_classifier(modes: Numbers, steps: int, seed: int) -> nn.Module:
    """The labels are the construction's own: an image's index on the first axis of `modes`."""
    images = torch.from_numpy(modes)
    labels = torch.tensor([0.0, 1.0]).repeat_interleave(_BATCH)
    with seeded(stream(seed, "classifier")), torch.enable_grad():
        net = _network(modes.shape[2])
        optimiser = torch.optim.Adam(net.parameters(), _RATE)
        for step in range(steps):
            optimiser.param_groups[0]["lr"] = _RATE * (1 - step / steps)
            batch = images[:, torch.randint(images.shape[1], (_BATCH,))].flatten(0, 1)
            # Generated pixels are never exact, so the verdict must not hang on exact values.
            noise = _NOISE * torch.rand(len(batch), 1, 1, 1) * torch.randn_like(batch)
            optimiser.zero_grad()
            loss = nn.functional.binary_cross_entropy_with_logits(net(batch + noise), labels)
            loss.backward()  # type: ignore[no-untyped-call]
            optimiser.step()
    return net.eval().requires_grad_(False)


def mode_ratio(classifier: nn.Module, images: Numbers) -> float:
    """The share of the images that belong to the second mode."""
    device = next(classifier.parameters()).device
    pixels = torch.as_tensor(images, dtype=torch.float32, device=device)
    parts = (pixels[part] for part in chunks(len(images), _CHUNK))
    return sum(int((classifier(part) > 0).sum()) for part in parts) / len(images)


def accuracy(classifier: nn.Module, modes: Numbers) -> float:
    return (1 - mode_ratio(classifier, modes[0]) + mode_ratio(classifier, modes[1])) / 2


def _network(channels: int) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(channels, 16, 3, stride=2, padding=1),
        nn.ReLU(),
        nn.Conv2d(16, 32, 3, stride=2, padding=1),
        nn.ReLU(),
        nn.AdaptiveAvgPool2d(2),
        nn.Flatten(),
        nn.Linear(128, 1),
        nn.Flatten(0),
    )
