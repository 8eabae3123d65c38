"""The architecture and the API reference, as the manual states them."""

import ast
import importlib
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
LAYERS = re.findall(
    r"^\| `((?:analytic|empirical)/\w+)` ", (ROOT / "docs/development.md").read_text("utf-8"), re.M
)


def imported(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_every_package_is_listed():
    assert {*LAYERS} == {
        f"{package}/{path.parent.name}"
        for package in ("analytic", "empirical")
        for path in (ROOT / package).glob("*/__init__.py")
    }


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_go_one_way(layer):
    forbidden = {*LAYERS[LAYERS.index(layer) + 1 :], "cli"}
    forbidden |= {"torch", "empirical"} if layer.startswith("analytic") else set()
    wrong = [
        (path.name, name)
        for path in (ROOT / layer).rglob("*.py")
        for name in imported(path)
        if {name.split(".")[0], "/".join(name.split(".")[:2])} & forbidden
    ]
    assert not wrong


@pytest.mark.parametrize(
    "package", ["analytic", "analytic.mixtures", "analytic.files", "empirical"]
)
def test_every_public_name_exists_and_is_in_the_reference(package):
    if package == "empirical":
        pytest.importorskip("torch")
    module, page = importlib.import_module(package), (ROOT / "docs/api.md").read_text("utf-8")
    assert all(getattr(module, name) is not None for name in module.__all__)
    assert [name for name in module.__all__ if not re.search(rf"`{name}[`(]", page)] == []
