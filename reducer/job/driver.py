"""Drive the search with a check. Re-run accepted candidates, and roll back to the last one that still fails."""

import math
import time
from collections.abc import Callable, Coroutine
from typing import Any, NamedTuple

from oracles.checks.check import Verdict
from oracles.checks.retries import Retrying
from oracles.execution.loop import Task
from oracles.execution.workspace import Workspace
from reducer.job.first_failure import Found
from reducer.job.obstacles import Obstacles
from reducer.job.result import PassCounts, Result, Size, Step
from reducer.job.rollback import Rollback
from reducer.job.settings import Settings
from reducer.job.tester import CheckTester
from reducer.search.passes import Clues
from reducer.search.speculation import Speculation, digest
from reducer.search.state import Case, Trial
from reducer.search.strategy import Strategy

# A long run of rejections may mean that the best case itself no longer fails. It is re-run once early in the search,
# and from then on at most once for each case.
_REJECTIONS_BEFORE_FIRST_RERUN, _REJECTIONS_BEFORE_RERUN = 8, 100
# With this few jobs a proof takes much from the search, so the case on disk may lag behind for this long.
_FEW_JOBS, _PROOF_INTERVAL_S = 3, 15
_POOLED_INTERVAL_S = 0.25  # between checks that a case which failed in a pool also fails alone
_MAX_FINDING_BYTES = 1 << 20  # findings are all kept in memory


class _Rerun(NamedTuple):
    case: Case
    task: Task[bool]
    is_confirmation: bool
    """It is by an ordinary run with the whole timeout, so the search may end on it."""
    trusted_before: Case


class Driver:
    """Moves the search along, and keeps the figures for its result.

    The best case is the last that the search accepted. The trusted case, whose text is `data`, is the last that failed
    alone and, where tests only guess, was proven. Only that one may be published.
    """

    def __init__(
        self, workspace: Workspace, settings: Settings, found: Found, check: Retrying, case: Case, started: float
    ) -> None:
        self._workspace = workspace
        self._started = self._last_rerun_at = started
        self._language = found.language
        self.check = check
        facts = check.facts
        has_triple = bool(settings.compiler and not settings.has_test and settings.compiler.triple)
        clues = Clues(
            function=facts.failure.function,
            message=facts.failure.message,
            output=found.output,
            triple_is_given=has_triple,
            interesting_is_slow=not facts.test_is_proof,
            tests_share_runs=facts.allows_pools,
        )
        self._strategy = Strategy(settings.selected_passes(found.language), clues, settings.effort)
        self._tester = CheckTester(workspace.loop, check, found.language)
        self._speculation = Speculation(self._strategy, self._tester, settings.job_count, facts.compiler.cancel_seconds)
        self._rollback = Rollback(check, found.text)
        self._best = self._trusted = case
        self._confirmed: Case | None = None
        self._rerun: _Rerun | None = None
        self._rejections = 0
        self._rejections_before_rerun = _REJECTIONS_BEFORE_FIRST_RERUN
        self._best_was_rerun = False
        self._needs_one_job = False
        size = size_of(case)
        self._result = Result(found.text, found.failure, facts.failure.key, facts.compiler, size, size)
        self._result.timeline.append((0.0, size.bytes))
        self.original = found.text
        self.test_seconds = found.seconds
        """What a test of the best case takes."""
        self.is_provisional = False
        """The input has yet to prove that it hangs, or that the failure is its doing."""
        self.pass_name = ""
        self.obstacles = Obstacles()
        self.on_step: Callable[[Step], None] = lambda step: None
        self.on_confirming: Callable[[bytes], None] = lambda data: None
        """Gets the case on which the search will end, if the runs that have just begun confirm it."""
        self._tell_check_of_best()  # so that a snapshot is taken while the first candidate is built
        self._speculation.restart(self._strategy.start(case), {digest(b""): Verdict(False)})

    @property
    def data(self) -> bytes:
        return self._trusted.data

    @property
    def confirming(self) -> bytes | None:
        """The case on which the search will end, if the runs that are under way confirm it."""
        rerun = self._rerun
        return self._best.data if rerun and rerun.case is self._best and rerun.is_confirmation else None

    @property
    def best_bytes(self) -> int:
        return len(self._best.data)

    def run(self, keep_going: Callable[[], bool]) -> bool:
        """Search for as long as `keep_going` says. Tells whether the search has ended, with its result confirmed."""
        while True:
            for trial, verdict in self._speculation.advance():
                self._record(trial, verdict)
            self._finish_rerun()
            if not keep_going():
                return False
            position, wait = self._speculation.position, math.inf
            if isinstance(position, Trial):
                self.pass_name = self._strategy.passes[position.pass_index].name
                self._tell_check_of_best()
                self._tester.start_pool_control(self._best)
                self._rerun_best_if_due()
                wait = self._speculation.start_tests(self._workspace.cores, self._workspace.pace)
            elif self._confirmed is self._best:
                self._result.pass_errors |= dict(position.broken)
                return True
            elif self.confirming is None:
                self.pass_name = "confirming"
                self.cancel()
                self._start_rerun(self.check.confirm(self._best.data), is_confirmation=True)
                self.on_confirming(self._best.data)
            if not self._speculation.has_finished_tests and not (self._rerun and self._rerun.task.done):
                self._workspace.loop.step(wait)

    def go_on_from(self, data: bytes) -> bool:
        """Take the best case of an earlier run as the best, if it is seen to fail in the same way."""
        self.cancel()
        if not self._workspace.loop.run(self.check.confirm(data)):
            return False
        self._trusted = Case(self._language, self._language.parse(data), data)
        self._set_best(self._trusted)
        self._speculation.restart(self._strategy.start(self._trusted))
        return True

    def cut_short(self) -> None:
        """Stop here, with a case that an ordinary run confirms. Where tests only guess, it is proven already."""
        self.cancel()
        if self.check.facts.test_is_proof and not self._workspace.loop.run(self.check.prove(self.data)).interesting:
            self._roll_back(self._best)

    def prove_best(self) -> None:
        """After `cut_short`, catch up with the search. For a hang that takes a whole timeout."""
        if self._trusted is not self._best and self._workspace.loop.run(self.check.confirm(self._best.data)):
            self._trusted = self._best

    def cancel(self) -> None:
        self._speculation.cancel()
        if self._rerun:
            self._rerun.task.cancel()
            self._rerun = None

    def use_jobs(self, jobs: int) -> None:
        self._speculation.jobs = self.check.jobs = 1 if self._needs_one_job else jobs

    def result(self) -> Result:
        result = self._result
        result.data, result.after = self.data, size_of(self._trusted)
        result.seconds, result.tests = time.monotonic() - self._started, self._workspace.runs
        result.failure_rate, result.obstacle = self.check.rate, self.obstacles.describe()
        return result

    def _record(self, trial: Trial, verdict: Verdict) -> None:
        pass_names = [self._strategy.passes[index].name for index in trial.pass_indices]
        self.obstacles.record(verdict)
        for name in pass_names:
            counts = self._result.passes.setdefault(name, PassCounts())
            counts.tests += 1
            counts.accepted += int(verdict.interesting)
            counts.invalid += int(verdict.invalid)
        self._rejections += int(not verdict.interesting)
        self._result.pass_errors |= dict(trial.state.broken)
        other, data = verdict.other_failure, trial.candidate.data
        if other and other.kind != "error" and len(data) < _MAX_FINDING_BYTES:
            self._result.findings[other.key] = min(data, self._result.findings.get(other.key, data), key=len)
        position = self._speculation.position
        best = position.state.best if isinstance(position, Trial) else position.best
        if best is not self._best:
            self._rollback.check_compiler_is_unchanged()
            self.test_seconds = verdict.seconds
            self._set_best(best, failed_alone=not verdict.pooled)
            self._tell_check_of_best(verdict.seconds)
            self.on_step(Step(",".join(pass_names), best.data, best.instructions))

    def _tell_check_of_best(self, seconds: float | None = None) -> None:
        self.check.note_best(self._best.data, seconds)

    def _set_best(self, case: Case, *, failed_alone: bool = True) -> None:
        self._best, self._rejections, self._best_was_rerun = case, 0, False
        if failed_alone and self.check.facts.test_is_proof:
            self._trusted = case
        self._result.timeline.append((time.monotonic() - self._started, len(case.data)))
        self._rollback.remember(case.data)

    def _rerun_best_if_due(self) -> None:
        if self._rerun or self.is_provisional:
            return
        data, is_trusted = self._best.data, self._trusted is self._best
        since_last = time.monotonic() - self._last_rerun_at
        if not self.check.facts.test_is_proof:
            if not is_trusted and (self._speculation.jobs > _FEW_JOBS or since_last > _PROOF_INTERVAL_S):
                self._start_rerun(self.check.confirm(data), is_confirmation=True)
        elif self._rejections >= self._rejections_before_rerun and not self._best_was_rerun:
            self._rejections_before_rerun, self._best_was_rerun = _REJECTIONS_BEFORE_RERUN, True
            self._start_rerun(self.check.still_fails(data), is_confirmation=False)
        elif not is_trusted and since_last > _POOLED_INTERVAL_S:
            self._start_rerun(self.check.still_fails(data), is_confirmation=False)

    def _start_rerun(self, still_fails: Coroutine[Any, Any, bool], *, is_confirmation: bool) -> None:
        self._rerun = _Rerun(self._best, self._workspace.loop.start(still_fails), is_confirmation, self._trusted)

    def _finish_rerun(self) -> None:
        if not self._rerun or not self._rerun.task.done:
            return
        rerun, self._rerun = self._rerun, None
        self._rollback.check_compiler_is_unchanged()
        if not rerun.task.result:
            self.cancel()
            self._roll_back(rerun.case)
            return
        self._last_rerun_at = time.monotonic()
        if rerun.is_confirmation:
            self._confirmed = rerun.case
        if self._trusted is rerun.trusted_before:  # or else a later case has failed alone meanwhile
            self._trusted = rerun.case

    def _roll_back(self, doubted: Case) -> None:
        data = self._workspace.loop.run(self._rollback.fall_back(self._trusted.data))
        known = [case for case in (doubted, self._trusted) if case.data is data]
        case = known[0] if known else Case(self._language, self._language.parse(data), data)
        if not self.check.facts.compiler.is_isolated and not self.check.is_intermittent:
            # Scripts written for llvm-reduce's one job often use a fixed temporary file, and so disturb each other.
            self._needs_one_job = True
            self.use_jobs(1)
        self._set_best(case)
        verdicts = {} if case is doubted else {digest(doubted.data): Verdict(False)}
        self._speculation.restart(self._strategy.start(case), verdicts)


def size_of(case: Case) -> Size:
    return Size(len(case.data), case.language.function_count(case.module), case.instructions)
