"""The LLVM inside llvmlite, as something to test with. Importing this file does not load it."""

import os
import re
import shlex
import shutil
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

from oracles.errors import ReduceError
from oracles.execution import Runner
from oracles.execution.workspace import Workspace
from oracles.tools.adapters import LLC, OPT
from oracles.tools.adapters.base import Adapter, without_input
from oracles.tools.flags import Flags, Target, options_of, split_off, value_of, without
from oracles.tools.invocation import CommandLine, Invocation
from oracles.tools.programs import Build

DEFAULT_LEVEL = 2
NO_PASSES = "verify"  # all that an opt does when it is given no pipeline
LLC_FLAGS_WITH_PASSES = "-O and --global-isel are for the code generator; with --passes, write a level as 'default<O2>'"


@dataclass(frozen=True)
class Embedded(Invocation):
    """The LLVM inside llvmlite: an llc, or an opt if it has `passes`.

    An empty `mtriple` is the input's, or else the oracle's. Failing those, llc takes the host's and opt has no target.
    """

    mtriple: str = ""
    mcpu: str = ""
    mattr: str = ""
    opt: int = DEFAULT_LEVEL
    global_isel: bool = False
    passes: str = ""
    """A pipeline, as for `opt -passes=`."""
    extra_flags: tuple[str, ...] = ()
    """The tool's other flags, such as `-S`, and LLVM's own options, such as `-force-vector-width=4`."""

    uses_llvmlite = True
    names_frames = True
    cancel_seconds = 0.02  # its worker has to be replaced

    def __post_init__(self) -> None:
        if self.opt not in range(4):
            raise ReduceError(f"-O must be 0, 1, 2 or 3, not {self.opt}")
        if self.passes and (self.opt != DEFAULT_LEVEL or self.global_isel):
            raise ReduceError(LLC_FLAGS_WITH_PASSES)
        object.__setattr__(self, "extra_flags", tuple(self.extra_flags))  # a list could not be hashed

    def open(self, workspace: Workspace) -> Runner:
        from oracles.tools.embedded.runner import EmbeddedRunner

        folder = workspace.scratch.root
        return EmbeddedRunner(
            folder, self.mtriple, self.mcpu, self.mattr, self.opt, self.global_isel, self.passes, self.extra_flags
        )

    def describe(self) -> str:
        return shlex.join(["embedded", "LLVM", *self.flags])

    def describe_run(self, path: str) -> str:
        return self.describe()

    def command_lines(self, path: str, run_options: Sequence[str] = ()) -> Iterator[CommandLine]:
        extra = [f"--llvm-option={flag}" for flag in self.extra_flags]
        yield CommandLine(
            [*reduce_command(), "run", *self._main_flags, *extra, *run_options, path], reports_on_stdout=True
        )

    def build(self) -> Build:
        from oracles.tools.embedded.runner import has_assertions, host_triple, llvm_version

        return Build(llvm_version(), has_assertions(), host_triple())

    @property
    def adapter(self) -> Adapter:
        return OPT if self.passes else LLC

    @property
    def flags(self) -> list[str]:
        """As llc or opt spells them."""
        return [*self._main_flags, *self.extra_flags]

    @property
    def _main_flags(self) -> list[str]:
        """Those that are also options of `reduce`."""
        flags = self.adapter.retargeted([], Target(self.mtriple, self.mcpu, self.mattr))
        if self.opt != DEFAULT_LEVEL:
            flags.append(f"-O{self.opt}")
        if self.global_isel:
            flags.append("-global-isel")
        if self.passes:
            flags.append(f"-passes={self.passes}")
        return flags

    def with_flags(self, flags: Flags) -> Self:
        """An opt stays an opt, even with no pipeline among the flags."""
        level, global_isel, extra = "", False, []
        for flag in without_input(without(flags, "mtriple", "mcpu", "mattr", "passes", "p")):
            if named := re.fullmatch(r"--?O=?(\d)", flag):
                level = named[1]
            elif flag in ("-global-isel", "--global-isel"):
                global_isel = True
            else:
                extra.append(flag)
        passes = value_of(flags, "passes", "p")
        if self.passes and not passes:
            passes = f"default<O{level}>" if level else NO_PASSES
        elif passes and level:
            raise ReduceError(LLC_FLAGS_WITH_PASSES)
        opt = int(level) if level and not passes else DEFAULT_LEVEL
        features = ",".join(split_off(flags, "mattr")[0])
        triple, cpu = value_of(flags, "mtriple"), value_of(flags, "mcpu")
        return type(self)(triple, cpu, features, opt, global_isel, passes, tuple(extra))

    def options(self) -> list[tuple[str, ...]]:
        return options_of(self.flags)

    def with_default_pipeline(self, pipeline: str) -> "Embedded":
        return self if self.passes else Embedded(self.mtriple, self.mcpu, self.mattr, passes=pipeline or NO_PASSES)

    def takes_target(self, target: Target) -> bool:
        return True

    def lit_program(self) -> list[str]:
        return [self.adapter.name]

    def lit_stand_in(self, run_options: Sequence[str]) -> list[str]:
        # A RUN line gives the file on stdin.
        return [*reduce_command(), "run", "-", *run_options, f"--embedded={self.adapter.name}", "--"]


def reduce_command(*, by_name: bool = True) -> list[str]:
    """How the user starts this very copy of llreduce. It is called by its name only if it is the one on PATH."""
    for script in (sys.argv[0], os.path.join(os.path.dirname(sys.executable), "reduce")):
        if os.path.basename(script) == "reduce" and os.path.isfile(script):
            on_path = shutil.which("reduce") if by_name else None
            return ["reduce" if on_path and os.path.samefile(on_path, script) else os.path.abspath(script)]
    return [sys.executable, "-m", "reducer"]
