"""Compile with the LLVM inside llvmlite, and make its crashes read like llc's and opt's."""

import os
import re
import tempfile
from functools import partial
from pathlib import Path

import llvmlite.binding as llvm

from oracles.errors import ReduceError
from oracles.execution.outcome import Limits, Outcome
from oracles.execution.worker import WorkerPool, complaint_of
from oracles.tools.embedded.library import PROGRAM_NAME, StringRef, load_library, set_options
from oracles.tools.embedded.llc import EmbeddedLlc
from oracles.tools.embedded.opt import EmbeddedOpt, split_opt_flags
from oracles.tools.embedded.recovery import Recovery, can_recover
from oracles.tools.embedded.trace import symbolize
from oracles.tools.flags import Flags, value_of, without
from oracles.tools.stack_limit import usual_stack_bytes

_NEEDS_SYMBOLS = "an llvmlite that has its local symbols, as its wheels for Linux do"
# These count from the start of the process, so with one of them a worker is good for only one run.
_COUNTING_OPTION = r"--?(opt-bisect|debug-counter)"


def llvm_version() -> str:
    return ".".join(map(str, llvm.llvm_version_info))


def has_assertions() -> bool:
    return bool(llvm.llvm_assertions_state == "on")


def host_triple() -> str:
    return str(llvm.get_default_triple())


class EmbeddedRunner:
    """Workers that each hold an embedded llc, or an opt if there are `passes`.

    Raises ReduceError if the embedded LLVM lacks the target, or refuses the pipeline or a flag.
    """

    def __init__(
        self,
        folder: Path,
        triple: str,
        cpu: str,
        features: str,
        opt: int,
        global_isel: bool,
        passes: str = "",
        extra_flags: Flags = (),
    ) -> None:
        """`folder` takes a temporary file for each run whose stdout is kept."""
        self._folder = folder
        self._global_isel = global_isel
        self._library = load_library()
        if not self._library and passes:
            raise ReduceError(f"--passes needs {_NEEDS_SYMBOLS}; name an opt instead, as in `-- opt -passes=...`")
        flags = without(extra_flags, "o")
        self._tool: EmbeddedLlc | EmbeddedOpt
        if passes:
            opt_flags, self._options = split_opt_flags(flags)
            self._tool = EmbeddedOpt(triple, cpu, features, passes, opt_flags)
        else:
            self._options = without(flags, "filetype")
            self._tool = EmbeddedLlc(triple, cpu, features, opt, value_of(flags, "filetype") or "asm")
        if not self._library and self._options:
            raise ReduceError(f"{self._options[0]} needs {_NEEDS_SYMBOLS}")
        self._counts = any(re.match(_COUNTING_OPTION, option) for option in self._options)
        if passes or self._options:
            self._check()
        self._pools: dict[tuple[int, bool], WorkerPool] = {}
        """By the stack on which their workers outlive a crash, or 0, and by whether they write to a file."""
        self._has_kept_stdout = False

    async def run(self, data: bytes, limits: Limits) -> Outcome:
        if self._counts:
            limits = limits._replace(fresh=True)
        if limits.keep_stdout:
            outcome = await self._run_keeping_stdout(data, limits)
        else:
            outcome = await self._pool_for(limits).run(data, limits)
        return outcome._replace(output=symbolize(self._library, outcome.output)) if self._library else outcome

    def close(self) -> None:
        for pool in self._pools.values():
            pool.close()

    async def _run_keeping_stdout(self, data: bytes, limits: Limits) -> Outcome:
        """The file is ours and not the worker's, so that what was written before a crash is kept."""
        if not self._has_kept_stdout:
            # Reducing a command tries many compilers once each, and their idle workers would pile up.
            limits = limits._replace(fresh=True)
            self._has_kept_stdout = True
        with tempfile.NamedTemporaryFile(dir=self._folder) as stdout:
            request = os.fsencode(stdout.name) + b"\0" + data
            outcome = await self._pool_for(limits).run(request, limits)
            return outcome._replace(stdout=stdout.read())

    def _pool_for(self, limits: Limits) -> WorkerPool:
        recovers = not limits.fresh and self._library and can_recover()
        stack_bytes = (limits.stack or usual_stack_bytes()) if recovers else 0
        key = stack_bytes, limits.keep_stdout
        if key not in self._pools:
            job = self._compile_to_file if limits.keep_stdout else self._compile
            self._pools[key] = WorkerPool(job, partial(self._prepare, stack_bytes))
        return self._pools[key]

    def _compile(self, data: bytes) -> tuple[int, bytes]:
        return self._tool.compile(data), b""

    def _compile_to_file(self, request: bytes) -> tuple[int, bytes]:
        path, _, data = request.partition(b"\0")
        return self._tool.compile(data, os.fsdecode(path)), b""

    def _check(self) -> None:
        """Options last for a process's life, and LLVM exits at a bad one. So they are tried in another process."""

        def check() -> None:
            self._set_options()
            if isinstance(self._tool, EmbeddedOpt):
                self._tool.check_pipeline()

        if complaint := complaint_of(check):
            # LLVM's advice to try `--help` would lead to ours.
            complaint = re.sub(rf"(?m)^{PROGRAM_NAME}: | +Try: '.*", "", complaint)
            raise ReduceError(f"the embedded LLVM says: {' '.join(complaint.splitlines())}")

    def _prepare(self, stack_bytes: int) -> None:
        if self._library:
            os.environ["LLVM_ENABLE_SYMBOLIZER_MARKUP"] = "1"
            self._library.print_passes_on_signal()
            self._library.print_stack_on_signal(StringRef(), False)
        self._set_options()
        if self._library and stack_bytes:
            self._tool.recovery = Recovery(self._library, stack_bytes)

    def _set_options(self) -> None:
        if self._global_isel:
            llvm.set_option(PROGRAM_NAME, "-global-isel")
        if self._library and self._options:
            set_options(self._library, self._options)
