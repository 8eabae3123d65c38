import os
import signal
import subprocess
import sys

import pytest

pytest.importorskip("torch")

SCRIPT = """
import os, time

def case():
    print(os.getpid(), flush=True)
    time.sleep(600)

if __name__ == "__main__":
    from empirical.experiments.workers import run_cases
    run_cases([case], jobs=2, progress=False)
"""


def test_workers_end_with_their_parent(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    with subprocess.Popen(
        [sys.executable, tmp_path / "script.py"],
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | {"PYTHONPATH": os.getcwd()},
    ) as parent:
        worker = int(parent.stdout.readline())
        parent.kill()
        try:
            # The pipe closes only once every process that shares it has ended.
            assert parent.communicate(timeout=30)[0] == b""
        except subprocess.TimeoutExpired:
            os.kill(worker, signal.SIGTERM)
            raise
