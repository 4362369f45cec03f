"""Units of work and their answers. They are plain data, so that they can go to another process or machine."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Literal, NamedTuple

from oracles.failures.failure import Failure
from reducer.batch.profile import Profile
from reducer.export.bundle import Bundle
from reducer.job.result import Progress, Result


class Rank(NamedTuple):
    """The reduced case with the lowest rank stands for its bucket. `Members.failing` sorts alike."""

    instructions: int
    size: int
    digest: str
    input_digest: str


class Rivals(NamedTuple):
    """What a reduction must beat for its result to be shown on a page."""

    input_digest: str
    ranks: Mapping[tuple[str, str], Rank]
    """The lowest so far, by the failure's key and the reduced case's operations. Cases equal in both share a bucket."""


class Task(NamedTuple):
    """One piece of work on one case. Triage runs the compiler on it, to see whether and how it fails."""

    kind: Literal["triage", "reduce", "export"]
    case_id: int
    profile: Profile
    data: bytes
    cores: int = 1
    reduced: Result | None = None
    """What to export."""
    from_fuzzer: bool = False
    source_path: Path | None = None
    """Set if `data` is a source file, which is compiled where it lies."""
    rivals: Rivals | None = None
    """For a reduction."""
    is_known_hang: bool = False
    """An earlier task has seen the input hang."""


class Lowering(NamedTuple):
    """The IR of a source that fails, and the profile under which it fails alike."""

    module: bytes
    profile: Profile


class Update(NamedTuple):
    """The state of a reduction that is still running."""

    progress: Progress
    best: bytes | None
    """The best case, if it has changed since the last update."""


class Refusal(NamedTuple):
    """Why a task has no other answer."""

    status: Literal[
        "not-reproducing",
        "unreadable",
        "front-end",  # a source fails before there is any IR
        "timed-out",  # the time limit came before the input was seen to fail, as it does for a long hang
        "no-compiler",  # the compiler cannot be run just now, as in the middle of a rebuild
        "other-build",  # the compiler is not the build in the task's profile
        "machine",  # no task could run there, as when the disk is full
        "lost",  # the process that ran the task died, or met a fault of ours
        "stopped",  # the task was cancelled
    ]
    reason: str
    last_update: Update | None = None
    """How far a reduction came. It travels with the answer, which on a cluster can overtake an update."""


Answer = Failure | Lowering | Result | Bundle | Refusal
"""Triage gives a Failure, or for a source a Lowering. A reduction gives a Result, and an export a Bundle."""
OnUpdate = Callable[[Update], int]
"""Takes an update, and returns the number of cores that the task may now use, or STOP."""
STOP = 0
