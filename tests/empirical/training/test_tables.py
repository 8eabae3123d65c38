import datetime as dt
import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import ks_2samp

torch = pytest.importorskip("torch")
from analytic.files import as_table, read_table  # noqa: E402
from empirical import validate  # noqa: E402
from empirical.training import load_runs  # noqa: E402
from empirical.training.tables.encoding import Encoding  # noqa: E402
from empirical.training.tables.marginal import Marginal  # noqa: E402


def people(n, seed=0):
    rng = np.random.default_rng(seed)
    grade = rng.choice(4, n, p=[0.5, 0.3, 0.15, 0.05])
    age = (25 + 8 * grade + rng.gamma(3, 3, n)).astype(int)
    days = np.busday_offset("2021-01-04", rng.integers(0, 900, n))
    return pd.DataFrame(
        {
            "id": rng.permutation(n) + 5000,
            "grade": np.array([" a", "=b", "c", "d"])[grade],
            "points": np.array([10, 40, 20, 75])[grade],
            "age": age,
            "gain": np.where(rng.random(n) < 0.9, 0, rng.lognormal(7, 1, n).round(2)),
            "height": np.where(rng.random(n) < 0.1 + 0.1 * grade, np.nan, rng.normal(age, 5)),
            "member": rng.random(n) < 0.2 + 0.2 * grade,
            "town": rng.choice(["x", "y", "?"], n),
            "seen": pd.to_datetime(days) + pd.to_timedelta(rng.integers(9, 17, n), "h"),
        }
    )


def test_the_encoding_is_reversible():
    frame = people(500).drop(columns="id")
    frame["rare"] = [f"level {i % 100}" for i in range(500)]
    frame["month"] = (np.arange(500).astype("M8[M]").astype("M8[D]") - 1).astype("M8[s]")
    frame.loc[::7, "seen"] = pd.NaT
    table = as_table(frame)
    encoding = Encoding.from_dict(json.loads(json.dumps(Encoding.of(table).to_dict())))
    rows = encoding.encode([column.values for column in table.columns])
    for column, values in zip(table.columns, encoding.decode(rows), strict=True):
        tolerance = 1e-5 if column.name == "height" else 0
        np.testing.assert_allclose(values, column.values, rtol=tolerance, err_msg=column.name)


@given(st.lists(st.integers(-40, 40), min_size=1, max_size=80), st.sampled_from([1, 4, 100]))
def test_a_marginal_inverts_its_levels_and_stays_on_its_lattice(whole, parts):
    sample = np.array(whole) / parts
    marginal = Marginal.of(sample)
    levels = marginal.level(sample, np.random.default_rng(0))
    np.testing.assert_array_equal(marginal.quantile(levels), sample)
    values = marginal.quantile(np.linspace(0, 1, 200))
    assert (values[0], values[-1]) == (sample.min(), sample.max())
    assert (np.diff(values) >= 0).all()
    np.testing.assert_allclose(values * parts, np.rint(values * parts), atol=1e-9)


@pytest.fixture(scope="module")
def trained():
    from empirical import train

    return train(people(1500), steps=150, device="cpu", progress=False)


def test_samples_have_the_types_and_no_impossible_value(trained):
    real, fake = people(1500), trained[0].sample(20_000, rng=0)
    assert fake.dtypes.to_dict() == real.dtypes.to_dict()
    assert fake["id"].is_unique
    for names in ["grade", "points"], ["town"]:
        assert {*fake[names].itertuples(False)} == {*real[names].itertuples(False)}
    for name in "age", "gain", "height", "seen":
        assert fake[name].dropna().between(real[name].min(), real[name].max()).all()
    assert (fake["gain"].round(2) == fake["gain"]).all()
    assert {*fake["seen"].dt.day_of_week} == {*range(5)}
    assert {*fake["seen"].dt.hour} == {*range(9, 17)}
    assert any("'points' follows from 'grade'" in note for note in trained.notes)


def test_new_rows_cannot_be_told_from_real_ones(trained):
    assert validate(trained[0], people(6000, seed=1), rng=0).verdict == "pass"


def test_the_marginals_are_right_even_if_the_network_is_wrong(train):
    real = people(400)
    (run,) = train(real, steps=0)
    run.state["generator/layers.2.bias"].normal_()
    fake = run.sample(20_000, rng=0)
    assert ks_2samp(fake["age"], real["age"]).statistic < 0.025
    for name, value in ("grade", "c"), ("gain", 0), ("member", True):
        assert (fake[name] == value).mean() == pytest.approx(
            (real[name] == value).mean(), abs=0.015
        )


def test_a_checkpoint_resumes_and_gives_the_same_frame(train, tmp_path):
    def stop(run):
        if run.step == 6:
            raise KeyboardInterrupt

    real, path, options = people(200), tmp_path / "run.safetensors", {"steps": 6, "record_every": 3}
    with pytest.raises(KeyboardInterrupt):
        train(real, checkpoint=path, save_every=0, callback=stop, **options)
    train(real, checkpoint=path, **options)
    whole = train(real, **options)[0].sample(50, rng=2)
    pd.testing.assert_frame_equal(load_runs(path)[0].sample(50, rng=2), whole)
    # The ranks are the same, so only the encoding tells these two tables apart.
    with pytest.raises(ValueError, match="differs in its data"):
        train(real.assign(age=real["age"] + 1), checkpoint=path, **options)
    assert train(real, start=path, steps=1)[0].sample(1).shape == (1, 9)
    with pytest.raises(ValueError, match="differ from the start's"):
        train(real.drop(columns="town"), start=path)


def test_pandas_types_come_back(train, rng, tmp_path):
    numbers = rng.integers(0, 30, 60)
    times = pd.to_datetime(rng.integers(0, 10**9, 60), unit="s")
    real = pd.DataFrame(
        {
            "small": numbers.astype(np.uint8),
            "single": rng.normal(size=60).astype(np.float32),
            "whole floats": rng.integers(0, 30, 60).astype(float),
            "nullable": pd.Series(rng.integers(0, 30, 60), dtype="Int32").mask(numbers < 5),
            "flag": pd.Series(rng.random(60) < 0.5, dtype="boolean").mask(numbers > 25),
            "codes": pd.Categorical(numbers % 3 * 7, [14, 7, 0, 99], ordered=True),
            "zoned": times.tz_localize("UTC").tz_convert("Asia/Tokyo"),
            "day": times.date,
            "written": times.strftime("%Y-%m-%d"),
            "wait": pd.to_timedelta(rng.integers(0, 999, 60), "s"),
            "constant": 4,
            "empty": np.nan,
            7: rng.normal(size=60),
        }
    )
    train(real, steps=1, checkpoint=tmp_path / "run.safetensors")
    fake = load_runs(tmp_path / "run.safetensors")[0].sample(500, rng=0)
    assert fake.dtypes.to_dict() == real.dtypes.to_dict()
    assert {*fake["codes"]} == {0, 7, 14}
    assert fake["nullable"].hasnans
    assert fake["empty"].isna().all()
    for name in "zoned", "day", "written", "wait", "constant":
        assert fake[name].between(real[name].min(), real[name].max()).all()


def test_polars_types_come_back(train, rng, tmp_path):
    numbers = rng.integers(0, 30, 60).tolist()
    real = pl.DataFrame(
        {
            "small": pl.Series([n or None for n in numbers], dtype=pl.Int16),
            "size": pl.Series(rng.choice(["s", "m"], 60)).cast(pl.Enum(["s", "m", "l"])),
            "tag": pl.Series(rng.choice(["u", "v"], 60)).cast(pl.Categorical),
            "flag": [None if n < 9 else n < 20 for n in numbers],
            "day": [dt.date(2020, 1, 1 + n) for n in numbers],
            "zoned": pl.Series(rng.integers(0, 10**12, 60)).cast(pl.Datetime("ms", "Asia/Tokyo")),
            "remark": [f"the words of remark number {i}" for i in range(60)],
        }
    )
    train(real, steps=1, checkpoint=tmp_path / "run.safetensors")
    fake = load_runs(tmp_path / "run.safetensors")[0].sample(500, rng=0)
    assert fake.schema == real.schema
    assert fake["remark"].null_count() == 500
    assert {*fake["flag"]} == {None, True, False}


@pytest.mark.parametrize("columns", [["grade"], ["grade", "town"], ["age"], ["member", "gain"]])
@pytest.mark.parametrize("rows", [5, 80])
def test_narrow_and_short_tables(columns, rows, train):
    real = people(rows)[columns]
    (run,) = train(real, steps=2)
    assert not run.diverged
    assert run.sample(7).dtypes.to_dict() == real.dtypes.to_dict()


def test_a_generator_of_plain_numbers_still_has_the_names(train):
    real = people(100)[["age", "gain"]]
    for options in {"generator": "linear"}, {"encode": False}:
        (run,) = train(real, steps=1, **options)
        assert run.settings.components is None
        assert run.sample(3).dtypes.to_dict() == {"age": float, "gain": float}


def test_rules_that_every_real_row_keeps_hold_even_before_training(train, rng):
    status = rng.choice(["single", "married", "widowed"], 600)
    role = np.where(status == "married", "spouse", "child")
    start = np.datetime64("2020-01-01") + rng.integers(0, 300, 600)
    real = pd.DataFrame({"status": status, "role": np.where(rng.random(600) < 0.3, "other", role)})
    real = real.assign(start=start, end=start + rng.geometric(0.1, 600))
    fake = train(real, steps=0, components=1)[0].sample(5000, rng=0)
    assert (fake["start"] <= fake["end"]).all()
    pairs = [{*frame[["status", "role"]].itertuples(False)} for frame in (real, fake)]
    assert pairs[0] == pairs[1]


def test_a_tables_networks_work_in_its_own_units(train):
    real = people(300)[["age", "gain"]]
    (run,) = train(real, steps=3)
    rows = run.generator(torch.randn(5000, run.generator.latent_dim))
    assert rows[:, 0].mean() == pytest.approx(real["age"].mean(), abs=0.5)
    assert run.critic(torch.cat([rows[:3], rows[:1] + 1e6])).isfinite().sum() == 4


def test_a_frame_of_pixels_is_plain_numbers(train, rng):
    (run,) = train(pd.DataFrame(rng.random((20, 196))), steps=0, widths=(4,))
    assert run.blueprint.encoding is None
    assert [*run.sample(2).columns] == [*range(196)]


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ({"a": [1.0, np.inf, 2.0]}, {}, "'a' is infinite in row 2"),
        ({"a": ["x", "x", "x"]}, {}, "nothing to learn"),
        ({"a": [1.5]}, {}, "at least two"),
        ({"a": [1.5, 2.5]}, {"encode": True, "h": "relu"}, "cannot have that h"),
        ({"a": [1.5, 2.5]}, {"encode": False, "types": {"a": "category"}}, "no effect"),
        ({"a": [1.5, 2.5]}, {"latent_dim": 1}, "latent_dim above 1"),
    ],
)
def test_refusals(data, options, message, train):
    with pytest.raises(ValueError, match=message):
        train(pd.DataFrame(data), **options)


@pytest.mark.parametrize("library", ["pandas", "polars"])
@pytest.mark.parametrize("zone", ["Europe/London", "Pacific/Auckland", "America/Los_Angeles"])
def test_dates_keep_the_weekdays_and_hours_of_their_own_zone(library, zone, train, rng):
    local = pd.bdate_range("2020-01-01", periods=200) + pd.to_timedelta([0, 17] * 100, "h")
    real = {"x": rng.normal(size=200), "at": local.to_numpy().astype("M8[us]")}
    if library == "pandas":
        real = pd.DataFrame(real | {"at": local.tz_localize(zone)})
    else:
        real = pl.DataFrame(real).with_columns(pl.col("at").dt.replace_time_zone(zone))
    (run,) = train(real, steps=1, components=1)
    moments = run.sample(500, rng=0)["at"].to_list()
    assert {(moment.hour, moment.minute) for moment in moments} == {(0, 0), (17, 0)}
    assert {moment.weekday() for moment in moments} == {0, 1, 2, 3, 4}


def test_the_greatest_integers_and_categories_of_dates_come_back(train, rng):
    real = pd.DataFrame(
        {
            "signed": rng.choice([2**63 - 1, -(2**63), 5], 90),
            "unsigned": rng.choice(np.array([2**64 - 1, 0, 5], np.uint64), 90),
            "wave": pd.Categorical(rng.choice(pd.date_range("2020", periods=3), 90)),
        }
    )
    runs = train(real, steps=1, components=1)
    fake = runs[0].sample(300, rng=0)
    for name in real:
        assert {*map(str, fake[name])} == {*map(str, real[name])}
    assert sum("lose their last digits" in note for note in runs.notes) == 2


def test_codes_keep_their_zeros_and_rare_levels_are_pointed_out(train, rng, tmp_path):
    real = pd.DataFrame(
        {
            "zip": rng.choice(["00501", "02134", "90210"], 200),
            "email": [f"user{i}@example.org" for i in rng.integers(0, 150, 200)],
            "sum": rng.choice([" =A1", "b"], 200),
        }
    )
    real.to_csv(tmp_path / "real.csv", index=False)
    runs = train(tmp_path / "real.csv", steps=1, components=1, types={"zip": "category"})
    assert {*runs[0].sample(300, rng=0)["zip"]} == {*real["zip"]}
    assert ["'email'" in note for note in runs.notes if "identify people" in note] == [True]
    assert "leading zeros" in "".join(read_table(tmp_path / "real.csv").notes)
    written = as_table({"sum": ["' =A1", "b"]}, like=as_table(real))
    assert written["sum"].levels == ("=A1", "b")


def test_a_level_that_often_breaks_a_rule_keeps_its_share(train, rng):
    employer = rng.choice(["firm", "state", "none"], 1000, p=[0.7, 0.2, 0.1])
    job = np.where(employer == "none", "none", rng.choice(["clerk", "cook"], 1000))
    real = pd.DataFrame({"employer": employer, "job": job})
    fake = train(real, steps=1, components=1)[0].sample(10_000, rng=0)
    assert ((fake["job"] == "none") == (fake["employer"] == "none")).all()
    assert (fake["job"] == "none").mean() == pytest.approx((job == "none").mean(), abs=0.015)


def test_samples_do_not_hand_out_the_records_of_repeated_people(train, rng):
    person = rng.integers(200, size=700)
    names, conditions = np.char.add("name", np.arange(200).astype(str)), rng.choice([*"abcd"], 200)
    data = {"name": names[person], "condition": conditions[person], "bill": rng.random(700)}
    (run,) = train(data, steps=2)
    rows, truth = run.sample(2000, rng=0), dict(zip(names, conditions, strict=True))
    pairs = zip(rows["name"], rows["condition"], strict=True)
    assert np.mean([truth[name] == condition for name, condition in pairs]) < 0.6
