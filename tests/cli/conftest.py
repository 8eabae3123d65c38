import pytest
from click.testing import CliRunner

import cli


@pytest.fixture
def command(tmp_path, monkeypatch):
    """Runs `wgan` in an empty folder."""
    monkeypatch.chdir(tmp_path)
    return lambda line, stdin=None: CliRunner().invoke(
        cli.wgan, line.split(), input=stdin, catch_exceptions=False
    )
