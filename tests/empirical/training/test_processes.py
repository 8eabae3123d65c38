"""Two processes under torchrun, on the loopback interface."""

import json
import os
import socket
import subprocess
import sys

import numpy as np
import pytest

pytest.importorskip("torch")
from empirical import reproduce
from empirical.training import load_runs

SCRIPT = """
import datetime, json, os, sys, time
import numpy as np
import torch
from empirical.training import is_main_process, train

data, rank = np.load("data.npy"), int(os.environ["RANK"])
both = {"steps": 30, "device": "cpu"}
first = train(data, h="relu", seeds=[5, 1, 3], checkpoint="run.safetensors", save_every=0, **both)
second = train(-data, start=first, callback=lambda run: {"rank": rank, f"only {rank}": 1}, **both)
(alone,) = train(data, h="relu", seeds=[5], **both)
# The user's own group would not wait for the slower process.
torch.distributed.distributed_c10d._set_pg_timeout(datetime.timedelta(seconds=0.05))
train(data, h="relu", seeds=[0, 1], steps=0, callback=lambda run: time.sleep(0.2 * rank))
with open(f"{rank}.json", "w") as file:
    json.dump([first.to_dict(), second.to_dict(), alone.to_dict()], file)
if is_main_process():
    print(first)
"""


pytestmark = pytest.mark.skipif(
    sys.platform != "linux", reason="the loopback interface is named as on Linux"
)


def torchrun(folder, *command):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    launch = ["--nproc-per-node=2", "--master-addr=127.0.0.1", f"--master-port={port}"]
    result = subprocess.run(
        [sys.executable, "-m", "torch.distributed.run", *launch, *command],
        cwd=folder,
        env=os.environ | {"GLOO_SOCKET_IFNAME": "lo", "PYTHONPATH": os.getcwd()},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert result.returncode == 0, result.stderr
    return result


def test_two_processes_share_the_seeds_and_gather_one_report(train, skewed, tmp_path, same):
    def interrupt(run):
        if run.step == 20:
            raise KeyboardInterrupt

    # The checkpoint that they resume was written by a single process.
    options, path = {"h": "relu", "seeds": [5, 1, 3], "steps": 30}, tmp_path / "run.safetensors"
    with pytest.raises(KeyboardInterrupt):
        train(skewed, checkpoint=path, save_every=0, callback=interrupt, **options)
    np.save(tmp_path / "data.npy", skewed)
    (tmp_path / "script.py").write_text(SCRIPT)
    result = torchrun(tmp_path, "script.py")

    expected = train(skewed, **options)
    assert result.stdout.count("objective") == 1
    assert str(expected) in result.stdout
    assert all(map(same, load_runs(path), expected))
    reports = [json.loads((tmp_path / f"{rank}.json").read_text()) for rank in (0, 1)]
    assert reports[0] == reports[1]
    first, second, alone = reports[0]
    assert alone == first["runs"][0] == expected[0].to_dict()
    assert [run["history"]["rank"][0] for run in second["runs"]] == [0, 0, 1]
    assert [run["history"]["only 1"][0] for run in second["runs"]] == [None, None, 1]
    later = train(-skewed, start=expected, steps=30)
    assert [run["theta2"] for run in second["runs"]] == [run.theta2 for run in later]


def test_a_cross_check_over_two_processes_writes_one_report(tmp_path):
    command = "from cli import wgan\nwgan('reproduce sliced --quick --steps 40 --json'.split())"
    (tmp_path / "script.py").write_text(command)
    report = json.loads(torchrun(tmp_path, "script.py").stdout)
    assert len([*tmp_path.glob("reproduce-*")]) == 2
    alone = reproduce("sliced", quick=True, steps=40, progress=False).to_dict()
    assert report["seeds"] == [0, 1]
    for row, expected in zip(report["rows"], alone["rows"], strict=True):
        assert row["measurement"]["distance"] == pytest.approx(
            expected["measurement"]["distance"], rel=1e-3
        )
