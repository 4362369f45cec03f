"""Whole reductions on real compilers."""

import pytest

from benchmarks.generate import random_module
from reducer.api import Embedded, NotFailingError, reduce
from tests.cases import CGP_HANG, HANG, SMALL, SMALL_REDUCED, SPLIT, real
from tests.generated import sample
from tests.tools import need


def reduced(source, **options):
    result = reduce(source, **options)
    assert not result.pass_errors
    assert result.ending == "finished"
    counts = result.passes.values()
    assert sum(count.invalid for count in counts) <= 1 + 0.02 * sum(count.tests for count in counts)
    return result


def test_remapid():
    """This bug and the next are brittle, so the size depends on the walk's seed, within a bound."""
    result = reduced(real("remapid"), oracle="remapid")
    assert result.failure.site == ("llvm::DAGTypeLegalizer::RemapId",)
    assert result.after.instructions <= 9


def test_freeze():
    result = reduced(real("freeze"), oracle="freeze")
    assert result.failure.message == "Node is not in map!"
    assert result.after.instructions <= 5


def test_hang():
    assert reduced(real("hang"), oracle="hang", timeout=1).text == (
        'target triple = "s390x"\n\n'
        'define <2 x i1> @f(<2 x bfloat> %a0) "target-features"="+vector" {\n'
        "  %v0 = fcmp oeq <2 x bfloat> %a0, %a0\n"
        "  ret <2 x i1> %v0\n}\n"
    )


def test_an_llc_is_found_for_what_the_embedded_compiler_does_not_show():
    need("llc-16")
    result = reduced(CGP_HANG, oracle="hang", timeout=0.5, skip_passes=["escape"])
    assert result.compiler.argv[0] == "llc-16"
    assert result.failure.pass_name == "CodeGen Prepare"
    assert result.after.instructions <= 7


@pytest.mark.parametrize("program", [None, "llc-19", "llc-22"])
def test_two_inputs_with_one_bug_end_as_the_same_text(program):
    compiler = program and [need(program)]
    assert reduced(SMALL, compiler=compiler).text == SMALL_REDUCED
    assert reduced(real("cannot-select"), compiler=compiler).text == SMALL_REDUCED


def test_a_segfault_keeps_its_frames():
    result = reduced(real("segfault"), compiler=[need("llc-22")], oracle="crash")
    assert result.failure.message == "SIGSEGV"
    assert "call <1 x i128> @llvm.fshl.v1i128(" in result.text
    assert result.after.instructions == 2


def test_typed_pointers_stay_typed():
    data, _ = sample("clang-14 -O3 -g --target=x86_64-linux-gnu features.c")
    result = reduced(data, compiler=[need("llc-14"), "-global-isel", "-global-isel-abort=1", "-mtriple=x86_64"])
    assert result.after.instructions <= 3
    assert "ptr" not in result.text.split()
    assert "!" not in result.text


def test_clang_as_the_compiler():
    result = reduced(SMALL, compiler=[need("clang-22"), "--target=aarch64", "-O1", "-w", "-c", "{}"])
    assert result.failure.message == "Cannot select: setcc"
    assert result.after.instructions == 2


@pytest.mark.parametrize("jobs", [1, 3, 8])
def test_the_number_of_jobs_does_not_change_the_result(jobs):
    text = random_module(
        5,
        60,
        ["<4 x half>", "i32"],
        planted="  %x = load fp128, ptr %in\n  %y = call fp128 @llvm.maximum.f128(fp128 %x, fp128 %x)\n  store fp128 %y, ptr %out",
    )
    results = [reduced(text, compiler=Embedded("aarch64"), jobs=count) for count in (2, jobs)]
    assert results[0].text == results[1].text
    assert results[0].passes == results[1].passes


def test_a_named_oracle_refuses_another_bug():
    with pytest.raises(NotFailingError, match=r"failed another way: assertion .*\n(.*\n)*.*--oracle auto"):
        reduce(SMALL, oracle="remapid", compiler=Embedded())


def test_ok_on_keeps_the_case_compiling_elsewhere():
    assert reduced(SPLIT, compiler=[need("llc-22")], ok_on=["aarch64"]).after.instructions == 1
    with pytest.raises(NotFailingError, match="must compile with"):
        reduce(SPLIT, compiler=["llc-22"], ok_on=["i686"])


def test_ok_with_is_asked_about_every_step():
    result = reduced(SMALL, ok_with=[["grep", "-q", "icmp sgt"]])
    assert "icmp sgt" in result.text
    assert "llvm.maximum" in result.text


def test_a_crash_oracle_does_not_take_a_hang():
    with pytest.raises(NotFailingError, match="failed another way: hang"):
        reduce(HANG, oracle="crash", compiler=Embedded(), timeout=0.3)


def test_bitcode_is_read_whatever_it_is_called(tmp_path):
    reduce(SMALL, output="case.bc", skip_passes=["all"])
    assert (tmp_path / "case.bc").read_bytes().startswith(b"BC")
    assert reduced((tmp_path / "case.bc").rename("crash.ll")).text == SMALL_REDUCED


def test_a_missing_assembly_parser_is_not_taken_for_a_bug():
    with pytest.raises(NotFailingError, match="cannot parse inline assembly"):
        reduce(
            'define void @f() {\n  call void asm sideeffect "nop", ""()\n  ret void\n}\n', compiler=Embedded("s390x")
        )


def test_where_the_verifier_trips_over_a_deleted_value_is_not_part_of_the_bug():
    """loop-deletion leaves a use in an unreachable block. A second function moves the verifier's crash."""
    source = """define void @spin(ptr %out) willreturn {
entry:
  br label %loop
loop:
  %last = phi ptr [ null, %entry ], [ %out, %loop ]
  br label %loop
dead:
  store ptr %last, ptr %out
  ret void
}
define void @other() {
  ret void
}
"""
    # Where things lie in memory decides whether one function crashes at all. In one snapshot of ten it does not.
    results = (reduce(source, compiler=[need("opt-19"), "-passes=loop-deletion"]) for _ in range(5))
    assert ("verify", 1) in ((result.failure.running_pass, result.after.functions) for result in results)
