"""Exports of real wrong code, under real lit with a broken and a fixed compiler."""

import json
import os
import re
from pathlib import Path
from urllib.parse import unquote

import pytest

from oracles.tools.command import Command
from reducer.export.alive2 import changed_function, source_and_target
from reducer.export.bundle import bundle_of
from reducer.export.wrong_output import patterns
from reducer.job.settings import Settings
from reducer.languages import LLVM_IR
from reducer.source.front_end import Source
from reducer.source.reduction import reduce_any
from tests.lit import lit
from tests.miscompile.programs import X87
from tests.tools import INPUTS, need, reduce, run, script

# InstCombine of LLVM 16 takes the wrong operand in a lane that is shifted by 0.
FUNNEL = """
define <2 x i16> @shift(<2 x i16> %high) {
  %joined = call <2 x i16> @llvm.fshr.v2i16(<2 x i16> %high, <2 x i16> zeroinitializer, <2 x i16> <i16 0, i16 5>)
  ret <2 x i16> %joined
}
declare <2 x i16> @llvm.fshr.v2i16(<2 x i16>, <2 x i16>, <2 x i16>)
"""
LIT_TOOLS = {"FileCheck": "FileCheck-22", "not": "not-22"}


def export(text, *arguments):
    Path("in.ll").write_text(text)
    done = reduce("export", "in.ll", "-o", "out", "--oracle", "miscompile", *arguments)
    assert done.returncode == 0, done.said
    return done


def assert_fails_until_fixed(tool, broken, fixed):
    assert "FAIL: x :: test.ll" in lit("out", **{tool: broken}, **LIT_TOOLS)
    said = lit("out", **{tool: fixed}, **LIT_TOOLS)
    assert "PASS: x :: test.ll" in said
    assert "UNSUPPORTED: x :: program.ll" in said
    assert run("out/repro.sh").returncode == 1
    assert run("out/repro.sh", env=os.environ | {"COMPILER": fixed}).returncode == 0


def test_the_middle_end():
    need("FileCheck-22"), need("opt-22")
    done = export(FUNNEL, "--", need("opt-16"), "-O2")
    assert "FileCheck is not installed" not in done.said
    assert sorted(os.listdir("out")) == ["case.json", "program.ll", "report.md", "repro.sh", "test.ll"]
    assert Path("out/test.ll").read_text().startswith("; RUN: opt -passes=instcombine -S < %s")
    assert_fails_until_fixed("opt", "opt-16", "opt-22")
    facts, report = json.loads(Path("out/case.json").read_text()), Path("out/report.md").read_text()
    assert (facts["format"], facts["failure"]["pass"]) == (1, "instcombine")
    assert list(facts["versions"].values()) == ["no wrong code found", "miscompiles"]
    assert all(facts[name] in report for name in ("witness", "expected", "got"))
    assert re.search(r"(?s)## Before.*fshr.*## After.* shl .*fails with status 1", report)
    pair = unquote(re.search(r"alive2\.llvm\.org.*source:'(.*?)'", report)[1])
    assert re.search(r"(?s)@src.*fshr.*@tgt.* shl ", pair)
    assert run("opt-22", "-disable-output", stdin=pair.encode()).returncode == 0
    assert run(need("lli-22"), "out/program.ll").returncode == 0


@pytest.mark.parametrize(("tool", "flags"), [("llc", "-O2"), ("clang", "-O2 -Xclang -disable-llvm-passes")])
def test_the_back_end(tool, flags):
    need("FileCheck-22"), need("cc")
    export(X87, "--as-is", "--", need(f"{tool}-19"), *flags.split())
    assert "%product" in Path("out/test.ll").read_text()
    report = Path("out/report.md").read_text()
    assert re.search(r"true\)\nexpected: returns i32 6\n|false\)\nexpected: returns i32 48\n", report)
    assert "fails with status 1" in report
    assert "alive2" not in report
    Path("out/lit.local.cfg").write_text("config.available_features.add('x86-registered-target')")
    assert_fails_until_fixed(tool, f"{tool}-19", need(f"{tool}-22"))


def test_the_embedded_compiler():
    need("FileCheck-22")
    export((INPUTS / "wrong-loop.ll").read_text(), "--as-is", "--passes", "indvars")
    assert run("out/repro.sh").returncode == 1
    assert "FAIL: x :: test.ll" in lit("out", opt="opt-22", **LIT_TOOLS)
    # No fixed compiler is at hand, so one that runs no pass stands in.
    assert "PASS: x :: test.ll" in lit("out", opt=script(Path("fixed").absolute(), "cat"), **LIT_TOOLS)


def test_exporting_again_replaces_only_our_own_files():
    Path("in.ll").write_text(FUNNEL)
    words = ["in.ll", "-o", "r.ll", "--export", "out", "--oracle", "miscompile", "--", need("opt-16"), "-O2"]
    assert "FileCheck is not installed" in reduce(*words).said
    assert reduce(*words).returncode == 0
    Path("out/program.ll").write_text("mine")
    assert "would overwrite out/program.ll" in reduce(*words).said
    assert Path("out/program.ll").read_text() == "mine"


def test_an_exported_test_can_be_exported():
    export(FUNNEL, "--as-is", "--", need("opt-16"), "-passes=instcombine")
    first = Path("out/test.ll").read_text()
    Path("out").rename("first")
    export(first, "--as-is", "--", "opt-16", "-passes=instcombine")
    assert Path("out/test.ll").read_text() == first


def test_untrusted_code_is_not_run():
    settings = Settings(Command((need("opt-16"), "-passes=instcombine")), oracle="miscompile", untrusted=True)
    bundle = bundle_of(reduce_any(Source(FUNNEL.encode(), None), settings), settings)
    assert b"It has not been run" in bundle["report.md"]


def test_patterns_match_only_the_wrong_code():
    wrong = '@s = constant [4 x i8] c"[[{{"\n\ndefine i32 @f() #1 {\n  ret i32 1\n}\n\nattributes #1 = { noreturn }\n'
    Path("checks").write_text(patterns(wrong, "CHECK", is_ir=True))
    outputs = [wrong, wrong.replace("i32 1", "i32 10"), wrong.replace("noreturn", "nounwind")]
    statuses = [run(need("FileCheck-22"), "checks", "--match-full-lines", stdin=o.encode()).returncode for o in outputs]
    assert statuses == [0, 1, 1]


def test_source_and_target_keep_their_own_attributes_and_metadata():
    text = """@src = global i8 0
define i8 @f() #0 {
  %v = load i8, ptr @src, !range !0
  ret i8 %v
}
attributes #0 = { nounwind }
!0 = !{i8 0, i8 9}
"""
    before = LLVM_IR.parse(text.encode())
    after = LLVM_IR.parse(text.replace("nounwind", "cold").replace("i8 9", "i8 5").encode())
    pair = source_and_target(before, after, changed_function(before, after, "@f"))
    printed = run(need("opt-22"), "-S", stdin=pair.encode()).stdout.decode()
    assert re.search(r"(?s)nounwind\ndefine i8 @src.*!0.*cold\ndefine i8 @tgt.*!1.*i8 9.*i8 5", printed)
