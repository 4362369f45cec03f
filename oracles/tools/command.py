"""A compiler's command line, as the user typed it."""

import os
import re
import shlex
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self, TypeVar

from oracles.execution import Runner
from oracles.execution.command import CommandRunner, SnapshotRunner
from oracles.execution.words import PLACEHOLDER, output_path, response_words, rewritten, split_flag, with_input
from oracles.execution.workspace import Workspace
from oracles.tools.adapters import adapter_for
from oracles.tools.adapters.base import Adapter
from oracles.tools.flags import Flags, Target, options_of, target_flags, value_flags
from oracles.tools.invocation import CommandLine, Invocation
from oracles.tools.launchers import Launch, look_through
from oracles.tools.programs import Build, ask, find_program, read_build, script_text, sibling, tools_named_in

R = TypeVar("R", bound=CommandRunner)


@dataclass(frozen=True)
class Command(Invocation):
    """The candidate replaces `{}`, or is appended."""

    argv: tuple[str, ...]

    @property
    def _launch(self) -> Launch:
        return look_through(self.argv)

    @property
    def _words(self) -> list[str]:
        """What we run, and print: the variables, the program and its arguments."""
        return [*self._launch.prefix, *self._launch.words]

    @property
    def program(self) -> str:
        return find_program(self._launch.words[0], self.variables.get("PATH"))

    @property
    def variables(self) -> dict[str, str]:
        return dict(self._launch.variables)

    def _ask(self, *flags: str) -> str:
        return ask(self.program, *flags, variables=self._launch.variables)

    def open(self, workspace: Workspace) -> Runner:
        return self._open(CommandRunner, workspace)

    def _open(self, kind: type[R], workspace: Workspace) -> R:
        words = [self.program, *self._launch.words[1:]]
        return kind(words, self.variables, workspace, sibling(self.program, "llvm-symbolizer"))

    def describe(self) -> str:
        return shlex.join(self._words)

    def command_lines(self, path: str, run_options: Sequence[str] = ()) -> Iterator[CommandLine]:
        words = with_input(self._words, path)
        if path not in words:
            yield CommandLine(words)
            return
        before, rest = words[: words.index(path)], words[words.index(path) :]
        yield CommandLine([*before, *self.adapter.file_flags(path), *rest])
        if other := self.adapter.other_language_flags(path):
            yield CommandLine([*before, *other, *rest])

    def program_files(self) -> list[str]:
        return [self.program]

    def llvm_programs(self) -> list[str]:
        if self.adapter.name:
            return [self.program]
        texts = [*self.flags, *map(script_text, [self.program, *self.flags])]
        return tools_named_in("\n".join(texts))

    def build(self) -> Build:
        return read_build(self._ask(*self.adapter.version_flags)) if self.adapter.name else Build()

    def taking(self, is_input: Callable[[str], bool]) -> Self:
        if any(PLACEHOLDER in word for word in self.argv):
            return self  # the user has said where the candidate goes, so the input may be there for comparison

        def rewrite(before: str, word: str) -> str:
            flag, path = split_flag(word)
            if output_path(before, word) or before == "-main-file-name":
                return word
            if is_input(word):
                return PLACEHOLDER
            return flag + PLACEHOLDER if flag and is_input(path) else word

        return type(self)((self.argv[0], *rewritten(self.argv, rewrite)[1:]))

    @property
    def adapter(self) -> Adapter:
        return adapter_for(self._ask("--help"))

    @property
    def flags(self) -> list[str]:
        return [expanded for word in self._launch.words[1:] for expanded in response_words(word)]

    def with_flags(self, flags: Flags) -> Self:
        return type(self)((*self._launch.prefix, self._launch.words[0], *flags))

    def options(self) -> list[tuple[str, ...]]:
        help_flags = self.adapter.help_flags(self.flags)
        return options_of(self.flags, value_flags(self._ask(*help_flags)) if help_flags else ())

    def takes_target(self, target: Target) -> bool:
        """A wrapper does if it hands its arguments to an llc."""
        if self.adapter.name:
            return self.adapter.compares_builds or not (target.cpu or target.features)
        text = script_text(self.program)
        return ("$@" in text or "$*" in text) and any("llc" in os.path.basename(tool) for tool in tools_named_in(text))

    def with_default_pipeline(self, pipeline: str) -> Invocation:
        passes = f"-passes={pipeline}"
        if self.adapter.pipeline(self.flags) is not None:
            has_own = any(re.match(r"--?(O[0-3sz]$|passes|p$|p=)", flag) for flag in self.flags)
            return self if has_own else self.with_flags([*self.flags, passes])
        opt = sibling(self.program, "opt") if self.adapter.compares_builds else None
        return Command((*self._launch.prefix, opt, *target_flags(self.flags), passes)) if opt else self

    async def snapshot(self, workspace: Workspace, like: bytes) -> Invocation | None:
        if not self.adapter.can_fork:
            return None
        forked = _ForkedCommand(self.with_flags(self.flags).argv)
        runner = workspace.shared(forked, lambda: forked.open(workspace))
        return forked if await runner.take_snapshot(like) else None

    @property
    def program_word(self) -> str:
        return self._launch.words[0]

    def lit_program(self) -> list[str]:
        return [*self._launch.prefix, self.adapter.name or self.program_word]

    def lit_stand_in(self, run_options: Sequence[str]) -> list[str]:
        return [self.program]


class _ForkedCommand(Command):
    """The same command, with its runs forked from a snapshot."""

    def open(self, workspace: Workspace) -> SnapshotRunner:
        return self._open(SnapshotRunner, workspace)
