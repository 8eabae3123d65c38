import csv
import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from PIL import Image

from analytic import solve1d, solve_lipschitz
from analytic.files import read_table

LEVELS = ["=1+1", "@x", "-a", "-5", "plain"]


@pytest.fixture
def table(command, rng):
    pytest.importorskip("torch")
    real = pl.DataFrame(
        {
            "id": range(100, 300),
            "=kind": rng.choice(LEVELS, 200),
            "count": [int(n) or None for n in rng.poisson(2, 200)],
            "day": np.datetime64("2024-01-01") + rng.integers(0, 300, 200),
        }
    )
    real.write_csv("real.csv")
    assert command("train --data real.csv --steps 2 --checkpoint run.safetensors").exit_code == 0
    return real


def test_a_table_keeps_its_names_and_types_over_many_batches(table, command):
    from empirical import load_runs

    assert command("sample run.safetensors -n 40000 --seed 3 --out fake.parquet").exit_code == 0
    fake = pl.read_parquet("fake.parquet")
    assert fake.schema == table.schema
    assert fake.equals(load_runs("run.safetensors")[0].sample(40_000, rng=3))
    refused = command("sample run.safetensors -n 5 --out fake.npy")
    assert (refused.exit_code, Path("fake.npy").exists()) == (2, False)
    assert "'=kind' is of kind category" in refused.stderr


def test_a_formula_stays_text_and_still_matches_its_level(table, command):
    command("sample run.safetensors -n 20000 --out fake.csv")
    header, *rows = csv.reader(Path("fake.csv").read_text().splitlines())
    assert (header, len(rows)) == (["id", "'=kind", "count", "day"], 20_000)
    assert {row[1] for row in rows} == {"'=1+1", "'@x", "'-a", "-5", "plain"}
    real = read_table("real.csv")
    assert read_table("fake.csv", like=real)["=kind"].levels == real["=kind"].levels


@pytest.mark.parametrize("fit", [solve1d([1, 2, 7], "relu"), solve_lipschitz([-1, 1], 5)])
def test_a_saved_fit_gives_its_own_samples(fit, command):
    fit.save("fit.json")
    result = command("sample fit.json -n 300000 --seed 4 --out fake.npy --json")
    assert json.loads(result.stdout)["n"] == 300_000
    np.testing.assert_array_equal(np.load("fake.npy"), fit.sample(300_000, rng=4))
    command("sample fit.json -n 9 --seed 4 --out fake.csv")
    np.testing.assert_array_equal(np.loadtxt("fake.csv"), fit.sample(9, rng=4))


def test_an_exported_model_gives_images(command):
    torch = pytest.importorskip("torch")
    layers = torch.nn.Linear(2, 60), torch.nn.Unflatten(1, (3, 4, 5)), torch.nn.Tanh()
    model = torch.nn.Sequential(*layers).eval()
    torch.export.save(torch.export.export(model, (torch.zeros(8, 2),)), "g.pt2")
    command("sample g.pt2 -n 11 --out fake.npy")
    assert "-1 for black and 1 for white" in command("sample g.pt2 -n 11 --out images").stderr
    images = [np.asarray(Image.open(path)) for path in sorted(Path("images").iterdir())]
    expected = (np.load("fake.npy").transpose(0, 2, 3, 1) + 1) * 127.5
    np.testing.assert_allclose(images, expected, atol=0.501)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("fit.json --out notes.csv", "exists"),
        ("fit.json --out .", "not an empty folder"),
        ("fit.json --out fake.xlsx", "end the name in"),
        ("fit.json --out images", "are not images"),
        ("fit.json --out fake.csv --run 1", "from a checkpoint"),
        ("fit.json --out fake.csv --pixel-range 0,1", "folder of images"),
        ("notes.csv --out fake.csv", "not an intact checkpoint"),
        ("absent --out fake.csv", "not a file"),
    ],
)
def test_a_refusal_leaves_the_folder_as_it_was(arguments, message, command):
    solve1d([1, 3]).save("fit.json")
    Path("notes.csv").write_text("mine")
    result = command(f"sample -n 3 {arguments}")
    assert result.exit_code == 2
    assert message in result.stderr
    assert {path.name for path in Path().iterdir()} == {"fit.json", "notes.csv"}
    assert Path("notes.csv").read_text() == "mine"
