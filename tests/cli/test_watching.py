"""What a run shows while it goes on, what it explains at its end, and how it goes on after an interruption."""

import json
import os
import pty
import re
import signal
import subprocess
import termios
from contextlib import suppress
from pathlib import Path

import pytest

from oracles.checks.check import Verdict
from oracles.failures.failure import Failure
from oracles.tools.command import Command
from reducer.cli import watching
from reducer.job.checkpoint import Checkpoint
from reducer.job.obstacles import Obstacles
from reducer.job.reduction import Hooks
from reducer.job.result import Progress
from reducer.job.settings import Settings
from reducer.job.without_line import omissions
from reducer.source.front_end import Source
from reducer.source.reduction import reduce_any
from tests.cases import SMALL, SMALL_REDUCED
from tests.tools import REDUCE, need, reduce, script, started, summary_of
from tests.wrong_code import DIVISION_AGAIN


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache/llreduce/unfinished"


def test_steps_are_logged_and_kept_beside_a_user_s_files(small):
    Path("steps").mkdir()
    Path("steps/0001-mine.ll").write_text("mine")
    done = reduce("small.ll", "-v", "--keep-steps", "steps", "-o", "out.ll", "--", need("llc-22"))
    log = done.stderr.decode()
    assert re.search(r"locked on to: .*Cannot select", log.partition("step ")[0])
    steps = re.findall(r"step (\d+): (\S+) leaves", log)
    names = [f"{int(number):04}-{name}.ll" for number, name in steps]
    assert sorted(os.listdir("steps")) == ["0001-mine.ll", *names]
    assert Path("steps/0001-mine.ll").read_text() == "mine"
    assert Path("steps", names[-1]).read_text() == Path("out.ll").read_text()
    assert reduce("small.ll", "--delta-passes", ",".join(name for _, name in steps)).returncode == 0


def test_a_file_is_no_folder_for_steps(small):
    done = reduce("small.ll", "--keep-steps", "small.ll")
    assert done.returncode == 1 and "cannot use small.ll as a folder" in done.said


def test_a_log_is_quiet_at_first_and_then_gets_a_line_now_and_then(monkeypatch, capsys):
    now = 0
    monkeypatch.setattr(watching.time, "monotonic", lambda: now)
    watcher, lines = watching.LogWatcher(5), {}
    for now in range(40):
        watcher.on_progress(Progress(now, 7, 1234, "cut-instructions", Failure("hang", "")))
        if said := capsys.readouterr().err:
            lines[now] = said.splitlines()
    assert list(lines) == [5, 35]
    assert lines[5][0].startswith("reduce: locked on to: ")
    assert lines[35] == ["reduce: after 35 s: 1,234 bytes, 7 tests, cut-instructions"]


def test_a_terminal_shows_the_failure_and_the_small_case(small, tmp_path):
    slowed = script(tmp_path / "slowed", f'sleep 0.05\nexec {need("llc-22")} "$@"')  # or it may end before a redraw
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (40, 100))
    command = ["env", "TERM=xterm", REDUCE, "small.ll", "--", str(slowed)]
    with started(*command, stdout=subprocess.DEVNULL, stderr=theirs) as (process, _):
        os.close(theirs)
        shown = b""
        with suppress(OSError):  # reading fails once the other end is closed
            while chunk := os.read(ours, 4096):
                shown += chunk
        assert process.wait() == 0
    os.close(ours)
    assert re.search(rb"(?s)locked on to: .*Cannot select.*call fp128 @llvm.maximum.*\x1b\[J", shown)


def test_explain_says_what_happens_without_each_line(small):
    done = reduce("small.ll", "--explain", "-o", "-", "--json", "r.json", "--", need("llc-22"))
    assert done.stdout.decode() == SMALL_REDUCED
    assert re.search(r"%v0 = call .* ; compiles\n +ret fp128 %v0 +; compiles\n}", done.stderr.decode())
    figures = json.loads(Path("r.json").read_text())
    assert figures["explanation"][-1] == {"line": "  ret fp128 %v0", "without_it": "compiles"}
    assert figures["obstacle"] == ""


def test_a_value_is_replaced_only_in_its_own_function():
    function = b"define i8 @f() {\n  %v = add i8 1, 1\n  %v1 = add i8 %v, 1\n  ret i8 %v1\n}\n"
    cases = [case for _, case in omissions(function * 2, is_ir=True)]
    assert cases[1] == b"define i8 @f() {\n  %v1 = add i8 poison, 1\n  ret i8 %v1\n}\n" + function


@pytest.mark.parametrize(
    ("verdict", "words"),
    [
        (Verdict(False, invalid=True), "are invalid"),
        (Verdict(False, failure=Failure("hang", "")), "time out"),
        (Verdict(False, failure=Failure("error", "no")), "fail another way, most often"),
    ],
)
def test_an_obstacle_is_named_once_it_stops_most_candidates(verdict, words):
    obstacles = Obstacles()
    for each in [verdict, Verdict(False)] * 20:
        obstacles.record(each)
    assert not obstacles.describe()
    obstacles.record(verdict)
    assert obstacles.describe().startswith(f"21 of 41 candidates {words}")


@pytest.mark.parametrize("still_fails", [True, False])
def test_the_same_command_goes_on_after_an_interruption(small, cache, still_fails):
    # The script is slow, so that the interruption comes in the middle of the search.
    script(Path("test.sh"), f'[ -e slow ] && sleep 0.2; {need("llc-22")} "$1" -o - 2>&1 | grep -q "Cannot select"')
    Path("slow").touch()
    command, out = ["small.ll", "--test", "./test.sh", "-j1", "-o", "out.ll"], Path("out.ll")
    with started(REDUCE, *command, "-v", stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as (process, _):
        next(line for line in process.stderr if b"step 2:" in line)
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130
    Path("slow").unlink()
    (saved,) = cache.glob("*/*")
    assert saved.read_text() == out.read_text() != SMALL
    if not still_fails:
        saved.write_text("define void @f() {\n  ret void\n}\n")
    summary = summary_of(reduce(*command))
    assert ("resumed" in summary.get("Note", "")) == still_fails
    assert summary["Before"].startswith("9 instructions") and "llvm.maximum" in out.read_text()
    assert not os.listdir(cache)


def test_only_abandoned_checkpoints_are_removed(small, cache):
    for name in ("abandoned", "recent"):
        (cache / name).mkdir(parents=True)
        (cache / name / "stage").write_text(SMALL)
    os.utime(cache / "abandoned", (0, 0))
    assert reduce("small.ll", "--", need("llc-22")).returncode == 0
    assert os.listdir(cache) == ["recent"]


def test_wrong_code_is_watched_and_explained():
    Path("in.ll").write_text(DIVISION_AGAIN)
    options = ["--oracle", "miscompile", "-v", "--keep-steps", "steps", "--explain", "-o", "out.ll"]
    done = reduce("in.ll", *options, "--", need("opt-19"), "-passes=instcombine")
    assert done.returncode == 0, done.said
    steps = sorted(Path("steps").iterdir())
    assert len(steps) == len(re.findall(r"step \d+: \S+ leaves", done.said))
    assert steps[-1].read_text() == Path("out.ll").read_text()
    assert re.search(r"= udiv .* ; (shows no wrong code|has no well-defined call)", done.said)


@pytest.mark.parametrize("still_fails", [True, False])
def test_wrong_code_goes_on_after_an_interruption(cache, still_fails):
    source = Source(DIVISION_AGAIN.encode())
    settings = Settings(Command((need("opt-19"), "-passes=instcombine")), oracle="miscompile", jobs=1)
    checkpoint, steps = Checkpoint("work"), []
    hooks = Hooks(on_step=steps.append, is_cancelled=lambda: bool(steps), checkpoint=checkpoint)
    interrupted = reduce_any(source, settings, hooks)
    checkpoint.save()
    (saved,) = cache.glob("*/*")
    assert (interrupted.ending, saved.read_bytes()) == ("interrupted", interrupted.data)
    if not still_fails:
        saved.write_text("define void @f() {\n  ret void\n}\n")
    result = reduce_any(source, settings, Hooks(checkpoint=Checkpoint("work")))
    assert any("resumed" in note for note in result.notes) == still_fails
    assert result.ending == "finished" and "udiv" in result.text
