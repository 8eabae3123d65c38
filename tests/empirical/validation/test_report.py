import copy
import json
import subprocess
import sys
from dataclasses import replace
from html.parser import HTMLParser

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


def test_format_version_1_opens():
    stored = json.loads("""{"format": "wgan-theory/validation", "version": 1, "verdict": "fail",
        "checks": {"modes": {"passed": false, "message": "one is missing"}}, "q": 2,
        "tolerance": 0.1, "n_real": 9, "n_generated": 8, "d": 1, "distance": 0.5, "floor": 0.1,
        "floor_kind": "noise", "floor_description": "noise", "gap": 0.4, "noise": 0.2,
        "samples_needed": null, "modes": [{"name": "a", "centre": [1.0], "real_share": 0.5,
        "generated_share": 0.0, "state": "missing"}], "optimum": null, "baseline": null,
        "scores": null, "critic": null, "sources": {}, "missing_modes": [0],
        "underweight_modes": [], "causes": ["modes"], "diagnosis": ["modes: one is missing"]}""")
    assert Validation.from_dict(stored).to_dict() == stored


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
    assert page.text.count(HOSTILE) == 3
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
    data, _, marked = report.plot(tmp_path / "plot.png").axes[0].collections
    far = data.get_offsets()[real[:, 0] > 10].mean(axis=0)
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
        "import sys; sys.modules['torch'] = None; import empirical, numpy;"
        "fake, real = numpy.random.default_rng(0).random((2, 2000, 2));"
        "print(empirical.validate(fake, real, rng=0).verdict)"
    )
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert run.stdout == "pass\n"
