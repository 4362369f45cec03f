"""The search spends no run on what it can tell beforehand, and loses nothing by that."""

import re

import pytest

from oracles.checks.check import Verdict
from oracles.checks.lock_on import lock_on
from oracles.checks.snapshot_trial import SnapshotOnTrial
from oracles.execution.loop import Loop, pause
from oracles.execution.workspace import Workspace
from oracles.tools.command import Command
from reducer.api import reduce
from reducer.job.settings import Settings
from reducer.search import tuning
from tests.cases import BREAKS_MUSTTAIL, real
from tests.tools import need, run

DECORATED = """source_filename = "a.c"
define internal i32 @f(i32 noundef %a, i32 %b, i32 %unused) nounwind {
  %r = sdiv exact i32 %a, %b
  ret i32 %r
}
"""
DECORATIONS = ("source_filename", "internal", "noundef", "nounwind", "exact")
TWO_RETURNS = """define void @f(i1 %c, i8 %a, ptr %p) {
  br i1 %c, label %yes, label %no
yes:
  %q = udiv i8 %a, %a
  store i8 %q, ptr %p
  ret void
no:
  ret void
}
"""


def candidates_for(source, is_interesting, **options):
    """The result, and all that the test was given."""
    seen = []
    result = reduce(source, oracle=lambda text: seen.append(text) or is_interesting(text), **options)
    return result.text, seen


def test_the_likely_passes_share_one_test():
    text, seen = candidates_for(DECORATED, lambda text: "sdiv" in text)
    assert not any(word in text for word in DECORATIONS)
    assert {sum(word in each for word in DECORATIONS[:4]) for each in seen if "define" in each} == {0, 4}


@pytest.mark.parametrize("needed", DECORATIONS)
def test_if_that_fails_each_still_does_its_work(needed):
    text, _ = candidates_for(DECORATED, lambda text: "sdiv" in text and needed in text)
    assert [word for word in DECORATIONS if word in text] == [needed]


def test_long_shots_give_up_on_an_opcode_that_is_needed(monkeypatch):
    def is_interesting(text):
        return "udiv" in text and "br i1" in text

    text, seen = candidates_for(TWO_RETURNS, is_interesting, effort="quick")
    monkeypatch.setattr(tuning, "MISSES_OF_NEEDED_OPCODE", 1000)
    text_of_all, all_seen = candidates_for(TWO_RETURNS, is_interesting, effort="quick")
    assert (text, len(seen) < len(all_seen)) == (text_of_all, True)


def test_a_stored_value_is_returned_from_its_own_block():
    def is_interesting(text):
        return (
            "udiv" in text and "br i1" in text and text.count("ret ") == 2 and text.count("%q") + text.count("%v0") > 1
        )

    text, _ = candidates_for(TWO_RETURNS, is_interesting, effort="quick")
    assert "store" not in text


def test_the_verifier_s_complaint_leads_to_the_functions_of_a_module_pass_s_bug():
    others = "".join(f"define i32 @other{n}(i32 %a) {{\n  ret i32 %a\n}}\n" for n in range(200))
    command = [need("opt-19"), "-passes=deadargelim"]
    guided = reduce(others + BREAKS_MUSTTAIL, compiler=command, jobs=1)
    halved = reduce(others + BREAKS_MUSTTAIL, compiler=command, jobs=1, skip_passes=["mentioned"])
    assert (guided.text, guided.passes["mentioned"].accepted) == (halved.text, 1)
    assert guided.tests < halved.tests


def test_a_candidate_that_comes_broken_is_not_taken_for_one_that_the_pass_broke():
    """With the version of its debug info, LLVM's reader makes the very complaint that the verifier would."""
    broken = BREAKS_MUSTTAIL.replace("  ret { i32 } %pair", "  fence seq_cst\n  ret { i32 } %pair")
    broken += '!llvm.module.flags = !{!0}\n!0 = !{i32 2, !"Debug Info Version", i32 3}\n'
    settings = Settings(Command((need("opt-19"), "-passes=deadargelim")))
    with settings.workspace() as workspace:
        wait = workspace.loop.run
        check = wait(lock_on(workspace, settings.demand(), settings.compiler, BREAKS_MUSTTAIL.encode(), 10)).check
        verdict = wait(check.test(broken.encode()))
    assert check.facts.verifies_input
    assert (verdict.interesting, verdict.invalid) == (False, True)
    assert verdict.failure.message == check.facts.failure.message


def test_the_input_is_compiled_once_if_the_first_guess_is_right(monkeypatch):
    source = real("cannot-select") + b"define void @other() {\n  ret void\n}\n"
    compiled, plain = [], Workspace.run
    monkeypatch.setattr(Workspace, "run", lambda self, *given: compiled.append(given[1]) or plain(self, *given))
    reduce(source, compiler=[need("llc-22")], oracle="crash", jobs=1)
    assert compiled.count(source) == 1


@pytest.mark.parametrize("works", [True, False])
def test_a_snapshot_s_rejection_counts_only_if_it_shows_the_failure(works):
    """Stand-ins, since no real compiler behaves otherwise in a snapshot on demand."""
    asked = []

    class Compiler:
        async def snapshot(self, workspace, like):
            return "snapshot"

    async def test(compiler):
        asked.append(compiler)
        await pause((), 0.001)
        return Verdict(compiler != "snapshot")

    async def shows_failure(compiler, data):
        await pause((), 0.001)
        return works

    with Settings().workspace() as workspace:
        ordinary = Compiler()
        trial = SnapshotOnTrial(workspace, ordinary, shows_failure)
        trial.take(b"failing")
        verdicts = workspace.loop.run_all([trial.run(test, is_control=False) for _ in range(3)], at_once=2)
    assert [verdict.interesting for verdict in verdicts] == [not works] * 3
    assert asked[-1] == ("snapshot" if works else ordinary)


def test_gathered_runs_keep_to_their_limit_and_end_with_their_task():
    loop, running, most = Loop(), [], []

    async def run():
        running.append(1)
        most.append(len(running))
        try:
            await pause((), 0.001)
            return len(most)
        finally:
            running.pop()

    assert len(loop.run(loop.gather([run] * 5, at_once=2))) == 5
    loop.start(loop.gather([run] * 5, at_once=2)).cancel()
    assert (max(most), running) == (2, [])


@pytest.mark.parametrize("version", [14, 22])
def test_of_inlined_code_s_debug_info_only_a_skeleton_stays(version):
    source = (
        "static int inner(int a) { { int b = a / 12345; return b; } }\nstatic int outer(int a) { return inner(a); }\n"
    )
    source += "int f(int a) { return outer(a); }\n"
    ir = run(need(f"clang-{version}"), "-O2", "-g", "-S", "-emit-llvm", "-xc", "-o-", "-", stdin=source.encode()).stdout
    verifier = need(f"opt-{version}")

    def keeps_a_variable(text):
        printed = run(verifier, "-S", stdin=text.encode()).stdout.decode()
        return "DILocalVariable" in printed and re.search(r"dbg.value\((metadata )?i32 %v?\w+", printed)

    assert b"inlinedAt" in ir
    result = reduce(ir, oracle=keeps_a_variable)
    assert result.passes["debug-skeleton"].accepted
    assert (result.text.count("DISubprogram("), result.text.count("DILocation(")) == (1, 1)
    assert not re.search("inlinedAt|DILexicalBlock|checksum|line:|DISPFlagOptimized", result.text)
