"""Do what opt does, in the order of its optMain, with the LLVM inside llvmlite."""

import os
from typing import NamedTuple

import llvmlite.binding as llvm

from oracles.errors import ReduceError
from oracles.tools.embedded.jobs import RejectedError, printed, report_rejection
from oracles.tools.embedded.library import load_library, open_stream
from oracles.tools.embedded.pass_builder import Instrumentation, Pipeline, empty_pipeline, pass_functions
from oracles.tools.embedded.reader import ModuleReader, has_target
from oracles.tools.embedded.recovery import CrashedError
from oracles.tools.embedded.target_machine import LlcMachine
from oracles.tools.flags import Flags

_CODEGEN_LEVEL = 0  # opt's -codegen-opt-level, whatever the pipeline
# The targets that register passes of their own with the PassBuilder.
_TRIPLES_WITH_PASSES = ("x86_64", "aarch64", "riscv64", "amdgcn", "nvptx64", "bpf", "hexagon", "spirv64")
_LOGS = {
    "debug-pass-manager": "normal",
    "debug-pass-manager=quiet": "quiet",
    "debug-pass-manager=verbose": "verbose",
}


class OptFlags(NamedTuple):
    """The flags that belong to opt's own main, and so are not in LLVM's libraries."""

    prints_text: bool
    disable_output: bool
    prints_pipeline: bool
    instrumentation: Instrumentation


def split_opt_flags(flags: Flags) -> tuple[OptFlags, list[str]]:
    """opt's own flags, and the rest, which are options for LLVM's libraries."""
    own, others = [], []
    for flag in flags:
        name = flag.lstrip("-")
        if flag.startswith("-") and name in ("S", "disable-output", "print-pipeline-passes", "verify-each", *_LOGS):
            own.append(name)
        else:
            others.append(flag)
    log = next((_LOGS[name] for name in reversed(own) if name in _LOGS), "")
    instrumentation = Instrumentation("verify-each" in own, log)
    return OptFlags("S" in own, "disable-output" in own, "print-pipeline-passes" in own, instrumentation), others


class EmbeddedOpt(ModuleReader[LlcMachine | None]):
    """`opt -mtriple=TRIPLE -mcpu=CPU -mattr=FEATURES -passes=PASSES FLAGS`.

    An empty triple is the module's. With neither, there is no target machine. It can crash, so use it in a worker.
    """

    def __init__(self, triple: str, cpu: str, features: str, passes: str, flags: OptFlags) -> None:
        library = load_library()
        assert library
        super().__init__(library, triple, cpu, features)
        if not _has_known_architecture(self._triple):
            raise ReduceError(f"the embedded LLVM has no target for the triple '{triple}'")
        self._functions = pass_functions(library)
        self._passes = passes
        self._flags = flags

    def check_pipeline(self) -> None:
        """Raises ReduceError with LLVM's message. Without -mtriple, a module may yet bring the target of a pass."""
        complaints = []
        for triple in [self._triple] if self._triple else ["", *_TRIPLES_WITH_PASSES]:
            machine = self._create_machine(triple) if has_target(triple) else None
            with (
                llvm.create_context() as context,
                empty_pipeline(self._functions, context, machine, Instrumentation()) as pipeline,
            ):
                complaint = pipeline.add(self._passes)
            if not complaint:
                return
            complaints.append(complaint)
        raise ReduceError(os.fsdecode(complaints[0]))

    def compile(self, data: bytes, output: str = os.devnull) -> int:
        """Print what `opt -o OUTPUT` prints, and return its exit status. As in opt, a pass's error ends the process."""
        try:
            with llvm.create_context() as context:
                self._functions.unique_debug_types(context)
                with (
                    self._read(context, data) as (module, machine),
                    empty_pipeline(self._functions, context, machine, self._flags.instrumentation) as pipeline,
                ):
                    if machine:
                        self._set_function_attributes(module)
                    return self._optimize(module, pipeline, output)
        except RejectedError as error:
            report_rejection(error)
            return 1
        except CrashedError as crash:
            return crash.status

    def _optimize(self, module: llvm.ModuleRef, pipeline: Pipeline, output: str) -> int:
        if complaint := pipeline.add(self._passes):
            os.write(2, b"error: %s\n" % complaint)
            return 1
        pipeline.add("verify")
        if self._flags.prints_pipeline:
            with open_stream(self._functions.library, output) as stream:
                pipeline.print(stream)
            _append(output, b"\n")
            return 0
        pipeline.run(module, self._call)
        if not self._flags.disable_output:
            _append(output, printed(module) if self._flags.prints_text else module.as_bitcode())
        return 0

    def _create_machine(self, triple: str) -> LlcMachine | None:
        if has_target(triple):
            return LlcMachine(self._functions.library, triple, self._cpu, self._features, _CODEGEN_LEVEL)
        if not _has_known_architecture(triple):
            raise RejectedError(f"error: unrecognized architecture in the triple {triple!a}".encode())
        if _names_architecture(triple):
            os.write(2, f"warning: failed to create target machine for {triple!a}\n".encode())
        return None

    def _layout(self, machine: LlcMachine | None, own_layout: str) -> str:
        """Unlike llc, opt keeps a layout that the module has."""
        return machine.data_layout if machine and not own_layout else own_layout


def _append(path: str, data: bytes) -> None:
    with open(path, "ab") as file:
        file.write(data)


def _names_architecture(triple: str) -> bool:
    return triple.partition("-")[0] not in ("", "unknown")


def _has_known_architecture(triple: str) -> bool:
    """True also if it names none. LLVM knows more architectures than llvmlite has targets for."""
    if not _names_architecture(triple):
        return True
    return triple.isascii() and llvm.get_triple_parts(triple).Arch != "unknown"
