"""Public tables, and the faults of a table generator planted in their held-out rows.

UCI's adult.csv and ggplot2's diamonds.csv are looked for in the folder that TABLES names.
"""

import os
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd


class Roles(NamedTuple):
    """The column in which each kind of fault is planted."""

    flag: str
    rare: tuple[str, Any]  # a column, and a level with about 1% of the rows
    positive: str
    pair: tuple[str, str]  # the second follows from the first, or nearly
    spike: str


def _with_dates_and_gaps(frame: pd.DataFrame, column: str) -> pd.DataFrame:
    """None of the large tables has a date, and only Adult has gaps, so these are simulated."""
    rng = np.random.default_rng(0)
    frame = frame.assign(
        visit=pd.Timestamp(2015, 1, 1) + pd.to_timedelta(rng.integers(1500, size=len(frame)), "D")
    )
    if not frame[column].isna().any():
        frame[column] = frame[column].mask(rng.random(len(frame)) < 0.05)
    return frame


@cache
def tables() -> dict[str, tuple[pd.DataFrame, Roles, str]]:
    """Each with its roles, and its column with gaps."""
    from statsmodels import datasets

    folder, found = Path(os.environ.get("TABLES", ".")), {}
    if (folder / "adult.csv").exists():
        adult = pd.read_csv(folder / "adult.csv", na_values="?", skipinitialspace=True)
        pair = "education", "education-num"
        roles = Roles("sex", ("race", "Amer-Indian-Eskimo"), "age", pair, "capital-gain")
        found["Adult"] = adult, roles, "occupation"
    rand = datasets.randhie.load_pandas().data
    health = rand[["hlthg", "hlthf", "hlthp"]].to_numpy() @ [1, 2, 3]
    rand = rand.drop(columns=["hlthg", "hlthf", "hlthp"]).assign(
        health=np.array(["excellent", "good", "fair", "poor"])[health], idp=rand.idp > 0
    )
    roles = Roles("idp", ("health", "poor"), "disea", ("lncoins", "fmde"), "lpi")
    found["RAND health"] = rand, roles, "physlm"
    fair = datasets.fair.load_pandas().data.astype({"occupation": str, "religious": str})
    roles = Roles("religious", ("occupation", "6.0"), "age", ("yrs_married", "children"), "affairs")
    found["Fair's survey"] = fair, roles, "educ"
    if (folder / "diamonds.csv").exists():
        diamonds = pd.read_csv(folder / "diamonds.csv")
        diamonds["premium"] = (diamonds.price - 5000).clip(0)
        roles = Roles("cut", ("clarity", "I1"), "depth", ("carat", "x"), "premium")
        found["diamonds"] = diamonds, roles, "table"
    return {
        name: (_with_dates_and_gaps(frame, gaps), roles, gaps)
        for name, (frame, roles, gaps) in found.items()
    }


def halves(name: str, seed: int, most: int = 5000) -> tuple[pd.DataFrame, pd.DataFrame]:
    frame = tables()[name][0].sample(frac=1, random_state=seed, ignore_index=True)
    n = min(most, len(frame) // 2)
    return frame[:n], frame[n : 2 * n].reset_index(drop=True)


def planted(name: str, seed: int) -> Iterator[tuple[str, Callable[[], Any], Any, set[str] | None]]:
    """Each fault's name, its table, the real one, and the columns of which one must come first."""
    (real, held), (_, roles, gaps) = halves(name, seed), tables()[name]
    rng, n = np.random.default_rng(seed), len(held)

    def changed(column: str, values: Any) -> Callable[[], Any]:
        return lambda: held.assign(**{column: values})

    def refilled(column: str, unwanted: pd.Series) -> Callable[[], Any]:
        others = rng.choice(held[column][~unwanted].to_numpy(), n)
        return changed(column, held[column].mask(unwanted, pd.Series(others)))

    positive, spike, (rare, level) = held[roles.positive], held[roles.spike], roles.rare
    smear = np.where(spike == 0, np.abs(rng.normal(0, 0.05 * spike.std(), n)), spike)
    faults = {
        "a constant category": (changed(roles.flag, held[roles.flag][0]), {roles.flag}),
        "a 1% level lost": (refilled(rare, held[rare] == level), {rare}),
        "a column negated": (changed(roles.positive, -positive), {roles.positive}),
        "2% of a column at -5": (
            changed(roles.positive, positive.mask(rng.random(n) < 0.02, -5)),
            {roles.positive},
        ),
        "columns shuffled": (
            lambda: held.apply(lambda x: x.sample(frac=1, random_state=rng, ignore_index=True)),
            None,
        ),
        "one pair unmatched": (
            changed(roles.pair[1], rng.permutation(held[roles.pair[1]])),
            {roles.pair[1]},
        ),
        "a spike smeared": (changed(roles.spike, smear), {roles.spike}),
        "gaps lost": (refilled(gaps, held[gaps].isna()), {gaps}),
        "dates in 2099": (
            changed(
                "visit", pd.Timestamp(2099, 1, 1) + pd.to_timedelta(rng.integers(365, size=n), "D")
            ),
            {"visit"},
        ),
        "1% of rows copied": (lambda: pd.concat([real[: n // 100], held[n // 100 :]]), None),
    }
    for fault, (make, columns) in faults.items():
        yield fault, make, real, columns
