"""Running a back end's code. Where a test compiles other text than the module's, that stands in for a miscompile."""

import pytest

from oracles.errors import ReduceError
from oracles.execution.outcome import Limits
from oracles.execution.workspace import Workspace
from oracles.tools.command import Command
from oracles.tools.embedded.compiler import Embedded
from reducer.interpreter.behaviour import Call
from reducer.interpreter.run import run
from reducer.ir.parse import parse_module
from reducer.miscompile.native import NativeRunner
from tests.miscompile.programs import CALLS, CHANGES, EVERYTHING, X87, typed
from tests.tools import need

MEMORY = 2 << 30
F = Call("@f")


def differences(compiler, text, calls, compiled=None, triple="", seconds=30):
    module = parse_module(text)
    behaviours = [(call, run(module, call)) for call in calls]
    assert all(behaviour.is_defined for _, behaviour in behaviours), behaviours
    with Workspace(1, MEMORY, ".ll") as workspace:
        runner = NativeRunner(workspace, compiler, triple)
        data = (compiled or text).encode()
        return workspace.loop.run(runner.differences(module, data, behaviours, Limits(seconds, MEMORY)))


def llc(version, *flags):
    return Command((need(f"llc-{version}"), *flags))


@pytest.fixture
def host():
    need("cc")
    return Embedded()


@pytest.mark.parametrize("command", ["llc-16", "llc-22 -O0", "clang-19 -O2 -w"])
def test_right_code_raises_no_alarm(host, command):
    program, *flags = command.split()
    assert differences(Command((need(program), *flags)), EVERYTHING, CALLS) == [None] * len(CALLS)


def test_typed_pointers(host):
    calls = [Call(call.function, tuple(map(typed, call.arguments))) for call in CALLS]
    assert differences(llc(14), typed(EVERYTHING), calls) == [None] * len(CALLS)


@pytest.mark.parametrize(("old", "new", "function"), CHANGES)
def test_each_change_of_behaviour_is_seen(host, old, new, function):
    found = differences(host, EVERYTHING, CALLS, EVERYTHING.replace(old, new))
    assert [call.function for call, wrong in zip(CALLS, found, strict=True) if wrong] == [function]


@pytest.mark.parametrize("architecture", ["aarch64", "aarch64_be", "riscv64", "riscv32", "armv7a"])
def test_under_qemu(architecture):
    need("ld.lld-22")
    need(f"qemu-{architecture.removesuffix('v7a')}")
    triple = f"{architecture}-linux-gnu"
    text = EVERYTHING
    if architecture == "aarch64_be":
        text = f'target datalayout = "E"\n{text}'
    old, new, function = CHANGES[0]
    compiler = Embedded(triple) if architecture == "aarch64" else llc(22, f"-mtriple={triple}")
    found = differences(compiler, text, CALLS, text.replace(old, new), triple)
    assert [call.function for call, wrong in zip(CALLS, found, strict=True) if wrong] == [function]


@pytest.mark.parametrize(
    ("body", "kind"),
    [("store volatile i8 0, ptr null\nret void", "undefined"), ("br label %a\na:\nbr label %a", "endless")],
)
def test_crash_and_endless_loop(host, body, kind):
    [found] = differences(host, "define void @f() {\nret void\n}", [F], f"define void @f() {{\n{body}\n}}", seconds=1)
    assert found.kind == kind


def test_compiler_that_fails(host):
    assert differences(host, "define void @f() {\nret void\n}", [F], "nonsense") is None


def test_local_function_is_not_judged(host):
    text = "define internal i8 @f() {\nret i8 1\n}"
    assert differences(host, text, [F], text.replace("1", "2")) == [None]


def test_main_of_the_module(host):
    text = "define i32 @main() {\nret i32 300\n}"
    [found] = differences(host, text, [Call("@main")], text.replace("300", "44"))
    assert (found.expected.split()[-1], found.got.split()[-1]) == ("300", "44")


def test_target_that_cannot_be_run(monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(ReduceError, match="install qemu-user"):
        differences(Embedded(), "", [], triple="riscv64-linux-gnu")
    with pytest.raises(ReduceError, match="architectures that can be run"):
        differences(Embedded(), "", [], triple="amdgcn-amd-amdhsa")


def test_x87_constant_that_llc_19_gets_wrong(host):
    calls = [Call("@f", ("i1 false",))]
    [found] = differences(llc(19), X87, calls)
    assert (found.kind, found.expected.split()[-1], found.got.split()[-1]) == ("value", "48", "12")
    assert differences(llc(22), X87, calls) == [None]


def test_sign_bits_that_llc_22_gets_wrong(host):
    text = """
define <8 x i16> @f(i8 %x) {
  %wide = sext i8 %x to i64
  %lane = insertelement <8 x i64> poison, i64 %wide, i64 0
  %all = shufflevector <8 x i64> %lane, <8 x i64> poison, <8 x i32> zeroinitializer
  %product = mul <8 x i64> %all, <i64 3, i64 4, i64 5, i64 6, i64 7, i64 8, i64 9, i64 10>
  %high = lshr <8 x i64> %product, splat (i64 29)
  %result = trunc <8 x i64> %high to <8 x i16>
  ret <8 x i16> %result
}
"""
    right, wrong = differences(llc(22), text, [Call("@f", ("i8 1",)), Call("@f", ("i8 -1",))])
    assert right is None
    assert wrong.kind == "value"


@pytest.mark.parametrize("architecture", ["aarch64", "aarch64_be", "riscv64", "riscv32", "armv7a", "x86_64"])
def test_printf(host, architecture):
    if architecture != "x86_64":
        need("ld.lld-22")
        need(f"qemu-{architecture.removesuffix('v7a')}")
    text = f"""
@format = constant [41 x i8] c"%d %llx %s %.1f %*c %% %d %d %d %d %s%u\\0A\\00"
@word = constant [3 x i8] c"hi\\00"
declare i32 @printf(ptr, ...)
declare i32 @puts(ptr)
define void @f() {{
  call i32 @puts(ptr @word)
  call i32 (ptr, ...) @printf(ptr @format, i32 -1, i64 {1 << 40}, ptr @word, double 2.5, i32 3, i32 65,
                              i32 1, i32 2, i32 3, i32 4, ptr @word, i32 77)
  ret void
}}
"""
    triple = f"{architecture}-linux-gnu"
    [found] = differences(llc(22, f"-mtriple={triple}"), text, [F], text.replace("i32 77", "i32 78"), triple)
    assert found.got == 'prints "-1 10000000000 hi 2.5   A % 1 2 3 4 hi78"'
    assert found.expected == found.got.replace("78", "77")


@pytest.mark.parametrize("command", ["", "llc-16", "clang-19 -w"])
def test_layout_is_the_back_ends(host, command):
    """In LLVM's default layout the field is at 4."""
    text = """
@g = global { i32, i64 } zeroinitializer
define ptr @f() {
  %field = getelementptr { i32, i64 }, ptr @g, i32 0, i32 1
  ret ptr %field
}
"""
    words = command.split()
    compiler = Command((need(words[0]), *words[1:])) if words else host
    assert differences(compiler, text, [F]) == [None]
