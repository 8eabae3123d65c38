import pytest

from analytic.files import read_sample, text


@pytest.fixture
def read(tmp_path):
    """Write text or bytes to a file without an extension, and read the sample from it."""

    def write_and_read(content, **options):
        path = tmp_path / "data"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_sample(path, **options)

    return write_and_read


@pytest.fixture(params=["standard", "irregular"])
def both_text_routes(request, monkeypatch):
    """A block that polars cannot take as it stands must give the same answer."""
    if request.param == "irregular":
        monkeypatch.setattr(text._TextGrid, "_standard", lambda *_: None)


@pytest.fixture
def small_blocks(monkeypatch):
    """Small files are cut as large ones are."""
    monkeypatch.setattr(text, "BLOCK_BYTES", 2000)
    monkeypatch.setattr(text, "_BYTES_PER_COLUMN", 1)
