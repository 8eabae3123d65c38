"""Write a made-up table of customers, and what three generators might make of it, here."""

import numpy as np
import polars as pl

PLANS = np.array(["basic", "plus", "premium", "trade"])


def customers(seed: int, n: int = 5000) -> pl.DataFrame:
    rng = np.random.default_rng(seed)
    plan = rng.choice(4, n, p=[0.55, 0.3, 0.135, 0.015])
    age = (18 + rng.gamma(4, 5 + plan)).astype(int)
    refunds = (rng.random(n) < 0.2) * rng.lognormal(3 + plan / 2, 0.8)
    income = rng.lognormal(9.6 + age / 100 + plan / 4, 0.4).round()
    return pl.DataFrame(
        {
            "CustomerID": seed * n + np.arange(n),
            "joined": np.datetime64("2021-01-01") + rng.integers(1200, size=n),
            "plan": PLANS[plan],
            "fee": np.array([5, 12, 30, 90])[plan],
            "age": age,
            "income": np.where(rng.random(n) < 0.08, np.nan, income),
            "refunds": refunds.round(2),
            "churned": rng.random(n) < 0.35 - 0.08 * plan,
        }
    ).fill_nan(None)


real, good, other = customers(1), customers(2), customers(3)
real.write_csv("customers.csv")
good.write_csv("good.csv")
# Every column is right by itself, and none goes with any other.
shuffled = (pl.col(name).shuffle(seed) for seed, name in enumerate(other.columns))
other.select(shuffled).write_csv("independent.csv")
# What a first GAN often does: no rare plan, no exact zeros and no gaps.
other.filter(pl.col("plan") != "trade").with_columns(
    pl.col("refunds") + pl.int_range(pl.len()) % 97 / 20,
    pl.col("income").forward_fill().backward_fill(),
).write_csv("gan.csv")
