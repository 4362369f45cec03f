"""One example for each pass: some single edit of it turns `before` into `after`."""

import pytest

from reducer.ir.edit import apply_edits
from reducer.ir.order import is_simpler
from reducer.ir.parse import parse_module
from reducer.passes import PASSES, select_passes
from reducer.passes.registry import Clues, Stage
from tests.tools import need, run


def f(parameters, body, returns="void", rest=""):
    ending = " ret void" if returns == "void" and not body.endswith("!") else ""
    return f"define {returns} @f({parameters}) {{ {body.removesuffix('!')}{ending} }} {rest}"


P = "ptr %p"
G = "define void @g() { ret void }"
PERSONALITY = "define void @f() personality ptr @p {{ {} }} declare void @p()"
FORK = "e: br i1 %c, label %x, label %y x: store i8 1, ptr %p br label %y y:"
DEBUG = """!llvm.dbg.cu = !{!0} !llvm.module.flags = !{!3}
!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1) !1 = !DIFile(filename: "a", directory: "b")
!2 = distinct !DISubprogram(name: "f", unit: !0, spFlags: DISPFlagDefinition) !3 = !{i32 2, !"Debug Info Version", i32 3}"""
MANY_NUMBERS = " ".join(f"%{n} = add i8 %a, 1" for n in range(1, 41))
MANY_BLOCKS = " ".join(f"b{n}: br label %b{n + 1}" for n in range(6)) + " b6:"
OTHER_FUNCTIONS = " ".join(f"define void @other{n}() {{ ret void }}" for n in range(5))
OTHER_VARIABLES = " ".join(f"@other{n} = global i8 0" for n in range(8))

EXAMPLES = {
    "focus": (
        f("", "call void @g(), !x !0", rest=f"{G} @v = global i8 0 !0 = !{{}}"),
        f("", "call void @g()", rest="declare void @g()"),
    ),
    "mentioned": (
        f("", "store i8 0, ptr @v", rest=f"@v = global i8 1 {OTHER_FUNCTIONS}"),
        f("", "store i8 0, ptr @v", rest="@v = global i8 1"),
    ),
    "unused-variables": (
        f("", "store i8 0, ptr @v", rest=f"@v = global i8 1 {OTHER_VARIABLES} @last = global i8 2"),
        f("", "store i8 0, ptr @v", rest=f"@v = global i8 1 {OTHER_VARIABLES}"),
    ),
    "selects": (
        f(
            "i1 %c, i8 %a",
            "e: br i1 %c, label %y, label %x x: %b = add i8 %a, 1 br label %y y: "
            "%r = phi i8 [ %b, %x ], [ 7, %e ] ret i8 %r!",
            "i8",
        ),
        f("i1 %c, i8 %a", "e: %b = add i8 %a, 1 br label %y y: %r = select i1 %c, i8 7, i8 %b ret i8 %r!", "i8"),
    ),
    "promote-allocas": (
        f(
            "i1 %c, i8 %a",
            "e: %s = alloca i8 store i8 %a, ptr %s br i1 %c, label %x, label %y "
            "x: store i8 1, ptr %s br label %y y: %r = load i8, ptr %s ret i8 %r!",
            "i8",
        ),
        f(
            "i1 %c, i8 %a",
            "e: br i1 %c, label %x, label %y x: br label %y "
            "y: %promoted = phi i8 [ %a, %e ], [ 1, %x ] ret i8 %promoted!",
            "i8",
        ),
    ),
    "twin-instructions": (
        f(P, "store i8 1, ptr %p", rest="define void @g(ptr %q) { store i8 1, ptr %q ret void }"),
        f(P, "", rest="define void @g(ptr %q) { ret void }"),
    ),
    "prune-roots": (
        f(f"i8 %a, {P}", f"{MANY_NUMBERS} %b = mul i8 %a, %a store i8 %b, ptr %p"),
        f(f"i8 %a, {P}", MANY_NUMBERS),
    ),
    "drop-blocks": (
        f("i1 %c", "e: br label %x x: br i1 %c, label %b6, label %b0 " + MANY_BLOCKS),
        f("i1 %c", "e: br label %b0 " + MANY_BLOCKS),
    ),
    "summary": (f("", "", rest='^0 = module: (path: "", hash: (0, 0, 0, 0, 0)) ^1 = gv: (name: "f")'), f("", "")),
    "sweep": (f("", "", rest="declare void @u() %T = type {}"), f("", "")),
    "unused": (f("", "", rest="declare void @u() declare void @w()"), f("", "", rest="declare void @w()")),
    "function-bodies": (
        f("", "call void @g()", rest="define internal void @g() { ret void }"),
        f("", "call void @g()", rest="declare void @g()"),
    ),
    "debug-info": (
        "define void @f() !dbg !2 { ret void }" + DEBUG,
        f("", "", rest='!llvm.module.flags = !{!3} !3 = !{i32 2, !"Debug Info Version", i32 3}'),
    ),
    "global-initializers": (
        "@v = internal global i8 7, align 1 " + f("", "store i8 0, ptr @v"),
        "@v = external global i8 " + f("", "store i8 0, ptr @v"),
    ),
    "aliases": (
        "@a = alias void (), ptr @f " + f("", "call void @a()"),
        "declare void @a() " + f("", "call void @a()"),
    ),
    "named-metadata": (f("", "", rest="!n = !{!0} !0 = !{}"), f("", "")),
    "isolate": (
        f(
            "i8 %a",
            "e: " + " ".join(f"%v{n + 1} = add i8 %v{n}, {n}" for n in range(40)).replace("%v0", "%a") + " ret i8 %v40",
            "i8",
        ),
        f("i8 %a, i8 %cut, i8* %sink", "e: %v1 = add i8 %cut, 0 store volatile i8 %v1, i8* %sink ret i8 0", "i8"),
    ),
    "straighten": (f("i1 %c, " + P, FORK), f("i1 %c, " + P, "e: store i8 1, ptr %p")),
    "suspects": (
        f("i8 %a", "%b = add i8 %a, 1 %c = icmp eq i8 %b, 0 %d = xor i1 %c, true ret i1 %d", "i1"),
        f("i8 %a, i8 %b, i1 %d, i1* %sink", "%c = icmp eq i8 %b, 0 store volatile i1 %c, i1* %sink ret i1 %d", "i1"),
    ),
    "name-values": (
        f("i8 %a", " ".join(f"%{n} = add i8 %a, 1" for n in range(1, 5002))),
        f("i8 %a", "n0: " + " ".join(f"%n{n} = add i8 %a, 1" for n in range(1, 5002))),
    ),
    "cut-instructions": (
        f(P, "%a = load i8, ptr %p %b = add i8 %a, 1 %c = mul i8 %b, %b ret i8 %c", "i8"),
        f(P + ", i8 %a", "%b = add i8 %a, 1 %c = mul i8 %b, %b ret i8 %c", "i8"),
    ),
    "prune-instructions": (f(P, "%a = load i8, ptr %p %b = add i8 %a, 1 store i8 %b, ptr %p"), f(P, "")),
    "delete-instructions": (f(P, "%a = load i8, ptr %p store i8 %a, ptr %p"), f(P, "%a = load i8, ptr %p")),
    "invokes": (
        PERSONALITY.format(
            "invoke void @p() to label %n unwind label %u n: ret void u: %l = landingpad i8 cleanup resume i8 %l"
        ),
        PERSONALITY.format("call void @p() br label %n n: ret void"),
    ),
    "call-arguments": (f(P, "call void %p(i8 1, i16 2)"), f(P, "call void %p(i16 2)")),
    "exception-pads": (
        PERSONALITY.format(
            "invoke void @p() to label %n unwind label %u n: ret void u: %l = landingpad i8 catch ptr @p resume i8 %l"
        ),
        PERSONALITY.format(
            "invoke void @p() to label %n unwind label %u n: ret void u: %l = landingpad i8 cleanup resume i8 %l"
        ),
    ),
    "merge-blocks": (f("", "e: br label %x x: %v = phi i8 [ 1, %e ] ret i8 %v", "i8"), f("", "e: ret i8 1", "i8")),
    "unreachable-blocks": (f("", "e: ret void x: br label %x!"), f("", "e:")),
    "bypass-blocks": (f("i1 %c, " + P, FORK), f("i1 %c, " + P, "e: br label %y y:")),
    "bypass-forks": (f("i1 %c, " + P, "s: br label %e " + FORK), f("i1 %c, " + P, "s: br label %y y:")),
    "first-branches": (f("i1 %c, " + P, FORK), f("i1 %c, " + P, "e: br label %x x: store i8 1, ptr %p br label %y y:")),
    "last-branches": (f("i1 %c, " + P, FORK), f("i1 %c, " + P, "e: br label %y y:")),
    "return-early": (f("i1 %c, " + P, FORK), f("i1 %c, " + P, "e:")),
    "skip-ahead": (
        f(P, "e: br label %w w: br label %x x: store i8 1, ptr %p"),
        f(P, "e: br label %x x: store i8 1, ptr %p"),
    ),
    "unloop": (
        f("i1 %c", "e: br label %l l: %d = phi i1 [ %c, %e ], [ true, %l ] br i1 %d, label %l, label %x x:"),
        f("i1 %c", "e: br i1 %c, label %detour, label %x x: ret void detour: br label %x!"),
    ),
    "switch-cases": (
        f("i8 %a", "switch i8 %a, label %x [ i8 1, label %y i8 2, label %y ] y: ret void x:"),
        f("i8 %a", "switch i8 %a, label %x [ i8 2, label %y ] y: ret void x:"),
    ),
    "metadata": (f(P, "store i8 0, ptr %p, !x !0", rest="!0 = !{}"), f(P, "store i8 0, ptr %p")),
    "debug-skeleton": (
        "define void @f() !dbg !2 { ret void }" + DEBUG.replace("unit: !0", "file: !1, line: 7, unit: !0"),
        "define void @f() !dbg !2 { ret void }" + DEBUG.replace('name: "f", ', "").replace('"b"', '"a"'),
    ),
    "metadata-nodes": (
        "define void @f() !dbg !2 { ret void }" + DEBUG,
        "define void @f() !dbg !2 { ret void }" + DEBUG.replace('name: "f", ', ""),
    ),
    "forward-operands": (f("i8 %a", "%b = add i8 %a, 1 ret i8 %b", "i8"), f("i8 %a", "ret i8 %a", "i8")),
    "return-values": (f("i8 %a, " + P, "store i8 %a, ptr %p"), f("i8 %a, " + P, "ret i8 %a", "i8")),
    "fold-values": (f(P, "%a = load i8, ptr %p ret i8 %a", "i8"), f(P, "ret i8 0", "i8")),
    "fold-constants": (f("", "%a = mul i8 100, 3 ret i8 %a", "i8"), f("", "ret i8 44", "i8")),
    "fold-shuffles": (
        f(
            "<2 x i8> %a",
            "%b = shufflevector <2 x i8> %a, <2 x i8> %a, <2 x i32> <i32 1, i32 2> %c = shufflevector <2 x i8> %b, <2 x i8> %b, <2 x i32> <i32 1, i32 0>",
        ),
        f("<2 x i8> %a", "%c = shufflevector <2 x i8> %a, <2 x i8> zeroinitializer, <2 x i32> <i32 0, i32 1>"),
    ),
    "forward-stores": (
        f("i8 %a, " + P, "store i8 %a, ptr %p %b = load i8, ptr %p ret i8 %b", "i8"),
        f("i8 %a, " + P, "store i8 %a, ptr %p ret i8 %a", "i8"),
    ),
    "undefined-to-arguments": (f("", "store i8 0, ptr null"), f("ptr %cut", "store i8 0, ptr %cut")),
    "undefined-to-globals": (
        f("", "store i8 0, ptr null"),
        f("", "store i8 0, ptr @g0", rest="@g0 = external global i8"),
    ),
    "dead-twins": (
        f("i1 %c", "%a = icmp eq i8 0, 0 %b = icmp eq i16 0, 0 %s = xor i1 %a, %c ret i1 %s", "i1"),
        f("i1 %c", "%a = icmp eq i8 0, 0 %s = xor i1 %a, %a ret i1 %s", "i1"),
    ),
    "hand-over-uses": (
        f("i8 %x", "%a = add i8 %x, 1 %b = mul i8 %x, %a %c = sub i8 %b, 2 ret i8 %c", "i8"),
        f("i8 %x", "%a = add i8 %x, 1 %c = sub i8 %x, %a ret i8 %c", "i8"),
    ),
    "zero-operands": (f(P, "%a = load i8, ptr %p %b = add i8 %a, %a"), f(P, "%a = load i8, ptr %p %b = add i8 %a, 0")),
    "earlier-operands": (
        f("i8 %x", "%a = add i8 %x, 1 %b = mul i8 %a, %a"),
        f("i8 %x", "%a = add i8 %x, 1 %b = mul i8 %a, %x"),
    ),
    "inline-calls": (
        f("", "e: %r = call i8 @g(i8 2) ret i8 %r", "i8", "define i8 @g(i8 %a) { ret i8 %a }"),
        f("", "e: br label %inlined.3 inlined.3: br label %after after: %r = phi i8 [ 2, %inlined.3 ] ret i8 %r", "i8"),
    ),
    "unused-arguments": (
        f("i8 %a, i16 %b", "ret i16 %b", "i16", "define void @g() { %r = call i16 @f(i8 1, i16 2) ret void }"),
        f("i16 %b", "ret i16 %b", "i16", "define void @g() { %r = call i16 @f(i16 2) ret void }"),
    ),
    "pack-arguments": (f("i8 %a, <2 x i8> %b", ""), f("[3 x i32] %a", "")),
    "merge-arguments": (f("i8 %a, i8 %b", "%c = add i8 %a, %b"), f("i8 %a", "%c = add i8 %a, %a")),
    "zero-arguments": (f("i8 %a", "%c = add i8 %a, 1"), f("", "%c = add i8 0, 1")),
    "constant-arguments": (f("float %a", "%c = fneg float %a"), f("", "%c = fneg float 0x7FF8000000000000")),
    "declared-arguments": (
        f("", "call void @g(i8 1, i16 2)", rest="declare void @g(i8, i16)"),
        f("", "call void @g(i16 2)", rest="declare void @g(i16)"),
    ),
    "attributes": (f("ptr nonnull align 4 %p", ""), f("ptr nonnull %p", "")),
    "flags": (f("i8 %a", "%b = add nuw nsw i8 %a, 1"), f("i8 %a", "%b = add nsw i8 %a, 1")),
    "properties": ('define internal void @f() section "s" { ret void }', "define internal void @f() { ret void }"),
    "operand-bundles": (f("", 'call void @f() [ "a"(i8 1), "b"() ]'), f("", 'call void @f() [ "b"() ]')),
    "target-features": (
        'define void @f() "target-features"="+a,+b,+c" { ret void }',
        'define void @f() "target-features"="+a,+c" { ret void }',
    ),
    "atomics": (f(P, 'store atomic i8 0, ptr %p syncscope("x") release, align 1'), f(P, "store i8 0, ptr %p, align 1")),
    "module-settings": (
        'source_filename = "a" target triple = "x86_64" ' + f("", ""),
        'target triple = "x86_64" ' + f("", ""),
    ),
    "merge-globals": (
        f("", "call void @a() call void @b()", rest="declare void @a() declare void @b()"),
        f("", "call void @a() call void @a()", rest="declare void @a()"),
    ),
    "constants": (f("", "ret <2 x i8> <i8 7, i8 9>", "<2 x i8>"), f("", "ret <2 x i8> <i8 7, i8 0>", "<2 x i8>")),
    "initializer-constants": ("@v = global [2 x i8] [i8 7, i8 9]", "@v = global [2 x i8] [i8 1, i8 9]"),
    "address-arithmetic": (
        f(P, "%q = getelementptr { i8, [4 x i32] }, ptr %p, i64 0, i32 1, i64 2"),
        f(P, "%q = getelementptr i8, ptr %p, i64 12"),
    ),
    "opcodes": (f("i8 %a", "%b = sdiv exact i8 %a, 3"), f("i8 %a", "%b = add i8 %a, 3")),
    "reuse-values": (f("i8 %a, " + P, "%b = load i8, ptr %p ret i8 %b", "i8"), f("i8 %a, " + P, "ret i8 %a", "i8")),
    "vector-lengths": (
        f(
            "<4 x i8> %a",
            "%b = call <4 x i8> @llvm.ctpop.v4i8(<4 x i8> %a) %c = extractelement <4 x i8> %b, i32 3 ret i8 %c",
            "i8",
            "declare <4 x i8> @llvm.ctpop.v4i8(<4 x i8>)",
        ),
        f("i8 %a", "%b = call i8 @llvm.ctpop.i8(i8 %a) ret i8 %b", "i8", "declare i8 @llvm.ctpop.i8(i8)"),
    ),
    "scalar-types": (
        f("i64 %a", "%b = add i64 %a, 257 %c = trunc i64 %b to i32 ret i32 %c", "i32"),
        f("i8 %a", "%b = add i8 %a, 1 %c = zext i8 %b to i32 ret i32 %c", "i32"),
    ),
    "aggregate-types": (
        "%T = type { i64, i16, i8 } " + f(P, "%q = getelementptr %T, ptr %p, i64 0, i32 2"),
        "%T = type { i16, i8 } " + f(P, "%q = getelementptr %T, ptr %p, i64 0, i32 1"),
    ),
    "unfold-operands": (f("", "%b = add i8 0, 1"), f("i8 %cut", "%b = add i8 0, %cut")),
    "rewire-operands": (f("i8 %a, i8 %b", "%c = add i8 %a, 1"), f("i8 %a, i8 %b", "%c = add i8 %a, %b")),
    "other-constants": (f("i8 %a", "%c = add i8 %a, 0"), f("i8 %a", "%c = add i8 %a, -1")),
    "other-lanes": (
        f("<2 x i8> %a", "%c = shufflevector <2 x i8> %a, <2 x i8> %a, <3 x i32> <i32 0, i32 2, i32 0>"),
        f("<2 x i8> %a", "%c = shufflevector <2 x i8> %a, <2 x i8> %a, <3 x i32> <i32 3, i32 2, i32 3>"),
    ),
    "single-lanes": (
        f(
            "<2 x i8> %a",
            "%c = shufflevector <2 x i8> poison, <2 x i8> %a, <3 x i32> <i32 0, i32 3, i32 0> ret <2 x i8> %a",
            "<2 x i8>",
        ),
        f("i8 %a", "%c = insertelement <3 x i8> poison, i8 %a, i32 1 ret i8 %a", "i8"),
    ),
    "bare": (
        "".join(
            f"define void @f{n}() {{\n  call void @llvm.dbg.label(metadata !0)\n  ret void, !x !0\n}}\n"
            for n in range(11)
        )
        + "declare void @llvm.dbg.label(metadata) !llvm.ident = !{!0} !0 = !{}",
        "".join(f"define void @f{n}() {{ ret void }}" for n in range(11)),
    ),
    "other-operators": (f("i8 %a", "%c = add i8 %a, 0"), f("i8 %a", "%c = shl i8 %a, 0")),
    "swap-operands": (f("i8 %a", "%c = sub i8 %a, 0"), f("i8 %a", "%c = sub i8 0, %a")),
    "retarget-branches": (f("i1 %c, " + P, FORK), f("i1 %c, " + P, FORK.replace("br label %y", "br label %x"))),
    "move-instructions": (
        f("i8 %a", "e: %b = add i8 %a, 1 br label %x x: ret i8 %b", "i8"),
        f("i8 %a", "e: br label %x x: %b = add i8 %a, 1 ret i8 %b", "i8"),
    ),
    "bypass-globals": (
        "@a = global ptr @b @b = global ptr @c @c = global i8 1",
        "@a = global ptr @c @c = global i8 1",
    ),
    "bypass-nodes": ("!a = !{!0} !0 = !{!1, i8 7} !1 = !{i8 1}", "!a = !{!1} !1 = !{i8 1}"),
    "bypass-types": (
        "%A = type { i8, %B } %B = type { i16 } @v = external global %A @w = global ptr @v",
        "%B = type { i16 } @v = external global %B @w = global ptr @v",
    ),
    "long-initializers": (f'@v = global [2048 x i8] c"abcd{"e" * 2044}"', f'@v = global [2044 x i8] c"{"e" * 2044}"'),
    "short-initializers": (
        "@v = global { i8, [2 x i8] } { i8 1, [2 x i8] [i8 2, i8 3] }, align 2",
        "@v = global { i8, [1 x i8] } { i8 1, [1 x i8] [i8 3] }, align 2",
    ),
    "unwrap-initializers": ('@v = global <{ [1 x i8] }> <{ [1 x i8] c"a" }>', '@v = global [1 x i8] c"a"'),
    "aggregate-operands": (f(P, "store [2 x i8] [i8 2, i8 3], ptr %p"), f(P, "store [1 x i8] [i8 3], ptr %p")),
    "long-strings": (f'!a = !{{!0}} !0 = !{{!"ab{"c" * 62}"}}', f'!a = !{{!0}} !0 = !{{!"{"c" * 62}"}}'),
    "unify-types": (f("i8 %a, i16 %b", "%c = add i8 %a, %a"), f("i16 %a, i16 %b", "%c = add i16 %a, %a")),
    "opaque-pointers": (None, f("i8 %a, ptr %sink", "%b = add i8 %a, 1 store volatile i8 %b, ptr %sink")),
    "canonical-order": (
        f("i8 %x", "%b = add i8 %x, 2 %a = add i8 %x, 1 %c = sub i8 %a, %b ret i8 %c", "i8"),
        f("i8 %x", "%a = add i8 %x, 1 %b = add i8 %x, 2 %c = sub i8 %a, %b ret i8 %c", "i8"),
    ),
    "local-names": (
        f("i8 %in", "start: br label %0 0: %sum = add i8 %in, 1"),
        f("i8 %a0", "br label %bb1 bb1: %v0 = add i8 %a0, 1"),
    ),
    "global-names": (
        "define void @_Z3foov() #7 { store i8 0, ptr @counter ret void } @counter = external global i8 attributes #7 = { cold }",
        "@g = external global i8 define void @f() #0 { store i8 0, ptr @g ret void } attributes #0 = { cold }",
    ),
}


def words(module):
    return "".join(module.text.split())


def starting_point(name):
    if name != "opaque-pointers":
        return parse_module(EXAMPLES[name][0])
    module = parse_module(f("i8 %a", "%b = add i8 %a, 1 %c = add i8 %b, 1"))
    return apply_edits(module, list(select_passes(["cut-instructions"])[0].edits(module, Clues()))[:1])


@pytest.mark.parametrize("entry", PASSES, ids=lambda entry: entry.name)
def test_before_and_after(entry):
    before, after = starting_point(entry.name), parse_module(EXAMPLES[entry.name][1])
    clues = Clues("f", "Cannot select: setcc", output="store atomic i1 true, ptr @v.init")
    results = {words(result): result for result in (apply_edits(before, [edit]) for edit in entry.edits(before, clues))}
    assert words(after) in results
    if not entry.neutral and entry.stage != Stage.ESCAPE:
        assert is_simpler(results[words(after)], before)


def test_every_pass_of_llvm_reduce_has_a_counterpart():
    printed = run(need("llvm-reduce-22"), "--print-delta-passes").stdout.decode()
    names = printed.partition("IR:")[2].partition("MIR:")[0].split()
    assert len(names) == 45
    assert all(select_passes([name]) for name in names)


def test_skipping_a_pass_also_skips_the_guess_that_includes_it():
    remaining = {entry.name for entry in select_passes(skip=["strip-debug-info"])}
    assert remaining == {entry.name for entry in PASSES} - {"debug-info", "focus", "mentioned", "bare"}
