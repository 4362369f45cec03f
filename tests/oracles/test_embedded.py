"""The embedded compiler does what llc-22 does."""

import re

import pytest

from oracles.errors import ReduceError
from oracles.execution.outcome import Limits
from oracles.tools.embedded import jobs, llc
from oracles.tools.embedded.compiler import Embedded
from oracles.tools.embedded.runner import EmbeddedRunner
from reducer.job.settings import Settings
from tests.tools import SAMPLES, need, reduce, run

LIMITS = Limits(60, 1 << 32)
HOSTED = (SAMPLES / "codegen-defaults.ll").read_text()
FREESTANDING = HOSTED.partition("; HOSTED")[0]
# ARMv7-A is only tried with +neon, which Debian's LLVM takes out of its defaults.
HOSTED_TRIPLES = """
    x86_64 x86_64-linux-gnu x86_64-apple-macosx x86_64-windows-msvc x86_64-w64-mingw32 x86_64-pc-cygwin
    x86_64-linux-gnux32 x86_64-openbsd x86_64-fuchsia x86_64-scei-ps4 i386-linux-gnu i686-linux-android
    aarch64 aarch64-linux-gnu arm64-apple-ios arm64_32-apple-watchos aarch64-windows-msvc aarch64_be-linux-gnu
    aarch64-linux-android28 aarch64-linux-android29 aarch64-linux-ohos
    arm-none-eabi armv8-linux-gnueabihf armv8-linux-androideabi thumbv7-apple-ios thumbv7-windows-msvc
    thumbv6m-none-eabi riscv32 riscv64-linux-gnu riscv64-linux-android
    powerpc-linux-gnu powerpc64le-linux-gnu powerpc64-linux-gnu powerpc64-ibm-aix s390x-linux-gnu
    mips-linux-gnu mips64el-linux-gnuabi64 loongarch32 loongarch64-linux-gnu wasm32-wasi wasm64
    sparc-linux-gnu sparcv9-solaris hexagon-linux-musl ve-linux
"""
FREESTANDING_TRIPLES = "amdgcn-amd-amdhsa nvptx64-nvidia-cuda avr bpfel lanai msp430 xcore spirv64"
AVR = SAMPLES / "avr-address-space.ll"
EMPTY_FUNCTION = "define void @f() {\n  ret void\n}\n"


@pytest.fixture
def workspace():
    with Settings().workspace() as workspace:
        yield workspace


@pytest.fixture
def embedded(workspace):
    """Compile modules in one worker. Gives the exit status, the messages and the code of the last."""

    def compile_all(compiler, *modules):
        for module in (b"", *modules):  # the worker of the first run is not kept
            outcome = workspace.loop.run(workspace.run(compiler, module, LIMITS._replace(keep_stdout=True)))
        return outcome.status, outcome.output, outcome.stdout.decode("latin-1").replace("<string>", "<stdin>")

    return compile_all


def real_llc(compiler, module):
    done = run(need("llc-22"), *compiler.flags, stdin=module)
    return done.returncode, done.stderr.decode(), done.stdout.decode("latin-1")


def without_version(assembly):
    return re.sub(r"LLVM version [\d.]+", "", assembly).replace("Debian ", "")


def assert_same_code(embedded, compiler, module, before=()):
    module = module.encode() if isinstance(module, str) else module
    status, messages, code = real_llc(compiler, module)
    assert status == 0 and code, messages
    our_status, our_messages, our_code = embedded(compiler, *before, module)
    assert (our_status, our_messages) == (0, messages)
    assert without_version(our_code) == without_version(code)


@pytest.mark.parametrize("triple", HOSTED_TRIPLES.split())
def test_same_code_on_each_hosted_target(embedded, triple):
    assert_same_code(embedded, Embedded(triple), HOSTED)


@pytest.mark.parametrize("triple", FREESTANDING_TRIPLES.split())
def test_same_code_on_each_other_target(embedded, triple):
    assert_same_code(embedded, Embedded(triple), FREESTANDING)


@pytest.mark.parametrize(
    "compiler",
    [
        *(Embedded(triple, opt=opt) for triple in ("x86_64-linux-gnu", "aarch64", "riscv64") for opt in (0, 1, 3)),
        Embedded("arm64-apple-ios", global_isel=True),
        Embedded("arm64-apple-macosx", opt=0, global_isel=True),
        Embedded("x86_64-linux-gnu", "skylake"),
        Embedded("x86_64-linux-gnu", "native"),
        Embedded("x86_64-linux-gnu", mattr="AVX2,,-sse4a"),
        Embedded("armv7-linux-gnueabihf", "cortex-a15", "+neon,+thumb-mode"),
        Embedded("riscv64", mattr="+m,+d"),
        Embedded("wasm32", mattr="+atomics,+bulk-memory"),
    ],
    ids=lambda compiler: " ".join(compiler.flags),
)
def test_same_code_with_flags(embedded, compiler):
    assert_same_code(embedded, compiler, HOSTED)


@pytest.mark.parametrize("triple", ["amdgcn-amd-amdhsa", "riscv64", "x86_64", "armv8"])
def test_same_code_with_global_isel(embedded, triple):
    assert_same_code(
        embedded, Embedded(triple, global_isel=True), "define i32 @f(i32 %x) {\n  %y = add i32 %x, 7\n  ret i32 %y\n}\n"
    )


@pytest.mark.parametrize("attributes", ['"target-features"="+bmi"', '"target-cpu"="atom"', '"target-features"="-avx"'])
def test_flags_join_the_attributes_of_a_function(embedded, attributes):
    module = f"define <8 x float> @f(<8 x float> %x) {attributes} {{\n  %y = fadd <8 x float> %x, %x\n  ret <8 x float> %y\n}}\n"
    assert_same_code(embedded, Embedded("x86_64", "nehalem", "+avx"), module)


def with_flag(flag):
    return f"{HOSTED}!llvm.module.flags = !{{!0}}\n!0 = !{{i32 1, {flag}}}\n"


@pytest.mark.parametrize(
    ("compiler", "flag"),
    [
        (Embedded("x86_64-linux-gnu"), '!"Code Model", i32 4'),
        (Embedded("x86_64-linux-gnu"), '!"Code Model", i32 3'),
        (Embedded("aarch64-linux-gnu"), '!"Code Model", i32 0'),
        (Embedded("riscv64-linux-gnu", mattr="+d"), '!"target-abi", !"lp64"'),
        (Embedded("powerpc64-linux-gnu"), '!"target-abi", !"elfv2"'),
        (Embedded("i386-linux-gnu"), '!"PIC Level", i32 2'),
    ],
)
def test_module_flags_count(embedded, compiler, flag):
    assert_same_code(embedded, compiler, with_flag(flag))


def test_earlier_compiles_leave_no_trace(embedded):
    fast_math = EMPTY_FUNCTION.replace("{", '"no-nans-fp-math"="true" "no-infs-fp-math"="true" {')
    earlier = [text.encode() for text in (HOSTED, with_flag('!"Code Model", i32 4'), fast_math, "nonsense")]
    for triple in ("x86_64-linux-gnu", "armv8-linux-gnueabihf"):
        assert_same_code(embedded, Embedded(triple), HOSTED, before=earlier)


@pytest.mark.parametrize("flag", ["", "powerpc64le-linux-gnu"])
@pytest.mark.parametrize(
    "header",
    [
        'target triple = "i386-unknown-linux-gnu"\n',
        '; target triple = "avr"\nsource_filename = "a;b"\ntarget datalayout = "E-p:16:16"\n; a comment\ntarget triple = "armv7-apple-ios" ',
    ],
)
def test_the_flag_wins_over_the_triple_and_the_target_over_the_layout(embedded, header, flag):
    assert_same_code(embedded, Embedded(flag), header + HOSTED)


def test_bitcode_is_read_with_the_layout_of_the_target(embedded):
    text = (
        'source_filename = "f"\ndefine void @f() {\n  %a = alloca i32\n  store volatile i32 0, ptr %a\n  ret void\n}\n'
    )
    bitcode = run(need("llvm-as-22"), stdin=text.encode()).stdout
    assert_same_code(embedded, Embedded("amdgcn-amd-amdhsa"), bitcode)
    status, messages, _ = embedded(Embedded("x86_64"), bitcode[:200])
    assert status == 1 and "input module cannot be verified" in messages


@pytest.mark.parametrize(("name", "triple"), [("split-stack.ll", "x86_64-linux-gnu"), (AVR.name, "avr")])
def test_no_bug_is_invented(embedded, name, triple):
    assert_same_code(embedded, Embedded(triple), (SAMPLES / name).read_bytes())
    done = reduce("run", SAMPLES / name, "--mtriple", triple)
    assert done.returncode == 0 and f"embedded LLVM -mtriple={triple}: no failure" in done.said


@pytest.mark.parametrize(
    "text",
    [
        "define void @f() { oops }\n",
        "; a comment\n\n  oops\n",
        'target triple = "x86_64"\ntarget datalayout = "e"\n\ndefine void @f() {\n  oops\n}\n',
        'source_filename = "f"\ntarget triple = 5\n',
        AVR.read_text(),
    ],
)
def test_a_parse_error_has_its_place(embedded, text):
    place = real_llc(Embedded("x86_64"), text.encode())[1].partition("<stdin>")[2]
    status, messages, _ = embedded(Embedded("x86_64"), text.encode())
    assert status == 1 and place and messages.startswith(f"<string>{place}")


@pytest.mark.parametrize(
    ("triple", "body"),
    [
        ("bpfel", "%a = alloca i8, i32 %x\n  call void @g(ptr %a)"),
        ("x86_64", 'call void asm "", "{nowhere}"(i32 %x)'),
        ("x86_64", "call void @forbidden()"),
        ("x86_64", "call void @discouraged()"),
        ("", 'call void asm sideeffect "nonsense", ""()'),
    ],
)
def test_diagnostics_do_not_stop_the_compile(embedded, triple, body):
    text = 'declare void @g(ptr)\ndeclare void @forbidden() "dontcall-error"\ndeclare void @discouraged() "dontcall-warn"\n'
    text += "".join(f"define void @{name}(i32 %x) {{\n  {body}\n  ret void\n}}\n" for name in ("first", "second"))
    status, messages, _ = real_llc(Embedded(triple), text.encode())
    assert len(re.findall("error: |warning: ", messages)) >= 2
    assert embedded(Embedded(triple), text.encode())[:2] == (status, messages)


def test_an_error_is_forgotten_by_the_next_compile(embedded):
    failing = b'define void @f() {\n  call void asm "", "{nowhere}"(i32 0)\n  ret void\n}\n'
    assert_same_code(embedded, Embedded("x86_64"), EMPTY_FUNCTION, before=[failing])


@pytest.mark.parametrize("triple", ["m68k", "nonsense", "\udcff"])
def test_a_missing_target_is_an_error(triple, tmp_path):
    with pytest.raises(ReduceError, match="has no target"):
        EmbeddedRunner(tmp_path, triple, "", "", 2, False)


def test_without_local_symbols_it_still_compiles(embedded, monkeypatch):
    """A stand-in for a wheel that is stripped or not ELF."""
    monkeypatch.setattr(llc, "load_library", lambda: None)
    assert embedded(Embedded("avr"), AVR.read_bytes())[:2] == (0, "")
    assert embedded(Embedded("x86_64"), AVR.read_bytes())[0] == 1


@pytest.mark.parametrize("header", ["", 'target datalayout = "E-p:16:16"\ntarget triple = "x86_64-linux-gnu"\n'])
def test_the_other_jobs_keep_the_triple_and_the_layout(header):
    status, bitcode = jobs.assemble((header + EMPTY_FUNCTION).encode())
    assert status == 0 and jobs.verify(bitcode)[0] == 0
    text = jobs.disassemble(bitcode)[1].decode()
    assert "".join(re.findall(r"(?m)^target .*\n", text)) == header
