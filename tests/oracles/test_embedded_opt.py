"""The embedded opt does what opt-22 does."""

import os
import re
import subprocess
import sys

import pytest

from oracles.errors import ReduceError
from oracles.execution.outcome import Limits
from oracles.execution.usage import children
from oracles.failures.reader import read_failure
from oracles.tools.embedded import runner
from oracles.tools.embedded.compiler import Embedded
from reducer.job.settings import Settings
from tests.generated import assemble, sample
from tests.tools import INPUTS, need, reduce, run

LIMITS = Limits(60, 4 << 30)
OPT = Embedded(passes="verify")
C = "clang-22 -O1 -Xclang -disable-llvm-passes --target={} features.c"
FAILING = INPUTS / "vector-combine.ll"
LOOP = b"""
define void @f(ptr noalias %p, i64 %n) {
entry:
  %slot = alloca i64
  store i64 %n, ptr %slot
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %q = getelementptr i32, ptr %p, i64 %i
  %v = load i32, ptr %q
  %w = mul i32 %v, 8
  store i32 %w, ptr %q
  %next = add i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}
"""


@pytest.fixture
def workspace():
    with Settings().workspace() as workspace:
        yield workspace


@pytest.fixture
def outcome_of(workspace):
    def outcome_of(compiler, module, keep_stdout=True):
        return workspace.loop.run(workspace.run(compiler, module, LIMITS._replace(keep_stdout=keep_stdout)))

    return outcome_of


def named_alike(text):
    return re.sub(r"(?m)^; ModuleID.*\n", "", text).replace("<string>", "<stdin>")


def assert_same_ir(outcome_of, flags, module):
    real = run(need("opt-22"), *flags, "-S", stdin=module)
    assert real.returncode == 0 and b"define" in real.stdout, real.stderr
    ours = outcome_of(OPT.with_flags([*flags, "-S"]), module)
    assert (ours.status, ours.output) == (0, "")
    assert named_alike(ours.stdout.decode()).splitlines() == named_alike(real.stdout.decode()).splitlines()


@pytest.mark.parametrize(
    ("recipe", "passes"),
    [
        *((C.format(triple), "default<O2>") for triple in ("x86_64-linux-gnu", "aarch64-linux-gnu", "riscv64")),
        (C.format("x86_64-linux-gnu"), "lto<O3>"),
        (
            C.format("x86_64-linux-gnu"),
            "cgscc(inline),function(sroa<modify-cfg>,loop-mssa(licm),gvn<no-pre>),globaldce",
        ),
        ("clang-22 -O2 --target=x86_64-linux-gnu features.cpp", "default<Oz>"),
        ("clang-22 -O3 -g --target=x86_64-linux-gnu features.c", "default<O3>"),
        ("clang-22 -O1 --target=x86_64-pc-windows-msvc features.cpp", "default<O3>"),
        ("llvm-stress-22 -size=150 -seed=2", "default<O1>"),
    ],
)
def test_same_ir_from_real_modules(outcome_of, recipe, passes):
    assert_same_ir(outcome_of, [f"-passes={passes}"], sample(recipe)[0])


@pytest.mark.parametrize(
    "flags",
    [
        "-passes=default<O3>",
        "-O2 -mtriple=x86_64 -mcpu=skylake",
        "-passes=default<O3> -mtriple=aarch64 -mattr=+sve",
        "-passes=default<O3> -mtriple=riscv64 -mattr=+v",
        "-passes=default<O2> -mtriple=nvptx64",
        "-passes=default<O2> -mtriple=unknown",
        "-passes=instcombine -mcpu=skylake -mattr=+avx",
        "-passes=loop-vectorize -force-vector-width=4 -force-vector-interleave 2",
        "-passes=require<profile-summary>,function(x86-partial-reduction,codegenprepare) -mtriple=x86_64",
    ],
)
def test_same_ir_with_flags(outcome_of, flags):
    assert_same_ir(outcome_of, flags.split(), LOOP)


@pytest.mark.parametrize("as_bitcode", [False, True])
@pytest.mark.parametrize("layout", [b"", b'target datalayout = "e-i64:16"\n'])
def test_the_module_keeps_its_layout_or_gets_that_of_the_target(outcome_of, layout, as_bitcode):
    module = layout + b'target triple = "msp430"\n' + LOOP
    assert_same_ir(outcome_of, ["-passes=instcombine"], assemble(module, 22).stdout if as_bitcode else module)


def test_the_triple_of_the_module_brings_the_passes_of_its_target(outcome_of):
    flags = ["-passes=nvvm-intr-range"]
    assert_same_ir(outcome_of, flags, b'target triple = "nvptx64"\n' + LOOP)
    without_target = outcome_of(OPT.with_flags(flags), LOOP)
    assert without_target.status == 1 and "unknown pass name 'nvvm-intr-range'" in without_target.output


@pytest.mark.parametrize(
    "flags",
    [
        "-debug-pass-manager=quiet -verify-each",  # the names of analyses depend on what compiled LLVM
        "-opt-bisect-limit=2",
        "-print-before=instcombine -print-module-scope",
    ],
)
def test_same_log_in_every_run(outcome_of, flags):
    flags = ["-passes=sroa,instcombine,loop(indvars)", "-disable-output", *flags.split()]
    log = run(need("opt-22"), *flags, stdin=LOOP).stderr.decode()
    assert "instcombine" in log.lower()
    for keep_stdout in (False, False, True):
        ours = outcome_of(OPT.with_flags(flags), LOOP, keep_stdout)
        assert (named_alike(ours.output), ours.stdout) == (named_alike(log), b"")


@pytest.mark.parametrize(
    "compiler",
    [OPT.with_flags(["-passes=indvars", "-S"]), Embedded("x86_64"), Embedded("x86_64", extra_flags=("-filetype=obj",))],
)
def test_runs_whose_stdout_is_kept_share_a_worker(outcome_of, compiler):
    earlier = set(children(os.getpid()))
    first = outcome_of(compiler, LOOP).stdout
    assert first and set(children(os.getpid())) == earlier
    assert outcome_of(compiler, LOOP).stdout == first
    (worker,) = set(children(os.getpid())) - earlier
    assert outcome_of(compiler, b"no IR").stdout == b""
    assert outcome_of(compiler, LOOP).stdout == first
    assert set(children(os.getpid())) - earlier == {worker}


def test_same_expansion_of_a_default_pipeline(outcome_of):
    flags = ["-passes=default<O3>", "-mtriple=amdgcn", "-print-pipeline-passes", "-disable-output"]
    assert outcome_of(OPT.with_flags(flags), b"").stdout == run(need("opt-22"), *flags, stdin=b"").stdout


def test_the_output_is_bitcode_and_goes_to_no_file(outcome_of, tmp_path):
    compiler = OPT.with_flags(["-passes=instcombine", "-o", str(tmp_path / "out.bc")])
    assert b"shl i32" in run(need("llvm-dis-22"), stdin=outcome_of(compiler, LOOP).stdout).stdout
    assert outcome_of(compiler, LOOP, keep_stdout=False).stdout == b"" and not (tmp_path / "out.bc").exists()


@pytest.mark.parametrize("file_type", ["asm", "obj", "null"])
def test_the_embedded_llc_gives_its_code(outcome_of, file_type):
    flags = ["-mtriple=aarch64", f"-filetype={file_type}", "-disable-lsr"]
    module = b'source_filename = "a.c"\n' + LOOP
    assert outcome_of(Embedded().with_flags(flags), module).stdout == run(need("llc-22"), *flags, stdin=module).stdout


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("-passes=nonsense", "unknown pass name 'nonsense'"),
        ("-passes=function(gvn", "invalid pipeline"),
        ("-passes=gvn<nonsense>", "invalid GVN pass parameter 'nonsense'"),
        ("-passes=nvvm-intr-range -mtriple=x86_64", "unknown pass name"),
        ("-passes=gvn -mtriple=nonsense", "no target for the triple 'nonsense'"),
        ("-passes=gvn -nonsense", "Unknown command line argument '-nonsense'"),
        ("-passes=gvn -force-vector-width=wide", "'wide' value invalid"),
        ("-passes=gvn -O2", "-O and --global-isel"),
        ("-passes=gvn -global-isel", "-O and --global-isel"),
        ("-nonsense", "Unknown command line argument '-nonsense'"),
        ("-filetype=exe", "-filetype must be"),
    ],
)
def test_bad_flags_are_refused_before_any_run(workspace, flags, message):
    with pytest.raises(ReduceError, match=re.escape(message)):
        workspace.runner(Embedded().with_flags(flags.split()))


def test_a_pipeline_needs_local_symbols(workspace, monkeypatch):
    """A stand-in for a wheel that is stripped or not ELF."""
    monkeypatch.setattr(runner, "load_library", lambda: None)
    with pytest.raises(ReduceError, match="local symbols"):
        workspace.runner(OPT)


def test_flags_round_trip():
    compiler = Embedded("x86_64", "znver4", "+avx", passes="loop(licm)", extra_flags=("-S", "-print-before", "licm"))
    assert Embedded().with_flags(compiler.flags) == compiler
    assert compiler.options()[-1] == ("-print-before", "licm")
    assert compiler.with_flags([]).adapter.name == "opt"


def test_a_default_pipeline_yields_to_that_of_the_user():
    assert Embedded("arm", opt=0).with_default_pipeline("gvn") == Embedded("arm", passes="gvn")
    assert Embedded(passes="sroa").with_default_pipeline("gvn") == Embedded(passes="sroa")


def test_describing_it_does_not_load_llvmlite():
    code = "import sys, oracles.tools.embedded.compiler as c; c.Embedded(passes='gvn').describe(); print(*sys.modules)"
    assert "llvmlite" not in subprocess.check_output([sys.executable, "-c", code], text=True)


def test_a_crash_names_its_pass_and_frames(outcome_of):
    outcome = outcome_of(Embedded(passes="vector-combine"), FAILING.read_bytes(), keep_stdout=False)
    failure = read_failure(outcome)
    assert (failure.kind, failure.pass_name, failure.function) == ("assertion", "vector-combine", "autogen_SD60")
    assert "VectorCombine::foldExtractExtract" in outcome.output


def test_the_lines_that_it_gives_show_the_failure():
    compiler = Embedded(passes="vector-combine", extra_flags=("-S", "-force-vector-width", "4"))
    by_hand = run(*next(compiler.command_lines(str(FAILING))).words)
    as_run_line = run(*compiler.lit_stand_in([]), *compiler.flags, stdin=FAILING.read_bytes())
    for done in (by_hand, as_run_line):
        assert done.returncode == 1 and b"-S -force-vector-width 4: assertion" in done.stdout, done.stderr


def test_from_a_pipeline_to_a_lit_test(tmp_path):
    case = tmp_path / "case.ll"
    done = reduce(FAILING, "-passes=mem2reg,vector-combine,gvn", "--reduce-command", "-o", case)
    assert done.returncode == 0 and f"-passes=vector-combine {case}" in done.said
    assert reduce("export", case, "--passes", "vector-combine", "-o", tmp_path / "export").returncode == 0
    assert re.match(r"; RUN: opt .*-passes=vector-combine -S < %s", (tmp_path / "export/test.ll").read_text())


@pytest.mark.parametrize(
    ("flags", "message"),
    [(["--passes=gvn", "-O2"], "-O and"), (["--passes=gvn", "--global-isel"], "-O and"), (["--passes="], "a pipeline")],
)
def test_options_that_do_not_go_with_passes(flags, message):
    done = reduce("run", FAILING, *flags)
    assert done.returncode != 0 and message in done.said
