"""LLVM IR, as text or bitcode, in the dialect of any version. The model is imported while a first compile runs."""

import codecs
import re
from collections.abc import Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from oracles.checks.check import Check
from oracles.checks.conditions import Screened
from oracles.errors import ReduceError
from oracles.execution.workspace import Workspace
from oracles.tools.converters import verifies
from reducer.ir.text import IRSyntaxError
from reducer.languages.base import FileLanguage
from reducer.search.passes import Pass

if TYPE_CHECKING:
    from reducer.ir.edit import Edit
    from reducer.ir.module import Module
    from reducer.languages.ir_pool import BytesPool

_HEAD_BYTES = 65536  # enough to tell what kind of file it is
_C_SOURCE = (
    rb"\A(?:\xef\xbb\xbf)?\s*(?://|#\s*(?:include|define|if|pragma|\d)|(?:int|void|static|extern|typedef|struct|char"
    rb"|unsigned|long|float|double|const|class|template|namespace|using|pub|fn|use)\b)"
)
_OTHER_FORMATS = (
    (rb"\A(?:\xff\xfe|\xfe\xff)", "it is UTF-16 text; save it as UTF-8"),
    (rb"\A(?:\x1f\x8b|\xfd7zXZ|PK\x03\x04|BZh|\x28\xb5\x2f\xfd)", "it is compressed; unpack it first"),
    (rb"\A[^;\"]{0,4096}\0", "it is binary data, and not bitcode"),
    (_C_SOURCE, "it looks like source code; give the command that fails on it, as in `-- clang -O2 -c a.c`"),
)
_HARMLESS = "define void @llreduce.control() {\n  ret void\n}"
_ENCODING = "latin-1"  # one character for each byte, so that any bytes come through unchanged


class LlvmIr(FileLanguage["Module"]):
    name = "LLVM IR"
    suffix = ".ll"
    comment = ";"
    input_errors = (IRSyntaxError,)

    def recognizes(self, data: bytes) -> bool:
        """Any text may be IR of some version, so it is asked last and claims all."""
        return True

    def looks_like_c(self, data: bytes) -> bool:
        return bool(re.match(_C_SOURCE, re.sub(rb"\A\s*/\*(?s:.*?)\*/", b"", data[:_HEAD_BYTES])))

    def clean_text(self, data: bytes) -> bytes:
        data = data.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")
        if b"/*" in data:  # comments that only LLVM 20 and later read
            data = re.sub(rb'("[^"]*"|;[^\n]*)|/\*(?s:.*?)(?:\*/|\Z)', _without_block_comment, data)
        for pattern, reason in _OTHER_FORMATS:
            if re.match(pattern, data[:_HEAD_BYTES]):
                raise ReduceError(f"the input is not LLVM IR: {reason}")
        return data

    def text_forms(self, text: bytes) -> list[bytes]:
        """First without its ThinLTO summary, some of which even LLVM cannot read back."""
        if b"\n^" not in text:
            return [text]
        from reducer.ir.parse import without_summary

        return list(dict.fromkeys([without_summary(text.decode(_ENCODING)).encode(_ENCODING), text]))

    def triple_in(self, text: bytes) -> str:
        found = re.search(rb'(?m)^[ \t]*target\s+triple\s*=\s*"([^"]*)"', text)
        return found[1].decode(_ENCODING) if found else ""

    def parse(self, data: bytes) -> "Module":
        from reducer.ir.parse import check_nesting, parse_module

        text = data.decode(_ENCODING)
        try:
            check_nesting(data)
            module = parse_module(text)
            self.instruction_count(module)  # which parses the bodies, unless they are very large
        except IRSyntaxError as error:
            line = "" if error.offset is None else f"line {text.count(chr(10), 0, error.offset) + 1}: "
            raise ReduceError(f"the input is not valid LLVM IR: {line}{error}") from None
        if not module.items and not module.nodes:
            raise ReduceError("the input is empty: it holds no IR")
        if module.items and all(item.kind == "unknown" for item in module.items):
            raise ReduceError(f"the input is not LLVM IR: it starts with {module.items[0].text[:40]!r}")
        return module

    def printed(self, module: "Module") -> bytes:
        return module.printed().encode(_ENCODING)

    def apply(self, module: "Module", edits: Sequence["Edit"], *, keep_leftovers: bool) -> "Module":
        from reducer.ir.edit import apply_edits

        return apply_edits(module, edits, keep_parameters=keep_leftovers)

    def is_simpler(self, first: "Module", second: "Module") -> bool:
        from reducer.ir.order import is_simpler

        return is_simpler(first, second)

    def adds_flaws(self, new: "Module", old: "Module") -> bool:
        from reducer.ir.order import adds_flaws

        return adds_flaws(new, old)

    def instruction_count(self, module: "Module") -> int:
        return module.instruction_count

    def opcodes(self, module: "Module") -> frozenset[str]:
        lines = (line for function in module.functions for line in function.instructions)
        return frozenset([line.callee if line.callee.startswith("@llvm.") else line.opcode for line in lines])

    def function_count(self, module: "Module") -> int:
        return len(module.functions)

    def token_count(self, module: "Module") -> int:
        from reducer.ir.order import token_count

        return token_count(module)

    def passes(self, only: Iterable[str] = (), skip: Iterable[str] = ()) -> tuple[Pass, ...]:
        from reducer.passes import select_passes

        return select_passes(only, skip)

    def screened(self, check: Check, workspace: Workspace, original: bytes) -> Check:
        """llc and opt verify their input themselves, and know their own dialect better than llvmlite does."""
        return check if check.facts.verifies_input else Screened(check, partial(verifies, workspace), original)

    def new_pool(self) -> "BytesPool":
        from reducer.languages.ir_pool import BytesPool

        return BytesPool(_ENCODING)

    def control_pool(self, failing: "Module") -> "BytesPool | None":
        pool = self.new_pool()
        if not (pool.add(failing) and pool.add(failing)):
            return None
        pool.preamble = _HARMLESS
        return pool


def _without_block_comment(found: re.Match[bytes]) -> bytes:
    """Strings and line comments stay. A block comment leaves its line breaks, so that errors keep their lines."""
    return found[1] or b" " + b"\n" * found[0].count(b"\n")
