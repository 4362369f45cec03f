"""The immutable states of the search."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from reducer.ir.edit import Edit
from reducer.ir.module import Module
from reducer.ir.text import lazy
from reducer.passes.registry import Clues, Pass


class Case:
    """A module, with what has been worked out about it."""

    def __init__(self, module: Module, data: bytes | None = None) -> None:
        self.module = module
        self._edits: dict[str, list[Edit]] = {}
        if data is not None:
            self.__dict__["data"] = data

    @lazy
    def data(self) -> bytes:
        return self.module.printed().encode("latin-1")

    def edits(self, entry: Pass, clues: Clues) -> list[Edit]:
        if entry.name not in self._edits:
            self._edits[entry.name] = list(dict.fromkeys(entry.edits(self.module, clues)))
        return self._edits[entry.name]


class Cursor(NamedTuple):
    """How far one pass has come."""

    score: float
    """Instructions removed for each test, lately. Time would serve better, but would make results vary."""
    chunk: int = 0
    """How many edits to try at once; 0 before the first try, which takes all."""
    position: int = 0
    streak: int = 0
    odds: float = 0.5
    tried: frozenset[Edit] = frozenset()
    """Edits that failed alone. They get another chance in the next round."""
    done: bool = False


class Walk(NamedTuple):
    """A wander among failing cases that have no more instructions than the best one."""

    at: Case
    patience: float
    """Tests left, unless an instruction goes."""
    refused: frozenset[int] = frozenset()
    """Checksums of the candidates that were not interesting, to which it need not come back."""
    failures: Mapping[Edit, int] = {}
    """How often each edit has led nowhere. An edit stays the same for as long as its instruction does."""
    record: Mapping[int, tuple[int, int]] = {}
    """For each pass, how many of its steps sideways kept the failure, and how many were tested."""

    def odds(self, index: int) -> float:
        kept, tests = self.record.get(index, (0, 0))
        return (kept + 0.6) / (tests + 2)

    def after_failure(self, edits: Sequence[Edit], cost: float) -> "Walk":
        failures = {**self.failures, **{edit: self.failures.get(edit, 0) + 1 for edit in edits}}
        return self._replace(patience=self.patience - cost, failures=failures)


class State(NamedTuple):
    best: Case
    cursors: tuple[Cursor, ...]
    rounds: int = 0
    descent_tests: int = 0
    """Tests outside of walks."""
    changed: bool = False
    """Whether this round has made progress, so that another must follow."""
    walk: Walk | None = None
    draws: int = 0
    """Steps drawn by all walks so far, which seeds the next."""
    walked_out_at: int = -1
    """The number of instructions at which the last walk gave up."""
    broken: tuple[tuple[str, str], ...] = ()
    """Passes that raised, with their tracebacks."""

    def with_cursor(self, index: int, cursor: Cursor) -> "State":
        return self._replace(cursors=(*self.cursors[:index], cursor, *self.cursors[index + 1 :]))


class Trial(NamedTuple):
    state: State
    pass_index: int
    edits: Sequence[Edit]
    candidate: Case
    odds: float
    """How likely it is to be interesting."""


class PassError(Exception):
    """A pass raised the exception that is this one's cause."""

    def __init__(self, entry: Pass) -> None:
        super().__init__(entry.name)
        self.name = entry.name
