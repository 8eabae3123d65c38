"""Results cross to other processes, as from a pool of workers."""

import pickle

from analytic.mixtures import assess_mixture, check_divergence, constants_overview, ring


def test_results_with_precise_numbers_keep_every_digit():
    conditions = check_divergence("js")
    overview = constants_overview(3, 300, f="js")
    for result in conditions, overview, assess_mixture(ring(3), sigma=0.01, f="js"):
        assert pickle.loads(pickle.dumps(result)) == result
    assert pickle.loads(pickle.dumps(conditions)).precise_slope / 3 == conditions.precise_slope / 3
