"""Run any command on a candidate, in a private folder where its relative paths still work."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from oracles.execution.loop import Task, result_of
from oracles.execution.mirror import Mirror
from oracles.execution.outcome import Limits, Outcome
from oracles.execution.process import run_program
from oracles.execution.scratch import Scratch
from oracles.execution.suffix import suffix_for
from oracles.execution.words import with_input
from oracles.execution.workspace import Workspace

if TYPE_CHECKING:
    from oracles.execution.snapshot import Snapshot

_MARKUP = "LLVM_ENABLE_SYMBOLIZER_MARKUP"
# LLVM 19 and later print raw addresses when asked for markup. Older ones, told not to symbolise, search the dynamic
# symbols for each frame, which takes longer still. A symbolizer that knows nothing makes them print offsets at once.
_IGNORANT_SYMBOLIZER = "#!/bin/sh\nprintf '" + r"??\n??:0:0\n\n" * 256 + "'\n"


def compiler_environment(scratch: Scratch, *, symbolize: bool) -> dict[str, str]:
    """The user's environment, set so that a crash prints its stack with names, or else as quickly as it can."""
    unwanted = (_MARKUP, "LLVM_DISABLE_SYMBOLIZATION")
    environment = {key: value for key, value in scratch.environment.items() if key not in unwanted}
    if symbolize:
        return environment
    symbolizer = scratch.root / "symbolizer"
    if not symbolizer.exists():
        symbolizer.write_text(_IGNORANT_SYMBOLIZER)
        symbolizer.chmod(0o700)
    return environment | {_MARKUP: "1", "LLVM_SYMBOLIZER_PATH": str(symbolizer)}


class CommandRunner:
    """Starts the command afresh for each run. Runs that overlap never share a folder."""

    def __init__(
        self, words: Sequence[str], variables: Mapping[str, str], workspace: Workspace, symbolizer: str | None
    ) -> None:
        self._words = words
        self._workspace = workspace
        scratch = workspace.scratch
        self._idle: dict[str, list[Mirror]] = {}
        self._environment = compiler_environment(scratch, symbolize=False) | dict(variables)
        self._symbolizing = compiler_environment(scratch, symbolize=True) | dict(variables)
        if symbolizer:  # LLVM does not find its own through a link to the compiler
            self._symbolizing.setdefault("LLVM_SYMBOLIZER_PATH", symbolizer)

    async def run(self, data: bytes, limits: Limits) -> Outcome:
        with self._mirror_holding(data) as mirror:
            environment = self._symbolizing if limits.symbolize else self._environment
            return await run_program(mirror.words, environment, limits, mirror.folder)

    def close(self) -> None:
        """Nothing outlives a run."""

    @contextmanager
    def _mirror_holding(self, data: bytes) -> Iterator[Mirror]:
        suffix = self._suffix_for(data)
        idle = self._idle.setdefault(suffix, [])
        mirror = idle.pop() if idle else self._new_mirror(suffix)
        try:
            mirror.prepare(data)
            yield mirror
        finally:
            idle.append(mirror)

    def _suffix_for(self, data: bytes) -> str:
        return suffix_for(data, self._workspace.suffix)

    def _new_mirror(self, suffix: str) -> Mirror:
        name = f"candidate{suffix}"
        return Mirror(self._workspace.scratch, with_input(self._words, name), name)


class SnapshotRunner(CommandRunner):
    """Forks each run from a snapshot of the command. Without one that works, it starts the command afresh."""

    _snapshot: "Snapshot | None" = None
    _snapshot_suffix = ""
    _taking: Task[bool] | None = None

    async def take_snapshot(self, like: bytes) -> bool:
        """Once, for candidates with the same suffix as `like`. Tells whether it can be done here."""
        self._taking = self._taking or self._workspace.loop.start(self._take_snapshot(like))
        return await result_of(self._taking)

    async def _take_snapshot(self, like: bytes) -> bool:
        from oracles.execution.snapshot import Snapshot

        mirror = self._new_mirror(self._suffix_for(like))
        mirror.prepare(b"")
        mirror.candidate.unlink()
        self._snapshot = await Snapshot.take(mirror.words, self._environment, mirror.folder, mirror.candidate.name)
        self._snapshot_suffix = self._suffix_for(like)
        return self._snapshot is not None

    async def run(self, data: bytes, limits: Limits) -> Outcome:
        is_ordinary = limits.fresh or limits.symbolize or limits.keep_stdout
        if self._snapshot and self._suffix_for(data) == self._snapshot_suffix and not is_ordinary:
            with self._mirror_holding(data) as mirror:
                if outcome := await self._snapshot.run(mirror.folder, limits):
                    return outcome
            self._snapshot_suffix = ""  # it has stopped working
        return await super().run(data, limits)

    def close(self) -> None:
        if self._snapshot:
            self._snapshot.close()
