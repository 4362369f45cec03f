"""The states of the search. All are immutable, so any number of futures can be explored from one."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any, NamedTuple

from reducer.search import tuning
from reducer.search.language import Language
from reducer.search.passes import Clues, Edit, Pass, Stage


class Case:
    """A module, with its text and each pass's edits, which are worked out once and only when they are needed."""

    def __init__(self, language: Language[Any], module: Any, data: bytes | None = None) -> None:
        self.language = language
        self.module = module
        self._data = data
        self._edits: dict[str, list[Edit]] = {}

    @property
    def data(self) -> bytes:
        if self._data is None:
            self._data = self.language.printed(self.module)
        return self._data

    @property
    def instructions(self) -> int:
        return self.language.instruction_count(self.module)

    @property
    def tokens(self) -> int:
        return self.language.token_count(self.module)

    @cached_property
    def opcodes(self) -> frozenset[str]:
        return self.language.opcodes(self.module)

    def opcodes_lost_in(self, candidate: "Case") -> frozenset[str]:
        """None count as lost where another has come, which may do their work."""
        if self.instructions > tuning.MAX_OPCODE_INSTRUCTIONS or not candidate.opcodes < self.opcodes:
            return frozenset()
        return self.opcodes - candidate.opcodes

    def edits(self, entry: Pass, clues: Clues) -> list[Edit]:
        if entry.name not in self._edits:
            self._edits[entry.name] = list(dict.fromkeys(entry.edits(self.module, clues)))
        return self._edits[entry.name]

    def edited(self, edits: Sequence[Edit], *, keep_leftovers: bool) -> "Case":
        return Case(self.language, self.language.apply(self.module, edits, keep_leftovers=keep_leftovers))

    def is_simpler_than(self, other: "Case") -> bool:
        return self.language.is_simpler(self.module, other.module)


class Cursor(NamedTuple):
    """How far one pass has come."""

    score: float
    """Instructions removed for each test, lately. Time would serve better, but would make results vary."""
    chunk: int = 0
    """How many edits to try at once; 0 before the first try, which takes all."""
    position: int = 0
    """Where the next chunk starts, in the list of edits that have not been tried alone."""
    streak: int = 0
    """Successes in a row since the chunk last grew."""
    odds: float = tuning.FIRST_ODDS
    """The share of its recent candidates that were interesting."""
    tried: frozenset[Edit] = frozenset()
    """Edits that failed alone. They may get another chance in the next round."""
    done: bool = False
    has_worked: bool = False
    """Some edit of the pass has been accepted, in any round."""
    began_at: int = 0
    """The instructions that the best case had when the first of `tried` failed."""


class Walk(NamedTuple):
    """A random walk among failing cases that have no more instructions than the best one."""

    at: Case
    patience: float
    """Tests left, unless an instruction goes."""
    rejected: frozenset[int] = frozenset()
    """Checksums of the candidates that were not interesting, to which it need not come back."""
    failures: Mapping[Edit, int] = {}
    """How often each edit has led nowhere. An edit stays the same for as long as its instruction does."""
    record: Mapping[int, tuple[int, int]] = {}
    """For each pass, how many of its steps sideways kept the failure, and how many were tested."""

    def odds(self, pass_index: int) -> float:
        kept, tests = self.record.get(pass_index, (0, 0))
        return (kept + tuning.PRIOR_KEPT) / (tests + tuning.PRIOR_TESTS)

    def after_failure(self, edits: Sequence[Edit], cost: float) -> "Walk":
        """Only the last edit of a chain is blamed, as those before it were likely to keep the failure."""
        failures = dict(self.failures)
        if edits:
            failures[edits[-1]] = failures.get(edits[-1], 0) + 1
        return self._replace(patience=self.patience - cost, failures=failures)


class State(NamedTuple):
    """Where the search stands between two tests."""

    best: Case
    cursors: tuple[Cursor, ...]
    """One for each pass."""
    rounds: int = 0
    descent_tests: int = 0
    """Tests outside of walks."""
    changed: bool = False
    """Whether this round has made progress, so that another must follow."""
    walk: Walk | None = None
    draws: int = 0
    """Steps drawn by all walks so far, which seeds the next."""
    last_walk_ended_at: int | None = None
    """The number of instructions at which the last walk gave up."""
    broken: tuple[tuple[str, str], ...] = ()
    """The names of the passes that raised, with their tracebacks."""
    misses: Mapping[str, int] = {}
    """For each opcode, how many candidates were rejected that lacked it and no other."""
    joint_failed: Stage | None = None
    """The stage whose likely passes were rejected together, and so go one by one."""

    def misses_without(self, candidate: Case) -> int:
        """The most misses that any opcode has which the candidate has lost."""
        return max((self.misses.get(opcode, 0) for opcode in self.best.opcodes_lost_in(candidate)), default=0)

    def after_miss(self, candidate: Case) -> "State":
        lost = self.best.opcodes_lost_in(candidate)
        if len(lost) != 1:
            return self
        (opcode,) = lost
        return self._replace(misses={**self.misses, opcode: self.misses.get(opcode, 0) + 1})

    def with_cursor(self, index: int, cursor: Cursor) -> "State":
        return self._replace(cursors=(*self.cursors[:index], cursor, *self.cursors[index + 1 :]))


class Trial(NamedTuple):
    """A candidate that waits for its verdict, and the state from which it was made."""

    state: State
    pass_index: int
    edits: Sequence[Edit]
    candidate: Case
    odds: float
    """How likely it is to be interesting."""
    joint: "Joint | None" = None
    """Set if the candidate is the work of several passes. `pass_index` is then the first, and `edits` is empty."""

    @property
    def pass_indices(self) -> Sequence[int]:
        return self.joint.pass_indices if self.joint else (self.pass_index,)


class Joint(NamedTuple):
    """The passes that share a trial, and the state in which all their work is accepted."""

    pass_indices: Sequence[int]
    if_accepted: State


class PassError(Exception):
    """A pass raised the exception that is this one's cause."""

    def __init__(self, entry: Pass) -> None:
        super().__init__(entry.name)
        self.name = entry.name


@contextmanager
def blaming(entry: Pass, case: Case) -> Iterator[None]:
    """A fault in one pass costs only that pass."""
    try:
        yield
    except case.language.input_errors:
        raise
    except Exception as error:
        raise PassError(entry) from error
