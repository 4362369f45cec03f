"""Do what llc does, in the order of its compileModule, with the LLVM inside llvmlite."""

import ctypes
import os
from pathlib import Path

import llvmlite.binding as llvm

from oracles.errors import ReduceError
from oracles.tools.embedded.jobs import RejectedError, report_rejection
from oracles.tools.embedded.library import DiagnosticHandler, load_library, open_stream
from oracles.tools.embedded.reader import ModuleReader, has_target
from oracles.tools.embedded.recovery import CrashedError
from oracles.tools.embedded.target_machine import FILE_TYPES, LlcMachine

_SEVERITIES = (b"error", b"warning", b"remark", b"note")  # LLVMDiagnosticSeverity
# In LLVM 22: DK_SrcMgr, and where a DiagnosticInfo has its kind and a DiagnosticInfoSrcMgr its SMDiagnostic.
_ASSEMBLER_DIAGNOSTIC, _KIND_OFFSET, _SOURCE_DIAGNOSTIC_OFFSET = 26, 8, 16


class _PlainMachine:
    """For a library without local symbols. It has llvmlite's defaults, which differ from llc's in details."""

    def __init__(self, triple: str, cpu: str, features: str, opt: int) -> None:
        self.machine = llvm.Target.from_triple(triple).create_target_machine(cpu, features, opt, codemodel="default")
        self.data_layout = str(self.machine.target_data)


class EmbeddedLlc(ModuleReader[LlcMachine | _PlainMachine]):
    """`llc -mtriple=TRIPLE -mcpu=CPU -mattr=FEATURES -O OPT -filetype=FILE_TYPE`.

    An empty triple is the module's, or else the host's. It can crash, so use it in a worker.
    """

    def __init__(self, triple: str, cpu: str, features: str, opt: int, file_type: str = "asm") -> None:
        super().__init__(load_library(), triple, cpu, features)
        if triple and not has_target(self._triple):
            raise ReduceError(f"the embedded LLVM has no target for the triple '{triple}'")
        if file_type not in FILE_TYPES:
            raise ReduceError(f"-filetype must be one of {', '.join(FILE_TYPES)}, not '{file_type}'")
        self._opt = opt
        self._file_type = file_type
        self._handler = DiagnosticHandler(self._print_diagnostic)
        self._has_errors = False

    def compile(self, data: bytes, output: str = os.devnull) -> int:
        """Print what `llc -o OUTPUT` prints, and return its exit status."""
        self._has_errors = False
        try:
            with llvm.create_context() as context:
                if self._library:
                    self._library.set_diagnostic_handler(context, self._handler, None, True)
                self._compile(context, data, output)
        except RejectedError as error:
            report_rejection(error)
            return 1
        except CrashedError as crash:
            return crash.status
        return int(self._has_errors)

    def _compile(self, context: llvm.ContextRef, data: bytes, output: str) -> None:
        with self._read(context, data) as (module, machine):
            if isinstance(machine, LlcMachine):
                self._set_function_attributes(module)
                assert self._library
                with open_stream(self._library, output) as stream:
                    machine.emit(module, stream, self._file_type, self._call)
            else:
                # llvmlite's emit_assembly would insist on UTF-8.
                code = machine.machine._emit_to_memory(module, use_object=self._file_type == "obj")
                if self._file_type != "null":
                    Path(output).write_bytes(code)

    def _create_machine(self, triple: str) -> LlcMachine | _PlainMachine:
        triple = triple or llvm.get_default_triple()
        if not has_target(triple):
            raise RejectedError(f"error: unable to get target for {triple!a}".encode())
        options = (triple, self._cpu, self._features, self._opt)
        return LlcMachine(self._library, *options) if self._library else _PlainMachine(*options)

    def _layout(self, machine: LlcMachine | _PlainMachine, own_layout: str) -> str:
        return machine.data_layout

    def _print_diagnostic(self, diagnostic: int, _: int | None) -> None:
        """llc goes on after an error, and may then crash. LLVM's default handler would exit."""
        library = self._library
        assert library
        severity = _SEVERITIES[library.diagnostic_severity(diagnostic)]
        self._has_errors |= severity == b"error"
        if ctypes.c_int.from_address(diagnostic + _KIND_OFFSET).value == _ASSEMBLER_DIAGNOSTIC:
            source = ctypes.c_void_p.from_address(diagnostic + _SOURCE_DIAGNOSTIC_OFFSET)
            library.print_source_diagnostic(source, None, library.stderr_stream(), False, True, True)
        else:
            os.write(2, b"%s: %s\n" % (severity, library.diagnostic_text(diagnostic)))
