import re
import shutil
import subprocess

import pytest

LINES = [
    "derive --h leaky_relu --steps",
    "derive --h where(z>1,tanh(z),-z) --dist lognormal(0,s)",
    "derive --h identity --dist gamma(shape=3,scale=λ_0) --q 1",
    "derive --h exp --dist norm(1,2) --q 1 --digits 30",
    "derive --h relu --dist binomial(3,0.5) --q 1 --steps",
    "derive --h gelu --q 1",
    "constants -m 3 -n 400 --radius 0.01 --separation 1 --symbolic --f js --f (t-1)^2/(t+1)",
    "constants -m 2 -n 5 --sigma 1e-9",
]


@pytest.fixture
def blocks(command):
    results = [command(f"{line} --latex") for line in LINES]
    assert [result.stderr for result in results if result.exit_code] == []
    return [result.stdout for result in results]


def test_mathematics_is_not_set_as_text_and_it_compiles(blocks, tmp_path):
    words = " ".join(re.findall(r"\\text\{([^{}]*)\}", "".join(blocks[:-2])))
    assert not re.search(r"theta|[_*=(<>]", words)
    assert r"\theta_1 + \theta_2 h(Z)" in blocks[0]
    assert r"\lambda_{0}" in blocks[2]
    assert r"\times 10^{" in blocks[-2]
    assert all(block.isascii() for block in blocks)
    if shutil.which("pdflatex"):
        body = "".join(f"\\[\n{block}\\]\n" for block in blocks)
        page = (
            r"\documentclass{article}\usepackage{amsmath}\begin{document}"
            + body
            + r"\end{document}"
        )
        (tmp_path / "page.tex").write_text(page)
        run = subprocess.run(
            ["pdflatex", "-halt-on-error", "page"],
            cwd=tmp_path,
            capture_output=True,
            text=True,
            stdin=subprocess.DEVNULL,
        )
        assert run.returncode == 0, run.stdout[-2000:]
