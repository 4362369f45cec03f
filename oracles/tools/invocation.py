"""What a case is tested with: a command, the embedded compiler, a script or a function."""

import shlex
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import ClassVar, NamedTuple, Self

from oracles.execution import Runner
from oracles.execution.workspace import Workspace
from oracles.tools.adapters import UNKNOWN
from oracles.tools.adapters.base import Adapter
from oracles.tools.flags import Flags, Target
from oracles.tools.programs import Build


class CommandLine(NamedTuple):
    """Words that a user can paste to test one file."""

    words: list[str]
    writes_files: bool = True
    """It may, so to try it we need a private copy of the user's folder. A test script is tried in the real one."""
    reports_on_stdout: bool = False


class Invocation(ABC):
    """Plain, immutable data that can be stored or sent to another process. It knows its tool through an adapter."""

    is_test: ClassVar[bool] = False
    """It gives the verdict itself: exit status 0 means interesting."""
    reads_bitcode: ClassVar[bool] = True
    uses_llvmlite: ClassVar[bool] = False
    names_frames: ClassVar[bool] = False
    """Every run prints a symbolised stack, so none has to be repeated to get one."""
    is_parallel_by_default: ClassVar[bool] = True
    cancel_seconds: ClassVar[float] = 0.0
    """What it costs to end a run early. A run that no longer matters is left to finish for that long."""

    @abstractmethod
    def open(self, workspace: Workspace) -> Runner: ...

    @abstractmethod
    def describe(self) -> str: ...

    @abstractmethod
    def command_lines(self, path: str, run_options: Sequence[str] = ()) -> Iterator[CommandLine]:
        """The ways to test the file by hand, plainest first. `run_options` are for those that use `reduce run`."""

    def describe_run(self, path: str) -> str:
        line = next(self.command_lines(path), None)
        return shlex.join(line.words) if line else self.describe()

    def program_files(self) -> list[str]:
        """The files which, if they change, make this another compiler. Raises if its program is missing."""
        return []

    def llvm_programs(self) -> list[str]:
        """The LLVM tools that it runs, as far as we can tell. Their builds say which dialect it reads."""
        return []

    def build(self) -> Build:
        return Build()

    def variants(self) -> "list[Invocation]":
        """Itself, and the other ways to read what the user gave, to be tried if this one shows no failure."""
        return [self]

    def taking(self, is_input: Callable[[str], bool]) -> Self:
        """With the candidate in place of each word that names an input."""
        return self

    @property
    def adapter(self) -> Adapter:
        return UNKNOWN

    @property
    def is_isolated(self) -> bool:
        """Runs at the same time cannot disturb each other, as they can where a script has a fixed temporary file."""
        return bool(self.adapter.name)

    @property
    def flags(self) -> list[str]:
        """The words after the program, with response files written out. `{}` stands for the input."""
        return []

    def with_flags(self, flags: Flags) -> Self:
        return self

    def options(self) -> list[tuple[str, ...]]:
        """The flags that could be dropped, each with its value."""
        return [(flag,) for flag in self.flags]

    @property
    def triple(self) -> str:
        """The one that the flags name, or ""."""
        return self.adapter.triple(self.flags)

    def takes_target(self, target: Target) -> bool:
        """Whether `retargeted` is known to have the effect that was asked for."""
        return False

    def retargeted(self, target: Target) -> Self:
        return self.with_flags(self.adapter.retargeted(self.flags, target))

    def with_default_pipeline(self, pipeline: str) -> "Invocation":
        """The opt of the same build, running these passes unless the user chose others. Itself if it has no opt."""
        return self

    async def snapshot(self, workspace: Workspace, like: bytes) -> "Invocation | None":
        """A quicker way to run candidates like this one, which the caller must check."""
        return None

    @property
    def program_word(self) -> str:
        """The program as the user named it."""
        return ""

    def lit_program(self) -> list[str]:
        """The words before the flags on a RUN line. None at all, if it has no command line."""
        return []

    def lit_stand_in(self, run_options: Sequence[str]) -> list[str]:
        """The command that plays `adapter.name` when we try a RUN line. The line's flags are appended."""
        return []
