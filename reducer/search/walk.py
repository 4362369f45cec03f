"""Leave a local minimum by a bounded, seeded random walk.

A step is a move sideways or a simplification. Brittle bugs have wide plateaus, and an instruction that cannot go
from one point of a plateau often can from another.
"""

import random
from collections.abc import Sequence
from typing import NamedTuple
from zlib import crc32

from reducer.effort import Effort
from reducer.search import tuning
from reducer.search.passes import Clues, Edit, Pass, Stage, positions_by_stage
from reducer.search.state import Case, State, Trial, Walk, blaming


class _Step(NamedTuple):
    pass_index: int
    edit: Edit
    result: Case


class Walker:
    """The part of the strategy that applies while `State.walk` is set. Each draw is seeded by the state alone."""

    def __init__(self, passes: Sequence[Pass], clues: Clues, effort: Effort) -> None:
        self._passes = passes
        self._clues = clues
        self._effort = tuning.PATIENCE_BY_EFFORT[effort]
        self._by_stage = positions_by_stage(passes)

    def begin(self, state: State) -> State | None:
        """None if a walk has nothing to offer."""
        count = state.best.instructions
        patience = self._patience(state, count)
        is_too_large = count > tuning.MAX_WALK_INSTRUCTIONS
        if count == state.last_walk_ended_at or is_too_large or patience <= 0 or not self._by_stage[Stage.ESCAPE]:
            return None
        return state._replace(walk=Walk(state.best, patience))

    def propose(self, state: State, walk: Walk) -> Trial | State:
        if walk.patience <= 0 or state.draws > tuning.MAX_DRAWS:
            return state._replace(walk=None, last_walk_ended_at=state.best.instructions)
        dice = random.Random((tuning.SEED << 32) + state.draws)
        state = state._replace(draws=state.draws + 1)
        case, odds, edits = walk.at, 1.0, []
        while step := self._draw_step(state, walk, case, dice):
            index, edit, case = step
            edits.append(edit)
            odds *= walk.odds(index) if case.instructions == walk.at.instructions else tuning.REMOVAL_ODDS
            # Steps that nearly always keep the failure are not worth a test of their own.
            if dice.random() > tuning.CHAIN_ODDS * odds**0.5:
                break
        if edits and _is_in_bounds(case, walk.at, state.best) and crc32(case.data) not in walk.rejected:
            return Trial(state, index, edits, case, odds)
        return state._replace(walk=walk.after_failure(edits, tuning.UNTESTED_COST))

    def _draw_step(self, state: State, walk: Walk, case: Case, dice: random.Random) -> _Step | None:
        """One edit, more likely of a pass whose steps keep the failure, and more likely one that has not failed.

        Odds count by their square root, so that an unlucky pass or edit is not ruled out.
        """
        (stage,) = dice.choices(list(tuning.STAGE_SHARES), list(tuning.STAGE_SHARES.values()))
        broken = dict(state.broken)
        usable = (i for i in self._by_stage[stage] if self._passes[i].walks and self._passes[i].name not in broken)
        pass_weights = {index: walk.odds(index) ** 0.5 for index in usable}
        while pass_weights:
            (index,) = dice.choices(list(pass_weights), list(pass_weights.values()))
            with blaming(self._passes[index], case):
                edits = case.edits(self._passes[index], self._clues)
                weights = [tuning.TABU ** walk.failures.get(edit, 0) for edit in edits]
                if edits and dice.random() < max(weights) ** 0.5:
                    (edit,) = dice.choices(edits, weights)
                    return _Step(index, edit, case.edited([edit], keep_leftovers=dice.random() < 0.5))
            del pass_weights[index]
        return None

    def after(self, trial: Trial, walk: Walk, accepted: bool) -> State:
        state, candidate = trial.state, trial.candidate
        if candidate.instructions == walk.at.instructions:
            kept, tests = walk.record.get(trial.pass_index, (0, 0))
            walk = walk._replace(record={**walk.record, trial.pass_index: (kept + int(accepted), tests + 1)})
        if not accepted:
            walk = walk._replace(rejected=walk.rejected | {crc32(candidate.data)})
            return state._replace(walk=walk.after_failure(trial.edits, cost=1))
        patience = walk.patience - 1
        if candidate.is_simpler_than(state.best):
            patience = self._renewed(patience, state, candidate)
            state = state._replace(best=candidate, changed=True)
        return state._replace(walk=walk._replace(at=candidate, patience=patience))

    def _renewed(self, patience: float, state: State, better: Case) -> float:
        if better.instructions <= better.language.least_size:
            return 0
        if better.instructions < state.best.instructions:  # one gain often opens the way to another
            return max(patience, self._patience(state, better.instructions))
        return patience

    def _patience(self, state: State, instructions: int) -> float:
        """In proportion to the descent, which is long where the bug is brittle, and so where a walk gains most."""
        if self._clues.interesting_is_slow:
            share = tuning.SLOW_PATIENCE
        elif self._clues.tests_share_runs:
            share = tuning.POOLED_PATIENCE
        else:
            share = tuning.PLAIN_PATIENCE
        removable = instructions - state.best.language.least_size
        tests = max(state.descent_tests * share, tuning.LEAST_PATIENCE)
        return min(tests, removable**2 * tuning.MOST_PATIENCE_PER_PAIR, tuning.MAX_PATIENCE) * self._effort


def _is_in_bounds(candidate: Case, current: Case, best: Case) -> bool:
    """At a local minimum, a step that takes several instructions at once all but never keeps the failure."""
    removed = current.instructions - candidate.instructions
    if removed not in (0, 1) or candidate.data == current.data:
        return False
    if candidate.language.adds_flaws(candidate.module, current.module):
        return False
    return removed == 1 or candidate.tokens <= best.tokens + tuning.TOKEN_SLACK
