"""Verdicts on tables of mixed types, conditional generators, and `compare`."""

import csv
import json
import pickle
import re
import shutil
import subprocess
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pytest

import empirical
from empirical.validation import Comparison

validate = partial(empirical.validate, rng=0, scores=False, progress=False)
N = 3000
GRADES = np.array(["none", "school", "college", "degree"])


def people(seed, n=N):
    rng = np.random.default_rng(seed)
    grade = rng.choice(4, n, p=[0.1, 0.4, 0.3, 0.2])
    return pd.DataFrame(
        {
            "CustomerID": rng.permutation(n) + seed * n,
            "age": rng.integers(18, 80, n),
            "grade": GRADES[grade],
            "years": 4 * grade + 4,
            "region": rng.choice([*"ABCD"], n, p=[0.5, 0.3, 0.185, 0.015]),
            "shop": [f"s{code}" for code in rng.zipf(1.3, n) % 3000],
            "member": rng.random(n) < 0.3,
            "income": np.where(rng.random(n) < 0.06, np.nan, rng.lognormal(grade / 3, 0.5)),
            "joined": pd.Timestamp(2020, 1, 1) + pd.to_timedelta(rng.integers(900, size=n), "D"),
        }
    )


REAL, HELD = people(1), people(2)


def test_held_out_rows_pass_alike_from_pandas_polars_and_files(tmp_path):
    report = validate(HELD, REAL)
    assert (report.verdict, report.set_aside) == ("pass", {"CustomerID": "a key"})
    assert "CustomerID (a key)" in str(report)
    paths = tmp_path / "held.csv", tmp_path / "real.csv"
    for frame, path in zip((HELD, REAL), paths, strict=True):
        frame.to_csv(path, index=False)
    assert validate(*paths) == report
    assert validate(*(pl.read_csv(path, try_parse_dates=True) for path in paths)) == report


def changed(column, value, share=1.0):
    return HELD.assign(**{column: HELD[column].mask(np.arange(N) < share * N, value)})


@pytest.mark.parametrize(
    ("make", "cause", "columns"),
    [
        (lambda: changed("member", True), "shares", {"member"}),
        (lambda: HELD.replace({"region": {"D": "A"}}), "shares", {"region"}),
        (lambda: changed("region", "Z", 0.01), "shares", {"region"}),
        (lambda: changed("shop", "x" + HELD.CustomerID.astype(str), 0.3), "shares", {"shop"}),
        (lambda: changed("age", -5, 0.02), "support", {"age"}),
        (lambda: HELD.assign(income=HELD.income.ffill().bfill()), "missing", {"income"}),
        (lambda: changed("age", np.nan, 0.02), "missing", {"age"}),
        (
            lambda: changed("joined", HELD.joined + pd.Timedelta(days=29_001)),
            "location",
            {"joined"},
        ),
        (lambda: changed("years", np.roll(HELD.years, 1), 0.04), "dependence", {"grade", "years"}),
        (lambda: HELD.drop(columns="region"), "columns", {"region"}),
        (lambda: REAL.assign(CustomerID=HELD.CustomerID), "copies", set()),
    ],
)
def test_each_fault_is_named_first(make, cause, columns):
    first, *others = validate(make(), REAL).findings
    assert first not in others
    assert (first.check, {*first.columns}) == (cause, columns)


def test_a_lost_level_that_is_coded_as_a_number(rng):
    real, fake = rng.choice(5, (2, N), p=[0.3, 0.3, 0.012, 0.188, 0.2])
    assert "a value is lost" in validate(np.where(fake == 2, 1, fake), real).diagnosis[0]


def test_thousands_of_levels_do_not_give_a_side_away(rng):
    real, fake = (
        {
            "sku": np.char.add("s", rng.integers(3000, size=5000).astype(str)),
            "x": rng.normal(size=5000),
        }
        for _ in "rf"
    )
    assert validate(fake, real).verdict == "pass"


def test_an_end_before_its_start(rng):
    real, fake = (
        x.assign(left=x.joined + pd.to_timedelta(rng.integers(1, 9, N), "D")) for x in (REAL, HELD)
    )
    report = validate(fake.assign(joined=fake.left, left=fake.joined), real)
    assert report.diagnosis == [
        "dependence: joined is later than left in 100.0% of the rows, and never in the data"
    ]


def test_real_keys_in_the_output_are_remarked_on():
    emails = {"email": "user" + REAL.CustomerID.astype(str) + "@example.org"}
    assert (
        "100% of its generated" in validate(HELD.assign(**emails), REAL.assign(**emails)).remarks[0]
    )


def test_generated_groups_follow_from_the_columns_that_real_ones_keep(rng):
    def panel():
        own = rng.normal(size=(100, 2)).repeat(25, axis=0)
        return {"height": own[:, 0], "weight": own[:, 1], "pulse": rng.normal(size=2500)}

    assert validate(panel(), panel(), groups=np.arange(2500) // 25).verdict == "inconclusive"


def test_classes_too_small_to_judge_keep_a_generator_from_passing(rng):
    labels = np.arange(N) % 300
    report = validate(*rng.normal(size=(2, N)), labels=labels, generated_labels=labels)
    assert (report.verdict, report.classes[0].passed) == ("inconclusive", None)


def test_columns_can_be_left_out_or_retyped():
    report = validate(
        HELD.drop(columns="region"), REAL, ignore=["region"], types={"age": "category"}
    )
    assert (report.verdict, report.set_aside["region"]) == ("pass", "left out")
    assert report.columns[0].kind == "category"


@pytest.mark.parametrize("relabel", [lambda y: y, lambda y: 2 - y, lambda y: np.roll(y, 1)])
def test_a_conditional_generator_is_judged_class_by_class(rng, relabel):
    labels = rng.integers(3, size=(2, N))
    real, fake = rng.normal(size=(2, N, 3)) + 3 * labels[..., None]
    given = relabel(labels[1])
    report = validate(fake, real, labels=labels[0], generated_labels=given)
    is_right = [np.mean(labels[1][given == label] == label) == 1 for label in range(3)]
    assert [line.passed for line in report.classes] == is_right
    assert report.causes[:1] == ([] if all(is_right) else ["labels"])


def test_a_module_that_takes_labels_is_given_the_datas(rng):
    torch = pytest.importorskip("torch")

    class Conditional(torch.nn.Module):
        def __init__(self, means):
            super().__init__()
            self.means = torch.nn.Embedding.from_pretrained(torch.tensor(means)[:, None])

        def forward(self, z, y):
            return z + self.means(y)

    labels = rng.choice(2, N, p=[0.7, 0.3])
    check = partial(validate, data=rng.normal(3 * labels), labels=labels, latent_dim=1)
    assert check(Conditional([0.0, 3.0])).verdict == "pass"
    assert not any(line.passed for line in check(Conditional([3.0, 0.0])).classes)


NAME = r"=1+1 & \input{x}_%"


@pytest.fixture(scope="module")
def ranking():
    real, *fakes = np.random.default_rng(0).normal(size=(6, 8000))
    shifts = {"far": 1, "slight": 0.08, NAME: 0, "near": 0.4, "near too": 0.4}
    named = {name: x + shift for (name, shift), x in zip(shifts.items(), fakes, strict=True)}
    return empirical.compare({"copy": real[::-1], **named}, real, rng=0, progress=False)


def test_compare_ranks_passes_and_failures_and_says_what_is_noise(ranking, tmp_path):
    assert [name[:4] for name in ranking.order] == ["=1+1", "slig", "near", "near", "far", "copy"]
    assert (ranking.ties["near"], ranking.ties["far"]) == (["near too"], [])
    (tmp_path / "ranking.json").write_text(json.dumps(ranking.to_dict()))
    assert Comparison.load(tmp_path / "ranking.json") == pickle.loads(pickle.dumps(ranking))


def test_compare_gives_each_generator_its_own_report():
    ranking = empirical.compare([HELD[:500], HELD[:500].assign(age=30)], REAL[:500], rng=0)
    assert ranking.reports["1"] == validate(HELD[:500], REAL[:500])
    assert ranking.rows()[1]["worst column"] == "age"


def test_names_stay_text(ranking):
    assert [*csv.reader(ranking.to_csv().splitlines())][1][1] == f"'{NAME}"
    assert r"=1+1 \& \textbackslash{}input\{x\}\_\% &" in ranking.to_latex()


@pytest.mark.skipif(not shutil.which("chromium"), reason="no Chromium")
def test_the_page_sorts_its_columns_in_a_browser(tmp_path):
    validate(HELD[:400].assign(years=1), REAL[:400]).html(tmp_path / "report.html")
    # The page allows no other script, so the click comes from a frame around it.
    (tmp_path / "frame.html").write_text(
        """<iframe src="report.html" onload="
        const table = this.contentDocument.querySelector('table.sortable');
        const names = () => [...table.tBodies[0].rows].map(row => row.cells[0].textContent);
        const before = names();
        table.tHead.rows[0].cells[0].click();
        document.body.textContent = `[${before}] [${names()}]`"></iframe>"""
    )
    flags = "--headless", "--no-sandbox", "--allow-file-access-from-files", "--dump-dom"
    command = [
        "chromium",
        *flags,
        f"--user-data-dir={tmp_path}/profile",
        (tmp_path / "frame.html").as_uri(),
    ]
    shown = subprocess.run(command, capture_output=True, text=True, timeout=120).stdout
    before, after = (names.split(",") for names in re.findall(r"\[(.*?)\]", shown))
    assert (before[0], after) == ("years", sorted(REAL.columns[1:]))
