"""A plain WGAN-GP loop, tested on a problem with a known answer: `pytest` this file.

The two-sided case, which is the textbook's, fails on purpose.
"""

import pytest
import torch
from torch import nn

from empirical import PROBLEMS


def train(data, *, two_sided, steps=2500):
    torch.manual_seed(0)
    data = torch.tensor(data, dtype=torch.float32)
    theta = torch.tensor([0.0, 1.0], requires_grad=True)
    critic = nn.Sequential(
        nn.Linear(1, 32), nn.LeakyReLU(0.2), nn.Linear(32, 32), nn.LeakyReLU(0.2), nn.Linear(32, 1)
    )
    for_generator = torch.optim.Adam([theta], 1e-3, (0.5, 0.999))
    for_critic = torch.optim.Adam(critic.parameters(), 4e-4, (0.5, 0.999))

    def generator(noise):
        return theta[0] + theta[1] * noise.relu()

    for _ in range(steps):
        for _ in range(5):
            real, fake = data[torch.randint(len(data), (64,))], generator(torch.randn(64, 1))
            between = torch.lerp(real, fake.detach(), torch.rand(64, 1)).requires_grad_()
            (slope,) = torch.autograd.grad(critic(between).sum(), between, create_graph=True)
            excess = slope.norm(dim=1) - 1
            penalty = (excess if two_sided else excess.relu()).square().mean()
            for_critic.zero_grad()
            (critic(fake.detach()).mean() - critic(real).mean() + 10 * penalty).backward()
            for_critic.step()
        for_generator.zero_grad()
        (-critic(generator(torch.randn(64, 1))).mean()).backward()
        for_generator.step()
    return generator, critic


@pytest.mark.parametrize("two_sided", [False, True], ids=["one-sided", "two-sided"])
def test_my_trainer(two_sided):
    problem = PROBLEMS["lognormal"]
    generator, critic = train(problem.data(), two_sided=two_sided)
    problem.assert_solved(generator, latent_dim=1, critic=critic)
