"""However the run ends, the input is intact, the output fails, and no process is left."""

import signal
import subprocess
import time
from pathlib import Path

import psutil
import pytest

from tests.cases import real
from tests.tools import REDUCE, eventually, need, reduce, script, started

QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
@pytest.mark.parametrize("program", [None, "llc-22"])
def test_a_signal_during_a_crash_reduction(number, program):
    Path("in.ll").write_bytes(real("remapid"))
    compiler = ["--", need(program)] if program else []
    with started(REDUCE, "in.ll", "-o", "out.ll", *compiler, **QUIET) as (process, survivors):
        eventually(lambda: Path("out.ll").exists() and Path("out.ll").stat().st_size < len(real("remapid")) * 0.9)
        process.send_signal(number)
        assert process.wait(60) == (-number if number == signal.SIGKILL else 130)
        assert b"Traceback" not in process.stderr.read()
        eventually(lambda: not survivors(), 10)
    assert Path("in.ll").read_bytes() == real("remapid")
    assert "stack overflow" in reduce("run", "out.ll").said


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.parametrize("compiler", [[], ["--", "llc-22"], ["--test", "test.sh"]])
def test_no_hung_compiler_outlives_us(number, compiler):
    script(Path("test.sh"), f'timeout 1000 {need("llc-22")} "$1" -o /dev/null')
    Path("in.ll").write_bytes(real("hang"))
    with started(REDUCE, "in.ll", "-o", "out.ll", "--timeout", "100", *compiler, **QUIET) as (process, survivors):
        eventually(lambda: len(survivors()) > 1)
        time.sleep(1)
        process.send_signal(number)
        process.wait(60)
        eventually(lambda: not survivors(), 10)
    assert not Path("out.ll").exists()  # nothing was proven to hang


def test_killed_workers_do_not_spoil_the_result():
    Path("in.ll").write_bytes(real("segfault"))
    with started(REDUCE, "in.ll", "-o", "out.ll", **QUIET) as (process, _):
        eventually(Path("out.ll").exists)
        for _ in range(5):
            for child in psutil.Process(process.pid).children():
                try:
                    child.kill() if child.name() == "reduce" else None
                except psutil.NoSuchProcess:
                    continue
            time.sleep(0.01)
        assert process.wait(60) == 0
    assert "Casting.h" in reduce("run", "out.ll").said
    assert Path("out.ll").stat().st_size < 400


def test_a_full_disk_leaves_no_partial_output(small):
    """A limit on file size stands in for the full disk."""
    done = subprocess.run(
        ["prlimit", "--fsize=100", REDUCE, "small.ll", "-o", "out.ll"], capture_output=True, check=False
    )
    assert (done.returncode, b"cannot write out.ll" in done.stderr) == (1, True)
    assert [path.name for path in Path().iterdir()] == ["small.ll"]
