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


@pytest.fixture(params=["row by row", "bulk"])
def both_text_routes(request, monkeypatch):
    """Small files take the route of large ones too, and must give the same answer."""
    if request.param == "bulk":
        monkeypatch.setattr(text, "BULK_SIZE", 0)
