import json
from pathlib import Path

import pytest

from empirical.experiments import load_report

PUBLISHED = sorted(Path(__file__).with_name("published").glob("*.json"))


@pytest.mark.parametrize("file", PUBLISHED, ids=lambda file: file.stem)
def test_the_manuals_reports_still_load_with_the_same_verdicts(file):
    report = load_report(file)
    assert report.to_dict() == json.loads(file.read_text())
    assert not report.quick
    assert report.seeds == tuple(range(len(report.seeds)))
