"""The search as a deterministic machine: a State gives one Trial, and its verdict gives the next State.

States are immutable and there is no I/O, so any number of futures can be explored ahead of the verdicts.
"""

import traceback
from collections.abc import Sequence
from typing import NamedTuple

from reducer.ir.edit import Edit, apply_edits
from reducer.ir.module import Module
from reducer.ir.order import is_simpler, smells
from reducer.ir.text import lazy
from reducer.passes.registry import Clues, Pass, Stage

_DECAY = 0.75  # of a pass's score with each test
_MINOR_GAIN = 0.3  # instructions that a success is worth, at least
_GROWTH_STREAK = 3  # successes in a row after which chunks double
_ONCE = (Stage.FOCUS, Stage.GUESS)
# Tests that escapes may use for each instruction beyond the two that nearly any case needs, and in all.
_ESCAPE_TESTS_EACH = 25
_ESCAPE_TESTS = 300


class Case:
    """A module, with what has been worked out about it."""

    def __init__(self, module: Module, data: bytes | None = None) -> None:
        self.module = module
        self.edits: dict[str, list[Edit]] = {}
        if data is not None:
            self.__dict__["data"] = data

    @lazy
    def data(self) -> bytes:
        return self.module.printed().encode("latin-1")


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


class State(NamedTuple):
    case: Case
    cursors: tuple[Cursor, ...]
    changed: bool = False
    """Whether this round has made progress, so that another must follow."""
    escape_tests: int | None = None
    """How many are left; None until the first fixed point."""
    home: "State | None" = None
    """After a step sideways: where to return unless something simpler than its case turns up."""
    broken: tuple[tuple[str, str], ...] = ()
    """Passes that raised, with their tracebacks."""

    @property
    def best(self) -> Case:
        return (self.home or self).case


class Trial(NamedTuple):
    state: State
    pass_index: int
    edits: Sequence[Edit]
    candidate: Case

    @property
    def odds(self) -> float:
        return self.state.cursors[self.pass_index].odds


class Machine:
    def __init__(self, passes: Sequence[Pass], clues: Clues) -> None:
        self.passes = passes
        self._clues = clues

    def start(self, case: Case) -> State:
        return State(case, tuple(Cursor(entry.promise) for entry in self.passes))

    def next_trial(self, state: State) -> Trial | State:
        """The next candidate to test, or the final state."""
        while True:
            index = self._choose(state)
            if index is None:
                return state
            if state.home and (self.passes[index].stage > Stage.STRUCTURE or not state.escape_tests):
                state = state.home._replace(escape_tests=state.escape_tests, broken=state.broken)
            elif self.passes[index].stage >= Stage.ESCAPE and state.changed:
                state = self._next_round(state)
            else:
                try:
                    step = self._propose(state, index)
                except Exception:
                    step = state._replace(broken=(*state.broken, (self.passes[index].name, traceback.format_exc())))
                if isinstance(step, Trial):
                    return step
                state = step

    def _choose(self, state: State) -> int | None:
        """The most promising pass of the earliest stage that has work. Past the last pass, the round must end."""
        broken = [name for name, _ in state.broken]
        best = None
        for index, (entry, cursor) in enumerate(zip(self.passes, state.cursors, strict=True)):
            if best is not None and entry.stage > self.passes[best].stage:
                break
            if not cursor.done and entry.name not in broken and (best is None or cursor.score > state.cursors[best].score):
                best = index
        return best

    def _propose(self, state: State, index: int) -> Trial | State:
        entry, cursor, case = self.passes[index], state.cursors[index], state.case
        if entry.stage == Stage.ESCAPE and state.escape_tests is None:
            state = state._replace(escape_tests=min(_ESCAPE_TESTS_EACH * max(case.module.instruction_count - 2, 0), _ESCAPE_TESTS))
        if entry.stage == Stage.ESCAPE and not state.escape_tests:
            return _with_cursor(state, index, cursor._replace(done=True))
        if entry.name not in case.edits:
            case.edits[entry.name] = list(dict.fromkeys(entry.edits(case.module, self._clues)))
        untried = [edit for edit in case.edits[entry.name] if edit not in cursor.tried] if cursor.tried else case.edits[entry.name]
        if not untried:
            return _with_cursor(state, index, cursor._replace(done=True))
        cursor = _positioned(cursor, len(untried), entry.alone)
        state = _with_cursor(state, index, cursor)
        edits = untried[cursor.position : cursor.position + cursor.chunk]
        module = apply_edits(case.module, edits)
        if entry.stage >= Stage.ESCAPE:
            worthwhile = module.text != case.module.text and smells(module) <= smells(case.module)
        else:
            worthwhile = is_simpler(module, case.module)
        return Trial(state, index, edits, Case(module)) if worthwhile else _with_cursor(state, index, _passed(cursor, edits))

    def after(self, trial: Trial, accepted: bool) -> State:
        state, index, edits, candidate = trial
        stage, cursor = self.passes[index].stage, state.cursors[index]
        if state.escape_tests and (state.home or stage == Stage.ESCAPE):
            state = state._replace(escape_tests=state.escape_tests - 1)
        removed = state.case.module.instruction_count - candidate.module.instruction_count if accepted else 0
        gain = max(removed, _MINOR_GAIN) * accepted
        cursor = cursor._replace(
            score=cursor.score * _DECAY + gain * (1 - _DECAY), odds=cursor.odds * _DECAY + accepted * (1 - _DECAY)
        )
        if not accepted or stage >= Stage.ESCAPE:
            state = _with_cursor(state, index, _passed(cursor, edits))
        else:
            streak = (cursor.streak + 1) % _GROWTH_STREAK
            state = _with_cursor(state, index, cursor._replace(streak=streak, chunk=cursor.chunk * (1 if streak else 2)))
        if not accepted:
            return state
        if stage == Stage.FINISH:
            return state._replace(case=candidate)
        if (state.home or stage == Stage.ESCAPE) and not is_simpler(candidate.module, state.best.module):
            return self._reopened(state._replace(case=candidate, home=state.home or state), Stage.STRUCTURE)
        progressed = state._replace(case=candidate, changed=True, home=None)
        return self._reopened(progressed, stage) if removed > 0 or stage < Stage.POLISH else progressed

    def _reopened(self, state: State, up_to: Stage) -> State:
        """Let finished passes look again, for the edits that are new."""
        cursors = (
            cursor._replace(done=False) if cursor.done and entry.stage <= up_to else cursor
            for entry, cursor in zip(self.passes, state.cursors, strict=True)
        )
        return state._replace(cursors=tuple(cursors))

    def _next_round(self, state: State) -> State:
        """Give every edit that failed another chance, one at a time."""
        cursors = (
            cursor if entry.stage in _ONCE and entry.name != "sweep" else Cursor(entry.promise, chunk=min(cursor.chunk, 1), odds=0.1)
            for entry, cursor in zip(self.passes, state.cursors, strict=True)
        )
        return state._replace(cursors=tuple(cursors), changed=False)


def _with_cursor(state: State, index: int, cursor: Cursor) -> State:
    return state._replace(cursors=(*state.cursors[:index], cursor, *state.cursors[index + 1 :]))


def _positioned(cursor: Cursor, count: int, alone: bool) -> Cursor:
    """The cursor at its next chunk. At the end of the list it starts over with smaller ones."""
    if alone or not cursor.chunk:
        return cursor._replace(chunk=1 if alone else count, position=0)
    chunk, position = cursor.chunk, cursor.position
    if position >= count:
        # Where chunks hardly ever work, halving would only double the number of tests.
        chunk, position = -(-chunk // (4 if cursor.odds < 0.1 else 2)), 0
    return cursor._replace(chunk=min(chunk, -(-count // 2)), position=position)


def _passed(cursor: Cursor, edits: Sequence[Edit]) -> Cursor:
    """The cursor after a chunk that led nowhere."""
    if len(edits) == 1:
        return cursor._replace(tried=cursor.tried.union(edits), streak=0)
    return cursor._replace(position=cursor.position + len(edits), streak=0)
