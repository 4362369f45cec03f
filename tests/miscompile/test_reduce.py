"""Real wrong code, from the command to a small case, its witness and its pass."""

import json
from itertools import islice
from pathlib import Path

import pytest

from oracles.errors import NotFailingError
from oracles.tools.command import Command
from reducer.api import Embedded
from reducer.api import reduce as reduce_in_python
from reducer.job.settings import Settings
from reducer.languages import LLVM_IR
from reducer.miscompile.diagnosis import find_miscompile
from reducer.miscompile.made_up_calls import made_up_calls
from tests.miscompile.programs import X87
from tests.tools import INPUTS, need, reduce, run, script, summary_of

# InstCombine of LLVM 19 drops the select, and keeps a range that held only under it.
ROUND_UP = """
@table = internal global [4 x i32] [i32 9, i32 70, i32 1, i32 5]
@format = private constant [4 x i8] c"%u\\0A\\00"

define internal i32 @round_up(i32 %n) noinline {
  %less = add i32 %n, -1
  %zeros = call range(i32 0, 32) i32 @llvm.ctlz.i32(i32 %less, i1 false)
  %width = sub i32 32, %zeros
  %power = shl i32 1, %width
  %is_large = icmp ugt i32 %n, 1
  %rounded = select i1 %is_large, i32 %power, i32 1
  ret i32 %rounded
}

define i32 @main() {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %more, %loop ]
  %place = getelementptr [4 x i32], ptr @table, i64 0, i64 %i
  %n = load volatile i32, ptr %place
  %rounded = call i32 @round_up(i32 %n)
  %more = add i32 %sum, %rounded
  %next = add i64 %i, 1
  %is_done = icmp eq i64 %next, 4
  br i1 %is_done, label %done, label %loop
done:
  call i32 (ptr, ...) @printf(ptr @format, i32 %more)
  ret i32 0
}

declare i32 @llvm.ctlz.i32(i32, i1)
declare i32 @printf(ptr, ...)
"""


def miscompile(text, *command, name="in.ll"):
    Path(name).write_text(text)
    return reduce(name, "--oracle", "miscompile", "-o", "r.ll", "--json", "r.json", *command)


@pytest.mark.parametrize("text", [ROUND_UP, ROUND_UP.partition("define i32 @main")[0].replace("internal i32", "i32")])
def test_a_program_or_a_function_becomes_a_few_instructions_and_one_pass(text):
    text += "" if "declare" in text else "declare i32 @llvm.ctlz.i32(i32, i1)\n"
    summary = summary_of(miscompile(text, "--", need("opt-19"), "-O2"))
    result = json.loads(Path("r.json").read_text())
    assert (result["failure"]["kind"], result["failure"]["pass"]) == ("miscompile", "instcombine")
    assert result["compiler"] == "opt-19 -passes=instcombine"
    assert result["after"]["instructions"] <= 7
    witness, explanation = Path("r.ll").read_text().splitlines()[:2]
    assert witness.startswith("; witness: @f(i32 ")
    assert explanation.startswith("; expected: ")
    assert run("sh", "-c", summary["Reproduce"]).returncode == 1
    assert run("sh", "-c", summary["Reproduce"].replace("opt-19", need("opt-22"))).returncode == 0


def test_the_result_is_the_same_for_any_number_of_jobs():
    command = [need("opt-19"), "-passes=instcombine"]
    assert len({reduce_in_python(ROUND_UP, compiler=command, oracle="miscompile", jobs=n).text for n in (1, 3)}) == 1


def test_a_fixed_compiler_raises_no_alarm():
    done = miscompile(ROUND_UP, "--", need("opt-22"), "-O2")
    assert done.returncode == 2
    assert "is not miscompiled" in done.said


def test_the_embedded_compiler_shows_the_example():
    summary = summary_of(reduce(INPUTS / "wrong-loop.ll", "--oracle", "miscompile", "--passes", "indvars"))
    assert "in pass 'indvars'" in summary["Failure"]


def test_a_loop_is_seen_to_go_wrong_among_many_functions():
    """Some of its calls do not end, and one of those took all the steps that a function of such a module gets."""
    others = "".join(f"define void @other{number}() {{\n  ret void\n}}\n" for number in range(100))
    text = (INPUTS / "wrong-loop.ll").read_bytes() + others.encode()
    with Settings().workspace() as workspace:
        found = find_miscompile(workspace, Settings(), [(Embedded(passes="indvars"), text)], "the input")
    assert found.entry.name == "@count_records"


def test_each_function_gets_its_likeliest_calls_before_any_gets_the_rest():
    text = "".join(f"define i64 @{name}(i64 %a, i64 %b) {{\n  ret i64 %a\n}}\n" for name in "fgh")
    first_calls = islice(made_up_calls(LLVM_IR.parse(text.encode())), 200)
    assert {witness.call.function for witness, _ in first_calls} == {"@f", "@g", "@h"}


def test_each_function_gets_its_turn_with_a_back_end():
    """The first has more calls than are run, and the second needs a buffer, which the calls of the others lack."""
    need("cc")
    others = (
        "define i64 @plain(i64 %a, i64 %b) {\n  ret i64 %a\n}\n"
        "define i8 @reads(ptr %p) {\n  %v = load i8, ptr %p\n  ret i8 %v\n}\n"
    )
    with Settings().workspace() as workspace:
        tried = [(Command((need("llc-19"), "-O2")), X87.replace("define", others + "define").encode())]
        assert find_miscompile(workspace, Settings(), tried, "the input").entry.name == "@f"


def test_only_the_calls_that_a_back_end_was_given_are_counted():
    need("cc")
    text = "".join(f"define i64 @{name}(i64 %a, i64 %b) {{\n  ret i64 %a\n}}\n" for name in "fg")
    with Settings().workspace() as workspace, pytest.raises(NotFailingError, match="all 80 well-defined calls"):
        find_miscompile(workspace, Settings(), [(Embedded(), text.encode())], "the input")


@pytest.mark.parametrize(
    ("body", "status", "said"),
    [
        ("int zero = 0; return 1 / zero;", 2, "division by zero"),
        ("int a[2] = {0}, i = 2; return a[i];", 2, "load i32"),
        ("int big = 2147483647; if (big + 1 < 0) return 1; return 0;", 2, "undefined behaviour"),
        ('int x; return (unsigned long)&x % 4096 > 100 ? puts("a") : 0;', 2, "free to make"),
        ('__asm__("nop"); return 0;', 1, "inline assembly"),
    ],
)
def test_an_input_that_cannot_be_judged_says_why(body, status, said):
    need("opt-22"), need("llc-22")
    text = f"int puts(const char *);\nint main(void) {{ {body} }}\n"
    done = miscompile(text, "--", need("clang-22"), "-O2", name="a.c")
    assert (done.returncode, said in done.said) == (status, True), done.said


def test_does_not_fail_points_to_this_oracle():
    Path("in.ll").write_text(ROUND_UP)
    assert "--oracle miscompile" in reduce("in.ll", "--", need("opt-19"), "-O2").said


def test_a_wrapper_is_refused_and_so_is_a_reference_where_a_pass_must_be_named():
    wrapper = script(Path("my-opt").absolute(), f'{need("opt-19")} -O2 -S "$1"')
    assert "is none of them" in miscompile(ROUND_UP, "--", wrapper).said
    done = reduce("export", "in.ll", "-o", "out", "--oracle", "miscompile", "--reference", "opt-19", "--", "opt-19")
    assert (done.returncode, "names no guilty pass" in done.said) == (1, True)


def test_an_expression_is_found_in_a_program_that_has_no_one_right_answer():
    """What it prints also depends on a frozen poison, and padding makes it large enough to be cut up."""
    padding = "".join(f"  %pad{number} = add i32 %sum, {number}\n" for number in range(30))
    choice = "  %any = freeze i32 poison\n  %is_odd = trunc i32 %any to i1\n  br i1 %is_odd, label %loop, label %loop\n"
    text = ROUND_UP.replace("  br label %loop\n", choice).replace("[ 0, %entry ],", "[ 0, %entry ], [ 0, %entry ],")
    summary = miscompile(
        text.replace("  %place =", f"{padding}  %place ="), "--", need("opt-19"), "-passes=instcombine"
    )
    assert "this part does not" in summary.said


def test_cxx_is_checked_through_the_back_end():
    need("opt-22"), need("llc-22"), need("cc"), need("g++")
    text = "int *volatile kept;\nint main() { kept = new int(3); int got = *kept; delete kept; return got; }\n"
    assert "ran llc-22" in miscompile(text, "--", need("clang++-22"), "-O2", name="a.cpp").said


def test_a_back_end_that_could_not_be_checked_is_not_called_right():
    """The vectoriser tests whether the arrays overlap, by their addresses."""
    need("opt-22"), need("llc-22"), need("cc")
    text = """__attribute__((noinline)) void add(int *a, int *b, int n) { for (int i = 0; i < n; i++) a[i] += b[i]; }
    int a[100], b[100] = {1}; volatile int n = 100; int main(void) { add(a, b, n); return a[0]; }"""
    done = miscompile(text, "--", need("clang-22"), "-O2", name="a.c")
    assert (done.returncode, "not checked: " in done.said, "is not miscompiled" in done.said) == (2, True, False)
