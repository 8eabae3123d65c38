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


@pytest.fixture(params=["one block", "many blocks"])
def both_text_routes(request, monkeypatch):
    """Small files are cut into blocks as large ones are, and must give the same answer."""
    if request.param == "many blocks":
        monkeypatch.setattr(text, "FIRST_BLOCK_BYTES", 1)
        monkeypatch.setattr(text, "BLOCK_BYTES", 1)
        monkeypatch.setattr(text, "_BYTES_PER_COLUMN", 1)
