"""The search as a pure function: a State gives one Trial, and its verdict gives the next State."""

import math
import traceback
from collections.abc import Sequence

from reducer.effort import Effort
from reducer.search import tuning
from reducer.search.passes import Clues, Edit, Pass, Stage, positions_by_stage
from reducer.search.state import Case, Cursor, Joint, PassError, State, Trial, blaming
from reducer.search.walk import Walker


class Strategy:
    """Runs rounds of all passes until one changes nothing, then walks, and last of all names and orders.

    It holds nothing that changes, so the same verdicts always lead to the same result.
    """

    def __init__(self, passes: Sequence[Pass], clues: Clues, effort: Effort = "normal") -> None:
        self.passes = passes
        self._clues = clues
        self._retries_everything = effort == "thorough"
        self._walker = Walker(passes, clues, effort)
        self._by_stage = positions_by_stage(passes)
        self._deleting = max(self._by_stage[Stage.STRUCTURE], key=lambda index: passes[index].promise, default=None)
        """The pass that deletes instructions. Each round retries it, so that none can go from the result."""

    def start(self, case: Case) -> State:
        return State(case, tuple(Cursor(entry.promise) for entry in self.passes))

    def next_trial(self, state: State) -> Trial | State:
        """The next candidate to test, or the final state."""
        while True:
            try:
                step = self._step(state)
            except PassError as error:
                trace = "".join(traceback.format_exception(error.__cause__))
                step = state._replace(broken=(*state.broken, (error.name, trace)))
            if step is None:
                return state
            if isinstance(step, Trial):
                return step
            state = step

    def _step(self, state: State) -> Trial | State | None:
        """A trial, a state that is one step nearer to one, or None at the end."""
        if state.walk:
            return self._walker.propose(state, state.walk)
        index = self._choose_pass(state)
        if index is None or self.passes[index].stage == Stage.FINISH:
            if state.changed:
                return self._next_round(state)
            if walking := self._walker.begin(state):
                return walking
        if index is None:
            return None
        entry = self.passes[index]
        may_join = entry.likely and state.joint_failed != entry.stage
        if may_join and (joint := self._joint_trial(state, entry.stage)):
            return joint
        return self._propose(state, index)

    def _joint_trial(self, state: State, stage: Stage) -> Trial | None:
        """One candidate with the work of all the stage's likely passes, if several have some."""
        hoped, steps = state, []
        for index in self._by_stage[stage]:
            entry = self.passes[index]
            while entry.likely and not hoped.cursors[index].done and entry.name not in dict(state.broken):
                step = self._propose(hoped, index)
                if isinstance(step, Trial):
                    steps.append(index)
                    step = self.after(step, accepted=True)
                hoped = step
        if len(steps) < 2:
            return None
        fallback = state._replace(joint_failed=stage)
        joint = Joint(sorted(set(steps)), hoped)
        return Trial(fallback, steps[0], (), hoped.best, tuning.NEAR_CERTAIN_ODDS, joint)

    def _choose_pass(self, state: State) -> int | None:
        """The most promising pass of the earliest stage that has work."""
        broken, cursors = dict(state.broken), state.cursors
        for stage in tuning.STAGES:
            ready = [i for i in self._by_stage[stage] if not cursors[i].done and self.passes[i].name not in broken]
            if ready and stage in tuning.STAGES_IN_ORDER:
                return ready[0]
            if stage == Stage.STRUCTURE and state.best.instructions > tuning.MANY_INSTRUCTIONS:
                ready = [i for i in ready if not self.passes[i].alone and cursors[i].chunk != 1] or ready
            if ready:
                return max(ready, key=lambda index: cursors[index].score)
        return None

    def _propose(self, state: State, index: int) -> Trial | State:
        with blaming(self.passes[index], state.best):
            return self._next_chunk(state, index)

    def _next_chunk(self, state: State, index: int) -> Trial | State:
        entry, cursor, case = self.passes[index], state.cursors[index], state.best
        untried = case.edits(entry, self._clues)
        if cursor.tried:
            untried = [edit for edit in untried if edit not in cursor.tried]
        if not untried:
            return state.with_cursor(index, cursor._replace(done=True))
        if not cursor.tried:
            cursor = cursor._replace(began_at=case.instructions)
        cursor = _at_next_chunk(cursor, len(untried), entry)
        edits = untried[cursor.position : cursor.position + cursor.chunk]
        candidate = case.edited(edits, keep_leftovers=state.rounds > 0)
        if self._is_worth_a_test(state, index, candidate):
            odds = _odds(entry, cursor) / (1 + state.misses_without(candidate))
            return Trial(state.with_cursor(index, cursor), index, edits, candidate, odds)
        return state.with_cursor(index, _past_chunk(cursor, edits))

    def _is_worth_a_test(self, state: State, index: int, candidate: Case) -> bool:
        entry = self.passes[index]
        if entry.neutral:
            return candidate.data != state.best.data
        is_long_shot = entry.promise <= tuning.LONG_SHOT_PROMISE or (state.rounds > 0 and index != self._deleting)
        lacks_needed_opcode = state.misses_without(candidate) >= tuning.MISSES_OF_NEEDED_OPCODE
        if is_long_shot and not self._retries_everything and lacks_needed_opcode:
            return False
        return candidate.is_simpler_than(state.best)

    def after(self, trial: Trial, accepted: bool) -> State:
        state, index, edits, candidate, _, joint = trial
        if joint:
            return joint.if_accepted if accepted else state
        if state.walk:
            return self._walker.after(trial, state.walk, accepted)
        state = state._replace(descent_tests=state.descent_tests + 1)
        entry = self.passes[index]
        if not accepted:
            state = state.after_miss(candidate)
            return state.with_cursor(index, _past_chunk(_scored(state.cursors[index], gain=0), edits))
        removed = state.best.instructions - candidate.instructions
        cursor = _scored(state.cursors[index], gain=max(removed, tuning.LEAST_GAIN))
        if entry.neutral:
            return state.with_cursor(index, _past_chunk(cursor, edits))._replace(best=candidate)
        state = state.with_cursor(index, _after_success(cursor))._replace(best=candidate, changed=True)
        if removed > 0 or entry.stage < Stage.POLISH:
            return self._reopened(state)
        return state

    def _reopened(self, state: State) -> State:
        """Let finished passes look again, for the edits that are new."""
        cursors = (
            cursor._replace(done=False) if cursor.done and not _is_spent(entry, cursor) else cursor
            for entry, cursor in zip(self.passes, state.cursors, strict=True)
        )
        return state._replace(cursors=tuple(cursors))

    def _next_round(self, state: State) -> State:
        cursors = tuple(self._for_next_round(state, index) for index in range(len(self.passes)))
        return state._replace(cursors=cursors, changed=False, rounds=state.rounds + 1)

    def _for_next_round(self, state: State, index: int) -> Cursor:
        """An edit that has failed hardly ever works later, so it is retried only where there is a reason to."""
        entry, cursor, instructions = self.passes[index], state.cursors[index], state.best.instructions
        if _is_spent(entry, cursor):
            return cursor
        reopened = cursor._replace(
            score=entry.promise, chunk=min(cursor.chunk, 1), position=0, streak=0, odds=tuning.RETRY_ODDS, done=False
        )
        if self._retries_everything or index == self._deleting:
            return reopened._replace(tried=frozenset())
        if not cursor.has_worked and len(cursor.tried) >= tuning.FUTILE_EDITS:
            return cursor
        has_shrunk = instructions < cursor.began_at
        has_polished = cursor.has_worked and entry.stage == Stage.POLISH
        if has_shrunk or has_polished:
            return reopened._replace(tried=frozenset())
        return reopened  # it gets only the edits that are new


def _odds(entry: Pass, cursor: Cursor) -> float:
    """Only the order of running ahead depends on this."""
    if entry.neutral or entry.stage == Stage.FOCUS or (entry.likely and cursor.odds == tuning.FIRST_ODDS):
        return tuning.NEAR_CERTAIN_ODDS
    if entry.alone:
        return cursor.odds * tuning.ALONE_FACTOR
    last_chunk_failed = cursor.position > 0 and cursor.streak == 0
    if last_chunk_failed and cursor.odds > tuning.AFTER_MISS_LEAST_ODDS:
        return cursor.odds * tuning.AFTER_MISS_FACTOR
    return cursor.odds * tuning.CHUNK_FACTOR


def _is_spent(entry: Pass, cursor: Cursor) -> bool:
    """A guess is made once."""
    return entry.stage in (Stage.FOCUS, Stage.GUESS) and cursor.chunk > 0


def _scored(cursor: Cursor, gain: float) -> Cursor:
    """After a test that was worth `gain` instructions, which is 0 only for a rejection."""
    weight = 1 - tuning.SCORE_DECAY
    return cursor._replace(
        score=cursor.score * tuning.SCORE_DECAY + gain * weight,
        odds=cursor.odds * tuning.SCORE_DECAY + (weight if gain else 0),
        has_worked=cursor.has_worked or gain > 0,
    )


def _after_success(cursor: Cursor) -> Cursor:
    if cursor.streak + 1 == tuning.SUCCESSES_BEFORE_DOUBLING:
        return cursor._replace(streak=0, chunk=cursor.chunk * 2)
    return cursor._replace(streak=cursor.streak + 1)


def _at_next_chunk(cursor: Cursor, count: int, entry: Pass) -> Cursor:
    """For a list of `count` edits. At its end the cursor starts over with smaller chunks."""
    if entry.alone:
        return cursor._replace(chunk=1, position=0)
    if not cursor.chunk:
        return cursor._replace(chunk=math.ceil(count / 2) if entry.never_all else count, position=0)
    chunk, position = cursor.chunk, cursor.position
    if position >= count:
        divisor = tuning.HOPELESS_DIVISOR if cursor.odds < tuning.HOPELESS_ODDS else 2
        chunk, position = math.ceil(chunk / divisor), 0
    return cursor._replace(chunk=min(chunk, math.ceil(count / 2)), position=position)


def _past_chunk(cursor: Cursor, edits: Sequence[Edit]) -> Cursor:
    """The cursor after a chunk that is not to be tried again."""
    if len(edits) == 1:
        return cursor._replace(tried=cursor.tried.union(edits), streak=0)
    return cursor._replace(position=cursor.position + len(edits), streak=0)
