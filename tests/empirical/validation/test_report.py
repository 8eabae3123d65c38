import copy
import json
import subprocess
import sys
from dataclasses import asdict, replace
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import prdc
import pytest

from analytic import solve1d, solve_sliced
from empirical import PROBLEMS, Validation, assert_valid, validate

HOSTILE = "<script>alert(1)</script> $\\bad{"


@pytest.fixture(scope="module")
def samples():
    rng = np.random.default_rng(0)
    labels = rng.integers(2, size=600)
    return rng.normal(size=600), rng.normal(size=600) + 9 * labels, np.array(["a", HOSTILE])[labels]


@pytest.fixture(scope="module")
def report(samples):
    fake, real, labels = samples
    found = validate(fake, real, labels=labels, names=[HOSTILE], critic=lambda x: 3 * x, rng=0)
    return replace(found, sources={"data": HOSTILE})


def test_the_scores_the_baseline_and_the_critic(report, samples):
    fake, real, _ = samples
    expected = prdc.compute_prdc(real[:, None], fake[:, None], 5)
    assert {name: report.scores[name] for name in expected} == pytest.approx(expected)
    assert report.baseline["distance"] == pytest.approx(solve1d(real).distance, rel=0.15)
    assert report.critic["lipschitz"] == pytest.approx(3)
    assert "Lipschitz constant 3" in str(report)


def test_the_same_seed_gives_the_same_report(samples):
    assert validate(*samples[:2], rng=4) == validate(*samples[:2], rng=4)


def test_saving_and_loading(report, tmp_path):
    report.save(tmp_path / "report.json")
    loaded = Validation.load(tmp_path / "report.json")
    assert loaded == report == copy.deepcopy(report)
    assert str(loaded) == str(report)
    with pytest.raises(ValueError, match="no samples to plot"):
        loaded.plot()
    with pytest.raises(TypeError):
        report.checks["gap"] = None
    with pytest.raises(TypeError):
        report.scores["density"] = 5


@pytest.mark.parametrize("name", ["modes", "family", "inconclusive", "nothing"])
def test_a_report_of_version_1_opens_whole(name, tmp_path):
    path = Path(__file__).parent / "version1" / f"{name}.json"
    stored, loaded = json.loads(path.read_text()), Validation.load(path)
    assert loaded.to_dict().items() >= (stored | {"version": 2}).items()
    loaded.save(tmp_path / "again.json")
    assert Validation.load(tmp_path / "again.json") == loaded
    loaded.html(tmp_path / "page.html")
    assert loaded.verdict in (tmp_path / "page.html").read_text()


def edits(value):
    """Copies of a JSON value with one entry wrong or missing."""
    yield from (None, "x", -1, 1e999, [], {}, [[]], True)
    if isinstance(value, dict):
        for key, entry in value.items():
            yield {name: kept for name, kept in value.items() if name != key}
            yield from (value | {key: edited} for edited in edits(entry))
    elif isinstance(value, list) and value:
        yield from ([edited, *value[1:]] for edited in edits(value[0]))


def test_an_edited_report_is_refused_or_usable(report):
    refused = 0
    for edited in edits(report.to_dict() | {"checks": {"modes": asdict(report.checks["modes"])}}):
        try:
            loaded = Validation.from_dict(edited)
        except ValueError:
            refused += 1
        else:
            assert (loaded.exit_code, str(loaded)[:7]) == (1, "verdict")
    assert refused > 300
    with pytest.raises(ValueError, match="does not follow"):
        Validation.from_dict(report.to_dict() | {"verdict": "pass"})


def test_the_page_is_self_contained_and_keeps_names_as_text(report, tmp_path):
    class Page(HTMLParser):
        def __init__(self):
            super().__init__()
            self.tags, self.text = [], ""

        def handle_starttag(self, tag, attributes):
            self.tags.append((tag, dict(attributes)))

        def handle_data(self, text):
            self.text += text

    report.html(tmp_path / "report.html")
    page = Page()
    page.feed((tmp_path / "report.html").read_text(encoding="utf-8"))
    assert page.text.count(HOSTILE) >= 3
    assert not {"script", "link", "a"} & {tag for tag, _ in page.tags}
    sources = [attributes["src"][:22] for _, attributes in page.tags if "src" in attributes]
    assert sources == ["data:image/png;base64,"] * 5


def test_only_an_earlier_page_is_replaced(tmp_path):
    report = validate([np.nan], [1, 2])
    for _ in range(2):
        report.html(tmp_path / "report.html")
    (tmp_path / "index.html").write_text("<!DOCTYPE html>mine")
    for name in "index.html", "data.csv", "nowhere/report.html":
        with pytest.raises(ValueError, match=name):
            report.html(tmp_path / name)
    assert (tmp_path / "index.html").read_text().endswith("mine")


@pytest.mark.parametrize("d", [2, 7])
def test_the_plot_marks_the_missing_mode(rng, tmp_path, d):
    real = rng.normal(size=(400, d)) + 20 * rng.integers(2, size=(400, 1))
    report = validate(rng.normal(size=(400, d)), real, rng=0)
    data, made, marked = report.plot(tmp_path / "plot.png").axes[0].collections
    points, mark = data.get_offsets(), marked.get_offsets()[0]
    nearest = np.argsort(np.linalg.norm(points - mark, axis=1))[: np.sum(real[:, 0] > 10)]
    assert not np.any(np.linalg.norm(made.get_offsets() - mark, axis=1) < np.ptp(points[:, 0]) / 2)
    far = points[nearest].mean(axis=0)
    assert marked.get_offsets()[0].tolist() == pytest.approx(far.tolist(), abs=1)


def test_the_assertion_says_what_is_wrong(rng):
    with pytest.raises(AssertionError, match=r"^location: the mean is .* too high"):
        assert_valid(rng.normal(1, 1, 500), rng.normal(size=500))
    with pytest.raises(AssertionError, match="generated samples would decide"):
        assert_valid(rng.normal(size=50), rng.normal(size=50))


@pytest.mark.parametrize("problem", PROBLEMS.values(), ids=PROBLEMS)
def test_each_problem_accepts_its_answer_and_no_other(problem):
    options, quick = problem.options, {"scores": False, "progress": False, "rng": 0}
    if "modes" in options:
        answer = problem.data(3000, rng=1)
    else:
        solve = solve1d if "h" in options else solve_sliced
        answer = solve(problem.data(rng=1), **options).sample(3000, 1)
    assert problem.assert_solved(answer, **quick).verdict == "pass"
    assert problem.validate(answer[:300] / 3, **quick).verdict == "fail"


def test_samples_need_no_pytorch():
    script = (
        "import sys, empirical, numpy;"
        "fake, real = numpy.random.default_rng(0).random((2, 2000, 2));"
        "print(empirical.validate(fake, real, rng=0).verdict, 'torch' in sys.modules)"
    )
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert run.stdout == "pass False\n"
