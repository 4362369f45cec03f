"""Leave a local minimum by a bounded, seeded random walk.

A step is a move sideways, a simplification, or one of each at once. Brittle bugs have wide plateaus, and an
instruction that cannot go from one point of a plateau often can from another.
"""

import random
from collections.abc import Sequence, Set
from zlib import crc32

from reducer.ir.edit import apply_edits
from reducer.ir.order import is_simpler, smells, token_count
from reducer.passes.registry import Clues, Pass, Stage
from reducer.search.state import Case, PassError, State, Trial, Walk

# A walk gives up after as many fruitless tests as the search needed to get to it, so that it stays in proportion,
# within these bounds for each instruction beyond the two that nearly any case needs.
_LEAST_PATIENCE_EACH, _MOST_PATIENCE_EACH = 32, 100
_MAX_PATIENCE = 1500
_RENEWAL = 0.5  # of that is restored when an instruction goes, and half as much when only tokens do
_HANG_SHARE = 0.4  # of that, since each step that keeps a hang costs its whole budget
_MAX_INSTRUCTIONS = 200  # among more, a random step is too unlikely to be the right one
_MAX_DRAWS = 12_000
_UNTESTED_COST = 0.1  # so that a walk with nowhere to go ends too
_STAGE_SHARES = {Stage.ESCAPE: 0.6, Stage.POLISH: 0.15, Stage.STRUCTURE: 0.25}
_PAIR_SHARE = 0.4
_TOKEN_SLACK = 32
_REMOVAL_ODDS = 0.02


class Walker:
    def __init__(self, passes: Sequence[Pass], clues: Clues) -> None:
        self._passes = passes
        self._clues = clues
        self._by_stage = {stage: [i for i, p in enumerate(passes) if p.stage == stage] for stage in _STAGE_SHARES}

    def begin(self, state: State) -> State | None:
        count = state.best.module.instruction_count
        if count == state.walked_out_at or count > _MAX_INSTRUCTIONS or not self._by_stage[Stage.ESCAPE]:
            return None
        return state._replace(walk=Walk(state.best, self._patience(state, count)))

    def propose(self, state: State, walk: Walk) -> Trial | State:
        if walk.patience <= 0 or state.draws > _MAX_DRAWS:
            return state._replace(walk=None, walked_out_at=state.best.module.instruction_count)
        chance = random.Random(state.draws)
        state = state._replace(draws=state.draws + 1)
        stage = chance.choices(list(_STAGE_SHARES), list(_STAGE_SHARES.values()))[0]
        index, case = self._step(state, walk.at, stage, chance)
        if is_pair := stage != Stage.STRUCTURE and chance.random() < _PAIR_SHARE:
            _, case = self._step(state, case, Stage.STRUCTURE, chance, _untouched(walk.at, case))
        in_bounds = _is_in_bounds(case, walk.at, state.best)
        if index is not None and in_bounds and crc32(case.data) not in walk.refused:
            is_sideways = stage != Stage.STRUCTURE and not is_pair
            return Trial(state, index, (), case, walk.sideways_odds if is_sideways else _REMOVAL_ODDS)
        return state._replace(walk=walk._replace(patience=walk.patience - _UNTESTED_COST))

    def _step(
        self, state: State, case: Case, stage: Stage, chance: random.Random, avoided: Set[object] = frozenset()
    ) -> tuple[int | None, Case]:
        broken = dict(state.broken)
        indices = [index for index in self._by_stage[stage] if self._passes[index].name not in broken]
        while indices:
            index = chance.choice(indices)
            try:
                edits = case.edits(self._passes[index], self._clues)
                if edits := [edit for edit in edits if avoided.isdisjoint(edit.arguments[:1])]:
                    keep = chance.random() < 0.5
                    return index, Case(apply_edits(case.module, [chance.choice(edits)], keep_parameters=keep))
            except Exception as error:
                raise PassError(self._passes[index]) from error
            indices.remove(index)
        return None, case

    def after(self, trial: Trial, walk: Walk, accepted: bool) -> State:
        state, candidate = trial.state, trial.candidate
        if trial.odds == walk.sideways_odds:
            walk = walk._replace(sideways_odds=0.95 * walk.sideways_odds + 0.05 * accepted)
        if not accepted:
            refused = walk.refused | {crc32(candidate.data)}
            return state._replace(walk=walk._replace(patience=walk.patience - 1, refused=refused))
        patience = walk.patience - 1
        if is_simpler(candidate.module, state.best.module):
            count = candidate.module.instruction_count
            shorter = token_count(candidate.module) < token_count(state.best.module)
            share = _RENEWAL if count < state.best.module.instruction_count else _RENEWAL / 2 * shorter
            patience = max(patience, self._patience(state, count) * share) if count > 2 else 0
            state = state._replace(best=candidate, changed=True)
        return state._replace(walk=walk._replace(at=candidate, patience=patience))

    def _patience(self, state: State, instructions: int) -> float:
        least, most = (each * (instructions - 2) for each in (_LEAST_PATIENCE_EACH, _MOST_PATIENCE_EACH))
        tests = min(max(state.descent_tests, least), most, _MAX_PATIENCE)
        return tests * (_HANG_SHARE if self._clues.is_hang else 1)


def _untouched(before: Case, after: Case) -> set[object]:
    """The instructions that neither changed, nor use or define an operand of one that did. They gain nothing."""
    old = {line for function in before.module.functions for line in function.instructions}
    lines = [line for function in after.module.functions for line in function.instructions]
    results = {line.result for line in lines if line not in old}
    operands = {name for line in lines if line not in old for name in line.uses}
    return {line for line in lines if line in old and line.result not in operands and results.isdisjoint(line.uses)}


def _is_in_bounds(candidate: Case, current: Case, best: Case) -> bool:
    new, old = candidate.module, current.module
    if new.instruction_count > old.instruction_count or smells(new) > smells(old) or candidate.data == current.data:
        return False
    return new.instruction_count < old.instruction_count or token_count(new) <= token_count(best.module) + _TOKEN_SLACK
