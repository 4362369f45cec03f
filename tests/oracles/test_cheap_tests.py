"""What makes a test cheap does not change its verdict: workers that outlive crashes, small stacks, quick exits."""

import ctypes
import mmap
import os
import signal

import psutil
import pytest

from oracles.checks.crash import CrashCheck
from oracles.checks.demand import Baseline
from oracles.execution import worker
from oracles.execution.outcome import Limits, Outcome
from oracles.execution.worker import WorkerPool
from oracles.failures.reader import read_failure
from oracles.tools.command import Command
from oracles.tools.embedded.compiler import Embedded
from oracles.tools.embedded.library import load_library
from oracles.tools.embedded.recovery import CrashedError, Recovery, can_recover
from reducer.job.settings import Settings
from tests.cases import HANG, HEALTHY, SMALL, real
from tests.tools import need

pytestmark = pytest.mark.skipif(not can_recover(), reason="needs x86-64 Linux")

LIMITS = Limits(20, 1 << 30)
FRESH = LIMITS._replace(fresh=True)
SMALL_STACK = LIMITS._replace(stack=512 << 10)
# The parser recurses for each level, which takes more than the small stack and less than the usual one.
DEEP = b"@g = external global " + b"{" * 5000 + b"i8" + b"}" * 5000


@pytest.fixture
def workspace():
    with Settings().workspace() as opened:
        yield opened


def outcome_of(workspace, compiler, data, limits=LIMITS):
    return workspace.loop.run(workspace.run(compiler, data, limits))


def shown(outcome):
    failure = read_failure(outcome)
    return outcome.status, failure and (failure.key, failure.function, failure.describe())


def children():
    return {child.pid for child in psutil.Process().children()}


@pytest.mark.parametrize(
    ("compiler", "limits", "crashing"),
    [
        (Embedded(), LIMITS, [SMALL.encode(), real("remapid"), real("segfault"), real("freeze")]),
        (Embedded(), SMALL_STACK, [real("remapid")]),
        (Embedded(passes="vector-combine"), LIMITS, [real("vector-combine")]),
    ],
    ids=["llc", "small stack", "opt"],
)
def test_one_worker_shows_crash_after_crash_as_ordinary_runs_do(workspace, compiler, limits, crashing):
    cases = [*crashing, HEALTHY.encode(), b"nonsense"]
    expected = [shown(outcome_of(workspace, compiler, data, FRESH)) for data in cases]
    assert all(status < 0 for status, _ in expected[: len(crashing)])
    outcome_of(workspace, compiler, HEALTHY.encode(), limits)
    before = children()
    assert [shown(outcome_of(workspace, compiler, data, limits)) for data in cases * 3] == expected * 3
    assert children() == before


def test_a_crash_in_an_optnone_function_leaves_the_level_as_it_was(workspace):
    optnone = SMALL.replace("i32 %n) {", "i32 %n) noinline optnone {")
    assert outcome_of(workspace, Embedded(), optnone.encode()).status == -signal.SIGABRT
    assert read_failure(outcome_of(workspace, Embedded(), real("remapid"))).kind == "overflow"


def test_a_hang_after_a_crash_names_its_pass(workspace):
    outcome_of(workspace, Embedded(), SMALL.encode())
    failure = read_failure(outcome_of(workspace, Embedded(), HANG.encode(), LIMITS._replace(seconds=0.3)))
    assert (failure.kind, failure.pass_name) == ("hang", "SystemZ DAG->DAG Pattern Instruction Selection")


@pytest.mark.parametrize(
    ("function", "argument", "status", "is_outlived"),
    [
        ("LLVMGetFirstFunction", 0, -signal.SIGSEGV, True),
        ("LLVMGetFirstFunction", 1 << 32, -signal.SIGSEGV, False),
        ("LLVMGetFirstFunction", 1 << 60, -signal.SIGSEGV, False),
        ("strlen", 0, -signal.SIGSEGV, False),
        ("LLVMDisposeMessage", None, -signal.SIGABRT, False),
    ],
    ids=["null", "wild", "not canonical", "in the C library", "invalid free"],
)
def test_only_a_crash_that_leaves_the_heap_sound_is_outlived(workspace, function, argument, status, is_outlived):
    """A bad argument stands in for a pass's bug."""
    library = load_library()

    def job(_):
        called = library.function(function, None) if function.startswith("LLVM") else ctypes.CDLL(None)[function]
        zeroes = ctypes.create_string_buffer(4096)
        pointer = ctypes.addressof(zeroes) + 1024 if argument is None else argument
        try:
            Recovery(library, 1 << 20).call(called, ctypes.c_void_p(pointer))
        except CrashedError as crash:
            return crash.status, b"outlived"
        return 0, b""

    outcome, product = workspace.loop.run(WorkerPool(job).produce(b"", FRESH))
    assert (outcome.status, bool(product)) == (status, is_outlived)


def test_a_worker_that_dies_after_an_outlived_crash_gives_no_verdict(workspace):
    """The job stands in for a compiler that a crash has damaged."""
    seen = []

    def job(data):
        if seen:
            os._exit(9)
        seen.append(data)
        return int(data), b""

    pool = workspace.shared(job, lambda: WorkerPool(job))
    assert [workspace.loop.run(pool.run(data, LIMITS)).status for data in (b"-11", b"0", b"0")] == [-11, 0, 9]


def test_a_worker_is_replaced_when_its_crashes_have_leaked_much(workspace, monkeypatch):
    monkeypatch.setattr(worker, "_LEAKED_KIB", 24 << 10)
    leaked = []

    def job(_):
        leaked.append(mmap.mmap(-1, 16 << 20, flags=mmap.MAP_PRIVATE | mmap.MAP_POPULATE))
        return -11, b"%d" % len(leaked)

    pool = workspace.shared(job, lambda: WorkerPool(job))
    assert [workspace.loop.run(pool.produce(b"", LIMITS))[1] for _ in range(3)] == [b"1", b"2", b"1"]


def test_a_snapshot_overflows_a_small_stack_as_it_does_the_usual_one(workspace):
    forked = workspace.loop.run(Command((need("llc-22"),)).snapshot(workspace, b""))
    small, usual = (outcome_of(workspace, forked, real("remapid"), limits) for limits in (SMALL_STACK, FRESH))
    assert shown(small) == shown(usual)
    assert read_failure(outcome_of(workspace, forked, DEEP, SMALL_STACK)).kind == "overflow"
    assert outcome_of(workspace, forked, DEEP).succeeded


def test_a_snapshot_skips_exit_handlers_and_keeps_the_status(workspace):
    """The dynamic loader logs each library whose destructors it calls."""
    command = Command(("LD_DEBUG=libs", need("opt-22"), "-S", "-o", "/dev/stderr"))
    forked = workspace.loop.run(command.snapshot(workspace, b""))
    quick, ordinary = (outcome_of(workspace, forked, HEALTHY.encode(), limits) for limits in (LIMITS, FRESH))
    assert "calling fini" in ordinary.output
    assert "calling fini" not in quick.output
    assert quick.succeeded
    assert "ret i32 %b" in quick.output
    assert outcome_of(workspace, forked, b"junk").status == 1


@pytest.fixture
def stacks(workspace, monkeypatch):
    """The stack that each run has asked for."""
    asked, run = [], workspace.run

    def recording(compiler, data, limits):
        asked.append(limits.stack)
        return run(compiler, data, limits)

    monkeypatch.setattr(workspace, "run", recording)
    return asked


def check_for(workspace, data):
    outcome = workspace.loop.run(workspace.runner(Embedded()).run(data, FRESH))
    check = CrashCheck(workspace, Settings().demand(), Baseline(Embedded(), data, outcome, read_failure(outcome)))
    check.note_best(data, None)
    return check


def test_only_trusted_tests_of_an_overflow_get_a_small_stack(workspace, stacks):
    data = real("remapid")
    check = check_for(workspace, data)
    assert workspace.loop.run(check.test(data)).interesting
    assert workspace.loop.run(check.prove(data)).interesting
    check.distrust()
    check.note_best(data, None)
    assert workspace.loop.run(check.test(data)).interesting
    assert stacks == [SMALL_STACK.stack, 0, 0]


@pytest.mark.parametrize("data", [SMALL.encode(), real("remapid") + b";" * 20_000], ids=["assertion", "large"])
def test_other_cases_get_the_usual_stack(workspace, stacks, data):
    assert workspace.loop.run(check_for(workspace, data).test(data)).interesting
    assert stacks == [0]


def test_another_crash_on_the_small_stack_is_tried_again(workspace, monkeypatch):
    """The stand-in is a recursion whose frames are so large that the small stack holds too few to show it."""
    data, run, asked = real("remapid"), workspace.run, []

    async def with_large_frames(compiler, data, limits):
        asked.append(limits.stack)
        return Outcome(-signal.SIGSEGV) if limits.stack else await run(compiler, data, limits)

    check = check_for(workspace, data)
    monkeypatch.setattr(workspace, "run", with_large_frames)
    assert all(workspace.loop.run(check.test(data)).interesting for _ in range(2))
    assert asked == [SMALL_STACK.stack, 0, 0]
