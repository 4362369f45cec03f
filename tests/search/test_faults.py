"""Failures that come and go, false verdicts, and slowness. Wrappers stand in for the compilers that do that."""

import random
import sys

import pytest

from reducer.api import NotFailingError, ReduceError, Script, reduce
from tests.cases import HEALTHY, SMALL, SMALL_REDUCED, real
from tests.tools import need, script

BUSY = f"{sys.executable} -c 'import time\nwhile time.process_time() < {{}}: pass'"


def test_a_real_crash_on_three_runs_in_ten(tmp_path):
    flaky = script(
        tmp_path / "flaky", f'[ $(od -An -N1 -tu1 /dev/urandom) -lt 77 ] || exit 0\nexec {need("llc-22")} "$@"'
    )
    result = reduce(real("cannot-select"), compiler=[str(flaky)])
    assert len(result.data) <= 1.5 * len(SMALL_REDUCED)
    assert 0 < result.failure_rate < 0.8


@pytest.mark.parametrize("seed", range(6))
def test_intermittence_is_noticed_whenever_it_first_shows(seed):
    chance = random.Random(seed)
    lucky_start = iter([True] * seed)
    result = reduce(
        SMALL, oracle=lambda text: "llvm.maximum.f128(fp128 " in text and next(lucky_start, chance.random() < 0.3)
    )
    assert result.after.instructions == 2
    assert result.failure_rate < 1


@pytest.mark.parametrize("lie_at", [1, 2, 5, 12])
def test_a_single_false_interesting_is_undone(lie_at):
    refusals = []

    def mostly_honest(text):
        if "call fp128 @llvm.maximum" in text:
            return True
        refusals.append(text)
        return len(refusals) == lie_at

    assert (
        reduce(SMALL, oracle=mostly_honest).text
        == reduce(SMALL, oracle=lambda text: "call fp128 @llvm.maximum" in text).text
    )


def test_a_script_with_one_fixed_temporary_file_gets_a_true_result(tmp_path):
    script(tmp_path / "test.sh", 'cp "$1" shared.ll; sleep 0.02; grep -q "icmp sgt" shared.ll')
    result = reduce(SMALL, compiler=Script("test.sh"), jobs=4)
    assert "icmp sgt" in result.text


def test_a_slow_compile_is_not_a_hang(tmp_path):
    slow = script(tmp_path / "slow", BUSY.format(0.4))
    with pytest.raises(NotFailingError, match="it compiled"):
        reduce(HEALTHY, oracle="hang", compiler=[str(slow)], timeout=3, jobs=2)


def test_a_slow_crash_is_not_a_hang(tmp_path):
    slow = script(tmp_path / "slow", f'{BUSY.format(0.5)}\nexec {need("llc-22")} "$@"')
    result = reduce(SMALL, compiler=[str(slow)], jobs=2, passes=["local-names"])
    assert result.failure.kind == "fatal"


def test_a_hang_does_not_end_as_a_case_that_is_merely_slow(tmp_path):
    text = f'grep -q icmp "$1" && while :; do :; done\ngrep -q maximum "$1" && {BUSY.format(0.2)}\nexit 0'
    result = reduce(
        SMALL,
        oracle="hang",
        compiler=[str(script(tmp_path / "cc", text))],
        timeout=0.6,
        passes=["cut-instructions", "straighten"],
    )
    assert "icmp" in result.text
    assert result.after.instructions < result.before.instructions


def test_a_compiler_that_is_rebuilt_ends_the_run_with_a_failing_case(tmp_path):
    compiler = tmp_path / "cc"
    fix = f"echo >> {tmp_path}/runs; [ $(wc -l < {tmp_path}/runs) -lt 6 ] || {{ printf '#!/bin/sh\\n' > $0.new; chmod +x $0.new; mv $0.new $0; }}"
    script(compiler, f'{fix}\nexec {need("llc-22")} "$@"')
    with pytest.raises(ReduceError, match="changed on disk"):
        reduce(SMALL, compiler=[str(compiler)], output="out.ll", jobs=1)
    assert "llvm.maximum" in (tmp_path / "out.ll").read_text()


def test_a_time_limit_stops_with_the_best_so_far(tmp_path):
    script(tmp_path / "test.sh", 'sleep 0.2; grep -q icmp "$1"')
    result = reduce(real("cannot-select"), compiler=Script("test.sh"), time_limit=3, jobs=1)
    assert result.ending == "time limit"
    assert "icmp" in result.text


def crashing_stand_in(tmp_path, frame):
    """No real compiler crashes in another place on demand. This one crashes in `frame`, which the shell expands."""
    dump = f"Stack dump:\\n0.\\tRunning pass 'Sink' on function '@f'\\n #0 0x00007f0000001000 {frame}() (/lib/libLLVM.so+0x1000)\\n"
    return [str(script(tmp_path / "cc", f'grep -q "icmp\\|fcmp" "$1" || exit 0\nprintf "{dump}" >&2\nkill -SEGV $$'))]


def test_a_crash_that_lands_somewhere_else_in_each_run_is_followed_within_its_pass(tmp_path):
    result = reduce(SMALL, compiler=crashing_stand_in(tmp_path, "llvm::place$$"))
    assert (result.failure.pass_name, result.after.instructions, result.failure_rate) == ("Sink", 2, 1)


def test_a_crash_whose_place_depends_only_on_the_case_keeps_its_place(tmp_path):
    result = reduce(SMALL, compiler=crashing_stand_in(tmp_path, "llvm::place$(grep -c -m1 'call ' $1)"))
    assert ("icmp" in result.text, "call " in result.text) == (True, True)


def test_an_input_that_hangs_in_one_run_and_crashes_in_the_next_is_reduced_as_the_crash(tmp_path):
    """opt-22's unify-loop-exits does that to an invoke in about one run of five, which is too seldom for a test."""
    ran = tmp_path / "ran"
    wrapper = script(
        tmp_path / "corrupting", f'mkdir {ran} 2>/dev/null && while :; do :; done\nexec {need("llc-22")} "$@"'
    )
    result = reduce(real("segfault"), compiler=[str(wrapper)], jobs=2)
    assert (result.failure.kind, result.after.instructions) == ("signal", 2)
