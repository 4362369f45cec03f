"""--slower-than. The limits are far from what any compile here takes, so that load cannot change a verdict."""

from pathlib import Path

import pytest

from oracles.checks.demand import Baseline
from oracles.checks.hang import HangCheck
from oracles.checks.lock_on import FirstRun
from oracles.checks.retries import Retrying
from oracles.checks.slow import read_pass_seconds
from oracles.errors import NotFailingError, ReduceError
from oracles.execution.outcome import Outcome
from oracles.failures.failure import Failure
from oracles.tools.command import Command
from reducer import api
from reducer.job.explanation import advice_if_hang_ends, explain
from reducer.job.rollback import Rollback
from reducer.job.settings import Settings
from tests.cases import HEALTHY, SMALL
from tests.tools import need, reduce, run, summary_of

# Unrolling takes nearly all the time, and far more than the limit. Without the loop, opt takes far less.
LOOP = """\
define void @slow(ptr %p) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  store volatile i32 %i, ptr %p
  %next = add i32 %i, 1
  %done = icmp eq i32 %next, 9000
  br i1 %done, label %exit, label %loop
exit:
  ret void
}
"""
QUICK = "define i32 @quick(i32 %x) {\n  %y = add i32 %x, 1\n  ret i32 %y\n}\n"
UNROLL = ("-passes=loop-unroll", "-unroll-threshold=1000000", "-disable-output")
LIMIT = "0.06"


def test_the_slow_function_is_kept_and_its_pass_is_named():
    Path("slow.ll").write_text(QUICK + LOOP)
    options = ("-o", "out.ll", "-j1", "--delta-passes=function-bodies", "--slower-than", LIMIT)
    done = reduce("slow.ll", *options, "--", need("opt-22"), *UNROLL)
    assert done.returncode == 0, done.said
    assert summary_of(done)["Failure"] == "slow compile, in pass 'LoopUnrollPass'"
    reduced = Path("out.ll").read_text()
    assert (reduced.count("define"), "phi" in reduced) == (1, True)


def test_a_hang_that_ends_is_pointed_here():
    # The run is made by hand: whether a real one ends between the timeout and three times that depends on the load.
    settings = Settings(timeout=0.4)
    ended = FirstRun(Command((need("llc-22"),)), LOOP.encode(), Outcome(0, seconds=0.8), None)
    with settings.workspace() as workspace:
        assert "use --slower-than 0.4" in str(explain(workspace, settings.demand(), [ended], "slow.ll"))


def test_a_quick_compile_is_not_slow():
    with pytest.raises(NotFailingError, match=r"does not compile slowly \(in 30 s"):
        api.reduce(HEALTHY, compiler=[need("llc-22")], slower_than=30)


def test_a_crash_is_not_slow():
    with pytest.raises(NotFailingError, match="leave out --slower-than"):
        api.reduce(SMALL, slower_than=30)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--slower-than=0"], "must be a number above 0"),
        (["--slower-than=2", "--timeout=1"], "--timeout must be above --slower-than"),
        (["--slower-than=2", "--oracle=hang"], "takes no --oracle"),
    ],
)
def test_options_that_contradict_are_refused(small, options, message):
    done = reduce("small.ll", *options)
    assert done.returncode and message in done.said


@pytest.mark.parametrize("program", ["llc-14", "llc-22"])
def test_only_passes_are_read_from_the_report(program):
    report = run(need(program), "-mtriple=x86_64", "-time-passes", stdin=QUICK.encode()).stderr.decode()
    names = read_pass_seconds(report).keys()
    assert {"X86 DAG->DAG Instruction Selection", "Greedy Register Allocator"} <= names
    assert not {"Total", "Parse IR", "Type Legalization"} & names
    assert not any("#" in name for name in names)


def test_a_batch_groups_slow_cases_by_their_pass():
    Path("in").mkdir()
    Path("in/slow.ll").write_text(LOOP)
    options = ("-j1", "--skip-delta-passes=all", "--slower-than", LIMIT)
    done = reduce("batch", "in", "-o", "out", *options, "--", need("opt-22"), *UNROLL)
    assert done.returncode == 0 and "LoopUnrollPass" in done.said, done.said


def taken_for_a_hang(workspace, settings):
    """The first run is made by hand, since a real one outlasts a timeout or not by the machine's speed."""
    baseline = Baseline(Command((need("llc-22"),)), QUICK.encode(), Outcome(-9, exhausted="time"), Failure("hang"))
    return HangCheck(workspace, settings.demand(), baseline)


def test_a_hang_that_nothing_was_removed_from_is_given_time_to_end():
    settings = Settings(timeout=2)
    with settings.workspace() as workspace:
        check = taken_for_a_hang(workspace, settings)
        (note,) = workspace.loop.run(advice_if_hang_ends(workspace, settings.demand(), check, QUICK.encode()))
    assert "use --slower-than" in note


def test_a_hang_that_does_not_come_back_is_pointed_here():
    settings = Settings()
    with settings.workspace() as workspace:
        rollback = Rollback(Retrying(taken_for_a_hang(workspace, settings), workspace, QUICK.encode()), QUICK.encode())
        with pytest.raises(ReduceError, match="use --slower-than"):
            workspace.loop.run(rollback.fall_back(QUICK.encode()))
