import copy

import numpy as np
import pytest

from analytic import ACTIVATIONS, rank_activations, solve1d
from analytic.one_d import data


@pytest.mark.parametrize("q", [1, 2])
def test_the_true_activation_comes_first_after_one_sort(rng, monkeypatch, q):
    sample, sorts, sort = 2 - 3 * np.abs(rng.normal(size=5000)), [], data.sort_sample
    monkeypatch.setattr(data, "sort_sample", lambda *args: sorts.append(1) or sort(*args))
    ranking = rank_activations(sample, q=q)
    assert (ranking[0].h, len(ranking), len(sorts)) == ("abs", len(ACTIVATIONS), 1)
    assert list(ranking) == [solve1d(sample, fit.h, q) for fit in ranking]
    assert np.all(np.diff([fit.distance for fit in ranking]) >= 0)
    assert str(ranking).splitlines()[1].startswith("abs")


def test_only_all_may_skip_an_activation():
    assert [*dict(copy.deepcopy(rank_activations([1, 2, 9], latent="t(3)")).skipped)] == [
        "exp",
        "square",
    ]
    with pytest.raises(ValueError, match="no finite"):
        rank_activations([1, 2, 9], ["relu", "exp"], latent="t(3)")
