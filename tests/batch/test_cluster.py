import json
import subprocess
from pathlib import Path

import psutil

from tests.cases import BFLOAT, SMALL, SMALL_REDUCED, variant
from tests.cluster import cluster
from tests.tools import REDUCE, eventually, reduce, script, started


def test_the_work_survives_losing_a_worker():
    Path("in").mkdir()
    for number, text in enumerate([SMALL, SMALL, BFLOAT] * 3):
        Path(f"in/{number}").write_text(variant(text, number))
    with cluster(".", ".") as (address, workers):
        argv = [REDUCE, "batch", "in", "-o", "out", "--json", "out.json", "--scheduler", address]
        with started(*argv, stdout=subprocess.DEVNULL) as (process, _):
            eventually(lambda: len(psutil.Process(workers[0].pid).children(recursive=True)) > 1)
            workers[0].kill()
            assert process.wait(120) == 0
    buckets = json.loads(Path("out.json").read_text())["buckets"]
    assert [bucket["count"] for bucket in buckets] == [6, 3]
    assert Path(buckets[0]["reduced"]).read_text() == SMALL_REDUCED


def test_a_worker_with_another_compiler_is_refused(small, monkeypatch):
    for folder in ("ours", "theirs"):
        Path(folder).mkdir()
        script(Path(folder, "cc"), f"# {folder}")
    with cluster("theirs") as (address, _):
        monkeypatch.setenv("PATH", f"{Path('ours').absolute()}:/usr/bin:/bin")
        done = reduce("batch", "small.ll", "-o", "out", "--scheduler", address, "--", "cc")
    assert (done.returncode, "lacks the same compiler" in done.said) == (1, True), done.said
