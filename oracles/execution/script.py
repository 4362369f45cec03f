"""llvm-reduce's protocol: `TEST ARGUMENTS... FILE` in the caller's directory, where exit status 0 is interesting."""

import itertools
import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from oracles.execution.outcome import Limits, Outcome
from oracles.execution.process import run_program
from oracles.execution.suffix import suffix_for
from oracles.execution.workspace import Workspace


class ScriptRunner:
    """Gives each run a file of its own, and removes what the script wrote beside it."""

    def __init__(self, argv: Sequence[str], variables: Mapping[str, str], workspace: Workspace) -> None:
        self._argv = argv
        self._environment = workspace.scratch.environment | dict(variables)
        self._workspace = workspace
        self._folder = workspace.scratch.new_folder()
        self._numbers = itertools.count()

    async def run(self, data: bytes, limits: Limits) -> Outcome:
        # A new name each time: scripts write FILE.out beside it, and must not find an earlier one.
        stem = f"candidate-{next(self._numbers)}"
        path = self._folder / f"{stem}{suffix_for(data, self._workspace.suffix)}"
        try:
            path.write_bytes(data)
            argv = [*self._argv, str(path)]
            return await run_program(argv, self._environment, limits, None, merge_stdout=True)
        finally:
            with os.scandir(self._folder) as entries:
                for entry in entries:
                    if entry.name.startswith(f"{stem}.") and not entry.is_dir():
                        Path(entry).unlink(missing_ok=True)

    def close(self) -> None:
        """Nothing outlives a run."""
